//! Proposes an IK set-up: joint limits for a humanoid, and collision spheres from any skin.

mod exclusions;
mod hull;
mod limits;
mod owners;
mod proposal;
mod spheres;
mod surface;

pub use proposal::{Proposal, propose};
pub(crate) use proposal::{with_spheres, without_spheres};
pub use spheres::Coverage;
