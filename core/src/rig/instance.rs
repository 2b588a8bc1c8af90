//! The working memory and the results of an evaluation.

use super::mesh::MeshScratch;
use crate::drivers::{RbfScratch, Sum};
use crate::math::Affine;
use crate::skeleton::{Transform, WorldPose};
use crate::{ik, simplex, skin};

/// The working memory of one character, and the results of its last evaluation, except for the vertices.
#[derive(Debug, Clone)]
pub struct Instance {
    pub(super) rig_identity: u64,
    pub(super) locals: Vec<Transform>,
    /// The same after IK, before any joint is driven. Empty if the level drives none.
    pub(super) undriven: Vec<Transform>,
    pub(super) example_weights: Vec<f64>,
    pub(super) outputs: Vec<f64>,
    pub(super) rbf: RbfScratch,
    pub(super) sums: Vec<Sum>,
    pub(super) world: WorldPose,
    pub(super) shape_weights: Vec<Vec<f64>>,
    /// Whether those and the simplex weights are known to be 0, so that a far level need not clear them again.
    pub(super) has_no_weights: bool,
    pub(super) ik_outcome: ik::Outcome,
    pub(super) ik: ik::Scratch,
    /// Which of the rig's details was evaluated last.
    pub(super) detail: usize,
    pub(super) slider_values: Vec<f64>,
    pub(super) simplex_weights: Vec<f64>,
    /// One for each detail.
    pub(super) simplex: Vec<simplex::Scratch>,
    pub(super) skin_options: Vec<Option<skin::Options>>,
    pub(super) meshes: Vec<MeshScratch>,
}

impl Instance {
    pub(super) fn clear_weights(&mut self) {
        if !std::mem::replace(&mut self.has_no_weights, true) {
            self.shape_weights
                .iter_mut()
                .chain([&mut self.simplex_weights])
                .for_each(|weights| weights.fill(0.0));
        }
    }

    /// The local transform of each node, after IK and the drivers.
    pub fn locals(&self) -> &[Transform] {
        &self.locals
    }

    /// The same before the drivers. Only these can be the input of another evaluation, which would drive them again.
    pub fn undriven_locals(&self) -> &[Transform] {
        if self.undriven.is_empty() { &self.locals } else { &self.undriven }
    }

    /// The weight of each example pose, interpolator after interpolator.
    pub fn example_weights(&self) -> &[f64] {
        &self.example_weights
    }

    /// The value of each of the [named outputs](crate::drivers::Drivers::outputs).
    pub fn outputs(&self) -> &[f64] {
        &self.outputs
    }

    /// From each node's frame to the world.
    pub fn world_matrices(&self) -> &[Affine] {
        self.world.matrices()
    }

    /// For each mesh, the weight of each shape, with what the sliders produced.
    pub fn shape_weights(&self) -> &[Vec<f64>] {
        &self.shape_weights
    }

    /// The value of each slider, with what the pose readers and interpolators added.
    pub fn sliders(&self) -> &[f64] {
        &self.slider_values
    }

    /// What the sliders produced for each shape of the simplex definition, except that the rest shape gets 0.
    pub fn simplex_weights(&self) -> &[f64] {
        &self.simplex_weights
    }

    /// How near IK came to its goals.
    pub fn ik_outcome(&self) -> &ik::Outcome {
        &self.ik_outcome
    }

    /// How far each handle stayed from its goal.
    pub fn ik_residuals(&self) -> &[ik::Residual] {
        self.ik.residuals()
    }
}
