//! When the motion's feet stand on the floor. Lengths are in legs.

use std::ops::Range;

use myoform_core::math::Vec3;

/// Per second. A point comes to rest below the first speed, and stays so up to the second.
const SLOW: f64 = 0.3;
const BRISK: f64 = 0.55;
/// How far a point may be above the height at which it usually rests.
const NEAR_FLOOR: f64 = 0.07;
/// Seconds. Speeds are taken over this, and shorter contacts and gaps are noise.
const MOMENT: f64 = 0.06;

/// The path of an ankle or a toe.
pub(super) struct Contact {
    /// For each frame.
    pub is_down: Vec<bool>,
    /// At which it rests.
    pub height: f64,
}

impl Contact {
    pub fn find(path: &[Vec3], up: &Vec3, leg: f64, frame_time: f64) -> Self {
        let span = ((MOMENT / 2.0 / frame_time).round() as usize).clamp(1, path.len());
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
        let is_brief = |run: &Range<usize>| (run.len() as f64) * frame_time < MOMENT;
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
