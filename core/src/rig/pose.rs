//! The inputs of an evaluation.

use super::Instance;
use crate::skeleton::Transform;
use crate::{ik, skin};

/// Every input of an evaluation, which depends on nothing else.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pose {
    /// The local transform of each node, before IK.
    pub nodes: Vec<Transform>,
    /// For each IK handle, where in the world it should go.
    pub goals: Vec<ik::Goal>,
    /// What IK keeps the body out of, beside the set-up's own obstacles.
    pub obstacles: Vec<ik::Obstacle>,
    /// How IK searches.
    pub ik_mode: ik::Mode,
    /// For tracking, the previous frame.
    pub ik_history: ik::History,
    /// Whether IK restores limits and clears overlaps even when no goal is active.
    pub push_out: bool,
    /// The value of each slider.
    pub sliders: Vec<f64>,
    /// For each mesh, the weight of each shape. What the sliders produce is added to it.
    pub shape_weights: Vec<Vec<f64>>,
    /// For each mesh, the method and the envelope to skin it with, or `None` for those of its description.
    pub skin_options: Vec<Option<skin::Options>>,
    /// Which of the scene's levels of detail to evaluate; `None` for the whole rig.
    pub level: Option<usize>,
}

impl Pose {
    /// If IK is tracking, makes this pose and its result in `instance` the previous frame. Call it after each
    /// evaluation, before moving on to the next frame.
    ///
    /// Allocates the first time only.
    pub fn track_from(&mut self, instance: &Instance) {
        if self.ik_mode == ik::Mode::Tracking {
            self.ik_history.record(&self.nodes, instance.undriven_locals(), instance.ik_outcome.residual);
        }
    }
}
