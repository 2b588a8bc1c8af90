//! Collision-free IK: the pose nearest to the input that meets the goals, within limits and without overlap.
//!
//! The method is sequential quadratic programming with a box trust region (Nocedal and Wright, "Numerical
//! Optimization", chapter 18). Goals and contacts are soft constraints, whose compliance is the damping of damped
//! least squares (Wampler, 1986; Nakamura and Hanafusa, 1986). Joint limits are bounds on the step.
//!
//! ```text
//! minimise  ½ Σ stiffness · (angle − posture target)²  +  ½ Σ (goal's residual or contact's depth)² / compliance
//! ```
//!
//! - [`model`] is the compiled set-up, and [`kinematics`] reduces the skeleton to the joints that move.
//! - [`targets`] and [`contacts`] write the rows of the [`jacobian`], and [`step`] solves them for one step.
//! - [`cold`], [`tracking`] and [`live`] are three schedules of steps, and each ends in [`settle`].
//! - [`follow`] is a fourth, for drags, and [`limbs`] keeps it to the joints that a goal needs.
//! - [`solve`] chooses the schedule, and blends goals in.
//!
//! Every length here is a fraction of the longest chain's, and every angle is in radians, so no constant depends on
//! the rig's units. The schedules' constants are empirical. The tests of the problem sets score a change to them.

mod cold;
mod contacts;
mod dofs;
mod follow;
mod jacobian;
mod kinematics;
mod limbs;
mod live;
mod model;
mod ranges;
mod scratch;
mod search;
mod settle;
mod solve;
mod step;
mod targets;
mod tracking;

pub(super) use follow::{Follow, Plain};
pub(super) use model::Model;
pub(super) use scratch::Scratch;
