//! The nodes' transforms and the morph targets' weights, stored and on every frame.

use std::collections::BTreeSet;
use std::io;

use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::rig::Instance;
use myoform_core::scene::{Attachment, Scene};
use myoform_core::shapes::{self, Blendshapes, Shape, Target};
use myoform_core::skeleton::{Inherit, Pivots};
use serde_json::{Value, json};

use super::document::Document;
use crate::Bake;

/// Shear, or movement of a skinned mesh's node, below this is taken for rounding. A smaller value reports more noise
/// as something that glTF cannot hold.
const ROUNDING_TOLERANCE: f64 = 1e-4;

/// The values of one property: the stored one, and then each frame's.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Keys {
    values: Vec<f32>,
    width: usize,
}

impl Keys {
    fn push(&mut self, values: impl IntoIterator<Item = f32>) {
        self.values.extend(values);
        if self.width == 0 {
            self.width = self.values.len();
        }
    }

    pub fn stored(&self) -> &[f32] {
        &self.values[..self.width]
    }

    fn frames(&self) -> &[f32] {
        &self.values[self.width..]
    }

    fn is_animated(&self) -> bool {
        self.frames()
            .iter()
            .zip(self.stored().iter().cycle())
            .any(|(a, b)| (a - b).abs() > 1e-7 * b.abs().max(1.0))
    }
}

pub(super) const PATHS: [&str; 3] = ["translation", "rotation", "scale"];

pub(super) struct Motion {
    /// For each node, in the order of [`PATHS`].
    pub nodes: Vec<[Keys; 3]>,
    /// For each mesh.
    pub weights: Vec<Keys>,
    /// What glTF could not hold.
    pub losses: BTreeSet<&'static str>,
}

impl Motion {
    pub fn sample(bake: &Bake) -> io::Result<Self> {
        let (scene, mut player) = (bake.scene(), bake.player(1)?);
        // These copies of the shapes have no deltas. They serve only to divide a shape's weight among its
        // in-betweens.
        let hollow = |shape: &Shape| Shape {
            targets: shape
                .targets
                .iter()
                .map(|target| Target { at_weight: target.at_weight, ..Target::default() })
                .collect(),
            ..Shape::default()
        };
        let shapes = scene.meshes.iter().map(|mesh| {
            let shapes = Blendshapes::new(&mesh.shapes.iter().map(hollow).collect::<Vec<_>>(), 0)?;
            Ok((shapes.scratch(), shapes))
        });
        let mut shapes = shapes.collect::<myoform_core::Result<Vec<_>>>().map_err(io::Error::other)?;
        let (nodes, weights) =
            (vec![Default::default(); scene.nodes.len()], vec![Keys::default(); scene.meshes.len()]);
        let mut motion = Self { nodes, weights, losses: BTreeSet::new() };
        motion.push(scene, player.stored()?, &mut shapes)?;
        bake.frames.clone().try_for_each(|frame| motion.push(scene, player.solve(frame)?, &mut shapes))?;
        Ok(motion)
    }

    fn push(
        &mut self,
        scene: &Scene,
        instance: &Instance,
        shapes: &mut [(shapes::Scratch, Blendshapes)],
    ) -> io::Result<()> {
        let world = instance.world_matrices();
        for (index, (node, local)) in scene.nodes.iter().zip(instance.locals()).enumerate() {
            let is_plain =
                local.matrix.is_none() && node.inherit == Inherit::Full && node.pivots == Pivots::default();
            let (translation, rotation, scale) = if is_plain && node.post_rotation.angle() == 0.0 {
                (local.translation, node.pre_rotation * local.rotation.quaternion(), local.scale)
            } else {
                let parent = node.parent.and_then(|parent| world[parent].inverse()).unwrap_or_default();
                let local = parent * world[index];
                let stretch: Mat3 = local.orientation().inverse().to_rotation_matrix() * local.linear;
                if (stretch - Mat3::from_diagonal(&stretch.diagonal())).amax()
                    > ROUNDING_TOLERANCE * stretch.amax()
                {
                    self.losses.insert("shear");
                }
                (local.translation, local.orientation(), stretch.diagonal())
            };
            let [translations, rotations, scales] = &mut self.nodes[index];
            let last = rotations
                .values
                .last_chunk()
                .map_or(rotation.coords, |&last: &[f32; 4]| last.map(f64::from).into());
            let narrow = |vector: Vec3| <[f32; 3]>::from(vector.cast());
            translations.push(narrow(translation));
            rotations.push(<[f32; 4]>::from(
                (rotation.coords.normalize() * last.dot(&rotation.coords).signum()).cast(),
            ));
            scales.push(narrow(scale));
        }
        for (index, (mesh, (scratch, shapes))) in scene.meshes.iter().zip(shapes).enumerate() {
            let mut weights = vec![0.0; mesh.shapes.iter().map(|shape| shape.targets.len()).sum()];
            let posed = shapes.pose(&instance.shape_weights()[index], scratch).map_err(io::Error::other)?;
            posed.active_targets().iter().for_each(|&(target, weight)| weights[target] = weight);
            self.weights[index].push(weights);
            let Attachment::Skin(skin) = &mesh.attachment else { continue };
            let moved = skin
                .placement
                .map_or(Affine::IDENTITY, |placement| world[placement.node] * placement.inverse_bind);
            if (moved.linear - Mat3::identity()).amax().max(moved.translation.amax()) > ROUNDING_TOLERANCE {
                self.losses.insert("skin that moves with its mesh's node");
            }
        }
        Ok(())
    }

    /// `holders` are pairs of a mesh and the node that shows it.
    pub fn write(&self, document: &mut Document, bake: &Bake, holders: &[(usize, usize)]) {
        let transforms = self
            .nodes
            .iter()
            .enumerate()
            .flat_map(|(node, keys)| PATHS.into_iter().zip(keys).map(move |keyed| (node, keyed)));
        let weights = holders.iter().map(|&(mesh, node)| (node, ("weights", &self.weights[mesh])));
        let animated: Vec<_> =
            transforms.chain(weights).filter(|(_, (_, keys))| keys.is_animated()).collect();
        if animated.is_empty() {
            return;
        }
        let times: Vec<_> =
            bake.frames.clone().map(|frame| (frame as f64 * bake.frame_time()) as f32).collect();
        let (input, mut samplers, mut channels) =
            (document.floats(&times, 1, None), Vec::<Value>::new(), Vec::new());
        for (node, (path, keys)) in animated {
            let output = document.floats(keys.frames(), if path == "weights" { 1 } else { keys.width }, None);
            channels.push(json!({ "sampler": samplers.len(), "target": { "node": node, "path": path } }));
            samplers.push(json!({ "input": input, "output": output }));
        }
        let name = bake.clip().map_or("", |clip| &clip.name);
        document.add("animations", json!({ "name": name, "samplers": samplers, "channels": channels }));
    }
}
