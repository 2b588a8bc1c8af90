//! Brings fingertips to the thumb's, which directions alone do not on a hand of other proportions.

use myoform_core::math::{Mat3, Vec3};

use super::finger::{Angles, Finger};

/// Distances between tracked tips, in palms: the rig's follow in full below the first, and not at all above the second.
const NEAR: [f64; 2] = [0.15, 0.5];
const STEPS: usize = 16;
const DAMPING: f64 = 1e-3;
/// In palms. Longer steps overshoot, because bones move on arcs.
const LONGEST_STEP: f64 = 0.1;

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
    // A bone's end moves across the bone, and the farther the longer that is.
    let ease = |bone: &Vec3| Mat3::identity() * bone.norm_squared() - bone * bone.transpose();
    let normal = bones.iter().flatten().map(ease).sum::<Mat3>() + Mat3::identity() * DAMPING;
    let pull = normal.try_inverse().unwrap_or_default() * (goal - gap(&pair)).cap_magnitude(LONGEST_STEP);
    let mut moved = pair;
    for ((points, bones), sign) in moved.iter_mut().zip(bones).zip([-1.0, 1.0]) {
        for (index, bone) in bones.iter().enumerate() {
            points[index + 1] = points[index] + bone + ease(bone) * pull * sign;
        }
    }
    moved
}
