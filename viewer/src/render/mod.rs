//! Pictures of a character without a browser or a GPU.

mod bones;
mod raster;
mod shading;
pub mod sheet;

use anyhow::{Result, ensure};
use glam::{Mat4, Vec3};
use myoform_core::Backend;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;

use crate::joints::{self, Joint};
use crate::staging::{self, Bounds, origin};
use shading::{Camera, Surface};

/// The camera is fitted to this many times of the motion. More keep brief gestures in view, and start slower.
const SAMPLES: usize = 24;

/// Sets a pose of the rig for a time, in seconds.
pub type Posing<'a> = &'a dyn Fn(f64, &mut Pose) -> Result<()>;

/// The camera follows a character whose path has a larger radius than this, where its size is 1. With less, it also
/// follows one that only sways, and the floor appears to move.
const MIN_TRAVEL: f32 = 0.25;

/// Draws the frames of one motion, on a floor, with a camera that keeps the character in view.
pub struct Renderer<'a> {
    rig: &'a Rig,
    posing: Posing<'a>,
    pose: Pose,
    instance: Instance,
    meshes: Vec<MeshOutput>,
    triangles: Vec<Vec<[u32; 3]>>,
    joints: Vec<Joint>,
    to_stage: Mat4,
    /// The node that the camera moves with, if the character travels.
    followed: Option<usize>,
    /// The bounds of the whole motion, relative to the followed node.
    bounds: Bounds,
    size: [usize; 2],
}

impl<'a> Renderer<'a> {
    /// For pictures `size` pixels wide and high, of the times from `start` to `end`. `rig` is `scene`, compiled.
    pub fn new(
        scene: &Scene,
        rig: &'a Rig,
        posing: Posing<'a>,
        [start, end]: [f64; 2],
        size: [usize; 2],
    ) -> Result<Self> {
        let joints = joints::list(scene);
        ensure!(!joints.is_empty() || !scene.meshes.is_empty(), "it has no mesh and no joint to draw");
        let time = |fraction: f64| start + fraction * (end - start);
        let mut renderer = Self {
            to_stage: staging::place(scene, rig, &|fraction, pose| posing(time(fraction), pose))?,
            triangles: scene.meshes.iter().map(myoform_formats::triangles).collect(),
            followed: joints::root(scene, &joints).map(|root| joints[root].node),
            bounds: Bounds::EMPTY,
            pose: rig.pose(),
            instance: rig.instance(),
            meshes: rig.outputs(),
            rig,
            posing,
            joints,
            size,
        };
        let (mut still, mut moving, mut path) = (Bounds::EMPTY, Bounds::EMPTY, Bounds::EMPTY);
        let body = joints::body_nodes(scene, &renderer.joints);
        for sample in 0..=SAMPLES {
            renderer.evaluate(time(sample as f64 / SAMPLES as f64))?;
            let anchor = renderer.anchor();
            path = path.with(anchor);
            for point in staging::visible_points(&body, &renderer.instance, &renderer.meshes) {
                let point = renderer.to_stage.transform_point3(point);
                (still, moving) = (still.with(point), moving.with(point - anchor));
            }
        }
        // A character that stays in place gets a still camera.
        renderer.followed = renderer.followed.filter(|_| path.radius() > MIN_TRAVEL);
        renderer.bounds = if renderer.followed.is_some() { moving } else { still };
        Ok(renderer)
    }

    /// The picture at `time`: RGBA bytes, from the top row down.
    pub fn draw(&mut self, time: f64) -> Result<Vec<u8>> {
        self.evaluate(time)?;
        let mut surface = Surface::default();
        for (ordinal, (mesh, triangles)) in self.meshes.iter().zip(&self.triangles).enumerate() {
            let points = mesh.points.iter().map(|&point| self.to_stage.transform_point3(point.into()));
            let normals = mesh.normals.iter().map(|&normal| self.to_stage.transform_vector3(normal.into()));
            surface.add(points, normals, triangles, shading::CLAYS[ordinal % shading::CLAYS.len()]);
        }
        if self.meshes.is_empty() {
            for joint in &self.joints {
                let parent = joint.parent.map(|parent| self.position(self.joints[parent].node));
                bones::add(&mut surface, parent, self.position(joint.node));
            }
        }
        Ok(shading::picture(&surface, &Camera::framing(&self.bounds, self.anchor(), self.size)))
    }

    fn evaluate(&mut self, time: f64) -> Result<()> {
        (self.posing)(time, &mut self.pose)?;
        Ok(self.rig.evaluate(&self.pose, &mut self.instance, &mut self.meshes, &Backend::default())?)
    }

    fn position(&self, node: usize) -> Vec3 {
        self.to_stage.transform_point3(origin(&self.instance.world_matrices()[node]))
    }

    /// The point of the floor that the camera moves with.
    fn anchor(&self) -> Vec3 {
        self.followed.map_or(Vec3::ZERO, |node| self.position(node).with_y(0.0))
    }
}
