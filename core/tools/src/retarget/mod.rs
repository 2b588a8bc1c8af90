//! Puts one skeleton's motion on another with other names, proportions, joint axes and rest pose.
//!
//! 1. `pairing` finds the parts of both skeletons.
//! 2. `frames` measures each joint's rotation offset from a canonical frame of its part. `biped` and `plain` use
//!    those to set up a `transfer`, which gives each part of the character the canonical frame of the motion's.
//! 3. `clean` plants the `feet` wherever `contacts` finds them on the floor, lowers the `hips` so that the legs
//!    reach, and has IK keep the body out of itself and the floor. It follows the plan of Kovar, Schreiner and
//!    Gleicher, "Footskate cleanup for motion capture editing", 2002.

mod biped;
mod character;
mod clean;
mod contacts;
mod feet;
mod frames;
mod hips;
mod measure;
mod pairing;
mod plain;
mod report;
mod retargeter;
mod source;
mod track;
mod transfer;

pub use report::{Quality, Report};
pub use retargeter::{Options, Retargeter};
