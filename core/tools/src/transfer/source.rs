//! The source's surface, and a summary of how each point of it moves.

use myoform_core::math::{Affine, Vec3, widen};

use super::geometry::{Grid, Moments, Seams, Surface};
use super::sculpts::Sculpts;

/// A part is skin if it has this share of the moving area of the largest. Less takes in the gums, and more leaves out
/// one half of a head that is made of two.
pub const SKIN_SHARE: f64 = 0.3;
/// Motion below this fraction of the source's size is the rounding of a file.
const NOISE: f64 = 2e-5;
/// Copies along a seam move alike to within this fraction of it.
const ROUNDING: f64 = 1e-8;
/// A site takes part in the motion if it moves this fraction of what the most mobile one does.
const MOBILE: f64 = 0.03;
/// A part is rigid in a sculpt if no vertex strays from a rigid motion by this fraction of the part's motion.
pub const RIGID: f64 = 0.01;
/// Two points are torn apart if they part this many times faster than the skin around them stretches.
const TEAR: f64 = 2.0;

/// Four sums of a point's motions in all sculpts, each with random signs. The distance between two signatures estimates
/// how differently two points move, in memory that does not grow with the sculpts (Achlioptas 2003).
pub type Signature = nalgebra::SVector<f64, 12>;

/// How one sculpt moves the sites.
pub struct Motion {
    pub deltas: Vec<(u32, [f32; 3])>,
    /// The parts that move, each with its motion if that is rigid.
    pub parts: Vec<(u32, Option<Affine>)>,
}

impl Motion {
    /// Writes a delta for every site.
    pub fn spread(&self, dense: &mut [Vec3]) {
        dense.fill(Vec3::zeros());
        self.deltas.iter().for_each(|&(site, delta)| dense[site as usize] = widen(&delta));
    }
}

pub struct Source {
    pub surface: Surface,
    /// One for each sculpt.
    pub motions: Vec<Motion>,
    pub signatures: Vec<Signature>,
    /// For each site, the farthest that it moves.
    pub reaches: Vec<f64>,
    /// Whether each site belongs to the skin, rather than to teeth, eyeballs, lashes and the like.
    pub is_skin: Vec<bool>,
    /// The sites of the skin that take part in the motion. With no motion, all of them.
    pub mobile: Vec<u32>,
    /// Whether each part is rigid in every sculpt.
    pub is_rigid: Vec<bool>,
    /// The length of the diagonal of its bounds.
    pub size: f64,
    /// The root mean square distance of the mobile skin from its centre: about 8 cm for a face.
    pub radius: f64,
    /// The mean length of the edges at each site.
    pub spacings: Vec<f64>,
}

impl Source {
    /// Only the meshes that are `wanted` have triangles. `may_join` can keep two coincident vertices apart.
    pub fn new(
        sculpts: &Sculpts,
        wanted: &dyn Fn(usize) -> bool,
        may_join: &dyn Fn(usize, usize) -> bool,
    ) -> Self {
        let (world, mut rng) = (sculpts.world, fastrand::Rng::with_seed(1));
        let mut signatures =
            vec![Signature::zeros(); if sculpts.list.is_empty() { 0 } else { world.points.len() }];
        for sculpt in &sculpts.list {
            // Sizes vary too, so that opposite motions in two sculpts do not cancel.
            let factors = [(); 4].map(|()| (0.25 + 0.5 * rng.f64()) * if rng.bool() { 1.0 } else { -1.0 });
            sculpts.visit(&sculpt.terms, |vertex, delta| {
                for (sum, factor) in signatures[vertex].data.0[0].chunks_exact_mut(3).zip(factors) {
                    sum.iter_mut().zip(delta.data.0[0]).for_each(|(sum, delta)| *sum += factor * delta);
                }
            });
        }
        let size = world.bounds().diagonal();
        let moves_alike = |a: usize, b: usize| {
            signatures.is_empty() || (signatures[a] - signatures[b]).norm() <= ROUNDING * size
        };
        let meshes = (0..world.triangles.len()).filter(|&mesh| wanted(mesh));
        let triangles: Vec<_> = meshes.flat_map(|mesh| &world.triangles[mesh]).copied().collect();
        let surface =
            Surface::new(&world.points, &triangles, Seams::Shut, &|a, b| moves_alike(a, b) && may_join(a, b));
        let count = surface.points.len();
        let mut source = Self {
            signatures: surface
                .vertex_of
                .iter()
                .filter_map(|&vertex| signatures.get(vertex as usize))
                .copied()
                .collect(),
            reaches: vec![0.0; count],
            is_rigid: vec![true; surface.parts.len()],
            spacings: spacings(&surface),
            motions: Vec::new(),
            is_skin: Vec::new(),
            mobile: Vec::new(),
            radius: 0.0,
            surface,
            size,
        };
        let mut dense = vec![Vec3::zeros(); world.points.len()];
        for sculpt in &sculpts.list {
            sculpts.visit(&sculpt.terms, |vertex, delta| dense[vertex] += delta);
            source.add_motion(&dense);
            dense.fill(Vec3::zeros());
        }
        source.reaches.iter_mut().for_each(|squared| *squared = squared.sqrt());
        source.find_skin();
        source
    }

    /// Motion that is smaller than this counts as none.
    pub fn noise(&self) -> f64 {
        NOISE * self.size
    }

    /// `dense` has a delta for each vertex. The reaches are left squared.
    fn add_motion(&mut self, dense: &[Vec3]) {
        let (surface, noise) = (&self.surface, self.noise());
        let delta = |site: u32| dense[surface.vertex_of[site as usize] as usize];
        let mut motion = Motion { deltas: Vec::new(), parts: Vec::new() };
        for (sites, part) in surface.parts.iter().zip(0..) {
            let mut peak = 0.0_f64;
            for &site in sites {
                let (delta, reach) = (delta(site), &mut self.reaches[site as usize]);
                let squared = delta.norm_squared();
                if squared > 0.0 {
                    motion.deltas.push((site, delta.cast().into()));
                    (*reach, peak) = (reach.max(squared), peak.max(squared));
                }
            }
            if peak > noise * noise {
                /// A rigid motion is fitted to about this many sites of a part, and checked on all.
                const SAMPLES: usize = 200;
                let pair = |&site: &u32| {
                    (surface.points[site as usize], surface.points[site as usize] + delta(site), 1.0)
                };
                let moments: Moments =
                    sites.iter().step_by(sites.len().div_ceil(SAMPLES)).map(pair).collect();
                let (rigid, tolerance) =
                    (moments.about_centres(moments.turn(false)), RIGID * peak.sqrt() + noise);
                let fits = |(from, to, _): (Vec3, Vec3, f64)| (rigid.apply(&from) - to).norm() <= tolerance;
                let is_rigid = sites.iter().map(pair).all(fits);
                self.is_rigid[part as usize] &= is_rigid;
                motion.parts.push((part, is_rigid.then_some(rigid)));
            }
        }
        self.motions.push(motion);
    }

    fn find_skin(&mut self) {
        let Self { surface, reaches, .. } = &*self;
        let least = MOBILE * reaches.iter().copied().fold(0.0, f64::max);
        let moving =
            surface.areas.iter().zip(reaches).map(|(&area, &reach)| if reach >= least { area } else { 0.0 });
        let moving: Vec<_> = moving.collect();
        let is_skin = surface.in_large_parts(&moving, SKIN_SHARE);
        let mobile: Vec<_> = (0..moving.len()).filter(|&site| is_skin[site] && moving[site] > 0.0).collect();
        let moments: Moments =
            mobile.iter().map(|&site| (surface.points[site], Vec3::zeros(), moving[site])).collect();
        self.radius = if mobile.is_empty() { self.size } else { moments.radii()[0] };
        (self.is_skin, self.mobile) = (is_skin, mobile.into_iter().map(|site| site as u32).collect());
    }

    /// The median length of the edges among some sites.
    pub fn spacing(&self, sites: &[u32]) -> f64 {
        let mut lengths: Vec<_> = sites.iter().map(|&site| self.spacings[site as usize]).collect();
        let middle = lengths.len() / 2;
        if lengths.is_empty() { self.size } else { *lengths.select_nth_unstable_by(middle, f64::total_cmp).1 }
    }

    /// Pairs of skin sites that touch at rest and part in some sculpt, as lips do.
    pub fn tears(&self) -> Vec<[u32; 2]> {
        let Self { surface, signatures, spacings, .. } = self;
        // For each site, the square of how much the signature changes along its edges.
        let mut changes = vec![0.0_f64; signatures.len()];
        for [a, b] in surface.edges().filter(|&[a, _]| self.is_skin[a]) {
            let change = (signatures[a] - signatures[b]).norm_squared();
            (changes[a], changes[b]) = (changes[a].max(change), changes[b].max(change));
        }
        let skin = (0..signatures.len()).filter(|&site| self.is_skin[site]);
        let skin: Vec<_> = skin.map(|site| (site as u32, surface.points[site])).collect();
        let grid = Grid::new(&skin, self.spacing(&self.mobile));
        let partner = |&site: &u32| {
            let own = site as usize;
            let is_torn = |&(other, squared): &(usize, f64)| {
                let edges = (squared / spacings[own].min(spacings[other]).powi(2)).max(1.0);
                let stretch = TEAR * TEAR * edges * changes[own].max(changes[other]);
                (signatures[own] - signatures[other]).norm_squared()
                    > stretch + squared + self.noise().powi(2)
            };
            let nearest = grid.near(surface.points[own]).filter(is_torn).min_by(|a, b| a.1.total_cmp(&b.1));
            nearest.map(|(other, _)| [site, other as u32])
        };
        self.mobile.iter().filter_map(partner).collect()
    }
}

fn spacings(surface: &Surface) -> Vec<f64> {
    let mut sums = vec![(0.0, 0.0); surface.points.len()];
    for [a, b] in surface.edges() {
        sums[a] = (sums[a].0 + (surface.points[a] - surface.points[b]).norm(), sums[a].1 + 1.0);
    }
    sums.into_iter().map(|(length, count): (f64, f64)| length / count.max(1.0)).collect()
}
