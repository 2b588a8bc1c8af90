//! Ties each vertex of the target to the source's surface, and gives it the motion that it finds there.

mod anchor;
mod bind;
mod follow;
mod loose;
mod sides;

pub use bind::bind;
pub use follow::Follower;
