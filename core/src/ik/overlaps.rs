//! Measures a pose against a set-up's spheres, apart from any solve.

use std::collections::HashSet;

use super::{Collider, Obstacle, Setup, Sphere};
use crate::math::{Affine, Vec3};

impl Sphere {
    /// The sphere's centre and radius in the world. `world` has every node's matrix.
    pub fn placed(&self, world: &[Affine]) -> (Vec3, f64) {
        let matrix = &world[self.node];
        (matrix.apply(&self.offset), self.radius * matrix.linear.determinant().abs().cbrt())
    }
}

impl Obstacle {
    /// The signed distance of `point` from it, and the direction in which that grows.
    pub fn distance(&self, point: &Vec3) -> (f64, Vec3) {
        let (nearest, radius) = match *self {
            Self::Floor { up, height } => {
                let up = up.normalize();
                return (up.dot(point) - height, up);
            }
            Self::Sphere { centre, radius } => (centre, radius),
            Self::Capsule { from, to, radius } => {
                let along =
                    (point - from).dot(&(to - from)) / (to - from).norm_squared().max(f64::MIN_POSITIVE);
                (from.lerp(&to, along.clamp(0.0, 1.0)), radius)
            }
        };
        let (distance, normal) = split(point - nearest);
        (distance - radius, normal)
    }
}

/// The length and the direction of a vector. One that is too short to have a direction gets a fixed one along no
/// axis, so that coincident centres are still pushed apart.
pub(super) fn split(vector: Vec3) -> (f64, Vec3) {
    let length = vector.norm();
    (length, if length > 1e-12 { vector * length.recip() } else { Vec3::new(2.0, 3.0, 6.0) / 7.0 })
}

impl Setup {
    /// Spheres count as touching when their gap is below this fraction of their radii. The solver leaves contacts at
    /// a gap near zero, so with less they would flicker in a display.
    pub const TOUCHING: f64 = 0.02;

    /// Each node whose spheres touch or overlap something that they are kept out of, with that thing. `world` has
    /// every node's matrix, and `obstacles` are counted after the set-up's own.
    pub fn contacts(&self, world: &[Affine], obstacles: &[Obstacle]) -> Vec<(usize, Collider)> {
        let mut placed: Vec<_> = self.spheres.iter().map(|sphere| sphere.placed(world)).collect();
        // The solver's gap does not shrink with a sphere, so a small one gets the margin of an average one.
        let mean = placed.iter().map(|(_, radius)| radius).sum::<f64>() / placed.len().max(1) as f64;
        placed.iter_mut().for_each(|(_, radius)| *radius += Self::TOUCHING * radius.max(mean));
        let overlaps = Overlaps::new(self);
        let node = |sphere: usize| self.spheres[sphere].node;
        let mut found: Vec<_> =
            overlaps.find(&placed, 1.0).map(|([a, b], _)| (node(a), Collider::Node(node(b)))).collect();
        for (index, obstacle) in self.obstacles.iter().chain(obstacles).enumerate() {
            let touches = |&sphere: &usize| obstacle.distance(&placed[sphere].0).0 < placed[sphere].1;
            found.extend(
                (0..placed.len()).filter(touches).map(|sphere| (node(sphere), Collider::Obstacle(index))),
            );
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// The pairs of spheres that a set-up keeps apart.
#[derive(Debug, Clone)]
pub struct Overlaps(Vec<[usize; 2]>);

impl Overlaps {
    /// Lists the pairs, leaving out those on one node and those that are excluded.
    pub fn new(setup: &Setup) -> Self {
        let excluded: HashSet<_> = setup.excluded_pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]).collect();
        let is_kept_apart = |pair: &[usize; 2]| {
            let [a, b] = pair.map(|sphere| &setup.spheres[sphere]);
            let ignore = a.ignores.contains(&b.node) || b.ignores.contains(&a.node);
            a.node != b.node && !ignore && !excluded.contains(&(a.node, b.node))
        };
        let pairs = (0..setup.spheres.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        Self(pairs.filter(is_kept_apart).collect())
    }

    /// The pairs that overlap once their radii are multiplied by `growth`, each with its depth. `placed` has
    /// [`Sphere::placed`] of every sphere.
    pub fn find(&self, placed: &[(Vec3, f64)], growth: f64) -> impl Iterator<Item = ([usize; 2], f64)> {
        self.0.iter().filter_map(move |&[first, second]| {
            let ((a, a_radius), (b, b_radius)) = (&placed[first], &placed[second]);
            let (square, reach) = ((a - b).norm_squared(), (a_radius + b_radius) * growth);
            (square < reach * reach).then(|| ([first, second], reach - square.sqrt()))
        })
    }
}
