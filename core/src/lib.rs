//! Character rig evaluation.

mod error;
pub mod ik;
pub mod math;
pub mod skeleton;

pub use error::{Error, Result};
