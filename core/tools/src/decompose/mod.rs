//! Bakes a rig down to linear skinning: shapes, combos, correctives, DQS and mush become a few more joints, the
//! *helpers*, and new weights.
//!
//! ```text
//! rig ─▶ sliders for every shape ─▶ frames ─▶ samples ─▶ add helpers ⇄ weights ⇄ motions ─▶ joints and drives
//! ```
//!
//! Weights and motions are fitted in turn, after Le and Deng, "Smooth Skinning Decomposition with Rigid Bones", 2012.
//! Helpers follow the skeleton's pose by regression, after Mukai, "Building Helper Bone Rigs from Examples", 2015.

mod assemble;
mod bones;
mod features;
mod frames;
mod helper;
mod measure;
mod mixture;
mod model;
mod motions;
mod report;
mod run;
mod samples;
mod seeds;
mod sliders;
mod weights;

pub use report::{Errors, Options, Report, Worst};
pub use run::decompose;
