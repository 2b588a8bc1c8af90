//! Fits spheres to a surface. The candidates are maximal inscribed balls, whose centres lie on the medial axis, and a
//! greedy set cover picks those that cover the most skin.
//!
//! The constants' lengths are fractions of the square root of the surface's area, which for a person is about 1.3 m.

use std::collections::BTreeMap;

use myoform_core::ik::Sphere;
use myoform_core::math::Vec3;
use myoform_core::skeleton::Anatomy;

use super::surface::Sample;

/// A ball may break through the skin by this much. With less, a wrinkle keeps it small; with more, it bulges out.
const WRINKLE: f64 = 0.003;
/// Every ball grows by this much. More fills the creases between neighbouring balls, and makes limbs touch early.
const GROWTH: f64 = 0.004;
/// Skin this near to a sphere counts as covered. Less gives a closer fit, with more spheres.
const TOLERANCE: f64 = 0.004;
/// A ball that is chosen for its area must newly cover at least this fraction of the skin. Less adds small spheres.
const MIN_GAIN: f64 = 0.0012;
/// The maximum numbers of spheres chosen for area and for tips. More fit better, and slow every solve.
const MAX_FOR_AREA: usize = 160;
const MAX_FOR_TIPS: usize = 40;

/// How well spheres stand for the skin, in the stored pose and the rig's units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The fraction of the skin's area that is inside a sphere, or within `tolerance` of one.
    pub share: f64,
    /// The distance within which skin counts as covered. It is about 5 mm on a person.
    pub tolerance: f64,
    /// The distance from the spheres within which 99% of the skin lies.
    pub gap_99: f64,
    /// The greatest distance of any skin from the spheres.
    pub widest_gap: f64,
    /// The greatest depth of any skin inside a sphere.
    pub bulge: f64,
}

struct Ball {
    centre: Vec3,
    radius: f64,
    /// The samples that it covers.
    covers: Vec<usize>,
}

impl Ball {
    fn gap(&self, sample: &Sample) -> f64 {
        (sample.point - self.centre).norm() - self.radius
    }
}

pub(super) fn fit(samples: &[Sample], area: f64, anatomy: &Anatomy) -> Option<(Vec<Sphere>, Coverage)> {
    let size = area.sqrt();
    let mut balls = cover_greedily(samples, size);
    let gap = |sample| balls.iter().map(|ball| ball.gap(sample)).reduce(f64::min);
    let mut gaps = samples.iter().map(gap).collect::<Option<Vec<_>>>()?;
    cover_tips(samples, size, &mut balls, &mut gaps);
    let mut spheres: Vec<_> = balls.iter().filter_map(|ball| attach(ball, samples, anatomy)).collect();
    spheres.sort_by_key(|sphere| sphere.node);

    gaps.sort_by(f64::total_cmp);
    let tolerance = TOLERANCE * size;
    let coverage = Coverage {
        share: gaps.partition_point(|&gap| gap <= tolerance) as f64 / gaps.len() as f64,
        tolerance,
        widest_gap: gaps.last()?.max(0.0),
        gap_99: gaps[gaps.len() * 99 / 100].max(0.0),
        bulge: (-gaps[0]).max(0.0),
    };
    Some((spheres, coverage))
}

/// Repeatedly takes the ball that covers the most skin that is not yet covered.
fn cover_greedily(samples: &[Sample], size: f64) -> Vec<Ball> {
    let candidates = samples.iter().step_by(2).filter_map(|sample| inscribe(sample, samples, size));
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
fn cover_tips(samples: &[Sample], size: f64, balls: &mut Vec<Ball>, gaps: &mut [f64]) {
    let mut farthest_first: Vec<_> = (0..samples.len()).collect();
    farthest_first.sort_by(|&a, &b| gaps[b].total_cmp(&gaps[a]));
    let max_count = balls.len() + MAX_FOR_TIPS;
    for index in farthest_first {
        if balls.len() < max_count
            && gaps[index] > TOLERANCE * size
            && let Some(ball) = inscribe(&samples[index], samples, size)
        {
            gaps.iter_mut().zip(samples).for_each(|(gap, sample)| *gap = gap.min(ball.gap(sample)));
            balls.push(ball);
        }
    }
}

/// Gives a ball to the joint that carries most of the skin that it covers.
fn attach(ball: &Ball, samples: &[Sample], anatomy: &Anatomy) -> Option<Sphere> {
    let mut votes = BTreeMap::<usize, usize>::new();
    ball.covers.iter().for_each(|&sample| *votes.entry(samples[sample].node).or_default() += 1);
    let (node, _) = votes.into_iter().max_by_key(|(_, count)| *count)?;
    let to_node = anatomy.matrix(node).inverse()?;
    let radius = ball.radius * to_node.linear.determinant().abs().cbrt();
    Some(Sphere { node, offset: to_node.apply(&ball.centre), radius, ignores: Vec::new() })
}

/// The largest ball that touches the surface at `at` from within. `None` where the surface is open.
fn inscribe(at: &Sample, samples: &[Sample], size: f64) -> Option<Ball> {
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
    let reach = (radius + (GROWTH + TOLERANCE) * size).powi(2);
    let covers: Vec<_> =
        (0..samples.len()).filter(|&index| (samples[index].point - centre).norm_squared() <= reach).collect();
    // A ball inside the body touches skin on opposite sides, and most of that skin faces away from its centre. That
    // rules out a ball that grew outwards from the buried back of a thin part, such as a brow.
    let faces_away = |index: usize| samples[index].normal.dot(&(samples[index].point - centre)) > 0.0;
    let is_held =
        covers.iter().any(|&index| faces_away(index) && samples[index].normal.dot(&at.normal) < 0.0);
    let is_inside = 2 * covers.iter().filter(|&&index| faces_away(index)).count() > covers.len();
    (radius.is_finite() && is_held && is_inside).then_some(Ball {
        centre,
        radius: radius + GROWTH * size,
        covers,
    })
}
