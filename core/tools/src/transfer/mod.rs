//! Carries a rig to another mesh: a face's shapes to a new head, and a body's weights to its clothes.
//!
//! ```text
//! source ─▶ sculpts ─▶ fit to the target ─▶ deformation transfer ─▶ bind the target ─▶ solve the correctives
//!                                   └─────▶ copy and inpaint the weights
//! ```
//!
//! A target of the same topology needs no fit, and one that is worn on the source needs no deformation transfer either.

mod alignment;
mod assemble;
mod binding;
mod deform;
mod fit;
mod geometry;
mod inpaint;
mod options;
mod placement;
mod relation;
mod run;
mod sculpts;
mod shapes;
mod source;
mod weights;
mod world;

pub use options::{Carry, MeshReport, Method, Options, Report};
pub use run::transfer;
