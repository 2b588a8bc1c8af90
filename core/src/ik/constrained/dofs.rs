//! The three degrees of freedom of a joint: their meaning, their bounds, and the way to and from a transform.

use super::ranges::Ranges;
use crate::ik::{Joint, Limits};
use crate::math::{Mat3, Quat, Vec3, quat_from_matrix, quat_from_xyzw, rotation_vector};
use crate::skeleton::{RotateOrder, Rotation, turn_about_own_axis};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A floating root's displacement from the input pose, along the world's axes.
    Slide,
    /// A rotation vector, from the input pose.
    Ball,
    Euler(RotateOrder),
    /// The twist about x, and the swing as a rotation vector in y and z.
    SwingTwist,
}

/// The degrees of freedom of one link.
#[derive(Debug, Clone)]
pub(super) struct Dofs {
    pub node: usize,
    pub kind: Kind,
    pub axes: Quat,
    pub ranges: Ranges,
    pub stiffness: Vec3,
    pub locked: [bool; 3],
    pub pre_bend: Vec3,
    pub guessed: bool,
    rest: Quat,
}

impl Dofs {
    pub fn turning(joint: &Joint, stored: &Rotation, default_stiffness: f64) -> Self {
        let kind = match (joint.limits, stored) {
            (Limits::Euler { order, .. }, _) => Kind::Euler(order),
            (Limits::SwingTwist { .. }, _) => Kind::SwingTwist,
            // Locking an axis of an Euler node means keeping that channel.
            (Limits::Free, Rotation::Euler { order, .. }) if joint.locked.contains(&true) => {
                Kind::Euler(*order)
            }
            (Limits::Free, _) => Kind::Ball,
        };
        let ranges = joint.limits.ranges().map(|range| range.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]));
        let [min, max] = [0, 1].map(|end| ranges.map(|range| range[end]).into());
        Self {
            node: joint.node,
            kind,
            axes: quat_from_xyzw(joint.axes.coords.into()),
            ranges: Ranges::new(min, max, kind == Kind::SwingTwist),
            guessed: joint.guessed,
            stiffness: joint.stiffness.unwrap_or([default_stiffness; 3]).into(),
            locked: joint.locked,
            pre_bend: if joint.limits == Limits::Free { Vec3::zeros() } else { joint.pre_bend.into() },
            rest: quat_from_xyzw(joint.rest.coords.into()),
        }
    }

    pub fn sliding(node: usize, stiffness: f64) -> Self {
        let free = Self::turning(&Joint::new(node, Limits::Free), &Rotation::default(), stiffness);
        Self { kind: Kind::Slide, ..free }
    }

    /// Whether the coordinates are the very angles that `rotation` stores.
    fn shares_channels(&self, rotation: &Rotation) -> bool {
        matches!(rotation, Rotation::Euler { order, .. } if self.kind == Kind::Euler(*order))
            && self.rest == Quat::identity()
            && self.axes == Quat::identity()
    }

    /// The rotation at which the coordinates are zero.
    fn origin(&self, input: &Rotation) -> Quat {
        if self.kind == Kind::Ball { input.quaternion() } else { self.rest }
    }

    /// The coordinates of `rotation`. An unlimited Euler angle takes its value nearest to `near`.
    pub fn coordinates(&self, rotation: &Rotation, input: &Rotation, near: &Vec3) -> Vec3 {
        let turn = || self.axes.inverse() * self.origin(input).inverse() * rotation.quaternion() * self.axes;
        match (self.kind, rotation) {
            (_, Rotation::Euler { angles, .. }) if self.shares_channels(rotation) => *angles,
            (Kind::Slide, _) => Vec3::zeros(),
            (Kind::Ball, _) if rotation == input => Vec3::zeros(),
            (Kind::Ball, _) => rotation_vector(&turn()),
            (Kind::Euler(order), _) => {
                let middle = (self.ranges.min + self.ranges.max) * 0.5;
                let near =
                    middle.zip_map(near, |middle, near| if middle.is_finite() { middle } else { near });
                order.angles_near(turn().to_rotation_matrix().matrix(), &near)
            }
            (Kind::SwingTwist, _) => {
                let turn = turn();
                let twist = 2.0 * (turn.i * turn.w.signum()).atan2(turn.w.abs());
                let swing = rotation_vector(&(turn * Quat::from_axis_angle(&Vec3::x_axis(), -twist)));
                Vec3::new(twist, swing.y, swing.z)
            }
        }
    }

    /// Turns the input `rotation` to `coordinates`. It keeps its form.
    pub fn write(&self, coordinates: &Vec3, rotation: &mut Rotation) {
        let shares_channels = self.shares_channels(rotation);
        match rotation {
            Rotation::Euler { angles, .. } if shares_channels => *angles = *coordinates,
            _ => {
                let mut turn = Mat3::identity();
                self.turn(coordinates, &mut turn);
                let turn = quat_from_matrix(&turn);
                rotation.set(self.origin(rotation) * self.axes * turn * self.axes.inverse());
            }
        }
    }

    /// Turns `frame` by the coordinates, and returns the axis along which each of them acts.
    #[inline]
    pub fn turn(&self, coordinates: &Vec3, frame: &mut Mat3) -> Mat3 {
        match self.kind {
            Kind::Slide => *frame,
            Kind::Ball => turn_by_vector(coordinates, frame),
            Kind::Euler(order) => {
                let mut axes = Mat3::zeros();
                for axis in order.axes().into_iter().rev() {
                    axes.set_column(axis, &frame.column(axis));
                    turn_about_own_axis(frame, axis, coordinates[axis]);
                }
                axes
            }
            Kind::SwingTwist => {
                let mut axes = turn_by_vector(&Vec3::new(0.0, coordinates.y, coordinates.z), frame);
                axes.set_column(0, &frame.column(0));
                turn_about_own_axis(frame, 0, coordinates.x);
                axes
            }
        }
    }

    /// The ranges that apply when the input pose has these coordinates.
    pub fn ranges_for(&self, input: &Vec3) -> Ranges {
        if self.guessed { self.ranges.holding(input) } else { self.ranges }
    }
}

impl Joint {
    /// `rotation` as the three angles that this joint's limits apply to.
    pub fn angles(&self, rotation: &Rotation) -> Vec3 {
        Dofs::turning(self, rotation, 1.0).coordinates(rotation, rotation, &Vec3::zeros())
    }
}

/// Rodrigues' formula. Returns the left Jacobian of the exponential, in the world.
fn turn_by_vector(vector: &Vec3, frame: &mut Mat3) -> Mat3 {
    let square = vector.norm_squared();
    if square == 0.0 {
        return *frame;
    }
    let [first, second, third] = if square < 1e-8 {
        [1.0 - square / 6.0, 0.5 - square / 24.0, 1.0 / 6.0]
    } else {
        let angle = square.sqrt();
        let (sin, cos) = angle.sin_cos();
        [sin / angle, (1.0 - cos) / square, (angle - sin) / (square * angle)]
    };
    let once = *frame * vector.cross_matrix();
    let twice = once * vector.cross_matrix();
    let axes = *frame + once * second + twice * third;
    *frame += once * first + twice * second;
    axes
}
