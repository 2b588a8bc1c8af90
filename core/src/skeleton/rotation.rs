//! Rotations as Euler angles or quaternions, and the conversions between them.

use crate::math::{Mat3, Quat, Vec3, quat_from_matrix};

/// A middle angle whose cosine is below this counts as gimbal lock. With less, rounding would decide the first angle.
const GIMBAL_LOCK: f64 = 1e-9;

/// The axes of an Euler rotation in the order they are applied, as Maya names them: `Xyz` is `Rz · Ry · Rx`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum RotateOrder {
    #[default]
    Xyz,
    Yzx,
    Zxy,
    Xzy,
    Yxz,
    Zyx,
}

impl RotateOrder {
    /// Every order, in the sequence of Maya's `rotateOrder` attribute.
    pub const ALL: [Self; 6] = [Self::Xyz, Self::Yzx, Self::Zxy, Self::Xzy, Self::Yxz, Self::Zyx];

    /// The axes (0 for x), first applied first.
    pub fn axes(self) -> [usize; 3] {
        [[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 2, 1], [1, 0, 2], [2, 1, 0]][self as usize]
    }

    /// The order that applies these axes, if they are x, y and z once each.
    pub fn from_axes(axes: [usize; 3]) -> Option<Self> {
        Self::ALL.into_iter().find(|order| order.axes() == axes)
    }

    /// The rotation by `angles`, which are always stored as x, y, z.
    pub fn matrix(self, angles: &Vec3) -> Mat3 {
        let mut matrix = Mat3::identity();
        for axis in self.axes().into_iter().rev() {
            turn_about_own_axis(&mut matrix, axis, angles[axis]);
        }
        matrix
    }

    /// Of all the angles that give `rotation`, those closest to `near`.
    pub fn angles_near(self, rotation: &Mat3, near: &Vec3) -> Vec3 {
        use std::f64::consts::{PI, TAU};
        let [i, j, k] = self.axes();
        let parity = if (i + 1) % 3 == j { 1.0 } else { -1.0 };
        let cos_middle = rotation[(i, i)].hypot(rotation[(j, i)]);
        let mut angles = Vec3::zeros();
        angles[j] = (-parity * rotation[(k, i)]).atan2(cos_middle);
        // In gimbal lock the outer angles are interchangeable: the first keeps its value.
        angles[i] = if cos_middle > GIMBAL_LOCK {
            (parity * rotation[(k, j)]).atan2(rotation[(k, k)])
        } else {
            near[i]
        };
        let mut rest = *rotation;
        turn_about_own_axis(&mut rest, i, -angles[i]);
        angles[k] = (-parity * rest[(i, j)]).atan2(rest[(j, j)]);

        // Every rotation has a second set of angles, with the outer two half a turn away.
        let mut flipped = angles.add_scalar(PI);
        flipped[j] = PI - angles[j];
        let unwrap = |angle: f64, near: f64| angle + TAU * ((near - angle) / TAU).round();
        let [angles, flipped] = [angles, flipped].map(|candidate| candidate.zip_map(near, unwrap));
        if (flipped - near).norm_squared() < (angles - near).norm_squared() { flipped } else { angles }
    }
}

/// Multiplies `frame` on the right by a rotation about one axis.
#[inline]
pub fn turn_about_own_axis(frame: &mut Mat3, axis: usize, angle: f64) {
    if angle == 0.0 {
        return;
    }
    let (sin, cos) = angle.sin_cos();
    let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
    let (first, second) = (frame.column(u).into_owned(), frame.column(v).into_owned());
    frame.set_column(u, &(first * cos + second * sin));
    frame.set_column(v, &(second * cos - first * sin));
}

/// A node's animated rotation, in the form its host keeps it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rotation {
    /// Angles, which never wrap.
    Euler {
        /// Radians about x, y and z, whatever the order.
        angles: Vec3,
        /// The order in which they apply.
        order: RotateOrder,
    },
    /// A unit quaternion.
    Quaternion(Quat),
}

impl Rotation {
    /// This rotation as a matrix.
    pub fn matrix(&self) -> Mat3 {
        match self {
            Self::Euler { angles, order } => order.matrix(angles),
            Self::Quaternion(quaternion) => quaternion.to_rotation_matrix().into_inner(),
        }
    }

    /// This rotation as a quaternion.
    pub fn quaternion(&self) -> Quat {
        match self {
            Self::Euler { .. } => quat_from_matrix(&self.matrix()),
            Self::Quaternion(quaternion) => *quaternion,
        }
    }

    /// Takes the value of `rotation` and keeps its own form. Euler angles change as little as they can.
    pub fn set(&mut self, rotation: Quat) {
        match self {
            Self::Euler { angles, order } => {
                *angles = order.angles_near(rotation.to_rotation_matrix().matrix(), angles);
            }
            Self::Quaternion(quaternion) => *quaternion = rotation,
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        let numbers = match self {
            Self::Euler { angles, .. } => angles.as_slice(),
            Self::Quaternion(quaternion) => quaternion.coords.as_slice(),
        };
        numbers.iter().all(|number| number.is_finite())
    }
}

impl Default for Rotation {
    fn default() -> Self {
        Self::Quaternion(Quat::identity())
    }
}
