//! Poses for a game, in single precision and in the character's own space.

mod aim;
mod animation;
mod frame;
mod layer;

pub use self::{aim::*, animation::*, frame::*, layer::*};
