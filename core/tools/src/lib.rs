//! What prepares a rig, and never runs in a frame of it.
//!
//! [`prepare`] is the one way from a loaded scene to one that is ready to compile and run.

pub mod audit;
pub mod author;
pub mod clips;
pub mod compare;
pub mod correctives;
pub mod decompose;
mod editor;
pub mod face;
pub mod hand;
pub mod humanoid;
pub mod ik_problems;
pub mod ik_setup;
mod islands;
pub mod join;
pub mod levels;
pub mod prepare;
pub mod retarget;
pub mod sides;
pub mod symmetry;
pub mod tangents;
pub mod transfer;
pub mod twists;
pub mod wording;
