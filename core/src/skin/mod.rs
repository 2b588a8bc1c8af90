//! Linear-blend (LBS) and dual-quaternion (DQS) skinning.
//!
//! This module checks and packs weights, and turns each frame's matrices into the tables that the kernels blend.

mod invert;
mod neighbours;
mod options;
mod skinner;
mod tables;
mod weights;

pub(crate) use invert::invert;
pub use options::{Convention, Method, Options};
pub(crate) use skinner::transform;
pub use skinner::{Posed, Scratch, Skinner};
pub use tables::dual_quaternion;
pub use weights::{Influence, Weights};
