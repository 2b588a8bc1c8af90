//! Guesses the up axis of a file that does not state one, from the direction of a humanoid's trunk or else from the
//! head and a foot. The viewer and the retargeter both use this rule.

use myoform_core::error::Result;
use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};

use super::body::Body;
use super::limbs::Humanoid;
use super::poses::Sampled;

/// A trunk is upright if the cosine of its angle from the vertical is above this. A lower value accepts
/// stooped poses, but may take a body that leans on another axis for a standing one.
const UPRIGHT: f64 = 0.9;
/// Y stays the up axis if the body is upright along it in at least one pose out of this many. A higher value keeps Y
/// for takes that mostly lie down, but lets a few stray frames hide another axis.
const RARELY: usize = 20;

/// The direction away from the ground: the one that the file states, or else a guess from `poses`, each of which has
/// every node's world matrix.
pub fn up_direction(scene: &Scene, poses: Vec<Vec<Affine>>) -> Result<Vec3> {
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    let body = Humanoid::recognise(&scene.nodes, &anatomy)
        .and_then(|limbs| Body::new(limbs, &scene.nodes, &anatomy));
    let poses: Vec<_> = poses.into_iter().map(|world| Sampled { locals: Vec::new(), world }).collect();
    let stored = Sampled { locals: Vec::new(), world: anatomy.matrices().into() };
    Ok(up_of(scene, body.as_ref(), &stored, &poses))
}

/// [`up_direction`], for a scene whose body has been looked for already.
pub(crate) fn up_of(scene: &Scene, body: Option<&Body>, stored: &Sampled, poses: &[Sampled]) -> Vec3 {
    let guess = || {
        let Some(body) = body else { return from_head_and_foot(scene, poses.first()?) };
        let count = |up: &Vec3| poses.iter().filter(|pose| is_upright(body, pose, up)).count();
        if RARELY * count(&Vec3::y()) >= poses.len() {
            return None;
        }
        let usual = nearest_axis(&poses.iter().map(|pose| body.trunk(pose)).sum());
        // Exporters often turn the root of a Y-up skeleton to Z. Along any other axis, that skeleton is lying down or
        // hanging.
        let stands_along_y =
            stored.standing_axes(&body.limbs).is_some() && is_upright(body, stored, &Vec3::y());
        if 2 * count(&usual) >= poses.len() && (usual == Vec3::z() || !stands_along_y) {
            return Some(usual);
        }
        from_head_and_foot(scene, poses.first()?).filter(|_| is_upright(body, stored, &Vec3::z()))
    };
    scene.up.map(|up| up.direction()).or_else(guess).unwrap_or_else(Vec3::y)
}

/// The guess when there is no trunk, or it leans: Z, if the head is above a foot along it. X is not tried, because the
/// line from a foot to the head of an animal may well be horizontal.
fn from_head_and_foot(scene: &Scene, pose: &Sampled) -> Option<Vec3> {
    let joints = scene.joints();
    let find = |words: [&str; 2]| {
        let is_named =
            |&&node: &&usize| words.iter().any(|word| scene.nodes[node].name.to_lowercase().contains(word));
        joints.iter().find(is_named).map(|&node| pose.world[node].translation)
    };
    ((find(["head", "neck"])? - find(["foot", "ankle"])?).try_normalize(0.0)?.z > UPRIGHT).then(Vec3::z)
}

pub(crate) fn is_upright(body: &Body, pose: &Sampled, up: &Vec3) -> bool {
    body.trunk(pose).try_normalize(0.0).is_some_and(|trunk| trunk.dot(up) > UPRIGHT)
}

/// The direction along a coordinate axis that is nearest.
pub(crate) fn nearest_axis(direction: &Vec3) -> Vec3 {
    Vec3::ith(direction.iamax(), direction[direction.iamax()].signum())
}
