//! Guesses the up axis of a file that does not state one: from a humanoid's rest pose, checked against its motion, or
//! else from the head and a foot. The viewer and the retargeter both use this rule.

use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::Scene;

use super::poses::{Humanoid, Sampled};

/// A body is upright if the cosine of its angle from the vertical is above this. A lower value accepts
/// stooped poses, but may take a body that leans on another axis for a standing one.
const UPRIGHT: f64 = 0.9;
/// The rest pose's axis stays up if the body is upright along it in at least one pose out of this many. A higher value
/// keeps it for takes that mostly lie down, but lets a few stray frames hide another axis.
const RARELY: usize = 20;
/// Hips or ankles are on the floor within this fraction of a leg's length from it.
const ON_FLOOR: f64 = 0.35;

/// The up direction of a humanoid. `rest` is its stored or its calibration pose.
pub(crate) fn of_body(scene: &Scene, limbs: &Humanoid, rest: &Sampled, poses: &[Sampled]) -> Vec3 {
    if let Some(up) = scene.up {
        return up.direction();
    }
    let at_rest = rest.standing_axes(limbs).map(|_| nearest_axis(&rest.trunk(limbs)));
    let expected = at_rest.unwrap_or_else(Vec3::y);
    let line = |pose: &Sampled| pose.between(limbs.arms, 0) - pose.between(limbs.legs, 2);
    let count = |holds: &dyn Fn(&Sampled) -> bool| poses.iter().filter(|pose| holds(pose)).count();
    let upright =
        |up: Vec3| count(&|pose| line(pose).try_normalize(0.0).is_some_and(|line| line.dot(&up) > UPRIGHT));
    if RARELY * upright(expected) >= poses.len() {
        return expected;
    }
    // Exporters often turn the root of a skeleton between Y-up and Z-up. A body that lies down all through its take
    // differs from that in having its hips on the floor, and its feet on no other.
    let usual = nearest_axis(&poses.iter().map(line).sum());
    let mostly_on_floor = |place: usize, up: Vec3| {
        let is_down = |pose: &Sampled| {
            pose.between(limbs.legs, place).dot(&up).abs() < ON_FLOOR * pose.length(limbs.legs[0])
        };
        2 * count(&is_down) > poses.len()
    };
    let lies = mostly_on_floor(0, expected) && !mostly_on_floor(2, usual);
    let is_possible = at_rest.is_none() || [Vec3::y(), Vec3::z()].contains(&usual);
    if 2 * upright(usual) >= poses.len() && is_possible && !lies { usual } else { expected }
}

/// The guess for other creatures: Z, if the head is above a foot along it. X is not tried, because the line from a
/// foot to the head of an animal may well be horizontal.
pub(super) fn from_head_and_foot(scene: &Scene, world: &[Affine]) -> Option<Vec3> {
    let joints = scene.joints();
    let find = |words: [&str; 2]| {
        let is_named =
            |&&node: &&usize| words.iter().any(|word| scene.nodes[node].name.to_lowercase().contains(word));
        joints.iter().find(is_named).map(|&node| world[node].translation)
    };
    ((find(["head", "neck"])? - find(["foot", "ankle"])?).try_normalize(0.0)?.z > UPRIGHT).then(Vec3::z)
}

pub(crate) fn is_upright(limbs: &Humanoid, pose: &Sampled, up: &Vec3) -> bool {
    pose.trunk(limbs).try_normalize(0.0).is_some_and(|trunk| trunk.dot(up) > UPRIGHT)
}

/// The direction along a coordinate axis that is nearest.
pub(crate) fn nearest_axis(direction: &Vec3) -> Vec3 {
    Vec3::ith(direction.iamax(), direction[direction.iamax()].signum())
}
