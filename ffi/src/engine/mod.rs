//! For an engine whose own importer has made the nodes and meshes, from a GLB that carries the rig.

mod adapter;
mod sample;
mod vertices;

pub use self::{adapter::*, sample::*, vertices::*};
