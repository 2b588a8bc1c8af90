//! Pose readers, which turn a joint's swing or twist into the value of a slider.
//!
//! The joint's rotation from rest is split by the swing-twist decomposition. The chosen part, as a rotation vector,
//! is projected onto the target's and divided by the target's angle.

use std::f64::consts::{PI, TAU};

use crate::error::{Error, Result, check_finite};
use crate::math::{Affine, Quat, Vec3, polar_rotation, quat_from_matrix, rotation_vector};

/// The target must be this many radians from the rest. Readings are divided by that angle, so less magnifies noise.
const MIN_TARGET_ANGLE: f64 = 1e-3;

/// Drives a slider from a joint's final matrix, so constraints and IK count and no Euler angle can flip.
#[derive(Debug, Clone, PartialEq)]
pub struct PoseReader {
    /// The slider that its value is added to.
    pub slider: String,
    /// The joint that is read.
    pub node: usize,
    /// The node that it is measured against; `None` for the world.
    pub reference: Option<usize>,
    /// Which part of the rotation counts.
    pub part: Part,
    /// The direction of the bone, in the joint's frame.
    pub axis: Vec3,
    /// The [`relative_rotation`] at which it reads 0.
    pub rest: Quat,
    /// The [`relative_rotation`] at which it reads 1.
    pub target: Quat,
    /// The minimum and maximum value that it gives. For a slider with a negative side, the minimum is −1.
    pub range: [f64; 2],
}

/// A rotation is a twist about the bone, and then a swing of the bone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Part {
    /// How far the bone has swung in the target's direction. It jumps only with the bone pointing backwards.
    #[default]
    Swing,
    /// The twist. It jumps only half a turn away from the middle of its range.
    Twist,
}

impl Default for PoseReader {
    fn default() -> Self {
        let (rest, target) = (Quat::identity(), Quat::identity());
        let (slider, part) = Default::default();
        Self { slider, node: 0, reference: None, part, axis: Vec3::x(), rest, target, range: [0.0, 1.0] }
    }
}

/// The rotation of `joint` in the frame of `reference`. Both are world matrices, and may scale and shear.
pub fn relative_rotation(joint: &Affine, reference: &Affine) -> Quat {
    let relative = polar_rotation(&reference.linear).tr_mul(&polar_rotation(&joint.linear));
    Quat::new_normalize(*quat_from_matrix(&relative))
}

impl PoseReader {
    /// Checks all but the slider and the nodes.
    pub fn check(&self) -> Result<()> {
        check_finite("number of the range", &self.range, 1)?;
        let lengths = [self.axis.norm(), self.rest.coords.norm(), self.target.coords.norm()];
        let fault = if !lengths.iter().all(|length| length.is_normal()) {
            ("axis, rest and target", "each must have a direction")
        } else if self.range[0] > self.range[1] {
            ("range", "its least value lies above its greatest")
        } else if self.measure(self.target).norm() < MIN_TARGET_ANGLE {
            ("target", "it does not differ from the rest in the part that is read")
        } else {
            return Ok(());
        };
        Err(Error::new(fault.0, fault.1))
    }

    /// The value for these world matrices. The reader must have passed its check.
    pub fn read(&self, joint: &Affine, reference: &Affine) -> f64 {
        let (full, now) = (self.measure(self.target), self.measure(relative_rotation(joint, reference)));
        let (span, mut angle) = (full.norm(), now.dot(&full.normalize()));
        let [min, max] = self.range;
        if self.part == Part::Twist {
            let middle = span * min.midpoint(max);
            angle -= TAU * ((angle - middle + PI) / TAU).floor();
        }
        (angle / span).max(min).min(max)
    }

    /// The part of a relative rotation that is read, as a rotation vector.
    fn measure(&self, relative: Quat) -> Vec3 {
        let (turn, axis) = (self.rest.inverse() * relative, self.axis.normalize());
        let about_axis = nalgebra::Quaternion::from_parts(turn.w, axis * turn.imag().dot(&axis));
        let twist = Quat::try_new(about_axis, 1e-12).unwrap_or_else(Quat::identity);
        rotation_vector(&if self.part == Part::Twist { twist } else { turn * twist.inverse() })
    }
}
