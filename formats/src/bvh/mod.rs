//! Biovision motion capture.
//!
//! Rotations multiply in the order listed, the first leftmost. Position channels replace the joint's OFFSET,
//! unless they are plainly relative to it.

mod frames;
mod hierarchy;
mod read;
mod take;
mod write;

pub(crate) use read::read;
pub use write::write_bvh;
