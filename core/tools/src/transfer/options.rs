//! What a host asks of a transfer, and what it is told afterwards.

use serde::{Deserialize, Serialize};

/// The default carries all that the source has, and works out how the two meshes are related.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// What is carried.
    pub carry: Carry,
    /// How the meshes are matched. By default that is worked out.
    pub method: Option<Method>,
    /// Pairs of a source vertex and the target's vertex at the same feature, counted from 0, mesh after mesh.
    pub landmarks: Vec<[usize; 2]>,
    /// The most joints on a vertex. By default, the most that the source has.
    pub influences: Option<usize>,
}

/// What is carried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Carry {
    /// Shapes, and weights unless the target has a skin of its own.
    #[default]
    Auto,
    /// Shapes and what drives them. The target keeps its skeleton.
    Shapes,
    /// Weights and the skeleton, in place of the target's.
    Weights,
    /// Both. The skeleton takes the place of the target's.
    Both,
}

/// How the target's vertices are matched with the source's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// One for one, since the topology is the same.
    #[default]
    Vertices,
    /// The source's surface is fitted to the target's, as for another head.
    Fit,
    /// The target follows the source's surface where it is, as lashes and clothes do.
    Follow,
}

/// What a transfer did, guessed and left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How the meshes were matched.
    pub method: Method,
    /// The length on the target of one unit of the source, both in the world.
    pub scale: f64,
    /// One for each mesh of the target.
    pub meshes: Vec<MeshReport>,
    /// Sentences for the user, on what was guessed or left out.
    pub notes: Vec<String>,
    /// Sentences on where the match is poor.
    pub warnings: Vec<String>,
}

/// What one mesh was given.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct MeshReport {
    /// The mesh's name.
    pub name: String,
    /// How many shapes it got.
    pub shapes: usize,
    /// How many vertices had their weights copied.
    pub copied: usize,
    /// How many had them inpainted.
    pub inpainted: usize,
    /// The vertices whose match is poor, worst first.
    pub poor: Vec<u32>,
}
