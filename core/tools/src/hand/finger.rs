//! One finger's three joints and their limits, in the palm's frame.
//!
//! From the knuckle outwards, each bone is aimed along the tracked one in closed form, and its two angles are
//! clamped.

use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::skeleton::turn_about_own_axis;

/// For each joint: how far it flexes towards the palm, and then how far it turns aside. Radians.
pub(super) type Angles = [f64; 6];

/// The range of each of the [`Angles`], in degrees. Wider ranges follow unusual hands, and let more tracking errors
/// through. The joints beyond a knuckle are hinges, with a little play for fingers that are not quite straight.
const FINGER_LIMITS: [[f64; 2]; 6] =
    [[-30.0, 100.0], [-35.0, 35.0], [-5.0, 115.0], [-10.0, 10.0], [-15.0, 90.0], [-10.0, 10.0]];
const THUMB_LIMITS: [[f64; 2]; 6] =
    [[-55.0, 60.0], [-55.0, 55.0], [-30.0, 75.0], [-30.0, 30.0], [-40.0, 90.0], [-20.0, 20.0]];

/// A flexion below this many radians is read as one past half a turn. It lies about opposite the middle of the
/// joints' ranges, so that an angle out of range is clamped to the nearer limit.
const MIN_FLEX: f64 = -2.4;

/// A bone's frame has y along it, and flexes towards its z.
#[derive(Debug, Clone)]
pub(super) struct Finger {
    /// The frame of its first bone at angles of 0.
    base: Mat3,
    limits: [[f64; 2]; 6],
    /// Its joints and its tip, and its bones' frames, in the stored pose.
    points: [Vec3; 4],
    frames: [Mat3; 3],
}

impl Finger {
    /// Makes a finger from its joints and tip in the stored pose. Finger 0 is the thumb.
    pub fn new(finger: usize, points: [Vec3; 4]) -> Self {
        let (base, limits) =
            if finger == 0 { (thumb_base(), THUMB_LIMITS) } else { (Mat3::identity(), FINGER_LIMITS) };
        let mut frame = base;
        let frames = std::array::from_fn(|bone| {
            frame = turned(frame, aim(&frame, &(points[bone + 1] - points[bone])));
            frame
        });
        Self { base, limits: limits.map(|range| range.map(f64::to_radians)), points, frames }
    }

    /// The angles at which each bone points as nearly as it can along the one between `seen` points.
    pub fn follow(&self, seen: &[Vec3; 4]) -> Angles {
        let (mut frame, mut angles) = (self.base, [0.0; 6]);
        for bone in 0..3 {
            let wanted = aim(&frame, &(seen[bone + 1] - seen[bone]));
            let allowed = [0, 1].map(|axis| self.limit(2 * bone + axis, wanted[axis]));
            angles[2 * bone..][..2].copy_from_slice(&allowed);
            frame = turned(frame, allowed);
        }
        angles
    }

    fn limit(&self, which: usize, angle: f64) -> f64 {
        angle.clamp(self.limits[which][0], self.limits[which][1])
    }

    /// How each bone has moved from the stored pose.
    pub fn bones(&self, angles: &Angles) -> [Affine; 3] {
        let (mut frame, mut joint) = (self.base, self.points[0]);
        std::array::from_fn(|bone| {
            frame = turned(frame, [angles[2 * bone], angles[2 * bone + 1]]);
            let linear = frame * self.frames[bone].transpose();
            let motion = Affine { linear, translation: joint - linear * self.points[bone] };
            joint = motion.apply(&self.points[bone + 1]);
            motion
        })
    }

    /// The positions of its joints and its tip at these angles.
    pub fn points(&self, angles: &Angles) -> [Vec3; 4] {
        let bones = self.bones(angles);
        std::array::from_fn(|point| bones[point.min(2)].apply(&self.points[point]))
    }
}

/// A relaxed thumb points out of the hand and forwards, and flexes across the palm.
fn thumb_base() -> Mat3 {
    let along = Vec3::new(0.55, 0.7, 0.45).normalize();
    let aside = along.cross(&Vec3::new(-0.85, 0.25, 0.45)).normalize();
    Mat3::from_columns(&[aside, along, aside.cross(&along)])
}

/// The two angles that turn a frame's y to `direction`. Flexing comes first, so that a fist has no gimbal lock.
fn aim(frame: &Mat3, direction: &Vec3) -> [f64; 2] {
    let own = frame.tr_mul(direction);
    let flex = own.z.atan2(own.y);
    // A joint that seems to be folded right back has been flexed too far, and must stop at that limit.
    let flex = if flex < MIN_FLEX { flex + std::f64::consts::TAU } else { flex };
    [flex, (-own.x).atan2(own.y.hypot(own.z))]
}

fn turned(mut frame: Mat3, [flex, aside]: [f64; 2]) -> Mat3 {
    turn_about_own_axis(&mut frame, 0, flex);
    turn_about_own_axis(&mut frame, 2, aside);
    frame
}
