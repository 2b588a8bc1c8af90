//! How far the hips are lowered, so that the legs reach the planned feet.

use myoform_core::math::Vec3;

use super::feet::{Gait, MAX_EXTENSION, Placement};
use super::track::{Frame, Track};

/// The most that the hips move, as a fraction of a leg's length. More reaches every foot, at the price of a crouch.
const MAX_DROP: f64 = 0.1;
/// The radians a second by which a knee may bend, unless it is quicker in the motion. More lets knees pop, and less
/// lowers the hips for longer.
const MAX_KNEE_SPEED: f64 = 5.0;

/// One leg on one frame.
struct Leg {
    /// The vector from the planned ankle to the hip.
    span: Vec3,
    length: f64,
}

impl Leg {
    /// How far the hip must drop to be at the distance `reach` from the ankle.
    fn hip_drop(&self, reach: f64, gait: &Gait) -> f64 {
        let height = self.span.dot(&gait.up);
        let highest = (reach * reach - self.span.norm_squared() + height * height).max(0.0).sqrt();
        (height - highest).clamp(-MAX_DROP * gait.leg, MAX_DROP * gait.leg)
    }

    /// The knee's angle at this reach, as if thigh and shin were equally long.
    fn bend(&self, reach: f64) -> f64 {
        2.0 * (reach / self.length).min(MAX_EXTENSION).acos()
    }
}

/// The drop on each frame: so far that standing legs are as straight as in the motion, and further where a foot could not
/// be reached or a knee would snap.
pub(super) fn drops(
    gait: &Gait,
    placements: &[Vec<Placement>; 2],
    track: &Track,
    frame: &mut Frame,
) -> Vec<f64> {
    let measure = |index: usize| {
        track.load(index, frame);
        [0, 1].map(|side| {
            let [hip, knee, ankle] = gait.feet[side].leg.map(|node| frame.matrix(node).translation);
            Leg {
                span: hip - placements[side][index].ankle,
                length: (hip - knee).norm() + (knee - ankle).norm(),
            }
        })
    };
    let (frames, legs) = (0..track.frame_count(), (0..track.frame_count()).map(measure).collect::<Vec<_>>());
    let blur = |values: Vec<f64>| -> Vec<f64> {
        frames
            .clone()
            .map(|index| track.window(index).map(|(other, weight)| values[other] * weight).sum())
            .collect()
    };
    let natural = |index: usize| {
        let standing = gait.feet.iter().zip(&legs[index]).filter(|(foot, _)| foot.is_planted(index));
        standing
            .map(|(foot, leg)| leg.hip_drop(foot.reaches[index].norm(), gait))
            .reduce(f64::max)
            .unwrap_or(0.0)
    };
    let natural = blur(frames.clone().map(natural).collect());

    let mut needed = vec![0.0_f64; legs.len()];
    for (side, foot) in gait.feet.iter().enumerate() {
        let bend =
            |index: usize| legs[index][side].bend((legs[index][side].span - gait.up * natural[index]).norm());
        let captured = |index: usize| legs[index][side].bend(foot.reaches[index].norm());
        let mut bends: Vec<_> = frames.clone().map(bend).collect();
        let onwards = frames.clone().zip(frames.clone().skip(1));
        for (from, to) in onwards.clone().chain(onwards.rev().map(|(earlier, later)| (later, earlier))) {
            let step = (captured(to) - captured(from)).abs().max(MAX_KNEE_SPEED * track.frame_time);
            bends[to] = bends[to].max(bends[from] - step);
        }
        for (index, bend) in bends.into_iter().enumerate() {
            let leg = &legs[index][side];
            let reach = leg.length * (bend / 2.0).cos();
            // Lowering the hips does not help a leg that is raised to the side.
            if leg.span.dot(&gait.up) > 0.5 * reach {
                needed[index] = needed[index].max(leg.hip_drop(reach, gait) - natural[index]);
            }
        }
    }
    // Smoothing the running maximum, rather than the values, keeps the drop at least as large as each frame needs.
    let window_max = |index: usize| track.window(index).map(|(other, _)| needed[other]).fold(0.0, f64::max);
    natural
        .iter()
        .zip(blur(frames.clone().map(window_max).collect()))
        .map(|(natural, more)| natural + more)
        .collect()
}
