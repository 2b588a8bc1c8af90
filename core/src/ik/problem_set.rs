//! Problems on which solvers are scored.

use super::setup::Setup;
use crate::math::Vec3;
use crate::skeleton::Node;

/// A rig of hinges, and the problems posed on it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ProblemSet {
    /// The skeleton. The nodes that `hinges` name have Euler rotations.
    pub nodes: Vec<Node>,
    /// The handles, limits and collision spheres.
    pub setup: Setup,
    /// The node and the axis of each angle in a pose.
    pub hinges: Vec<(usize, usize)>,
    /// In the order in which they are solved.
    pub problems: Vec<Problem>,
}

/// One pose to solve for.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Problem {
    /// The angle of each hinge in the pose that the solution should stay near, in radians.
    pub reference: Vec<f64>,
    /// Handles, and the positions in the world that they should reach.
    pub targets: Vec<(usize, Vec3)>,
    /// Whether it is the next frame of the problem before it, in a trajectory.
    pub follows: bool,
}
