//! Fits spheres to a surface. The candidates are maximal inscribed balls, whose centres lie on the medial axis, and a
//! greedy set cover picks those that cover the most skin.
//!
//! The constants' lengths are fractions of the square root of the surface's area, which for a person is about 1.3 m.

use myoform_core::math::Vec3;
use rstar::RTree;

use super::surface::{Sample, Surface};

/// The cover is chosen on this many samples, about one every two centimetres on a person. More resolve thinner parts,
/// and the time grows with their square.
const COVERED_SAMPLES: usize = 5000;
/// A ball may break through the skin by this much. With less, a wrinkle keeps it small; with more, it bulges out.
const WRINKLE: f64 = 0.003;
/// Skin this near to a sphere counts as covered. Less gives a closer fit, with more spheres.
const TOLERANCE: f64 = 0.007;
/// The greatest exposure of a ball's centre, and of points at this fraction of its radius. More lets balls lie in
/// hollows and stick out of open ends, and less leaves short sleeves and cuffs empty.
const CENTRE_EXPOSURE: f64 = 0.16;
const RIM_EXPOSURE: f64 = 0.4;
const RIM: f64 = 0.7;
/// A ball that is chosen for its area must newly cover at least this fraction of the skin. Less adds small spheres.
const MIN_GAIN: f64 = 0.0012;
/// The maximum numbers of spheres chosen for area and for tips. More fit better, and slow every solve.
const MAX_FOR_AREA: usize = 160;
const MAX_FOR_TIPS: usize = 40;

/// How well spheres stand for the skin, in the rest pose and the rig's units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The fraction of the outer skin's area that is inside a sphere, or within `tolerance` of one.
    pub share: f64,
    /// The distance within which skin counts as covered. It is about 9 mm on a person.
    pub tolerance: f64,
    /// The distance from the spheres within which 99% of the skin lies.
    pub gap_99: f64,
    /// The greatest distance of any skin from the spheres.
    pub widest_gap: f64,
    /// The greatest depth of any skin inside a sphere.
    pub bulge: f64,
}

pub(super) struct Ball {
    pub centre: Vec3,
    pub radius: f64,
    /// The samples that it covers.
    pub covers: Vec<usize>,
}

/// What balls are fitted to.
struct Skin<'a> {
    surface: &'a Surface,
    /// The samples that are to be covered, and an index of all of them.
    samples: &'a [Sample],
    index: RTree<[f64; 3]>,
    size: f64,
}

impl Ball {
    fn gap(&self, sample: &Sample) -> f64 {
        (sample.point - self.centre).norm() - self.radius
    }
}

pub(super) fn fit(surface: &Surface) -> Option<(Vec<Ball>, Coverage)> {
    let (samples, size) =
        (&surface.samples[..surface.samples.len().min(COVERED_SAMPLES)], surface.area.sqrt());
    let index = RTree::bulk_load(surface.samples.iter().map(|sample| sample.point.into()).collect());
    let skin = Skin { surface, samples, index, size };
    let mut balls = cover_greedily(&skin);
    let gap = |sample| balls.iter().map(|ball| ball.gap(sample)).reduce(f64::min);
    let mut gaps = samples.iter().map(gap).collect::<Option<Vec<_>>>()?;
    cover_tips(&skin, &mut balls, &mut gaps);

    gaps.sort_by(f64::total_cmp);
    let tolerance = TOLERANCE * size;
    let coverage = Coverage {
        share: gaps.partition_point(|&gap| gap <= tolerance) as f64 / gaps.len() as f64,
        tolerance,
        widest_gap: gaps.last()?.max(0.0),
        gap_99: gaps[gaps.len() * 99 / 100].max(0.0),
        bulge: (-gaps[0]).max(0.0),
    };
    Some((balls, coverage))
}

/// Repeatedly takes the ball that covers the most skin that is not yet covered.
fn cover_greedily(skin: &Skin) -> Vec<Ball> {
    let samples = skin.samples;
    let candidates = samples.iter().step_by(2).filter_map(|sample| inscribe(sample, skin));
    let mut candidates: Vec<_> = candidates.collect();
    let (mut is_covered, mut balls) = (vec![false; samples.len()], Vec::new());
    while balls.len() < MAX_FOR_AREA
        && let Some(best) = (0..candidates.len()).max_by_key(|&index| candidates[index].covers.len())
        && candidates[best].covers.len() as f64 >= MIN_GAIN * samples.len() as f64
    {
        let ball = candidates.swap_remove(best);
        ball.covers.iter().for_each(|&sample| is_covered[sample] = true);
        candidates.iter_mut().for_each(|other| other.covers.retain(|&sample| !is_covered[sample]));
        balls.push(ball);
    }
    balls
}

/// Adds balls where the skin sticks out farthest. A fingertip has little area, but is the first to touch.
fn cover_tips(skin: &Skin, balls: &mut Vec<Ball>, gaps: &mut [f64]) {
    let Skin { samples, size, .. } = *skin;
    let mut farthest_first: Vec<_> = (0..samples.len()).collect();
    farthest_first.sort_by(|&a, &b| gaps[b].total_cmp(&gaps[a]));
    let max_count = balls.len() + MAX_FOR_TIPS;
    for index in farthest_first {
        if balls.len() < max_count
            && gaps[index] > TOLERANCE * size
            && let Some(ball) = inscribe(&samples[index], skin)
        {
            gaps.iter_mut().zip(samples).for_each(|(gap, sample)| *gap = gap.min(ball.gap(sample)));
            balls.push(ball);
        }
    }
}

/// The largest ball that touches the surface at `at` from within. `None` where the surface is a sheet, or is open.
fn inscribe(at: &Sample, &Skin { surface, samples, ref index, size }: &Skin) -> Option<Ball> {
    let (wrinkle, mut radius) = (WRINKLE * size, f64::INFINITY);
    for other in samples {
        // A ball of radius r keeps `other` within `wrinkle` of its surface while r · 2 (depth − wrinkle) ≤ room.
        let apart = at.point - other.point;
        let (depth, room) = (apart.dot(&at.normal), apart.norm_squared() - wrinkle * wrinkle);
        if depth > wrinkle && room < 2.0 * radius * (depth - wrinkle) {
            radius = room / (2.0 * (depth - wrinkle));
        }
    }
    let centre = at.point - at.normal * radius;
    if !radius.is_finite() || surface.hull.exposure(&centre) > CENTRE_EXPOSURE {
        return None;
    }
    // The ball may have slipped between the few samples, so it is shrunk to fit within all of them.
    let radius = radius.min((Vec3::from(*index.nearest_neighbor(centre.into())?) - centre).norm() + wrinkle);
    let rim =
        (0..6).map(|at| centre + Vec3::ith(at % 3, if at < 3 { RIM } else { -RIM }) * (radius - wrinkle));
    let reach = (radius + TOLERANCE * size).powi(2);
    let is_covered = |&sample: &usize| (samples[sample].point - centre).norm_squared() <= reach;
    let is_inside = rim.into_iter().all(|point| surface.hull.exposure(&point) < RIM_EXPOSURE);
    is_inside.then(|| Ball { centre, radius, covers: (0..samples.len()).filter(is_covered).collect() })
}
