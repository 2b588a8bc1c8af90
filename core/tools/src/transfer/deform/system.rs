//! The equations for the corrections, factorised once for all sculpts.

use fearless_simd::{Level, dispatch};
use myoform_core::error::Result;
use myoform_core::math::{Mat3, Vec3, widen};

use super::contacts::{self, Contact};
use super::lanes::{LANES, Row, ZERO, bound, difference, get, narrow, scaled_normal, set};
use super::rigid;
use crate::transfer::geometry::{Hit, Laplacian, Solver, Tree, add_scaled};
use crate::transfer::source::Source;

/// The most that a loose part's site is drawn to the skin, where an edge has about 1.
const MAX_TIE: f64 = 8.0;
/// A correction is at most this many times its delta, and more where the new mesh is locally larger.
const BOUND: f64 = 1.5;
/// The sweeps that spread what the bound took away. Each reaches about one edge further.
const SWEEPS: usize = 4;
/// Corrections fade over this many radii of the source, which only decides where a part that moves all over goes.
const FADE: f64 = 5.0;
/// A new edge counts as at most this many of the source triangle's, so that a sliver's noise is not magnified.
const MAX_LEVER: f64 = 6.0;

/// A triangle's share of the right-hand side, which is linear in the changes of its two edges and its scaled normal.
struct Element {
    sites: [u32; 3],
    edges: [[f32; 3]; 2],
    normal: [f32; 3],
    /// For the second and the third corner, the factors of those changes. The first takes the opposite of both.
    factors: [[f32; 3]; 2],
}

/// A site whose correction is solved for.
struct Unknown {
    site: u32,
    inverse_diagonal: f32,
    bound: f32,
    /// The weight of having the correction of its anchor.
    tie: f32,
}

pub struct Deformer<'a> {
    source: &'a Source,
    rest: &'a [Vec3],
    elements: Vec<Element>,
    contacts: Vec<Contact>,
    laplacian: Laplacian,
    /// The skin, and then the loose parts that follow it.
    stages: Vec<(Vec<Unknown>, Solver)>,
    /// For each site, the nearest of the skin that moves like it.
    anchors: Vec<u32>,
}

impl<'a> Deformer<'a> {
    /// `rest` has the new place of each site, at about the source's size and facing its way.
    pub fn new(source: &'a Source, rest: &'a [Vec3]) -> Result<Self> {
        let surface = &source.surface;
        let is_free = |site: usize| {
            source.reaches[site] > source.noise() && !source.is_rigid[surface.part_of[site] as usize]
        };
        let is_free: Vec<_> = (0..rest.len()).map(is_free).collect();
        let moving =
            surface.triangles.iter().filter(|sites| sites.iter().any(|&site| is_free[site as usize]));
        let elements: Vec<_> = moving.filter_map(|&sites| Element::new(source, rest, sites)).collect();
        let (contacts, mut links) = (contacts::find(source, rest), surface.links(&is_free));
        let mut lengths = vec![[0.0; 2]; rest.len()];
        for [a, b] in links.iter().map(|link| link.0.map(|site| site as usize)) {
            lengths[a][0] += (surface.points[a] - surface.points[b]).norm_squared();
            lengths[a][1] += (rest[a] - rest[b]).norm_squared();
        }
        links.extend(
            contacts
                .iter()
                .filter(|contact| contact.weight > 0.0)
                .map(|contact| (contact.sites, contact.weight)),
        );
        let (laplacian, anchors) = (Laplacian::new(rest.len(), &links), anchors(source));

        let mut holds = vec![0.0; rest.len()];
        for contact in &contacts {
            contact.sites.into_iter().for_each(|site| holds[site as usize] += f64::from(contact.hold));
        }

        let stage = |is_skin: bool| {
            let (mut unknowns, mut free) = (Vec::new(), Vec::new());
            for site in (0..rest.len()).filter(|&site| is_free[site] && source.is_skin[site] == is_skin) {
                let anchor = anchors[site] as usize;
                let apart = (surface.points[site] - surface.points[anchor]).norm_squared()
                    + (source.signatures[site] - source.signatures[anchor]).norm_squared();
                let area = surface.areas[site].max(source.noise().powi(2));
                let tie = if anchor == site { 0.0 } else { area / (apart + area / MAX_TIE) };
                let screening = tie + holds[site] + area / (FADE * source.radius).powi(2);
                free.push((site as u32, screening));
                unknowns.push(Unknown {
                    site: site as u32,
                    inverse_diagonal: (laplacian.degree(site) + screening).recip() as f32,
                    bound: (BOUND
                        * (lengths[site][1] / lengths[site][0].max(f64::MIN_POSITIVE))
                            .sqrt()
                            .clamp(1.0, MAX_LEVER)) as f32,
                    tie: tie as f32,
                });
            }
            Ok((unknowns, laplacian.factorise(&free)?))
        };
        let stages = [true, false].into_iter().map(stage).collect::<Result<_>>()?;
        Ok(Self { source, rest, elements, contacts, laplacian, stages, anchors })
    }

    /// Calls `take` with each sculpt in turn, and its new delta at every site.
    pub fn run(&self, take: &mut dyn FnMut(usize, &[Vec3]) -> Result<()>) -> Result<()> {
        let count = self.rest.len();
        let [mut deltas, mut right, mut solved] = [(); 3].map(|()| vec![ZERO; count]);
        let [mut dense, mut corrections] = [(); 2].map(|()| vec![Vec3::zeros(); count]);
        let mut lanes = vec![[0.0; 3]; LANES * count];
        for (batch, motions) in self.source.motions.chunks(LANES).enumerate() {
            [&mut deltas, &mut right, &mut solved].into_iter().for_each(|rows| rows.fill(ZERO));
            for (lane, motion) in motions.iter().enumerate() {
                motion.deltas.iter().for_each(|&(site, delta)| set(&mut deltas[site as usize], lane, delta));
            }
            dispatch!(Level::new(), _ => self.solve(&deltas, &mut right, &mut solved));
            for (site, row) in solved.iter().enumerate() {
                (0..LANES).for_each(|lane| lanes[lane * count + site] = get(row, lane));
            }
            for (lane, motion) in motions.iter().enumerate() {
                motion.spread(&mut dense);
                for (correction, &own) in corrections.iter_mut().zip(&lanes[lane * count..]) {
                    *correction = widen(&own);
                }
                rigid::correct(
                    self.source,
                    motion,
                    (self.rest, &self.anchors),
                    (&dense, &mut corrections),
                    BOUND,
                );
                dense.iter_mut().zip(&corrections).for_each(|(delta, correction)| *delta += correction);
                take(batch * LANES + lane, &dense)?;
            }
        }
        Ok(())
    }

    /// It is inlined, with all that it calls, into a copy for each instruction set.
    #[inline(always)]
    fn solve(&self, deltas: &[Row], right: &mut [Row], solved: &mut [Row]) {
        let moves: Vec<_> = deltas.iter().map(|row| *row != ZERO).collect();
        for element in
            self.elements.iter().filter(|element| element.sites.iter().any(|&site| moves[site as usize]))
        {
            element.add(deltas, right);
        }
        for contact in &self.contacts {
            let [a, b] = contact.sites.map(|site| site as usize);
            let own = contact.corrections([&deltas[a], &deltas[b]]);
            for (side, site) in [a, b].into_iter().enumerate() {
                add_scaled(&mut right[site], &own[side], contact.weight + contact.hold);
                add_scaled(&mut right[site], &own[1 - side], -contact.weight);
            }
        }
        for (unknowns, solver) in &self.stages {
            for unknown in unknowns.iter().filter(|unknown| unknown.tie > 0.0) {
                let site = unknown.site as usize;
                add_scaled(&mut right[site], &solved[self.anchors[site] as usize], unknown.tie);
            }
            solver.solve(right, solved);
            // The sweeps need only visit the sites that the bound held back, and those that it spreads to.
            let mut is_active = vec![false; solved.len()];
            for unknown in unknowns {
                let (site, before) = (unknown.site as usize, solved[unknown.site as usize]);
                bound(&mut solved[site], &deltas[site], unknown.bound);
                is_active[site] = solved[site] != before;
            }
            for _ in 0..SWEEPS {
                for unknown in unknowns.iter().filter(|unknown| moves[unknown.site as usize]) {
                    let (site, around) =
                        (unknown.site as usize, self.laplacian.around(unknown.site as usize));
                    if is_active[site] || around.iter().any(|&(other, _)| is_active[other as usize]) {
                        let (mut sum, mut row) = (right[site], ZERO);
                        for &(other, weight) in around {
                            add_scaled(&mut sum, &solved[other as usize], weight);
                        }
                        add_scaled(&mut row, &sum, unknown.inverse_diagonal);
                        bound(&mut row, &deltas[site], unknown.bound);
                        (solved[site], is_active[site]) = (row, true);
                    }
                }
            }
        }
    }
}

impl Element {
    /// One without area has no deformation to give.
    fn new(source: &Source, rest: &[Vec3], sites: [u32; 3]) -> Option<Self> {
        let points = sites.map(|site| source.surface.points[site as usize]);
        let shifts = [0, 1, 2].map(|corner| rest[sites[corner] as usize] - points[corner]);
        let edges = [points[1] - points[0], points[2] - points[0]];
        let normal = scaled_normal(narrow(edges[0]), narrow(edges[1]));
        let inverse = Mat3::from_columns(&[edges[0], edges[1], widen(&normal)]).try_inverse()?;
        // How each edge differs on the new mesh, in the source triangle's own frame.
        let [first, second] = [1, 2].map(|corner| inverse * (shifts[corner] - shifts[0]));
        let (lever, weights) = (first.amax().max(second.amax()), source.surface.cotangents(sites));
        let damping = (MAX_LEVER / lever).min(1.0);
        let factors = [
            first * weights[2] + (first - second) * weights[0],
            second * weights[1] + (second - first) * weights[0],
        ];
        let factors = factors.map(|factors| narrow(factors * damping));
        lever.is_finite().then_some(Self { sites, edges: edges.map(narrow), normal, factors })
    }

    #[inline(always)]
    fn add(&self, deltas: &[Row], right: &mut [Row]) {
        let [a, b, c] = self.sites.map(|site| site as usize);
        let (first, second) = (difference(&deltas[b], &deltas[a]), difference(&deltas[c], &deltas[a]));
        let plus = |a: [f32; 3], b: [f32; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
        let (mut turn, opposite) = (ZERO, [-self.normal[0], -self.normal[1], -self.normal[2]]);
        for lane in 0..LANES {
            let normal = scaled_normal(
                plus(self.edges[0], get(&first, lane)),
                plus(self.edges[1], get(&second, lane)),
            );
            set(&mut turn, lane, plus(normal, opposite));
        }
        for (site, factors) in [(b, self.factors[0]), (c, self.factors[1])] {
            let mut row = ZERO;
            for at in 0..3 * LANES {
                row[at] = factors[0] * first[at] + factors[1] * second[at] + factors[2] * turn[at];
            }
            add_scaled(&mut right[site], &row, 1.0);
            add_scaled(&mut right[a], &row, -1.0);
        }
    }
}

/// A site that has no anchor is its own: one of the skin, one that never moves, and most that are far from the skin.
fn anchors(source: &Source) -> Vec<u32> {
    /// How much a difference in motion counts against a distance. It keeps upper lashes off the lower lid.
    const LIKENESS: f64 = 0.05;
    /// Of the sites that are more than an edge from the skin, one in this many is enough, and those searches are slow.
    const STRIDE: usize = 12;
    let Source { surface, signatures, .. } = source;
    let mut anchors = Vec::from_iter(0..surface.points.len() as u32);
    let tree = Tree::new(surface, &|site| source.is_skin[site] && source.reaches[site] > 0.0);
    for (sites, &is_rigid) in surface.parts.iter().zip(&source.is_rigid) {
        let loose = sites.iter().map(|&site| site as usize);
        let loose = loose.filter(|&site| !source.is_skin[site] && source.reaches[site] > source.noise());
        for (place, site) in loose.enumerate().filter(|(place, _)| !is_rigid || place % STRIDE == 0) {
            let unlike = |hit: &Hit| LIKENESS * (signatures[hit.site()] - signatures[site]).norm_squared();
            let reach = if place % STRIDE == 0 { f64::INFINITY } else { source.spacings[site] };
            if let Some(hit) = tree.cheapest(&surface.points[site], reach, &unlike) {
                anchors[site] = hit.site() as u32;
            }
        }
    }
    anchors
}
