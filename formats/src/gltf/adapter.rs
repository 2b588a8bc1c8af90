//! A rig's poses and weights in the form that its GLB has them, for an engine that has imported that file.

use myoform_core::error::{Result, check_count, check_index};
use myoform_core::math::{Quat, Vec3};
use myoform_core::scene::Scene;
use myoform_core::shapes::{self, Blendshapes, Shape, Target};
use myoform_core::skeleton::{Transform, WorldPose};

use super::transforms::{Local, Transforms};

/// A node's transform in a GLB, with no pivots, joint orient or inherit mode.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GltfTransform {
    /// In the parent's frame.
    pub translation: Vec3,
    /// Likewise.
    pub rotation: Quat,
    /// Along its own axes.
    pub scale: Vec3,
    /// That of the child which carries the scale that other children must not inherit. Most nodes have none.
    pub leaf_scale: Vec3,
}

impl From<&Local> for GltfTransform {
    fn from(&Local { translation, rotation, scale, leaf_scale, .. }: &Local) -> Self {
        Self { translation, rotation, scale, leaf_scale }
    }
}

/// Converts between a rig and the nodes and morph targets of its GLB. It allocates nothing once it is made.
pub struct Adapter {
    /// In the stored pose.
    transforms: Transforms,
    /// For each mesh, its shapes and the number of their targets.
    shapes: Vec<(Blendshapes, usize)>,
}

/// Working memory for one [`Adapter`].
pub struct AdapterScratch {
    locals: Vec<Local>,
    world: WorldPose,
    shapes: Vec<shapes::Scratch>,
}

/// Shapes that only divide each weight among the in-betweens.
pub(super) fn without_deltas(shapes: &[Shape]) -> Result<Blendshapes> {
    let hollow = |shape: &Shape| {
        let targets =
            shape.targets.iter().map(|target| Target { at_weight: target.at_weight, ..Target::default() });
        Shape { targets: targets.collect(), ..Shape::default() }
    };
    Blendshapes::new(&shapes.iter().map(hollow).collect::<Vec<_>>(), 0)
}

impl Adapter {
    /// For a scene that has passed [`Rig::check`](myoform_core::rig::Rig::check).
    pub fn new(scene: &Scene) -> Result<Self> {
        let mut transforms = Transforms::new(scene, scene.clips.iter())?;
        let (stored, world) = (transforms.skeleton.stored_pose().to_vec(), transforms.skeleton.world_pose());
        transforms.pose(&stored, world.matrices());
        let shapes = scene.meshes.iter().map(|mesh| {
            Ok((without_deltas(&mesh.shapes)?, mesh.shapes.iter().map(|shape| shape.targets.len()).sum()))
        });
        Ok(Self { transforms, shapes: shapes.collect::<Result<_>>()? })
    }

    /// Memory for its conversions.
    pub fn scratch(&self) -> AdapterScratch {
        AdapterScratch {
            locals: self.transforms.locals.clone(),
            world: self.transforms.skeleton.world_pose(),
            shapes: self.shapes.iter().map(|(shapes, _)| shapes.scratch()).collect(),
        }
    }

    /// The stored pose, before any driver.
    pub fn stored(&self) -> impl ExactSizeIterator<Item = GltfTransform> {
        self.transforms.locals.iter().map(Into::into)
    }

    /// The GLB's transform of each of the rig's nodes.
    pub fn to_gltf<'a>(
        &self,
        pose: &[Transform],
        AdapterScratch { locals, world, .. }: &'a mut AdapterScratch,
    ) -> Result<impl Iterator<Item = GltfTransform> + use<'a>> {
        check_count("nodes", pose.len(), locals.len())?;
        if self.transforms.needs_world(pose) {
            self.transforms.skeleton.forward(pose, world)?;
        }
        self.transforms.convert(pose, world.matrices(), locals);
        Ok(locals.iter().map(Into::into))
    }

    /// The inverse of [`Self::to_gltf`]. Each rotation has the form of the stored one.
    pub fn to_rig(
        &self,
        nodes: &[GltfTransform],
        pose: &mut [Transform],
        AdapterScratch { locals, .. }: &mut AdapterScratch,
    ) -> Result<()> {
        check_count("nodes", nodes.len(), locals.len())?;
        check_count("nodes", pose.len(), locals.len())?;
        for (local, node) in locals.iter_mut().zip(nodes) {
            *local = Local::new(node.translation, node.rotation, node.scale, node.leaf_scale);
        }
        self.transforms.restore(locals, pose);
        Ok(())
    }

    /// Divides a mesh's shape weights among its morph targets, which count through the shapes' targets in order.
    pub fn target_weights(
        &self,
        mesh: usize,
        shape_weights: &[f64],
        target_weights: &mut [f64],
        scratch: &mut AdapterScratch,
    ) -> Result<()> {
        check_index("mesh", mesh, self.shapes.len())?;
        let (shapes, count) = &self.shapes[mesh];
        check_count("target weights", target_weights.len(), *count)?;
        let posed = shapes.pose(shape_weights, &mut scratch.shapes[mesh])?;
        target_weights.fill(0.0);
        posed.active_targets().iter().for_each(|&(target, weight)| target_weights[target] = weight.into());
        Ok(())
    }
}
