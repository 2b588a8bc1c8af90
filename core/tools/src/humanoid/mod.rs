//! Recognises a humanoid: its limbs, trunk and fingers, and which way is up. Every tool that needs those asks here.

pub(crate) mod body;
pub(crate) mod fingers;
mod limbs;
pub(crate) mod names;
pub(crate) mod poses;
mod up;

pub(crate) use limbs::Humanoid;
pub(crate) use names::parse;
pub use up::up_direction;
pub(crate) use up::{is_upright, nearest_axis, up_of};
