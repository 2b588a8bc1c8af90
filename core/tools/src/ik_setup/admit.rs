//! Widens joint limits until they contain a motion.

use std::f64::consts::PI;

use myoform_core::ik::{Joint, Limits};
use myoform_core::skeleton::Rotation;

/// A widened limit clears the motion by this many radians. More covers the frames that were not sampled, and loosens
/// the limit.
const MARGIN: f64 = 0.02;
/// An angle may pass its limit by this much without widening it.
const ROUNDING: f64 = 1e-9;

/// Widens a joint's limits until they hold all of `rotations`.
pub(crate) fn admit(joint: &mut Joint, rotations: impl Iterator<Item = Rotation>) {
    let widen = |[min, max]: &mut [f64; 2], angle: f64| {
        if angle < *min - ROUNDING {
            *min = (angle - MARGIN).max(-PI);
        } else if angle > *max + ROUNDING {
            *max = (angle + MARGIN).min(PI);
        }
    };
    let planned = *joint;
    for angles in rotations.map(|rotation| planned.angles(&rotation)) {
        match &mut joint.limits {
            Limits::Free => {}
            Limits::Euler { x, y, z, .. } => {
                for (range, angle) in [x, y, z].into_iter().zip(&angles) {
                    range.iter_mut().for_each(|range| widen(range, *angle));
                }
            }
            Limits::SwingTwist { twist, swing_y, swing_z } => {
                widen(twist, angles.x);
                let [y, z] = [(swing_y, angles.y), (swing_z, angles.z)]
                    .map(|(range, angle)| (&mut range[usize::from(angle > 0.0)], angle));
                let cone_ratio = (y.1 / *y.0).hypot(z.1 / *z.0);
                for (limit, _) in [y, z].into_iter().filter(|_| cone_ratio > 1.0) {
                    *limit = (*limit * (cone_ratio + MARGIN)).clamp(MARGIN - PI, PI - MARGIN);
                }
            }
        }
    }
}
