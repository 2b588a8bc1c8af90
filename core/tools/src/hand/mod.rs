//! Poses a rig's hand from the 21 landmarks of a tracked one.
//!
//! Only the directions of the tracked bones are used, so any hand drives any other, of either side. A [`Filter`]
//! steadies the landmarks first; everything else is a pure function of them.

mod filter;
mod finger;
mod landmarks;
mod pinch;
mod rigged;

pub use filter::Filter;
pub use landmarks::{Landmarks, Side};
pub use rigged::Hand;
