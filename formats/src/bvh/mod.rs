//! Biovision motion capture.
//!
//! Rotations multiply in the order listed, the first leftmost. Position channels replace the joint's OFFSET.

mod frames;
mod hierarchy;
mod read;
mod take;
mod write;

pub(crate) use read::read;
pub use write::write_bvh;
