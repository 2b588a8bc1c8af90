//! The description of a scene's drivers.

use std::collections::HashSet;

use super::{Example, Interpolator, Twist};
use crate::math::Vec3;

/// Twist joints, pose interpolators, and what named weights do to joints and outputs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drivers {
    /// Sliders that need no simplex definition, and follow its sliders in a pose. Each adds to the shapes of its
    /// name, if there are any. One that the definition has too is the definition's.
    pub sliders: Vec<String>,
    /// Helper joints that take a share of a joint's twist.
    pub twists: Vec<Twist>,
    /// They turn the rotations of joints into a weight for each example pose.
    pub interpolators: Vec<Interpolator>,
    /// What weights do besides blending shapes.
    pub drives: Vec<Drive>,
}

/// What one weight adds to joints and to named outputs, in proportion to its value.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drive {
    /// The first that has this name of: a slider, an example pose, a shape of the simplex definition, a combo or
    /// traversal, and a shape of a mesh.
    pub weight: String,
    /// What the joints get at weight 1.
    pub joints: Vec<Offset>,
    /// Each output's name, and what it gets at weight 1. An output is the sum of these, and is not clamped.
    pub outputs: Vec<(String, f64)>,
}

/// A change to a node's local transform. The weighted offsets of a node are summed, and then applied once.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Offset {
    /// The node.
    pub node: usize,
    /// Added to its translation, in the parent's frame.
    pub translation: Vec3,
    /// A turn about its own axes, on top of its rotation: the axis times the angle in radians.
    pub rotation: Vec3,
    /// Its scale is multiplied by 1 plus this, so 0 changes nothing.
    pub scale: Vec3,
}

impl Drivers {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The names of the outputs, in the order of their first use, which is that of an instance's values.
    pub fn outputs(&self) -> Vec<&str> {
        let (names, mut seen) = (self.drives.iter().flat_map(|drive| &drive.outputs), HashSet::new());
        names.map(|(name, _)| name.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// The example poses of all the interpolators.
    pub fn examples(&self) -> impl Iterator<Item = &Example> {
        self.interpolators.iter().flat_map(|interpolator| &interpolator.examples)
    }

    /// Follows a change of the sliders' or shapes' names. `new_names` gives those that stand for a name now: none if
    /// it was deleted, and several if it was split.
    ///
    /// Halves that are both at 1 do what the whole did, so they share its drive. An example pose has one weight, which
    /// goes to the first.
    pub fn rename_weights(&mut self, new_names: impl Fn(&str) -> Vec<String>) {
        for interpolator in &mut self.interpolators {
            interpolator.examples.retain_mut(|example| {
                new_names(&example.name).into_iter().next().map(|name| example.name = name).is_some()
            });
        }
        self.interpolators.retain(|interpolator| !interpolator.examples.is_empty());
        let drives = self.drives.iter().flat_map(|drive| {
            let names = new_names(&drive.weight);
            let share = (names.len() as f64).recip();
            names.into_iter().map(move |weight| Drive { weight, ..drive.scaled(share) })
        });
        self.drives = drives.collect();
    }

    /// Every index of a node, for moving the drivers to another skeleton.
    pub fn nodes_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        let twists = self.twists.iter_mut().flat_map(|twist| [&mut twist.node, &mut twist.source.node]);
        let inputs = self.interpolators.iter_mut().flat_map(|interpolator| &mut interpolator.inputs);
        let offsets = self.drives.iter_mut().flat_map(|drive| &mut drive.joints);
        twists.chain(inputs.map(|input| &mut input.node)).chain(offsets.map(|offset| &mut offset.node))
    }
}

impl Drive {
    fn scaled(&self, factor: f64) -> Self {
        let joints = self.joints.iter().map(|offset| Offset {
            node: offset.node,
            translation: offset.translation * factor,
            rotation: offset.rotation * factor,
            scale: offset.scale * factor,
        });
        let outputs = self.outputs.iter().map(|(name, gain)| (name.clone(), gain * factor));
        Self { weight: self.weight.clone(), joints: joints.collect(), outputs: outputs.collect() }
    }
}
