//! The two halves of delta mush: smoothing a mesh, and restoring its detail.

mod restore;
mod smooth;

pub use restore::{Restore, Stencil};
pub use smooth::{Cell, Smoother};
