//! Levels of detail.

use super::Stage;

/// A level of detail: the parts of a rig that are worth evaluating at some distance. `None` keeps them all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Level {
    /// May be empty, and need not be unique.
    pub name: String,
    /// The meshes that are deformed. The outputs of the others are left as they are.
    pub meshes: Option<Vec<usize>>,
    /// The nodes that are posed, with their ancestors and, if IK runs, its handles. Each of the others
    /// follows its parent rigidly, as in the stored pose.
    pub nodes: Option<Vec<usize>>,
    /// The shapes that get a weight, by name, on every mesh and in the simplex definition. The others get 0.
    pub shapes: Option<Vec<String>>,
    /// The stages that do not run. Without FK no node is posed; without shapes every weight is 0.
    pub skipped: Vec<Stage>,
}
