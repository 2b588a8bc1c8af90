//! Converts FBX's curves, in which each key has its own interpolation, to channels, which have one for all keys. What
//! has no exact Hermite form is fitted with cubics, by halving each span until it is within a tolerance.

use myoform_core::clip::{Channel, Interpolation, Target, Times};
use ufbx::Interpolation as Fbx;

use crate::Result;

/// The error allowed in a fitted curve, relative to its value or to 1, whichever is larger. A smaller one makes more
/// keys.
const TOLERANCE: f64 = 1e-6;
/// A span that is still out of tolerance after this many halvings is taken to hold a discontinuity. More would place
/// the jump more exactly, at the cost of more keys.
const MAX_HALVINGS: u32 = 14;
/// Times closer than this, in seconds, count as equal, because FBX's ticks do not divide every frame rate. A larger
/// value could merge distinct keys.
const TIME_EPSILON: f64 = 1e-8;

/// Charges this many keys to the memory budget, and fails if it runs out.
type Spend<'a> = &'a dyn Fn(usize) -> Result<()>;

/// A Hermite spline. Two keys at one time make a jump.
pub(super) struct Curve(Vec<Key>);

#[derive(Clone, Copy)]
struct Key {
    time: f64,
    value: f64,
    /// Slopes, per second.
    arriving: f64,
    leaving: f64,
}

impl Key {
    fn flat(time: f64, value: f64) -> Self {
        Self { time, value, arriving: 0.0, leaving: 0.0 }
    }
}

impl Curve {
    pub fn constant(value: f64) -> Self {
        Self(vec![Key::flat(0.0, value)])
    }

    /// A curve that has keys. Only weighted tangents need fitting; all else carries over exactly.
    pub fn carry(source: &ufbx::AnimCurve, spend: Spend) -> Result<Self> {
        let keys = &*source.keyframes;
        spend(2 * keys.len())?;
        let mut curve = Self(vec![Key::flat(keys[0].time, keys[0].value)]);
        for [from, to] in keys.array_windows() {
            let seconds = to.time - from.time;
            let is_unweighted =
                |tangent: ufbx::Tangent| (3.0 * f64::from(tangent.dx) / seconds - 1.0).abs() < 1e-5;
            let slope = |tangent: ufbx::Tangent| 3.0 * f64::from(tangent.dy) / seconds;
            match from.interpolation {
                _ if seconds <= 0.0 => {}
                Fbx::ConstantPrev => curve.add_piece(to.time, [from.value; 2], [0.0; 2]),
                Fbx::ConstantNext => {
                    // The key's own value holds on its own time.
                    curve.add_piece(from.time + seconds / 1024.0, [from.value; 2], [0.0; 2]);
                    curve.add_piece(to.time, [to.value; 2], [0.0; 2]);
                }
                Fbx::Linear => {
                    curve.add_piece(to.time, [from.value, to.value], [(to.value - from.value) / seconds; 2])
                }
                Fbx::Cubic if is_unweighted(from.right) && is_unweighted(to.left) => {
                    curve.add_piece(to.time, [from.value, to.value], [from.right, to.left].map(slope));
                }
                Fbx::Cubic => {
                    curve.fit_up_to(to.time, &|time| ufbx::evaluate_curve(source, time, 0.0), 0, spend)?
                }
            }
            curve.jump_to(to.value);
        }
        Ok(curve)
    }

    /// Fits any function of time. `times` must rise, and should include those where it has a corner or a jump.
    pub fn fit(times: &[f64], value: &dyn Fn(f64) -> f64, spend: Spend) -> Result<Self> {
        let mut curve = Self(vec![Key::flat(times[0], value(times[0]))]);
        for &time in times {
            if time - curve.last().time > 4.0 * TIME_EPSILON {
                curve.fit_up_to(time, value, 0, spend)?;
            }
        }
        let end = curve.last().time;
        curve.jump_to(value(end + TIME_EPSILON));
        Ok(curve)
    }

    pub fn key_count(&self) -> usize {
        self.0.len()
    }

    fn last(&mut self) -> &mut Key {
        self.0.last_mut().expect("a curve starts with a key")
    }

    fn jump_to(&mut self, value: f64) {
        let last = *self.last();
        if !is_near(value, last.value) {
            self.0.push(Key::flat(last.time, value));
        }
    }

    /// Extends the curve to `time`, with the values and slopes at the two ends of the new span.
    fn add_piece(&mut self, time: f64, values: [f64; 2], slopes: [f64; 2]) {
        self.jump_to(values[0]);
        self.last().leaving = slopes[0];
        self.0.push(Key { arriving: slopes[1], ..Key::flat(time, values[1]) });
    }

    /// Adds the cubic through four evenly spaced samples if it is within tolerance at the three points between them.
    /// Otherwise fits each half of the span.
    fn fit_up_to(&mut self, end: f64, value: &dyn Fn(f64) -> f64, halvings: u32, spend: Spend) -> Result<()> {
        spend(4)?;
        let start = self.last().time;
        let seconds = end - start;
        // The ends are sampled slightly inside the span, because the function may jump at them.
        let inset = TIME_EPSILON.min(seconds / 4.0);
        let sample = |sixth: u32| {
            value((start + seconds * f64::from(sixth) / 6.0).min(end - inset).max(start + inset))
        };
        let [a, b, c, d] = [0, 2, 4, 6].map(sample);
        let between =
            [5.0 * a + 15.0 * b - 5.0 * c + d, 9.0 * (b + c) - a - d, a - 5.0 * b + 15.0 * c + 5.0 * d];
        if seconds > 0.0
            && between.into_iter().zip([1, 3, 5]).all(|(sum, sixth)| is_near(sum / 16.0, sample(sixth)))
        {
            let slopes = [18.0 * b - 11.0 * a - 9.0 * c + 2.0 * d, 11.0 * d - 18.0 * c + 9.0 * b - 2.0 * a];
            self.add_piece(end, [a, d], slopes.map(|slope| slope / (2.0 * seconds)));
        } else if halvings < MAX_HALVINGS && a.is_finite() {
            self.fit_up_to(start + seconds / 2.0, value, halvings + 1, spend)?;
            self.fit_up_to(end, value, halvings + 1, spend)?;
        } else {
            self.add_piece(end, [a; 2], [0.0; 2]);
        }
        Ok(())
    }

    /// The channel with the simplest interpolation that represents the curve, with every value multiplied by
    /// `factor`.
    pub fn into_channel(self, target: Target, factor: f64) -> Channel {
        let mut keys = self.0;
        let is_straight = |[from, to]: &[Key; 2]| {
            let slope = (to.value - from.value) / (to.time - from.time);
            from.time == to.time || (from.leaving == slope && to.arriving == slope)
        };
        let is_linear = keys.array_windows().all(is_straight);
        if is_linear && keys.iter().all(|key| key.value == keys[0].value) {
            keys.truncate(1);
        }
        let narrow = |number: f64| (number * factor) as f32;
        let (interpolation, values) = match is_linear {
            true => (Interpolation::Linear, keys.iter().map(|key| narrow(key.value)).collect()),
            false => (
                Interpolation::Cubic,
                keys.iter().flat_map(|key| [key.arriving, key.value, key.leaving].map(narrow)).collect(),
            ),
        };
        Channel {
            target,
            interpolation,
            times: Times::Listed(keys.iter().map(|key| key.time).collect()),
            values,
        }
    }
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= TOLERANCE * a.abs().max(1.0)
}
