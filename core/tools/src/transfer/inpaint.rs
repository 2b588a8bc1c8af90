//! Which of the target's weights are copied from the source, and the solve for the rest.
//!
//! After Abdrashitov and others, "Robust skin weights transfer via weight inpainting", 2023: a vertex is matched where
//! the closest point of the source is near and faces its way. Two things differ. Only a tight match is copied outright;
//! a looser one is smoothed over a distance that grows with its own, so cloth that bridges two limbs does not tear
//! between them. And the rest is harmonic rather than biharmonic, which cannot overshoot into negative weights.

use myoform_core::error::Result;

use super::geometry::{Hit, Laplacian, Surface, Tree, TwoGrid, add_scaled};

/// As fractions of the source's size: nearer than the first, a vertex is on the source whichever way it faces; nearer
/// than the second, its match is tight; and beyond the third it has none.
const ON: f64 = 1e-4;
const TIGHT: f64 = 0.004;
const REACH: f64 = 0.03;
/// The cosines of the angles between normals from which a match counts in full, and up to which it does not count.
const FACING: [f64; 2] = [0.87, 0.7];
/// A loose match is smoothed over this many times its distance.
const SMOOTHING: f64 = 2.5;
/// A part with less than this share of the largest one's area, such as a button, may ride on another.
const SMALL: f64 = 0.01;

/// Where one site gets its weights.
#[derive(Clone, Copy)]
pub enum Origin {
    /// It has them from elsewhere.
    Given,
    Copied(Hit),
    /// It is solved for, and drawn to this point of the source with this weight, where an edge has about 1.
    Drawn(Hit, f32),
    /// It is solved for, from its neighbours alone.
    Free,
    /// It copies this point of the target itself.
    Riding(Hit),
}

pub struct Inpainter {
    pub origins: Vec<Origin>,
    /// The sites of the parts that have no match at all and of cloth that lies beside the body, each with its distance.
    pub unmatched: Vec<(usize, f64)>,
    solver: TwoGrid,
}

impl Inpainter {
    /// `source` has the weighted triangles, and `size` is its size.
    pub fn new(source: &Tree, size: f64, target: &Surface, is_given: &dyn Fn(usize) -> bool) -> Result<Self> {
        let (mut origins, mut unmatched) = (vec![Origin::Given; target.points.len()], Vec::new());
        let is_large = target.in_large_parts(&target.areas, SMALL);
        let large = is_large.contains(&false).then(|| Tree::new(target, &|site| is_large[site]));
        let drawn = |site: usize, hit: Hit, confidence: f64| {
            let area = target.areas[site].max((ON * size).powi(2));
            Origin::Drawn(
                hit,
                (confidence * area / (SMOOTHING * SMOOTHING * hit.squared.max((ON * size).powi(2)))) as f32,
            )
        };
        for sites in target.parts.iter().filter(|sites| !is_given(sites[0] as usize)) {
            let sites = || sites.iter().map(|&site| site as usize);
            let hits: Vec<_> =
                sites().map(|site| source.closest(&target.points[site], REACH * size)).collect();
            let cosine = |site: usize, hit: &Hit| {
                let both = hit
                    .blend(&source.surface.normals)
                    .try_normalize(0.0)
                    .zip(target.normals[site].try_normalize(0.0));
                both.map(|(theirs, own)| theirs.dot(&own))
            };
            // A part that is inside out is matched by its other side.
            let agreement =
                sites().zip(&hits).filter_map(|(site, hit)| cosine(site, hit.as_ref()?)).sum::<f64>();
            for (site, hit) in sites().zip(&hits) {
                origins[site] = hit.map_or(Origin::Free, |hit| {
                    let cosine = cosine(site, &hit)
                        .map_or(1.0, |cosine| if agreement < 0.0 { -cosine } else { cosine });
                    let (confidence, distance) =
                        ((cosine - FACING[1]) / (FACING[0] - FACING[1]), hit.squared.sqrt() / size);
                    if distance < ON || distance < TIGHT && confidence >= 1.0 {
                        Origin::Copied(hit)
                    } else if confidence > 1e-3 {
                        drawn(site, hit, confidence.min(1.0))
                    } else {
                        Origin::Free
                    }
                });
            }
            // Loose cloth faces away from the body. What is out of reach and faces it is around nothing, as a sleeve
            // is that was modelled for another pose of the arm.
            let beside = sites().zip(&hits).filter(|(_, hit)| hit.is_none()).filter_map(|(site, _)| {
                let (point, outwards) =
                    (target.points[site], target.normals[site].try_normalize(0.0)? * agreement.signum());
                source.closest(&(point + outwards * (2.0 * REACH * size)), REACH * size)?;
                Some((site, source.closest(&point, f64::INFINITY)?.squared.sqrt()))
            });
            unmatched.extend(beside);
            let gap = hits.iter().flatten().map(|hit| hit.squared.sqrt()).fold(f64::INFINITY, f64::min);
            let host = large.as_ref().filter(|large| {
                let is_nearer = |site: usize| {
                    !is_large[site] && large.closest(&target.points[site], gap.min(REACH * size)).is_some()
                };
                gap > ON * size && sites().any(is_nearer)
            });
            if let Some(host) = host {
                sites().for_each(|site| {
                    origins[site] =
                        host.closest(&target.points[site], f64::INFINITY).map_or(Origin::Free, Origin::Riding)
                });
            } else if sites().all(|site| matches!(origins[site], Origin::Free)) {
                for (site, hit) in sites()
                    .filter_map(|site| Some((site, source.closest(&target.points[site], f64::INFINITY)?)))
                {
                    origins[site] = drawn(site, hit, 1.0);
                    unmatched.extend(gap.is_infinite().then_some((site, hit.squared.sqrt())));
                }
            }
        }
        let screening = |origin: &Origin| match *origin {
            Origin::Drawn(_, weight) => Some(f64::from(weight)),
            Origin::Free => Some(0.0),
            _ => None,
        };
        let free: Vec<_> =
            (0..).zip(&origins).filter_map(|(site, origin)| Some((site, screening(origin)?))).collect();
        let is_free: Vec<_> = origins.iter().map(|origin| screening(origin).is_some()).collect();
        let solver = TwoGrid::new(Laplacian::new(origins.len(), &target.links(&is_free)), &free)?;
        Ok(Self { origins, unmatched, solver })
    }

    /// Completes several channels, given what they are at a point of the source. Returns a row for each site.
    pub fn solve<const N: usize>(&self, sample: &dyn Fn(&Hit) -> [f32; N]) -> Vec<[f32; N]> {
        let [mut values, mut right] = [(); 2].map(|()| vec![[0.0; N]; self.origins.len()]);
        for (site, origin) in self.origins.iter().enumerate() {
            match origin {
                Origin::Copied(hit) => values[site] = sample(hit),
                Origin::Drawn(hit, weight) => add_scaled(&mut right[site], &sample(hit), *weight),
                _ => {}
            }
        }
        self.solver.solve(&right, &mut values);
        for (site, origin) in self.origins.iter().enumerate() {
            if let Origin::Riding(hit) = origin {
                let mut row = [0.0; N];
                (0..3).for_each(|corner| {
                    add_scaled(&mut row, &values[hit.sites[corner] as usize], hit.shares[corner] as f32)
                });
                values[site] = row;
            }
        }
        values
    }
}
