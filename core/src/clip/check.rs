//! Checks a clip against what it animates.

use super::description::{Channel, Clip, Interpolation, Property, Target, Times};
use crate::error::{Error, Result, check_count, check_finite, check_index};
use crate::skeleton::{Rotation, Transform};

/// The parts of a character that a clip can animate, with their stored values.
#[derive(Debug, Clone, Copy, Default)]
pub struct Layout<'a> {
    /// The local transform of each node.
    pub nodes: &'a [Transform],
    /// The value of each slider.
    pub sliders: &'a [f64],
    /// For each mesh, the weight of each shape.
    pub shape_weights: &'a [Vec<f64>],
}

impl Target {
    fn check(self, layout: &Layout) -> Result<()> {
        let node = match self {
            Self::Translation(node) | Self::Scale(node) | Self::Quaternion(node) | Self::Angles(node) => node,
            Self::Matrix(node) => node,
            Self::Component { node, axis, .. } => check_index("axis", axis, 3).map(|()| node)?,
            Self::Slider(slider) => return check_index("slider", slider, layout.sliders.len()),
            Self::Shapes { mesh, first, count } => {
                check_index("mesh", mesh, layout.shape_weights.len())?;
                return check_index(
                    "shape",
                    first.saturating_add(count.max(1) - 1),
                    layout.shape_weights[mesh].len(),
                );
            }
        };
        check_index("node", node, layout.nodes.len())?;
        let sets_angles =
            matches!(self, Self::Angles(_) | Self::Component { property: Property::Angles, .. });
        if sets_angles && !matches!(layout.nodes[node].rotation, Rotation::Euler { .. }) {
            return Err(Error::new(
                format!("node {node}"),
                "its angles are keyed, but it has no rotate order",
            ));
        }
        Ok(())
    }
}

impl Clip {
    /// Checks the clip against the parts that `layout` has.
    pub fn check(&self, layout: &Layout) -> Result<()> {
        if !(self.start <= self.end && (self.end - self.start).is_finite()) {
            return Err(Error::new("range", format!("it runs from {} to {}", self.start, self.end)));
        }
        if !(self.seconds_per_frame() > 0.0 && self.seconds_per_frame().is_finite()) {
            return Err(Error::new(
                "frame time",
                format!("must be above 0, not {}", self.seconds_per_frame()),
            ));
        }
        for (index, channel) in self.channels.iter().enumerate() {
            channel.check(layout).map_err(|error| error.within(format!("channel {index}")))?;
        }
        Ok(())
    }
}

impl Channel {
    fn check(&self, layout: &Layout) -> Result<()> {
        self.target.check(layout).and_then(|()| self.check_keys())
    }

    /// Checks all that does not depend on the rest of the scene.
    pub fn check_keys(&self) -> Result<()> {
        let groups = if self.interpolation == Interpolation::Cubic { 3 } else { 1 };
        let per_key = self.target.width().saturating_mul(groups);
        check_count("values", self.values.len(), self.times.len().saturating_mul(per_key))?;
        if self.values.is_empty() {
            return Err(Error::new("values", "there are none"));
        }
        check_finite("key", &self.values, per_key)?;
        let Times::Listed(times) = &self.times else { return Ok(()) };
        check_finite("time of key", times, 1)?;
        match times.windows(2).position(|pair| pair[1] < pair[0]) {
            Some(key) => Err(Error::new(format!("key {}", key + 1), "is earlier than the key before it")),
            None => Ok(()),
        }
    }
}
