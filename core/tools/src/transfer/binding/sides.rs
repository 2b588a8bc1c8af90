//! Keeps each lip on its own side.
//!
//! Where two surfaces touch and later part, the closest point may be on either. There the motion is first inpainted
//! along the target's own edges, which do not cross the mouth, and the match is then looked for among the points that
//! move like that.

use myoform_core::error::Result;

use crate::transfer::geometry::{Grid, Hit, Laplacian, Surface, Tree, add_scaled};
use crate::transfer::source::{Signature, Source};

/// Matches within this many radii of a tear are doubted, or within this many edges if that is more.
const DOUBT: [f64; 2] = [0.07, 1.5];
/// The weight of a doubted match, where an edge has about 1. It decides only for parts that have no other.
const WEAK: f32 = 1e-5;

/// A site's match, the tree that it is in, and the bias of the normals that it was found with.
pub type Match<'a> = Option<(Hit, &'a Tree<'a>, f64)>;

pub struct Sides<'a> {
    source: &'a Source,
    fitted: &'a Surface,
    target: &'a Surface,
    pairs: Vec<[u32; 2]>,
}

impl<'a> Sides<'a> {
    pub fn new(source: &'a Source, fitted: &'a Surface, target: &'a Surface) -> Self {
        Self { source, fitted, target, pairs: source.tears() }
    }

    fn apart(&self, [a, b]: [u32; 2]) -> f64 {
        (self.source.signatures[a as usize] - self.source.signatures[b as usize]).norm()
    }

    /// How far the signatures are apart across the widest tear. It is infinite if there is none.
    pub fn widest(&self) -> f64 {
        self.pairs.iter().map(|&pair| self.apart(pair)).reduce(f64::max).unwrap_or(f64::INFINITY)
    }

    /// Corrects the matches. Returns for each site near a tear how far the signatures of its two sides are apart.
    pub fn settle(&self, matches: &mut [Match]) -> Result<Vec<Option<f64>>> {
        let (Self { source, fitted, target, pairs }, signatures) = (self, &self.source.signatures);
        let width = (DOUBT[0] * source.radius).max(DOUBT[1] * source.spacing(&source.mobile));
        let places: Vec<_> = (0..).zip(pairs.iter().map(|pair| fitted.points[pair[0] as usize])).collect();
        let grid = Grid::new(&places, width);
        let tear = |found: &Match| {
            let near = grid.near(found.as_ref()?.0.blend(&fitted.points)).map(|(pair, _)| pairs[pair]);
            near.map(|pair| self.apart(pair)).reduce(f64::max)
        };
        let tears: Vec<_> = matches.iter().map(tear).collect();
        let is_doubted: Vec<_> = tears.iter().map(Option::is_some).collect();
        let doubted = || (0..tears.len()).filter_map(|site| Some((site, tears[site]?)));

        let signature =
            |found: &Match| found.map_or([0.0; 12], |(hit, ..)| hit.blend(signatures).cast().into());
        let (mut values, mut right) =
            (Vec::from_iter(matches.iter().map(signature)), vec![[0.0; 12]; tears.len()]);
        doubted().for_each(|(site, _)| add_scaled(&mut right[site], &values[site], WEAK));
        let free: Vec<_> = doubted().map(|(site, _)| (site as u32, f64::from(WEAK))).collect();
        Laplacian::new(tears.len(), &target.links(&is_doubted)).factorise(&free)?.solve(&right, &mut values);

        for (site, tear) in doubted() {
            let Some((hit, tree, bias)) = &mut matches[site] else { continue };
            let (expected, normal) =
                (Signature::from(values[site].map(f64::from)), target.normals[site] * bias.signum());
            // The wrong side costs four widths, and what is a quarter of the way there next to nothing.
            let penalty = |hit: &Hit| {
                let astray = 4.0 * width * (hit.blend(signatures) - expected).norm_squared() / (tear * tear);
                astray * astray + (hit.blend(&fitted.normals) - normal).norm_squared() * *bias * *bias
            };
            let reach = (hit.squared + penalty(hit)).sqrt();
            *hit = tree.cheapest(&target.points[site], reach, &penalty).unwrap_or(*hit);
        }
        Ok(tears)
    }
}
