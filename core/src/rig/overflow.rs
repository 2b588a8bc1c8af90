//! Tells when a deformed mesh cannot have overflowed single precision.
//!
//! An infinite vertex must be an error, but searching every output for one would take a tenth of a frame. So the
//! output is searched only if the mesh or its pose is far from ordinary.

use crate::scene::{Mesh, Skin};

/// Single precision cannot overflow while lengths and matrices stay below this, and shape weights below its square
/// root.
pub(super) const ORDINARY: f64 = 1e6;

/// Whether the mesh's own numbers are moderate, and its skin only interpolates.
pub(super) fn is_ordinary(mesh: &Mesh) -> bool {
    let small = |values: &[[f32; 3]], limit: f64| {
        values.as_flattened().iter().all(|number| number.abs() < limit as f32)
    };
    let mut targets = mesh.shapes.iter().flat_map(|shape| &shape.targets);
    let interpolates = |skin: &Skin| {
        skin.weights.influences.iter().all(|influence| influence.weight >= 0.0)
            && skin.weights.dqs_shares.iter().all(|share| (0.0..=1.0).contains(share))
    };
    small(&mesh.points, ORDINARY)
        && small(&mesh.normals, 10.0)
        && mesh.tangents.as_flattened().iter().all(|number| number.abs() < 10.0)
        && targets.all(|target| {
            target.at_weight.abs() > 1e-3
                && small(&target.point_deltas, ORDINARY)
                && small(&target.normal_deltas, 10.0)
        })
        && mesh.skin().is_none_or(interpolates)
}

/// The index of the first value that is not finite.
pub(super) fn find(mut values: impl Iterator<Item = [f32; 3]>) -> Option<usize> {
    values.position(|xyz| !xyz.iter().all(|x| x.is_finite()))
}
