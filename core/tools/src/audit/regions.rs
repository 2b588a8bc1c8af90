//! Where each slider acts, so that only sliders whose regions meet are tested together.

use glam::Vec3A;
use myoform_core::error::Result;

use super::surface::Poser;
use super::tree::Aabb;

/// The cells along each side of the grid on which regions are compared. More test fewer pairs.
const CELLS: u32 = 32;
/// The face is what moves by this share of the largest motion, which leaves out the noise of a scan.
const MIN_MOTION: f32 = 0.02;

/// What all the sliders do together.
pub(super) struct Extent {
    /// The bounds of the vertices that move.
    pub bounds: Aabb,
    /// For each vertex, a mix of its motions, which differs between parts that move differently.
    pub signatures: Vec<Vec3A>,
    /// For each vertex, the farthest that a slider moves it.
    pub reach: Vec<f32>,
}

impl Extent {
    /// `None` if nothing moves.
    pub fn new(poser: &mut Poser, rest: &[Vec3A], ends: &[(usize, f64)]) -> Result<Option<Self>> {
        let (mut signatures, mut reach) = (vec![Vec3A::ZERO; rest.len()], vec![0.0_f32; rest.len()]);
        let mut rng = fastrand::Rng::with_seed(0);
        for &end in ends {
            let sign = if rng.bool() { 1.0 } else { -1.0 };
            for (vertex, point) in poser.points([end])?.into_iter().enumerate() {
                signatures[vertex] += (point - rest[vertex]) * sign;
                reach[vertex] = reach[vertex].max(point.distance(rest[vertex]));
            }
        }
        let largest = reach.iter().copied().fold(0.0, f32::max);
        let moving = rest.iter().zip(&reach).filter(|&(_, &reach)| reach > MIN_MOTION * largest);
        let bounds = moving.fold(Aabb::EMPTY, |bounds, (&point, _)| bounds.with(point));
        Ok(bounds.diagonal_squared().is_normal().then_some(Self { bounds, signatures, reach }))
    }

    /// The cells that the vertices sweep on their way to `points`, if they move by more than `tolerance`.
    pub fn region(&self, rest: &[Vec3A], points: &[Vec3A], tolerance: f32) -> Region {
        let side = (self.bounds.high - self.bounds.low).max_element() / CELLS as f32;
        let cell =
            |point: Vec3A| ((point - self.bounds.low) / side).to_array().map(|at| (at as u32).min(CELLS - 1));
        let mut rows = vec![0; (CELLS * CELLS) as usize];
        for (&from, &to) in rest.iter().zip(points).filter(|(from, to)| from.distance(**to) > tolerance) {
            // Half a cell more, because triangles meet between their vertices.
            let (low, high) = (cell(from.min(to) - side / 2.0), cell(from.max(to) + side / 2.0));
            let row = (u32::MAX << low[0]) & (u32::MAX >> (CELLS - 1 - high[0]));
            for z in low[2]..=high[2] {
                (low[1]..=high[1]).for_each(|y| rows[(z * CELLS + y) as usize] |= row);
            }
        }
        Region(rows)
    }
}

/// A bit for each cell.
pub(super) struct Region(Vec<u32>);

impl Region {
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(ours, theirs)| ours & theirs != 0)
    }
}
