//! Tells users what was recognised of a body, and how sure that is.

use myoform_core::error::Result;
use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::Scene;
use serde::Serialize;

use super::fingers::STATED;
use super::up::{from_head_and_foot, of_body};
use super::{Basis, Figure, RestPose};

/// A humanoid, as every tool sees it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Recognition {
    /// What it was recognised by.
    pub basis: Basis,
    /// The pose in which it is measured.
    pub rest_pose: RestPose,
    /// The direction away from the ground.
    pub up: [f64; 3],
    /// Each part that was found, by its name in VRM 1.0, with its node. The root bone is `root`, a pelvis that is a
    /// branch of its own is `pelvis`, and further joints of the spine and the neck are numbered.
    pub parts: Vec<(String, usize)>,
    /// Each joint that is a copy of one of the body's, as clothes bring them, with that one.
    pub copies: Vec<[usize; 2]>,
}

/// The scene's humanoid, if it has one.
pub fn recognise(scene: &Scene) -> Result<Option<Recognition>> {
    let Some(Figure { body, basis, copies, rest, .. }) = Figure::find(scene)? else { return Ok(None) };
    let mut parts = Vec::new();
    // A limb's end may have been added, and is then no node of the scene.
    let mut add = |name: String, node: Option<usize>| {
        parts.extend(node.filter(|&node| node < scene.nodes.len()).map(|node| (name, node)));
    };
    add("root".into(), body.root);
    add("hips".into(), Some(body.hips));
    add("pelvis".into(), Some(body.spine[0]).filter(|&node| node != body.hips));
    for (chain, name, last) in [(&body.spine, "spine", "chest"), (&body.neck, "neck", "head")] {
        for (place, &node) in chain.iter().enumerate().skip(1) {
            let name = match place {
                _ if place + 1 == chain.len() => last.into(),
                1 => name.into(),
                _ => format!("{name}{place}"),
            };
            add(name, Some(node));
        }
    }
    for (side, word) in ["left", "right"].into_iter().enumerate() {
        let limbs = [body.limbs.arms[side], body.limbs.legs[side]].concat().into_iter().map(Some);
        let nodes = [body.clavicles[side]].into_iter().chain(limbs).chain([body.toes[side]]);
        let names = ["Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"];
        names.into_iter().zip(nodes).for_each(|(name, node)| add(format!("{word}{name}"), node));
        for (names, finger) in STATED.iter().zip(&body.fingers[side]) {
            let joints = finger.iter().flat_map(|finger| &finger.joints);
            names.iter().zip(joints).for_each(|(name, &node)| add(format!("{word}{name}"), Some(node)));
        }
    }
    Ok(Some(Recognition { basis, rest_pose: rest.source, up: rest.up.into(), parts, copies }))
}

/// The direction away from the ground: the one that the file states, or else a guess from `poses`, each of which has
/// every node's world matrix.
pub fn up_direction(scene: &Scene, poses: Vec<Vec<Affine>>) -> Result<Vec3> {
    if let Some(up) = scene.up {
        return Ok(up.direction());
    }
    let Some(Figure { survey, body, .. }) = Figure::find(scene)? else {
        return Ok(poses.first().and_then(|world| from_head_and_foot(scene, world)).unwrap_or_else(Vec3::y));
    };
    let poses: Vec<_> = poses.into_iter().map(|world| survey.pose(world)).collect();
    Ok(of_body(scene, &body.limbs, &survey.pose(survey.stored.clone()), &poses))
}

impl Basis {
    /// How sure the recognition is, in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Stated => "certain: the file states its parts",
            Self::Names => "sure: its joints' names fit its shape",
            Self::Shape => "likely: by its shape alone",
            Self::ShapeWithoutFront => {
                "a guess: by its shape alone, and nothing tells its left from its right"
            }
        }
    }
}
