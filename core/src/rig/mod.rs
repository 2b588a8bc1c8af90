//! A whole character, compiled to an ordered list of steps.
//!
//! The steps in `pose_steps` run once for the character, and turn a [`Pose`] into world matrices and shape weights.
//! Those in `mesh_steps` then run for each mesh, and turn its stored vertices into deformed ones.

mod character;
mod compiled;
mod detail;
mod driving;
mod instance;
mod invert;
mod mesh;
mod mesh_steps;
mod output;
mod overflow;
mod pose;
mod pose_steps;
mod posed;
mod sliders;
mod stored_transform;

pub use character::{Character, Workspace};
pub use compiled::Rig;
pub use instance::Instance;
pub use output::MeshOutput;
pub use pose::Pose;
pub use posed::PosedMesh;
