//! Finds when a point of a foot stands still, by thresholds on its speed with hysteresis.
//!
//! Lengths are fractions of a leg's, and times are in seconds.

use std::ops::Range;

use myoform_core::math::Vec3;

use super::signal::{quantile, radius, runs};

/// A contact is a run of frames below the second speed, which drops below the first at least once. Higher values plant
/// feet in noisier takes, and also pin feet that were meant to slide.
const SLOW: f64 = 0.3;
const BRISK: f64 = 0.55;
/// Speeds are averaged over this time, and shorter contacts and gaps count as noise. More misses quick steps.
const NOISE_TIME: f64 = 0.06;
/// A point that has drifted this far is meant to slide, and its contact ends for this long.
const MAX_DRIFT: f64 = 0.12;
const RELEASE_TIME: f64 = 0.25;
/// A point has left the floor once it is this far above its resting place. More holds it down, and the hips with it.
const RISEN: f64 = 0.015;
/// A point within this height of its lowest shows how the floor moves.
const LOW: f64 = 0.03;
/// A keyframed foot strays from the speed of a treadmill by up to this fraction of it.
const BELT_TOLERANCE: f64 = 0.35;

/// The path of an ankle or a toe.
#[derive(Default)]
pub(super) struct Trail(pub Vec<Vec3>);

/// The motion's own measures.
#[derive(Clone, Copy)]
pub(super) struct Units {
    pub up: Vec3,
    pub leg: f64,
    pub frame_time: f64,
}

impl Trail {
    pub fn height(&self, frame: usize, units: &Units) -> f64 {
        self.0[frame].dot(&units.up)
    }

    fn velocity(&self, frame: usize, units: &Units) -> Vec3 {
        let span = radius(NOISE_TIME / 2.0, units.frame_time);
        let (from, to) = (frame.saturating_sub(span), (frame + span).min(self.0.len() - 1));
        (self.0[to] - self.0[from]) / ((to - from).max(1) as f64 * units.frame_time)
    }

    /// Whether it moves with the floor at `belt`, within the speed `limit`.
    fn is_below(&self, limit: f64, frame: usize, belt: &Vec3, units: &Units) -> bool {
        (self.velocity(frame, units) - belt).norm() < limit * units.leg + BELT_TOLERANCE * belt.norm()
    }

    pub fn is_still(&self, frame: usize, belt: &Vec3, units: &Units) -> bool {
        self.is_below(SLOW, frame, belt, units)
    }

    /// For each frame, whether the point stands on a floor that moves at `belt`.
    pub fn contacts(&self, is_low: impl Fn(usize) -> bool, belt: &Vec3, units: &Units) -> Vec<bool> {
        let count = self.0.len();
        let mut is_down: Vec<_> =
            (0..count).map(|frame| is_low(frame) && self.is_below(BRISK, frame, belt, units)).collect();
        let is_brief = |run: &Range<usize>| (run.len() as f64) * units.frame_time < NOISE_TIME;
        for gap in
            runs(&is_down, false).into_iter().filter(|gap| is_brief(gap) && gap.start > 0 && gap.end < count)
        {
            is_down[gap].fill(true);
        }
        let on_floor = |frame: usize| self.0[frame] - belt * (frame as f64 * units.frame_time);
        for run in runs(&is_down, true) {
            // A contact ends as soon as the point starts to rise, however slowly it does.
            let resting = quantile(run.clone().map(|frame| self.height(frame, units)), 0.5).unwrap_or(0.0);
            let has_risen = |frame: &usize| self.height(*frame, units) > resting + RISEN * units.leg;
            let (landing, leaving) =
                (run.clone().take_while(has_risen), run.clone().rev().take_while(has_risen));
            let lifted: Vec<_> = landing.chain(leaving).collect();
            let mut start = run.start;
            for frame in run.clone() {
                if frame >= start && (on_floor(frame) - on_floor(start)).norm() > MAX_DRIFT * units.leg {
                    start = frame + radius(RELEASE_TIME, units.frame_time);
                }
                is_down[frame] = frame >= start;
            }
            lifted.into_iter().for_each(|frame| is_down[frame] = false);
        }
        for run in runs(&is_down, true) {
            if is_brief(&run) || !run.clone().any(|frame| self.is_still(frame, belt, units)) {
                is_down[run].fill(false);
            }
        }
        is_down
    }
}

/// The velocity of the floor under a walk on the spot, whose feet move backwards while they are down. It is zero for
/// any other take.
pub(super) fn belt(points: &[Trail], hips: &Trail, units: &Units) -> Vec3 {
    let frames = 0..hips.0.len();
    let level = |velocity: Vec3| velocity - units.up * velocity.dot(&units.up);
    let low = |trail: &Trail| {
        let lowest = quantile(frames.clone().map(|frame| trail.height(frame, units)), 0.05).unwrap_or(0.0);
        let is_low = |&frame: &usize| trail.height(frame, units) < lowest + LOW * units.leg;
        frames.clone().filter(is_low).map(|frame| level(trail.velocity(frame, units))).collect::<Vec<_>>()
    };
    let velocities: Vec<_> = points.iter().flat_map(low).collect();
    let belt = Vec3::from_fn(|axis, _| {
        quantile(velocities.iter().map(|velocity| velocity[axis]), 0.5).unwrap_or(0.0)
    });
    // Animators ease a foot in and out, so only its direction has to agree.
    let agreeing = velocities.iter().filter(|velocity| {
        velocity.dot(&belt) > 0.0 && velocity.cross(&belt).norm() < BELT_TOLERANCE * belt.norm_squared()
    });
    let travel = level(hips.0[frames.end - 1] - hips.0[0]).norm() / (frames.len() as f64 * units.frame_time);
    let is_belt = belt.norm() > SLOW * units.leg
        && travel < BELT_TOLERANCE * belt.norm()
        && 2 * agreeing.count() > velocities.len();
    if is_belt { belt } else { Vec3::zeros() }
}
