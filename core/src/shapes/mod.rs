//! Sparse blendshapes, with in-betweens.

mod blendshapes;
mod description;
mod frames;

pub use blendshapes::{Blendshapes, Posed, Scratch, largest_weights};
pub(crate) use description::check_shapes;
pub use description::{Shape, Target};
pub use frames::{AnimatedShape, from_frames};
