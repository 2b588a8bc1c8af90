//! Stands any character on the same stage: +Y up, about one unit large, on a floor at 0.

use anyhow::Result;
use glam::{Mat4, Quat, Vec3};
use myoform_core::Backend;
use myoform_core::math::{self, Affine};
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;
use myoform_tools::humanoid::up_direction;

use crate::joints::{self, Joint};

/// A clip is sampled this many times for its lowest point and its up axis. More catch briefer dips, and open it
/// slower.
const SAMPLES: usize = 12;

/// Sets the pose for a fraction of the way through a motion, from 0 to 1.
type PoseAt<'a> = &'a dyn Fn(f64, &mut Pose) -> Result<()>;

/// The matrix from the file's world to the stage.
pub fn place(scene: &Scene, rig: &Rig, pose_at: PoseAt) -> Result<Mat4> {
    let joints = joints::list(scene);
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let mut world_poses = Vec::new();
    for sample in 0..=SAMPLES {
        pose_at(sample as f64 / SAMPLES as f64, &mut pose)?;
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default())?;
        world_poses.push(instance.world_matrices().to_vec());
    }
    let turn = Quat::from_rotation_arc(narrow(up_direction(scene, world_poses)?), Vec3::Y);
    let (mut start, mut floor) = (Bounds::EMPTY, f32::INFINITY);
    for sample in 0..=SAMPLES {
        pose_at(sample as f64 / SAMPLES as f64, &mut pose)?;
        rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default())?;
        let bounds = Bounds::of(visible_points(&joints, &instance, &meshes).map(|point| turn * point));
        start = if sample == 0 { bounds } else { start };
        floor = floor.min(bounds.min.y);
    }
    let scale = (start.max - start.min).max_element().recip();
    let foot = start.centre().with_y(floor);
    let scale = if scale.is_normal() { scale } else { 1.0 };
    let foot = if foot.is_finite() { foot } else { Vec3::ZERO };
    Ok(Mat4::from_scale_rotation_translation(Vec3::splat(scale), turn, -foot * scale))
}

/// The vertices or, for a bare skeleton, the joints.
pub fn visible_points<'a>(
    joints: &'a [Joint],
    instance: &'a Instance,
    meshes: &'a [MeshOutput],
) -> impl Iterator<Item = Vec3> + 'a {
    let joints = if meshes.is_empty() { joints } else { &[] };
    let vertices = meshes.iter().flat_map(|mesh| &mesh.points).map(|&point| Vec3::from(point));
    vertices.chain(joints.iter().map(|joint| origin(&instance.world_matrices()[joint.node])))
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
