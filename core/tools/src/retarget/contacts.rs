//! Finds when the motion's feet stand on the floor, by thresholds on speed and height with hysteresis.
//!
//! Lengths are fractions of a leg's, and times are in seconds.

use std::ops::Range;

use myoform_core::math::Vec3;

/// A contact is a run of frames below the second speed, which drops below the first at least once. Higher values plant
/// feet in noisier takes, and also pin feet that were meant to slide.
const SLOW: f64 = 0.3;
const BRISK: f64 = 0.55;
/// How far a contact may be above the height at which the point usually rests. More copes with drifting takes, and
/// also pulls down feet that pause in the air.
const NEAR_FLOOR: f64 = 0.07;
/// Speeds are averaged over this time, and shorter contacts and gaps count as noise. More misses quick steps.
const NOISE_TIME: f64 = 0.06;

/// When an ankle or a toe is on the floor.
pub(super) struct Contact {
    /// Whether it is on the floor, for each frame.
    pub is_down: Vec<bool>,
    /// The height at which it rests.
    pub height: f64,
}

impl Contact {
    pub fn find(path: &[Vec3], up: &Vec3, leg: f64, frame_time: f64) -> Self {
        let span = ((NOISE_TIME / 2.0 / frame_time).round() as usize).clamp(1, path.len());
        let speed = |frame: usize| {
            let (from, to) = (frame.saturating_sub(span), (frame + span).min(path.len() - 1));
            (path[to] - path[from]).norm() / ((to - from).max(1) as f64 * frame_time * leg)
        };
        let speeds: Vec<_> = (0..path.len()).map(speed).collect();
        let heights = || path.iter().map(|point| point.dot(up));
        let mut resting: Vec<_> =
            heights().zip(&speeds).filter(|(_, speed)| **speed < SLOW).map(|pair| pair.0).collect();
        resting.sort_by(f64::total_cmp);
        let lowest = heights().fold(f64::INFINITY, f64::min);
        // A foot that is only ever still in the air does not show where the floor is.
        let height =
            resting.get(resting.len() / 4).copied().filter(|height| height - lowest < 2.0 * NEAR_FLOOR * leg);
        let height = height.unwrap_or(lowest);

        let may_be_down = |(at, speed): (f64, &f64)| *speed < BRISK && at < height + NEAR_FLOOR * leg;
        let mut is_down: Vec<_> = heights().zip(&speeds).map(may_be_down).collect();
        let is_brief = |run: &Range<usize>| (run.len() as f64) * frame_time < NOISE_TIME;
        for gap in runs(&is_down, false)
            .into_iter()
            .filter(|gap| is_brief(gap) && gap.start > 0 && gap.end < path.len())
        {
            is_down[gap].fill(true);
        }
        for run in runs(&is_down, true) {
            if is_brief(&run) || speeds[run.clone()].iter().all(|&speed| speed >= SLOW) {
                is_down[run].fill(false);
            }
        }
        Self { is_down, height }
    }
}

/// The stretches of frames that have this value.
pub(super) fn runs(frames: &[bool], value: bool) -> Vec<Range<usize>> {
    let all = frames.chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    });
    all.filter(|run| frames[run.start] == value).collect()
}
