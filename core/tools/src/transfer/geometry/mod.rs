//! Surfaces, searches in them, and sparse solves over them.

mod grid;
mod laplacian;
mod similarity;
mod surface;
mod tree;
mod two_grid;

pub use grid::Grid;
pub use laplacian::{Laplacian, Solver, add_scaled};
pub use similarity::{Moments, scale_of};
pub use surface::{Seams, Surface};
pub use tree::{Hit, Tree};
pub use two_grid::TwoGrid;
