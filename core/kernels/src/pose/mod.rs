//! Poses in single precision: sampling and blending with a joint in each lane, and then matrices a joint at a time.

mod blend;
mod joints;
mod keys;
mod matrices;

pub use blend::{Layer, Mode, blend, finish_mix};
pub use joints::{Local, Pose, Weights};
pub use keys::{Keys, Moment};
pub use matrices::{Bound, Layout, Link, Matrices, Matrix, write_matrices};
