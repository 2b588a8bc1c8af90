//! A tree of nodes, and forward kinematics.

mod anatomy;
mod node;
mod reduced;
mod rotation;
mod tree;

pub use anatomy::Anatomy;
pub use node::{Inherit, Matrix, Node, NodeKind, Pivots, Transform};
pub(crate) use reduced::Reduced;
pub use rotation::{RotateOrder, Rotation, turn_about_own_axis};
pub use tree::{Skeleton, WorldPose};
