//! What one point of the target follows.

use myoform_core::math::Vec3;

use crate::transfer::geometry::Hit;

#[derive(Clone, Copy, Default)]
pub struct Anchor {
    /// The point of the source. Its shares sum to less than 1 where the motion fades out, and to 0 for none.
    pub hit: Hit,
    pub lever: Lever,
}

/// How a point that is off the surface turns with it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Lever {
    /// It only takes the surface's motion.
    #[default]
    None,
    /// It stands this far from the surface, and turns with the skin there.
    Offset(Vec3),
    /// It is at this place on a rigid part.
    Rigid(u32, Vec3),
}
