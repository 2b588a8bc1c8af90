//! Inverse kinematics: turns joints until handles reach their goals.
//!
//! A [`Setup`] compiles to a [`Solver`], which changes a pose in place.
//!
//! ```
//! use myoform_core::ik::{Goal, Handle, Request, Setup, Solver, Status};
//! use myoform_core::math::Vec3;
//! use myoform_core::skeleton::{Node, Skeleton};
//!
//! let skeleton = Skeleton::new(&[
//!     Node::joint("shoulder", None, Vec3::zeros()),
//!     Node::joint("elbow", Some(0), Vec3::x() * 0.3),
//!     Node::joint("wrist", Some(1), Vec3::x() * 0.3),
//! ])?;
//! let solver = Solver::new(&skeleton, &Setup { handles: vec![Handle::at(2)], ..Setup::default() })?;
//!
//! let (mut pose, mut scratch) = (skeleton.stored_pose().to_vec(), solver.scratch(&skeleton));
//! let request = Request { goals: &[Goal::at(Vec3::new(0.2, 0.3, 0.1))], ..Request::default() };
//! let outcome = solver.solve(&skeleton, &request, &mut pose, &mut scratch)?;
//! assert_eq!(outcome.status, Status::Reached);
//! # Ok::<(), myoform_core::Error>(())
//! ```

mod constrained;
mod differential;
mod drag;
mod history;
pub(crate) mod limb;
mod overlaps;
mod problem_set;
mod request;
mod setup;
mod solver;
mod two_bone;

pub use drag::{Drag, Dragged};
pub use history::History;
pub use overlaps::Overlaps;
pub use problem_set::{Problem, ProblemSet};
pub use request::{Collider, Goal, Mode, Outcome, Request, Residual, Status};
pub use setup::{Handle, Joint, Limits, Method, Obstacle, Setup, Sphere};
pub use solver::{Scratch, Solver};
