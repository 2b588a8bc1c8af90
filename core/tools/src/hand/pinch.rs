//! Closes a pinch. Copying bone directions does not bring the fingertips together on a hand of other proportions, so
//! damped least squares then moves the thumb and the finger until their gap is the tracked one.
//!
//! Lengths are fractions of the palm's.

use myoform_core::math::{Mat3, Vec3};

use super::finger::{Angles, Finger};

/// The tracked gap is matched in full below the first distance, and not at all above the second. Wider values close
/// sloppier pinches, and bend fingers that only pass near the thumb.
const NEAR: [f64; 2] = [0.15, 0.5];
/// More steps close the gap more exactly where joints are at their limits, and take longer.
const STEPS: usize = 16;
/// The damping of the least-squares steps. More steadies straight fingers, and converges more slowly.
const DAMPING: f64 = 1e-3;
/// The maximum distance that one step closes. Longer steps arrive sooner but overshoot, because bones move on arcs.
const MAX_STEP: f64 = 0.1;

/// `seen` are the tracked fingertips. The index finger comes last, so that it wins.
pub(super) fn close(fingers: &[Finger; 5], seen: [Vec3; 5], angles: &mut [Angles; 5]) {
    for finger in (1..5).rev() {
        let wanted = seen[finger] - seen[0];
        let nearness = ((NEAR[1] - wanted.norm()) / (NEAR[1] - NEAR[0])).clamp(0.0, 1.0);
        if nearness == 0.0 {
            continue;
        }
        let pair = [0, finger];
        let posed = |angles: &[Angles; 5]| pair.map(|each| fingers[each].points(&angles[each]));
        let goal = gap(&posed(angles)).lerp(&wanted, nearness * nearness * (3.0 - 2.0 * nearness));
        for _ in 0..STEPS {
            for (each, points) in pair.into_iter().zip(step(posed(angles), &goal)) {
                angles[each] = fingers[each].follow(&points);
            }
        }
    }
}

/// The joints and tips of the thumb and of one finger.
type Pair = [[Vec3; 4]; 2];

fn gap([thumb, finger]: &Pair) -> Vec3 {
    finger[3] - thumb[3]
}

/// Closes in on `goal` with the least change of the six bones' directions, by damped least squares.
fn step(pair: Pair, goal: &Vec3) -> Pair {
    let bones = pair.map(|points| [0, 1, 2].map(|bone| points[bone + 1] - points[bone]));
    // This is J·Jᵀ for one bone: its end moves at right angles to it, in proportion to its length.
    let compliance = |bone: &Vec3| Mat3::identity() * bone.norm_squared() - bone * bone.transpose();
    let normal = bones.iter().flatten().map(compliance).sum::<Mat3>() + Mat3::identity() * DAMPING;
    let force = normal.try_inverse().unwrap_or_default() * (goal - gap(&pair)).cap_magnitude(MAX_STEP);
    let mut moved = pair;
    for ((points, bones), sign) in moved.iter_mut().zip(bones).zip([-1.0, 1.0]) {
        for (index, bone) in bones.iter().enumerate() {
            points[index + 1] = points[index] + bone + compliance(bone) * force * sign;
        }
    }
    moved
}
