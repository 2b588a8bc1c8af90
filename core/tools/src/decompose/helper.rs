//! A joint that is added, and its rigid motion.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::features::Regression;

/// A turn about a helper's centre and then a shift, in the bind space. Drives blend both linearly.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Motion {
    /// The axis times the angle.
    pub turn: DVec3,
    pub shift: DVec3,
}

pub(super) struct Helper {
    /// The bone that is its parent.
    pub anchor: usize,
    pub centre: DVec3,
    /// One for each frame.
    pub motions: Vec<Motion>,
    pub regression: Regression,
    /// For each feature of the regression, what it adds.
    pub offsets: Vec<Motion>,
}

impl Motion {
    pub fn add_scaled(&mut self, other: &Self, factor: f64) {
        (self.turn, self.shift) = (self.turn + other.turn * factor, self.shift + other.shift * factor);
    }

    pub fn rotation(&self) -> DQuat {
        DQuat::from_scaled_axis(self.turn)
    }

    pub fn matrix(&self, centre: DVec3) -> DAffine3 {
        let matrix3 = DMat3::from_quat(self.rotation());
        DAffine3 { matrix3, translation: centre + self.shift - matrix3 * centre }
    }
}

impl Helper {
    /// Replaces its motions in the poses, which start at frame `first`, by those that drives can give it.
    pub fn follow_poses(&mut self, first: usize) {
        let (Regression { values, inverse, .. }, motions) = (&self.regression, &mut self.motions[first..]);
        self.offsets.clear();
        for row in inverse {
            let mut offset = Motion::default();
            motions.iter().zip(row).for_each(|(motion, &factor)| offset.add_scaled(motion, factor));
            self.offsets.push(offset);
        }
        motions.fill(Motion::default());
        for (offset, values) in self.offsets.iter().zip(values) {
            motions.iter_mut().zip(values).for_each(|(motion, &value)| motion.add_scaled(offset, value));
        }
    }
}
