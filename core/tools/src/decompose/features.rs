//! Pose interpolators for the helpers to follow, and the regression from their weights to a helper's motion.

use std::collections::HashMap;

use myoform_core::drivers::{Example, Input, Interpolator, Measure, Rbf, RbfScratch};
use myoform_core::error::{Error, Result};
use myoform_core::math::Quat;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};
use nalgebra::DMatrix;

use super::bones::Bones;
use super::samples::Samples;

/// The most example poses of one joint, and the least angle between two, in radians.
const MAX_EXAMPLES: usize = 20;
const MIN_APART: f64 = 0.15;
/// The ridge, as a number of poses in which each weight alone moves nothing.
const RIDGE: f64 = 0.1;

/// The weight of an example pose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feature {
    /// One that the rig has already, by its place among them all.
    Own(usize),
    /// One of the new interpolator of this node.
    New { node: usize, example: usize },
}

/// From a helper's motion in every pose to the offsets that come closest to it.
#[derive(Default)]
pub(super) struct Regression {
    pub features: Vec<Feature>,
    /// For each feature, its value in each pose.
    pub values: Vec<Vec<f64>>,
    /// For each feature, its row of the pseudo-inverse.
    pub inverse: Vec<Vec<f64>>,
}

pub(super) struct Features<'a> {
    scene: &'a Scene,
    bones: &'a Bones,
    samples: &'a Samples,
    pub anatomy: Anatomy<'a>,
    skeleton: &'a Skeleton,
    /// For each node that is read, its interpolator and each example's weight in each pose.
    made: HashMap<usize, (Interpolator, Vec<Vec<f64>>)>,
}

impl<'a> Features<'a> {
    pub fn new(scene: &'a Scene, skeleton: &'a Skeleton, bones: &'a Bones, samples: &'a Samples) -> Self {
        Self { scene, bones, samples, anatomy: Anatomy::new(skeleton), skeleton, made: HashMap::new() }
    }

    /// That of a node which a regression reads. Its examples have no names yet.
    pub fn interpolator(&self, node: usize) -> &Interpolator {
        &self.made[&node].0
    }

    /// On the poses of these joints, and on the rig's own examples that read any of them.
    pub fn regression(&mut self, nodes: &[usize]) -> Result<Regression> {
        let (mut features, mut values) = (Vec::new(), Vec::new());
        for &node in nodes {
            if !self.made.contains_key(&node) {
                self.made.insert(node, self.make(node)?);
            }
            let own = &self.made[&node].1;
            features.extend((0..own.len()).map(|example| Feature::New { node, example }));
            values.extend(own.iter().cloned());
        }
        let is_read = self.scene.drivers.interpolators.iter().flat_map(|own| {
            std::iter::repeat_n(
                own.inputs.iter().any(|input| nodes.contains(&input.node)),
                own.examples.len(),
            )
        });
        // A drive cannot tell an example from a slider of its name.
        let (sliders, examples) = (self.scene.slider_names(), self.scene.drivers.examples().zip(is_read));
        let usable = examples.map(|(example, is_read)| is_read && !sliders.contains(&example.name.as_str()));
        for (example, _) in usable.enumerate().filter(|(_, is_usable)| *is_usable) {
            features.push(Feature::Own(example));
            values.push(self.samples.example_weights.iter().map(|weights| weights[example]).collect());
        }
        let (count, poses) = (values.len(), self.samples.orientations.len());
        let design = DMatrix::from_fn(count, poses, |feature, pose| values[feature][pose]);
        let normal = &design * design.transpose() + DMatrix::identity(count, count) * RIDGE;
        let solver = normal.cholesky().ok_or_else(|| Error::new("the poses", "they are not finite"))?;
        let inverse = solver.solve(&design).row_iter().map(|row| row.iter().copied().collect()).collect();
        Ok(Regression { features, values, inverse })
    }

    /// Its rest is the bind pose, where no way of skinning differs from another. Its examples are spread over the
    /// poses, each as far from the earlier ones as can be.
    fn make(&self, node: usize) -> Result<(Interpolator, Vec<Vec<f64>>)> {
        let rest = self.skeleton.local_matrix(node, &self.bones.locals[node]).orientation();
        let turns: Vec<Quat> =
            self.samples.orientations.iter().map(|own| rest.inverse() * own[node]).collect();
        let (mut gaps, mut examples) = (Vec::from_iter(turns.iter().map(Quat::angle)), Vec::new());
        while examples.len() < MAX_EXAMPLES {
            let farthest = (0..turns.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]));
            let Some(farthest) = farthest.filter(|&pose| gaps[pose] > MIN_APART) else { break };
            gaps.iter_mut()
                .zip(&turns)
                .for_each(|(gap, turn)| *gap = gap.min(turn.angle_to(&turns[farthest])));
            examples.push(Example { name: String::new(), turns: vec![turns[farthest]] });
        }
        let inputs = vec![Input { rest, ..Input::new(&self.scene.nodes, &self.anatomy, node) }];
        let (count, interpolator) =
            (examples.len(), Interpolator { inputs, measure: Measure::Both, examples });
        let (compiled, mut scratch) = (Rbf::new(&interpolator)?, RbfScratch::new(count));
        let (mut weights, mut values) = (vec![0.0; count], vec![Vec::new(); count]);
        for turn in turns {
            compiled.solve([turn].into_iter(), &mut weights, &mut scratch);
            values.iter_mut().zip(&weights).for_each(|(values, &weight)| values.push(weight));
        }
        Ok((interpolator, values))
    }
}
