//! All that glTF can animate, as one list of numbers for each pose.

use std::io;
use std::ops::Range;

use myoform_core::clip::Clip;
use myoform_core::math::{Mat3, Vec3};
use myoform_core::rig::Instance;
use myoform_core::scene::Scene;
use myoform_core::shapes::{self, Blendshapes};

use crate::gltf::adapter::without_deltas;
use crate::gltf::transforms::{ROUNDING, Transforms};

/// What one channel of glTF sets: a vector of a node or of its leaf, or the weights of a mesh's morph targets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Property {
    Translation(usize),
    Rotation(usize),
    Scale(usize),
    LeafScale(usize),
    Weights(usize),
    /// A named output, which is the x translation of a node of its own.
    Output(usize),
}

/// The numbers of a node, which has its four properties in their order.
const NODE_WIDTH: usize = 13;

pub(super) struct Properties<'a> {
    scene: &'a Scene,
    pub transforms: Transforms,
    /// For each mesh.
    shapes: Vec<(Blendshapes, shapes::Scratch)>,
    /// Where the weights of each mesh start, and where the last end.
    starts: Vec<usize>,
    output_count: usize,
    /// For each mesh, whether any pose moved its skin with its node.
    pub is_displaced: Vec<bool>,
}

impl<'a> Properties<'a> {
    pub fn new<'c>(scene: &'a Scene, clips: impl Iterator<Item = &'c Clip>) -> myoform_core::Result<Self> {
        let (mut shapes, mut starts) = (Vec::new(), vec![NODE_WIDTH * scene.nodes.len()]);
        for (index, mesh) in scene.meshes.iter().enumerate() {
            let packed = without_deltas(&mesh.shapes)?;
            let scratch = packed.scratch();
            shapes.push((packed, scratch));
            starts.push(starts[index] + mesh.shapes.iter().map(|shape| shape.targets.len()).sum::<usize>());
        }
        let transforms = Transforms::new(scene, clips)?;
        let output_count = scene.drivers.outputs().len();
        Ok(Self {
            scene,
            transforms,
            shapes,
            starts,
            output_count,
            is_displaced: vec![false; scene.meshes.len()],
        })
    }

    pub fn all(&self) -> impl Iterator<Item = Property> {
        let nodes = self.transforms.has_leaf.iter().enumerate().flat_map(|(node, &has_leaf)| {
            let own = [Property::Translation(node), Property::Rotation(node), Property::Scale(node)];
            own.into_iter().chain(has_leaf.then_some(Property::LeafScale(node)))
        });
        let weights = (0..self.shapes.len()).map(Property::Weights);
        nodes
            .chain(weights.filter(|&weights| !self.range(weights).is_empty()))
            .chain((0..self.output_count).map(Property::Output))
    }

    /// Where a property is among the numbers.
    pub fn range(&self, property: Property) -> Range<usize> {
        let (node, start, end) = match property {
            Property::Translation(node) => (node, 0, 3),
            Property::Rotation(node) => (node, 3, 7),
            Property::Scale(node) => (node, 7, 10),
            Property::LeafScale(node) => (node, 10, NODE_WIDTH),
            Property::Weights(mesh) => return self.starts[mesh]..self.starts[mesh + 1],
            Property::Output(output) => {
                let start = self.starts[self.shapes.len()] + 3 * output;
                return start..start + 3;
            }
        };
        NODE_WIDTH * node + start..NODE_WIDTH * node + end
    }

    /// The numbers of an evaluated pose. Each quaternion gets the sign that is nearer to the one in `near`, if any.
    pub fn read(&mut self, instance: &Instance, near: &[f32]) -> io::Result<Vec<f32>> {
        self.transforms.pose(instance.locals(), instance.world_matrices());
        let mut numbers = Vec::with_capacity(self.starts[self.shapes.len()]);
        let narrow = |vector: Vec3| <[f32; 3]>::from(vector.cast());
        for local in &self.transforms.locals {
            numbers.extend(narrow(local.translation));
            let rotation = <[f32; 4]>::from(local.rotation.coords.normalize().cast());
            let near = near.get(numbers.len()..).unwrap_or_default();
            let is_opposite = rotation.iter().zip(near).map(|(a, b)| a * b).sum::<f32>() < 0.0;
            numbers.extend(rotation.map(|number| if is_opposite { -number } else { number }));
            numbers.extend([local.scale, local.leaf_scale].map(narrow).as_flattened());
        }
        for (mesh, (shapes, scratch)) in self.shapes.iter_mut().enumerate() {
            numbers.resize(self.starts[mesh + 1], 0.0);
            let posed = shapes.pose(&instance.shape_weights()[mesh], scratch).map_err(io::Error::other)?;
            posed
                .active_targets()
                .iter()
                .for_each(|&(target, weight)| numbers[self.starts[mesh] + target] = weight);
            let Some(placement) = self.scene.meshes[mesh].skin().and_then(|skin| skin.placement) else {
                continue;
            };
            let moved = placement.matrix(instance.world_matrices());
            let reach = instance.world_matrices()[placement.node].translation.amax().max(1.0);
            self.is_displaced[mesh] |=
                (moved.linear - Mat3::identity()).amax().max(moved.translation.amax() / reach) > ROUNDING;
        }
        numbers.extend(instance.outputs().iter().flat_map(|&value| [value as f32, 0.0, 0.0]));
        match numbers.iter().all(|number| number.is_finite()) {
            true => Ok(numbers),
            false => Err(io::Error::other("a transform or a weight is too large for single precision")),
        }
    }
}
