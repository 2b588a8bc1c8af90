//! glTF 2.0, as JSON or GLB.
//!
//! The document is read through [`Json`](crate::json::Json) and not through a typed schema, so that every fault is reported
//! with its path, and the parts that do not affect deformation, such as materials, cannot fail.

mod accessor;
mod adapter;
mod animation;
mod appearance;
mod container;
pub(crate) mod document;
mod extensions;
mod materials;
mod mesh;
mod meshopt;
mod nodes;
pub(crate) mod pictures;
mod read;
mod rig;
mod transforms;
mod vertex_match;
mod vrm;
mod write;

pub use adapter::{Adapter, AdapterScratch, GltfTransform};
pub use materials::{face_materials, only_materials, write_materials};
pub(crate) use read::{has_rig, read};
pub use vertex_match::match_vertices;
pub use write::{write_glb, write_rig_glb};
