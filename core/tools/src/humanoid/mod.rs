//! Recognises a humanoid: its limbs, trunk and fingers, its rest pose, and which way is up. Every tool that needs
//! those asks here.
//!
//! 1. `survey` reads the skeleton, `unmarked` adds the bones that are no joints, and `ties` mends its hierarchy.
//! 2. `limbs` scores every chain that could be an arm or a leg, and `search` picks the four that make the best body.
//! 3. `body` finds the other parts from those, and `rest` a pose in which it stands.

pub(crate) mod body;
mod figure;
pub(crate) mod fingers;
mod limbs;
pub(crate) mod names;
pub(crate) mod poses;
mod recognition;
mod rest;
mod search;
pub(crate) mod skin;
pub(crate) mod survey;
mod ties;
mod unmarked;
pub(crate) mod up;

pub(crate) use figure::Figure;
pub(crate) use poses::Humanoid;
pub use recognition::{Recognition, recognise, up_direction};
pub use rest::RestPose;
pub use search::Basis;
