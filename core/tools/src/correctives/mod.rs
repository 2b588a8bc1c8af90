//! Pose-space correctives: sculpts of the posed mesh, which the rig then hits in those poses.
//!
//! A corrective is an example pose of an interpolator, and the shapes of the same name. A scene stores only the
//! shapes' deltas. Its *sculpt* is what the rig shows in that pose, so an edit reads all the sculpts first, and then
//! solves for the deltas that give them again. A function that fails leaves the scene as it was.

mod edit;
mod mirror;
mod poses;
mod solve;

pub use edit::{add, keeping, remove, set_all};
pub use mirror::mirror;
pub use poses::{Corrective, list, posed_points, sculpts};
