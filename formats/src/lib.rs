//! Files to and from Myoform's descriptions.
//!
//! Every reader decodes text the same way, keeps to the same [`limits`], and answers bad input with an
//! [`Error`] that names the file, the place and the cause.

mod alembic;
mod atomic;
mod bake;
mod bake_format;
mod bvh;
mod drivers;
mod edit_lock;
mod error;
#[cfg(feature = "fbx")]
mod fbx;
mod files;
mod gltf;
mod ik;
mod joint_map;
mod json;
mod landmarks;
pub mod limits;
mod load;
mod myo;
mod obj;
mod pc2;
mod reader;
mod simplex;
mod skin_config;
mod smpx;
mod take;
mod text;
mod triangulate;
mod unfinished;

pub use alembic::write_alembic;
pub use atomic::write_atomically;
pub use bake::Bake;
pub use bake_format::BakeFormat;
pub use bvh::write_bvh;
pub use drivers::write_drivers;
pub use edit_lock::EditLock;
pub use error::{Error, Result};
pub use files::{Disk, FileId, Files, Folders};
pub use gltf::{
    Adapter, AdapterScratch, GltfTransform, face_materials, match_vertices, only_materials, write_glb,
    write_materials, write_rig_glb,
};
pub use ik::{write_exact_ik_setup, write_ik_setup};
pub use joint_map::JointMap;
pub use load::{
    EXTENSIONS, Part, is_rig_file, load, load_drivers, load_ik_problems, load_ik_setup, load_joint_map,
    load_landmarks, load_myo, load_numbers, load_part, load_simplex, load_slider_rows,
};
pub use myo::write_myo;
pub use obj::write_obj;
pub use pc2::write_pc2;
pub use reader::Loaded;
pub use simplex::write::{write_simplex, write_simplex_in_encoding};
pub use smpx::write_smpx;
pub use triangulate::{for_each_triangle, triangles};
pub use unfinished::{Unfinished, remove_unfinished_and};
