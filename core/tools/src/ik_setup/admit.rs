//! Limits that leave room for a motion.

use std::f64::consts::PI;

use myoform_core::ik::{Joint, Limits};
use myoform_core::skeleton::Rotation;

/// Radians by which a limit that had to be widened clears the motion, for the frames that were not sampled.
const SPARE: f64 = 0.02;

/// Widens a joint's limits until they hold all of `rotations`.
pub(crate) fn admit(joint: &mut Joint, rotations: impl Iterator<Item = Rotation>) {
    let widen = |[least, greatest]: &mut [f64; 2], angle: f64| {
        if angle < *least - 1e-9 {
            *least = (angle - SPARE).max(-PI);
        } else if angle > *greatest + 1e-9 {
            *greatest = (angle + SPARE).min(PI);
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
                let share = (y.1 / *y.0).hypot(z.1 / *z.0);
                for (limit, _) in [y, z].into_iter().filter(|_| share > 1.0) {
                    *limit = (*limit * (share + SPARE)).clamp(SPARE - PI, PI - SPARE);
                }
            }
        }
    }
}
