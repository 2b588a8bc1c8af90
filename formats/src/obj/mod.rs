//! Wavefront OBJ.

mod read;
mod write;

pub(crate) use read::{read_mesh, read_scene};
pub use write::write_obj;
