//! Linear-blend and dual-quaternion skinning.

mod blend;
mod deform;
mod deformers;
mod linear_points;
mod packed;
mod signs;
mod tables;

pub use deform::{Blending, Skin, deform, transform};
pub use packed::{Influence, PackedWeights, WHOLE};
pub use tables::{Convention, DUAL, OPPOSITION, REAL, STRETCH, Tables};
