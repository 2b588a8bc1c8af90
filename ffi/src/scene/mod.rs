//! A scene: a description to load, build, read and save.

mod files;
mod handle;
mod json;
mod names;
mod retarget;
mod shading;
mod tangents;

pub use self::{files::*, handle::*, json::*, names::*, retarget::*, shading::*, tangents::*};
