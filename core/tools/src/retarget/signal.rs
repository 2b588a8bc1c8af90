//! Filters for values that have one sample on each frame.

use std::ops::Range;

/// Bounds the cost of a window on a take with a very high frame rate.
const MAX_RADIUS: usize = 120;

/// The number of frames in some seconds, as the radius of a window.
pub(super) fn radius(seconds: f64, frame_time: f64) -> usize {
    ((seconds / frame_time).round() as usize).clamp(1, MAX_RADIUS)
}

/// The mean under a triangular window. The ends are repeated.
pub(super) fn blur(values: &[f64], radius: usize) -> Vec<f64> {
    let weighted = |index: usize, step: usize| {
        values[(index + step).saturating_sub(radius).min(values.len() - 1)]
            * (radius + 1 - step.abs_diff(radius)) as f64
    };
    let mean = |index| {
        (0..=2 * radius).map(|step| weighted(index, step)).sum::<f64>() / ((radius + 1) * (radius + 1)) as f64
    };
    (0..values.len()).map(mean).collect()
}

/// The running maximum or minimum.
pub(super) fn running(values: &[f64], radius: usize, extreme: fn(f64, f64) -> f64) -> Vec<f64> {
    let window = |index: usize| &values[index.saturating_sub(radius)..(index + radius + 1).min(values.len())];
    (0..values.len()).map(|index| window(index).iter().copied().fold(values[index], extreme)).collect()
}

/// A smooth curve that is nowhere below the values.
pub(super) fn envelope(values: &[f64], radius: usize) -> Vec<f64> {
    blur(&running(values, radius, f64::max), radius)
}

/// The value that this fraction of them lie below.
pub(super) fn quantile(values: impl Iterator<Item = f64>, fraction: f64) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((fraction * values.len() as f64) as usize).copied()
}

/// The stretches of frames that have this value.
pub(super) fn runs(frames: &[bool], value: bool) -> Vec<Range<usize>> {
    let all = frames.chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    });
    all.filter(|run| frames[run.start] == value).collect()
}
