//! Puts one skeleton's motion on another with other names, proportions, joint axes and rest pose.
//!
//! 1. `pairing` decides whether both skeletons are humanoids.
//! 2. `frames` measures each joint's rotation offset from a canonical frame of its part. `biped` and `creature` use
//!    those to set up a `transfer`, which gives each part of the character the canonical frame of the motion's.
//!    `ground` finds the motion's floor, and `stance` the character's.
//! 3. `clean` plants the `feet` wherever `contacts` finds them on the floor and lowers the `hips` so that the legs
//!    reach, after Kovar, Schreiner and Gleicher, "Footskate cleanup for motion capture editing", 2002. `push` keeps
//!    the limbs out of the body, and `guard` takes back what would do harm.

mod biped;
mod character;
mod clean;
mod contacts;
mod creature;
mod feet;
mod frames;
mod ground;
mod guard;
mod hips;
mod limb;
mod measure;
mod pairing;
mod parts;
mod push;
mod report;
mod retargeter;
mod same_rig;
mod signal;
mod source;
mod stance;
mod track;
mod transfer;
mod volume;

pub use report::{FrameQuality, Quality, Report};
pub use retargeter::{Options, Retargeter};
pub use source::{FirstFrame, starts_with_calibration};
