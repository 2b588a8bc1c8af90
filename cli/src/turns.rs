//! `--rotate`, which turns joints on top of a pose.

use anyhow::Result;
use myoform_core::math::{Quat, Vec3, quat_from_matrix};
use myoform_core::rig::Pose;
use myoform_core::scene::Scene;
use myoform_core::skeleton::RotateOrder;

use crate::{names, options};

#[derive(clap::Args)]
#[group(id = "turn_options")]
pub struct Args {
    /// Turn a joint about its own axes, on top of the pose: degrees about x, then y, then z
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = options::goal)]
    rotate: Vec<(String, Vec3)>,
}

impl Args {
    /// Each joint once, with its turn.
    pub fn find(&self, scene: &Scene) -> Result<Vec<(usize, Quat)>> {
        let mut turns = Vec::<(usize, Quat)>::new();
        for (joint, degrees) in &self.rotate {
            let node = names::joint(scene, joint)?;
            let turn = quat_from_matrix(&RotateOrder::Xyz.matrix(&degrees.map(f64::to_radians)));
            match turns.iter_mut().find(|(other, _)| *other == node) {
                Some((_, earlier)) => *earlier *= turn,
                None => turns.push((node, turn)),
            }
        }
        Ok(turns)
    }
}

pub fn apply(turns: &[(usize, Quat)], scene: &Scene, pose: &mut Pose) {
    turns.iter().for_each(|(node, turn)| scene.nodes[*node].turn(&mut pose.nodes[*node], turn));
}

/// The angles that `--rotate` takes for a turn, to a millionth of a degree.
pub fn degrees(turn: &Quat) -> [f64; 3] {
    let angles = RotateOrder::Xyz.angles_near(turn.to_rotation_matrix().matrix(), &Vec3::zeros());
    rounded(angles.map(f64::to_degrees))
}

pub fn rounded(vector: Vec3) -> [f64; 3] {
    // Adding 0 turns −0 into 0.
    vector.map(|number| (number * 1e6).round() / 1e6 + 0.0).into()
}

/// An option that gives a joint three numbers, as it would be typed.
pub fn spelt(option: &str, joint: &str, [x, y, z]: [f64; 3]) -> String {
    format!(" --{option} {joint}={x},{y},{z}")
}

/// What a joint is called on the command line.
pub fn joint_name(scene: &Scene, node: usize) -> String {
    let (name, joints) = (&scene.nodes[node].name, scene.joints());
    let is_unique =
        !name.is_empty() && joints.iter().filter(|&&other| scene.nodes[other].name == *name).count() < 2;
    joints
        .binary_search(&node)
        .ok()
        .filter(|_| !is_unique)
        .map_or_else(|| name.clone(), |index| index.to_string())
}
