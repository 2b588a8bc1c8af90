//! The surface that is drawn for a skeleton without a mesh.

use glam::Vec3;

use super::shading::Surface;

const BONE: Vec3 = Vec3::new(1.0, 0.69, 0.43);
const JOINT: Vec3 = Vec3::new(1.0, 0.25, 0.03);
const JOINT_RADIUS: f32 = 0.011;
/// A bone is widest at this fraction of its length, which shows the way that it points.
const BONE_WAIST: f32 = 0.18;
/// A bone's radius as a fraction of its length, and its maximum on the stage. Thicker bones hide their neighbours.
const BONE_RADIUS: f32 = 0.11;
const MAX_BONE_RADIUS: f32 = 0.022;

/// Adds a joint, and the bone that leads to it from its parent.
pub fn add(surface: &mut Surface, parent: Option<Vec3>, joint: Vec3) {
    let reach = Vec3::Y * JOINT_RADIUS;
    spindle(surface, [joint - reach, joint + reach], 0.5, JOINT_RADIUS, JOINT);
    if let Some(parent) = parent {
        spindle(
            surface,
            [parent, joint],
            BONE_WAIST,
            (parent.distance(joint) * BONE_RADIUS).min(MAX_BONE_RADIUS),
            BONE,
        );
    }
}

/// An octahedron that is widest at the fraction `waist` of its length.
fn spindle(surface: &mut Surface, [from, to]: [Vec3; 2], waist: f32, radius: f32, colour: Vec3) {
    let Some(along) = (to - from).try_normalize() else { return };
    let (u, v) = along.any_orthonormal_pair();
    let ring = [u, v, -u, -v].map(|side| from.lerp(to, waist) + side * radius);
    let faces = [0, 1, 2, 3].map(|side| [[4, (side + 1) % 4, side], [5, side, (side + 1) % 4]]);
    surface.add(ring.into_iter().chain([from, to]), std::iter::empty(), faces.as_flattened(), colour);
}
