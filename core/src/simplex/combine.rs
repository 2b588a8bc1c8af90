//! Combines the sliders of a combo or a traversal into one value. `docs/simplex.md` has the formulas.

use super::{Combine, EPSILON, Mode};

/// [`Mode::Smooth`] replaces `|z|` by `√(z² + SMOOTHING)`. The value must stay as it is, to match Blur's solver.
const SMOOTHING: f64 = 0.025;

/// One slider's part in a combination: `(input − offset) · scale`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    pub slider: usize,
    pub offset: f64,
    pub scale: f64,
}

impl Term {
    /// A term that rises from 0 as the slider moves towards the sign of `value`. Zero counts as positive.
    pub fn towards(slider: usize, value: f64) -> Self {
        Self { slider, offset: 0.0, scale: if value < 0.0 { -1.0 } else { 1.0 } }
    }

    /// The term's value, capped at 1.
    #[inline]
    pub fn value(&self, inputs: &[f64]) -> f64 {
        lesser((inputs[self.slider] - self.offset) * self.scale, 1.0)
    }

    /// The side of a slider that must be active for this term to be above 0, if there is one.
    pub fn side(&self) -> Option<usize> {
        (self.offset * self.scale >= 0.0).then(|| side(self.slider, self.scale))
    }
}

/// The index of a slider's positive or negative side, among the sides of all sliders.
pub(super) fn side(slider: usize, value: f64) -> usize {
    2 * slider + usize::from(value < 0.0)
}

/// The minimum, in one instruction. `f64::min` spends several on NaN, which cannot occur here.
#[inline]
pub(super) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
pub(super) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(super) fn combine(terms: &[Term], inputs: &[f64], kind: Combine, mode: Mode) -> f64 {
    let values = || terms.iter().map(|term| term.value(inputs));
    let (mut low, mut high, mut product, mut sum) = (1.0, 0.0, 1.0, 0.0);
    // With a term at 0 every formula gives 0, which spares a branch that cannot be predicted.
    for value in values().map(|value| greater(value, 0.0)) {
        (low, high, product, sum) = (lesser(low, value), greater(high, value), product * value, sum + value);
    }
    let ratio = |numerator: f64, denominator: f64| {
        numerator * f64::from(denominator > EPSILON) / greater(denominator, EPSILON)
    };
    match (kind, mode) {
        (Combine::Min, Mode::Exact) => low,
        (Combine::Min, Mode::Smooth) => smooth_min(low, high),
        (Combine::Min, Mode::Soft) if low == 0.0 => 0.0,
        (Combine::Min, Mode::Soft) => soft_min(low, values()),
        (Combine::AllMul, _) => product,
        (Combine::ExtMul, _) => low * high,
        (Combine::MulAvgExt, _) => ratio(2.0 * low * high, low + high),
        (Combine::MulAvgAll, _) => ratio(terms.len() as f64 * product, sum),
    }
}

fn smooth_min(low: f64, high: f64) -> f64 {
    if low <= EPSILON {
        return 0.0;
    }
    let rounded_abs = |z: f64| (z * z + SMOOTHING).sqrt();
    (rounded_abs(high) + rounded_abs(low) - rounded_abs(high - low) - rounded_abs(0.0))
        / (2.0 * (rounded_abs(1.0) - rounded_abs(0.0)))
}

/// [`Mode::Soft`] with the smallest term factored out, so that every power is at most 1.
fn soft_min(low: f64, values: impl Iterator<Item = f64>) -> f64 {
    let power_16 = |x: f64| (0..4).fold(x, |x, _| x * x);
    let floor = power_16(low);
    let sum = floor + values.map(|value| power_16(low / value) - floor).sum::<f64>();
    low / sum.sqrt().sqrt().sqrt().sqrt()
}
