//! What a decomposition takes and gives.

use serde::Serialize;

/// The budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    /// The most joints to add.
    pub joints: usize,
    /// The most joints on a vertex.
    pub influences: usize,
}

impl Options {
    /// Memory grows with the square of the joints.
    pub const MAX_JOINTS: usize = 1024;
    /// No engine takes more.
    pub const MAX_INFLUENCES: usize = 12;
    /// What every engine takes.
    pub const USUAL_INFLUENCES: usize = 4;
}

/// How close the result is.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Report {
    /// How many joints were added.
    pub joints: usize,
    /// One for each set of frames that the rig has.
    pub errors: Vec<Errors>,
    /// What was changed or left out, as sentences for the user.
    pub notes: Vec<String>,
}

/// The distances between the vertices of the result and those of the original, in the scene's units.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Errors {
    /// Which frames: "shapes", "poses", "mixed sliders", "other poses" or "ends of clips".
    pub frames: &'static str,
    /// Whether the result was fitted to them.
    pub fitted: bool,
    /// How many there are.
    pub count: usize,
    /// The root mean square over all vertices and frames.
    pub rms: f64,
    /// The same for the original joints alone, with linear skinning and no shapes.
    pub plain_rms: f64,
    /// The largest distance.
    pub worst_vertex: Worst,
    /// The frame with the largest root mean square, and that.
    pub worst_frame: (String, f64),
}

/// Where the largest distance is.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Worst {
    /// In the scene's units.
    pub distance: f64,
    /// The name of the shape or the pose.
    pub frame: String,
    /// The mesh's index.
    pub mesh: usize,
    /// The vertex's index.
    pub vertex: usize,
}
