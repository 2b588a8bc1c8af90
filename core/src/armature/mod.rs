//! Skins a mesh as Blender's Armature modifier does, and then applies any delta mush.
//!
//! It adds two things to plain [skinning](crate::skin). The points are skinned in the armature's space and brought
//! back to the mesh's. And a [`BendyBone`]'s weight is divided among its segments by where each vertex is, so the
//! weights change when a shape moves a vertex along the bone.

mod bendy;
mod binding;
mod deformer;

pub use bendy::{BendyBone, Locate};
pub use deformer::{ArmatureDeformer, Pose, Scratch};
