//! The quadratic programme of one step of constrained IK.
//!
//! Its unknowns come in groups of three, the coordinates of one joint, which is called a link here.

mod reserved;
mod rows;
mod solver;
mod tableau;

pub use reserved::Reserved;
pub use rows::Rows;
pub use solver::{Qp, Unknown};
