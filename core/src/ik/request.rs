//! What one solve is asked for, and what it achieved.

use super::setup::{Check, is_finite, require};
use super::{History, Obstacle};
use crate::backend::Backend;
use crate::math::{Quat, Vec3};

/// The inputs of one solve, beside the pose.
#[derive(Debug, Clone, Copy, Default)]
pub struct Request<'a> {
    /// One goal for each handle, or none at all.
    pub goals: &'a [Goal],
    /// Obstacles for this solve alone, counted after those of the set-up.
    pub obstacles: &'a [Obstacle],
    /// How the constrained method searches.
    pub mode: Mode,
    /// For [`Mode::Tracking`], the previous frame. Without one, the frame is solved cold.
    pub history: Option<&'a History>,
    /// Restores limits and clears overlaps even when no goal is active.
    pub push_out: bool,
    /// The backend whose instruction set is used, or `None` for the best. A solve runs on the calling thread.
    pub backend: Option<&'a Backend>,
}

impl Request<'_> {
    /// Whether a solve has anything to do.
    pub(super) fn is_active(&self) -> bool {
        self.push_out || self.goals.iter().any(Goal::is_active)
    }

    /// The frame that this solve continues from, if any.
    pub(super) fn tracked(&self) -> Option<&History> {
        self.history.filter(|history| self.mode == Mode::Tracking && !history.is_empty())
    }
}

/// How the constrained method searches. Each mode is a pure function of its inputs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// For a single pose. It restarts until the goals are met, so nearby goals may give distant poses.
    #[default]
    Cold,
    /// As `Cold`, but goes on restarting to find a pose nearer to the input.
    Quality,
    /// For baking: moves as little as it can from the previous frame's pose.
    Tracking,
    /// For hosts that evaluate frames in any order: moves continuously from the input pose as the goals
    /// move away from it, and falls short where reaching would take a jump.
    Live,
}

/// Where a handle should be, in the world. The default asks for nothing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Goal {
    /// The position that the handle should reach.
    pub position: Option<Vec3>,
    /// The orientation that the handle's node should take.
    pub orientation: Option<Quat>,
    /// The point that the elbow or knee faces. It yields to everything else.
    pub pole: Option<Vec3>,
    /// The weight of its squared error in the sum that conflicting goals of one priority minimise.
    pub weight: f64,
    /// A goal gives way to those of higher priority.
    pub priority: i32,
    /// How far the goal applies, from 0, which is exactly as if there were none, to 1. In between, the joints' angles
    /// are blended, so the pose may overlap.
    pub blend: f64,
}

impl Default for Goal {
    fn default() -> Self {
        Self { position: None, orientation: None, pole: None, weight: 1.0, priority: 0, blend: 1.0 }
    }
}

impl Goal {
    /// A goal for the position alone.
    pub fn at(position: Vec3) -> Self {
        Self { position: Some(position), ..Self::default() }
    }

    pub(super) fn is_active(&self) -> bool {
        let asks = self.position.is_some() || self.orientation.is_some() || self.pole.is_some();
        asks && self.weight > 0.0 && self.blend > 0.0
    }

    /// Says what is wrong with it, if anything.
    pub fn check(&self) -> Check {
        require(self.position.as_ref().is_none_or(is_finite), "its position is not finite")?;
        require(self.pole.as_ref().is_none_or(is_finite), "its pole is not finite")?;
        let is_rotation = self.orientation.is_none_or(|rotation| rotation.coords.norm().is_normal());
        require(is_rotation, "its orientation is not a rotation")?;
        require(self.weight >= 0.0 && self.weight.is_finite(), "its weight must be 0 or more")?;
        require((0.0..=1.0).contains(&self.blend), "its blend must be from 0 to 1")
    }
}

/// What a solve achieved. A goal out of reach is an outcome, not an error.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The largest distance from a handle to its goal, in the rig's units. It is `f64::MAX` if it is not known, because
    /// IK was skipped or the distance overflows.
    pub residual: f64,
    /// The number of linearisations.
    pub steps: usize,
}

/// How a solve ended. Tolerances are fractions of the longest chain's length.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Status {
    /// Every active goal is met.
    #[default]
    Reached,
    /// A goal is missed. The pose is valid, unless IK was skipped.
    Short,
    /// The input pose overlaps and could not be freed, or a partial blend left some of its overlap.
    Overlapping {
        /// The node of one sphere of the deepest pair.
        node: usize,
        /// What that sphere penetrates.
        other: Collider,
        /// The depth of the penetration, in the rig's units.
        depth: f64,
    },
}

/// The other side of an overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collider {
    /// A sphere on this node.
    Node(usize),
    /// An obstacle, counting those of the set-up first.
    Obstacle(usize),
}

/// How far one handle ended from its goal. Zero in what the goal does not ask for, and `f64::MAX` in what is not known.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Residual {
    /// The distance from the goal's position, in the rig's units.
    pub distance: f64,
    /// Radians from the goal's orientation.
    pub angle: f64,
}

impl Residual {
    /// The residual of a goal that was not solved for.
    pub(super) fn unknown(goal: &Goal) -> Self {
        let if_asked = |is_asked: bool| if is_asked && goal.is_active() { f64::MAX } else { 0.0 };
        Self { distance: if_asked(goal.position.is_some()), angle: if_asked(goal.orientation.is_some()) }
    }
}
