//! How far the hips are raised or lowered, so that the body is on the floor and the legs reach the planned feet.

use myoform_core::math::Vec3;

use super::feet::Gait;
use super::signal::{blur, envelope, radius};
use super::stance::Placement;
use super::track::{Frame, Track};
use super::volume::Volume;

/// The most that the hips move for the feet, as a fraction of a leg's length. More reaches every foot, at the price of
/// a crouch.
const MAX_DROP: f64 = 0.1;
/// The radians a second by which a knee may bend, unless it is quicker in the motion. More lets knees pop, and less
/// lowers the hips for longer.
const MAX_KNEE_SPEED: f64 = 5.0;
/// A move of the hips is spread over this many seconds on either side of a frame. More is smoother, and changes more
/// of the motion.
const SPREAD: f64 = 0.15;

/// One leg on one frame.
struct Leg {
    /// The vector from the planned ankle to the hip.
    span: Vec3,
    length: f64,
    /// The distance from the hip to the ankle in the motion, and the most that it may become.
    reach: f64,
    max_reach: f64,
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
        2.0 * (reach.min(self.max_reach) / self.length).min(1.0).acos()
    }

    /// Lowering the hips does not help a leg that is raised to the side, or that lies on the floor.
    fn is_under(&self, gait: &Gait) -> bool {
        self.span.dot(&gait.up) > 0.5 * self.span.norm()
    }
}

/// Brings a capture that hovers down to the floor, and lifts a trunk that lies in the floor out of it.
pub(super) fn settle(gait: &Gait, volume: &Volume, track: &mut Track, frame: &mut Frame) {
    let sunk = |index: usize| {
        track.load(index, frame);
        (gait.hover[index] - volume.clearance(frame.world.matrices(), &gait.up, gait.stance.floor)).max(0.0)
    };
    let lifts =
        envelope(&(0..track.frame_count()).map(sunk).collect::<Vec<_>>(), radius(SPREAD, track.frame_time));
    for (index, rise) in lifts
        .iter()
        .zip(&gait.hover)
        .map(|(lift, hover)| lift - hover)
        .enumerate()
        .filter(|(_, rise)| *rise != 0.0)
    {
        track.load(index, frame);
        frame.shift(gait.hips, &(gait.up * rise));
        track.store(index, frame);
    }
}

/// The drop on each frame: so far that standing legs are as straight as in the motion, and further where a foot could not
/// be reached or a knee would snap.
pub(super) fn drops(
    gait: &Gait,
    volume: &Volume,
    placements: &[Vec<Placement>; 2],
    track: &Track,
    frame: &mut Frame,
) -> Vec<f64> {
    let mut clearances = Vec::new();
    let measure = |index: usize| {
        track.load(index, frame);
        clearances.push(volume.clearance(frame.world.matrices(), &gait.up, gait.stance.floor).max(0.0));
        [0, 1].map(|side| {
            let (foot, [thigh, shin]) = (&gait.feet[side], gait.feet[side].leg.bones(frame));
            Leg {
                span: frame.position(foot.leg.joints[0]) - placements[side][index].ankle,
                length: thigh.norm() + shin.norm(),
                reach: (thigh + shin).norm(),
                max_reach: foot.max_reach(frame),
            }
        })
    };
    let (frames, legs) = (0..track.frame_count(), (0..track.frame_count()).map(measure).collect::<Vec<_>>());
    let spread = radius(SPREAD, track.frame_time);
    let natural = |index: usize| {
        let standing = gait
            .feet
            .iter()
            .zip(&legs[index])
            .filter(|(foot, leg)| foot.is_planted(index) && leg.is_under(gait));
        standing.map(|(_, leg)| leg.hip_drop(leg.reach, gait)).reduce(f64::max).unwrap_or(0.0)
    };
    let natural = blur(&frames.clone().map(natural).collect::<Vec<_>>(), spread);

    let mut needed = vec![0.0_f64; legs.len()];
    for side in [0, 1] {
        let bend =
            |index: usize| legs[index][side].bend((legs[index][side].span - gait.up * natural[index]).norm());
        let captured = |index: usize| legs[index][side].bend(legs[index][side].reach);
        let mut bends: Vec<_> = frames.clone().map(bend).collect();
        let onwards = frames.clone().zip(frames.clone().skip(1));
        for (from, to) in onwards.clone().chain(onwards.rev().map(|(earlier, later)| (later, earlier))) {
            let step = (captured(to) - captured(from)).abs().max(MAX_KNEE_SPEED * track.frame_time);
            bends[to] = bends[to].max(bends[from] - step);
        }
        for (index, bend) in
            bends.into_iter().enumerate().filter(|(index, _)| legs[*index][side].is_under(gait))
        {
            let leg = &legs[index][side];
            needed[index] =
                needed[index].max(leg.hip_drop(leg.length * (bend / 2.0).cos(), gait) - natural[index]);
        }
    }
    let drops: Vec<_> =
        natural.iter().zip(envelope(&needed, spread)).map(|(natural, more)| natural + more).collect();
    // A body that kneels or sits has no room to drop.
    let excess: Vec<_> =
        drops.iter().zip(clearances).map(|(drop, clearance)| (drop - clearance).max(0.0)).collect();
    drops.iter().zip(envelope(&excess, spread)).map(|(drop, excess)| drop - excess).collect()
}
