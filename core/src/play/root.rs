//! Root motion: the travel and the turning that are taken out of a clip, for the host to move the character by.

use crate::math::{Quat, Vec3};

/// Which parts of the root's movement are taken out of a clip.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RootMotion {
    /// Its movement along the ground. The root then stays above its stored place.
    pub travel: bool,
    /// Its rise and fall from the clip's first frame.
    pub height: bool,
    /// Its turning about the up axis from the first frame, smoothed so that the sway of a step stays in the pose.
    pub heading: bool,
}

/// A turn about the up axis, and then a translation.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Motion {
    /// In the space that the character was in before it.
    pub translation: Vec3,
    /// In radians, counter-clockwise from above. It is not wrapped.
    pub turn: f64,
}

impl Motion {
    pub(super) fn rotation(&self, up: &Vec3) -> Quat {
        if self.turn == 0.0 { Quat::identity() } else { Quat::from_scaled_axis(up * self.turn) }
    }

    /// This motion, and then `next` from where it ends.
    pub(super) fn then(&self, next: &Self, up: &Vec3) -> Self {
        Self {
            translation: self.translation + self.rotation(up) * next.translation,
            turn: self.turn + next.turn,
        }
    }

    pub(super) fn inverse(&self, up: &Vec3) -> Self {
        Self { translation: -(self.rotation(up).inverse() * self.translation), turn: -self.turn }
    }

    /// This motion `count` times over, by squaring.
    pub(super) fn repeated(&self, count: i64, up: &Vec3) -> Self {
        let (mut sum, mut step) = (Self::default(), if count < 0 { self.inverse(up) } else { *self });
        let mut left = count.unsigned_abs();
        while left > 0 {
            if left % 2 == 1 {
                sum = sum.then(&step, up);
            }
            (step, left) = (step.then(&step, up), left / 2);
        }
        sum
    }

    /// `self + weight · other`, number by number.
    pub(super) fn plus(&self, other: &Self, weight: f64) -> Self {
        Self {
            translation: self.translation + other.translation * weight,
            turn: self.turn + other.turn * weight,
        }
    }

    pub(super) fn lerp(&self, to: &Self, fraction: f64) -> Self {
        self.plus(&to.plus(self, -1.0), fraction)
    }
}
