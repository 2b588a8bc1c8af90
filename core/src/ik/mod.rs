//! Inverse kinematics: turns joints until handles reach their goals.

mod anatomy;
mod constrained;
mod differential;
mod propose;
mod request;
mod setup;
mod solver;
mod two_bone;

pub use propose::{Coverage, Proposal, propose};
pub use request::{Collider, Goal, Mode, Outcome, Request, Residual, Status};
pub use setup::{Handle, Joint, Limits, Method, Obstacle, Setup, Sphere};
pub use solver::{Scratch, Solver};
