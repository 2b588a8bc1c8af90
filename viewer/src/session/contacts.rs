//! The collision spheres as the page draws them.

use std::collections::HashSet;

use myoform_core::ik::{Setup, Sphere};
use myoform_core::math::Affine;

/// Spheres are shown as touching when the gap between them is below this share of their radii.
const NEAR: f64 = 0.02;

/// Each sphere's centre and radius in the world, and the pairs that touch although they are to be kept apart.
pub fn find(setup: &Setup, world: &[Affine]) -> (Vec<[f32; 4]>, Vec<[usize; 2]>) {
    let place = |sphere: &Sphere| {
        let matrix = &world[sphere.node];
        (matrix.apply(&sphere.offset), sphere.radius * matrix.linear.determinant().abs().cbrt())
    };
    let placed: Vec<_> = setup.spheres.iter().map(place).collect();
    let excluded: HashSet<_> = setup.excluded_pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]).collect();
    let touch = |&[first, second]: &[usize; 2]| {
        let (a, b) = (&setup.spheres[first], &setup.spheres[second]);
        (placed[first].0 - placed[second].0).norm() < (placed[first].1 + placed[second].1) * (1.0 + NEAR)
            && a.node != b.node
            && !(excluded.contains(&(a.node, b.node))
                || a.ignores.contains(&b.node)
                || b.ignores.contains(&a.node))
    };
    let pairs = (0..placed.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let spheres =
        placed.iter().map(|(centre, radius)| [centre.x, centre.y, centre.z, *radius].map(|x| x as f32));
    (spheres.collect(), pairs.filter(touch).collect())
}
