//! The slider poses at which a face could need a corrective.

use std::collections::BTreeMap;

use myoform_core::error::Result;
use myoform_core::simplex::Definition;

use super::items::{Items, Kind};
use super::poses::Poses;
use super::tokens::key_name;

/// Sliders in rising order, each with its value.
pub(crate) type Settings = Vec<(usize, f64)>;

/// The ends of a definition's sliders, and the poses that its shapes have.
pub(crate) struct Combinations<'a> {
    definition: &'a Definition,
    shapes: BTreeMap<Vec<(usize, u64)>, usize>,
}

impl<'a> Combinations<'a> {
    pub fn new(definition: &'a Definition) -> Result<Self> {
        definition.compile()?;
        let poses = definition.poses().into_iter().enumerate().rev();
        Ok(Self {
            definition,
            shapes: poses.filter_map(|(shape, pose)| Some((exact(&pose?), shape))).collect(),
        })
    }

    /// Each slider at 1, and at −1 too if it has a negative side.
    pub fn ends(&self) -> Settings {
        let ends = (0..self.definition.sliders.len()).flat_map(|slider| [(slider, 1.0), (slider, -1.0)]);
        let is_used = |&(slider, end): &(usize, f64)| {
            end > 0.0
                || self.definition.keys((Kind::Slider, slider)).iter().any(|&(_, position)| position < 0.0)
        };
        ends.filter(is_used).collect()
    }

    /// The poses of shapes that have three or more sliders, all at their ends.
    pub fn of_many_sliders(&self) -> impl Iterator<Item = Settings> {
        let poses =
            self.shapes.keys().map(|pose| pose.iter().map(|&(slider, bits)| (slider, f64::from_bits(bits))));
        poses
            .map(Vec::from_iter)
            .filter(|pose| pose.len() > 2 && pose.iter().all(|(_, value)| value.abs() == 1.0))
    }

    /// The name of the shape at a pose, and whether it exists. One that does not is named so that it reads as the pose.
    pub fn shape_at(&self, pose: &[(usize, f64)]) -> (String, bool) {
        if let Some(&shape) = self.shapes.get(&exact(pose)) {
            return (self.definition.shapes[shape].name.clone(), true);
        }
        let words =
            pose.iter().map(|&(slider, value)| key_name(&self.definition.sliders[slider].name, value));
        (words.collect::<Vec<_>>().join("_"), false)
    }
}

fn exact(pose: &[(usize, f64)]) -> Vec<(usize, u64)> {
    pose.iter().map(|&(slider, value)| (slider, value.to_bits())).collect()
}
