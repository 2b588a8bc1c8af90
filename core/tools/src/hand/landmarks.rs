//! A tracked hand, and the frame of its palm.

use myoform_core::error::{Error, Result};
use myoform_core::math::{Mat3, Quat, Vec3, quat_from_matrix};
use serde::{Deserialize, Serialize};

use crate::humanoid::fingers::{INDEX, LITTLE, MIDDLE};

/// A palm that is narrower than this fraction of its length has no normal that rounding would leave intact.
const MIN_WIDTH: f64 = 1e-6;

/// Which hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Left,
    Right,
}

/// A tracked hand.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "PlainLandmarks", into = "PlainLandmarks")]
pub struct Landmarks {
    /// The points in MediaPipe's order: the wrist, and then four for each finger from its base, from the thumb to the
    /// little finger. They may be in any unit, with x to the camera's right, y up and z towards the camera.
    pub points: [Vec3; 21],
    /// Which of the person's hands it is. A mirrored picture does not change that.
    pub side: Side,
}

/// The frame in which all hands look alike: x towards the thumb, y along the fingers and z out of the palm.
/// A left hand's is a reflection.
#[derive(Debug, Clone, Copy)]
pub(super) struct Palm {
    pub wrist: Vec3,
    pub axes: Mat3,
    /// The distance from the wrist to the middle knuckle, which is the unit of length in this frame.
    pub size: f64,
}

impl Palm {
    pub(super) fn new(wrist: Vec3, knuckles: [Vec3; 5], side: Side) -> Option<Self> {
        let size = (knuckles[MIDDLE] - wrist).norm();
        let along = (knuckles[MIDDLE] - wrist) / size;
        let out = ((knuckles[INDEX] - knuckles[LITTLE]) / size).cross(&along).try_normalize(MIN_WIDTH)?;
        let axes = Mat3::from_columns(&[along.cross(&out), along, out * side.sign()]);
        (size.is_normal() && out.norm().is_normal()).then_some(Self { wrist, axes, size })
    }

    pub(super) fn local(&self, point: &Vec3) -> Vec3 {
        self.axes.tr_mul(&(point - self.wrist)) / self.size
    }

    /// Converts a rotation from this frame to the world.
    pub(super) fn turn(&self, local: &Mat3) -> Quat {
        quat_from_matrix(&(self.axes * local * self.axes.transpose()))
    }
}

impl Side {
    pub(super) fn sign(self) -> f64 {
        if self == Self::Right { 1.0 } else { -1.0 }
    }
}

impl Landmarks {
    pub(super) fn finger(&self, finger: usize) -> [Vec3; 4] {
        std::array::from_fn(|joint| self.points[1 + 4 * finger + joint])
    }

    pub(super) fn palm(&self) -> Result<Palm> {
        if let Some(index) = self.points.iter().position(|point| !point.norm_squared().is_finite()) {
            return Err(Error::new(format!("landmark {index}"), "is not finite"));
        }
        Palm::new(self.points[0], std::array::from_fn(|finger| self.finger(finger)[0]), self.side)
            .ok_or_else(|| Error::new("landmarks", "the wrist and the knuckles lie on one line"))
    }
}

/// [`Landmarks`], as JSON has them.
#[derive(Serialize, Deserialize)]
struct PlainLandmarks {
    points: [[f64; 3]; 21],
    side: Side,
}

impl From<PlainLandmarks> for Landmarks {
    fn from(PlainLandmarks { points, side }: PlainLandmarks) -> Self {
        Self { points: points.map(Vec3::from), side }
    }
}

impl From<Landmarks> for PlainLandmarks {
    fn from(Landmarks { points, side }: Landmarks) -> Self {
        Self { points: points.map(Into::into), side }
    }
}
