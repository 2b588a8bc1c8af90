//! Typed access to the groups and falloffs of a simplex definition.
//!
//! They do not affect solving, so the run time carries them as JSON, which keeps every field that Blur's editor wrote.
//! Only this module knows their keys.

pub mod falloffs;
pub mod groups;
mod lists;
mod merge;

pub use merge::unite;
