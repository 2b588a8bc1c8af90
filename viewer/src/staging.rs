//! Stands any character on the same stage: +Y up, about one unit large, on a floor at 0.

use std::f32::consts::PI;

use anyhow::Result;
use glam::{Mat3, Mat4, Quat, Vec3};
use myoform_core::Backend;
use myoform_core::math::{self, Affine};
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;
use myoform_tools::hand::Hand;
use myoform_tools::humanoid::{recognise, up_direction};

use crate::joints;

/// A clip is sampled this many times for its lowest point and its up axis. More catch briefer dips, and open it
/// slower.
const SAMPLES: usize = 12;
/// The first sample is this far through the clip, past a calibration frame that may stand on another floor.
const FIRST_SAMPLE: f64 = 0.02;
/// A skeleton with one hand and no more joints than this is that hand alone.
const MAX_HAND_JOINTS: usize = 32;
/// A direction is along an axis within about 25°.
const MIN_COSINE: f32 = 0.9;

/// Sets the pose for a fraction of the way through a motion, from 0 to 1.
type PoseAt<'a> = &'a dyn Fn(f64, &mut Pose) -> Result<()>;

/// The matrix from the file's world to the stage.
pub fn place(scene: &Scene, rig: &Rig, pose_at: PoseAt) -> Result<Mat4> {
    let body = joints::body_nodes(scene, &joints::list(scene));
    let fraction = |sample: usize| (sample as f64 / SAMPLES as f64).max(FIRST_SAMPLE);
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let mut world_poses = Vec::new();
    for sample in 0..=SAMPLES {
        pose_at(fraction(sample), &mut pose)?;
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default())?;
        world_poses.push(instance.world_matrices().to_vec());
    }
    let up = narrow(up_direction(scene, world_poses.clone())?);
    let turn = lone_hand(scene).unwrap_or_else(|| Quat::from_rotation_arc(up, Vec3::Y));
    let turn = if faces_away(scene, &world_poses, turn) { Quat::from_rotation_y(PI) * turn } else { turn };
    let (mut start, mut floor) = (Bounds::EMPTY, f32::INFINITY);
    for sample in 0..=SAMPLES {
        pose_at(fraction(sample), &mut pose)?;
        rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default())?;
        let bounds = Bounds::of(visible_points(&body, &instance, &meshes).map(|point| turn * point));
        start = if sample == 0 { bounds } else { start };
        floor = floor.min(bounds.min.y);
    }
    let scale = (start.max - start.min).max_element().recip();
    let foot = start.centre().with_y(floor);
    let scale = if scale.is_normal() { scale } else { 1.0 };
    let foot = if foot.is_finite() { foot } else { Vec3::ZERO };
    Ok(Mat4::from_scale_rotation_translation(Vec3::splat(scale), turn, -foot * scale))
}

/// Whether a humanoid stands still in `poses` with its back to the camera, as a VRM 0 does. One that moves is left as
/// it is, so that a motion and the character that follows it face the same way.
fn faces_away(scene: &Scene, poses: &[Vec<Affine>], turn: Quat) -> bool {
    let Ok(Some(body)) = recognise(scene) else { return false };
    let place = |name: &str| {
        let &(_, node) = body.parts.iter().find(|(part, _)| part == name)?;
        let first = origin(&poses[0][node]);
        poses.iter().all(|pose| origin(&pose[node]) == first).then_some(turn * first)
    };
    let across = place("leftLowerLeg").zip(place("rightLowerLeg")).map(|(left, right)| right - left);
    !scene.meshes.is_empty() && across.is_some_and(|across| across.normalize_or_zero().x > MIN_COSINE)
}

/// For a hand without a body, the turn that holds it as hand tracking starts: fingers up, and palm to the camera.
fn lone_hand(scene: &Scene) -> Option<Quat> {
    if scene.joints().len() > MAX_HAND_JOINTS || recognise(scene).ok()?.is_some() {
        return None;
    }
    let [hand] = <[Hand; 1]>::try_from(Hand::find_all(scene).ok()?).ok()?;
    let [fingers, palm] = hand.directions().map(narrow);
    Some(Quat::from_mat3(&Mat3::from_cols(fingers.cross(palm), fingers, palm)).inverse())
}

/// The vertices or, for a bare skeleton, the origins of `nodes`.
pub fn visible_points<'a>(
    nodes: &'a [usize],
    instance: &'a Instance,
    meshes: &'a [MeshOutput],
) -> impl Iterator<Item = Vec3> + 'a {
    let nodes = if meshes.is_empty() { nodes } else { &[] };
    let vertices = meshes.iter().flat_map(|mesh| &mesh.points).map(|&point| Vec3::from(point));
    vertices.chain(nodes.iter().map(|&node| origin(&instance.world_matrices()[node])))
}

pub fn origin(matrix: &Affine) -> Vec3 {
    narrow(matrix.translation)
}

fn narrow(vector: math::Vec3) -> Vec3 {
    Vec3::from_array(vector.cast().into())
}

#[derive(Clone, Copy)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn of(points: impl Iterator<Item = Vec3>) -> Self {
        points.fold(Self::EMPTY, Self::with)
    }

    pub fn with(self, point: Vec3) -> Self {
        Self { min: self.min.min(point), max: self.max.max(point) }
    }

    pub fn centre(&self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    pub fn radius(&self) -> f32 {
        self.min.distance(self.max) / 2.0
    }
}
