//! A controller's value in, shape weights out.

use super::{Interpolation, Progression};
use crate::error::{Error, Result, check_index};

#[derive(Debug, Clone, Copy)]
pub(super) struct Key {
    shape: usize,
    position: f64,
}

/// A compiled [`Progression`].
#[derive(Debug, Clone)]
pub(super) enum Curve {
    /// From the rest shape at 0 to one shape, which is what most controllers drive.
    Ramp { shape: usize, slope: f64 },
    /// Sorted keys, for values below 0 and for the others.
    Keys { negative: Box<[Key]>, positive: Box<[Key]>, spline: bool },
}

impl Curve {
    pub fn new(progression: &Progression, shape_count: usize) -> Result<Self> {
        let mut keys = Vec::with_capacity(progression.keys.len());
        for &(shape, position) in &progression.keys {
            check_index("shape", shape, shape_count)?;
            if !position.is_finite() {
                return Err(Error::new(format!("key of shape {shape}"), "its position is not finite"));
            }
            // Adding 0 turns −0 into 0, which would otherwise sort apart from it.
            keys.push(Key { shape, position: position + 0.0 });
        }
        keys.sort_by(|a, b| a.position.total_cmp(&b.position));

        let split = progression.interpolation == Interpolation::SplitSpline;
        let [negative, positive] = [-1.0, 1.0].map(|sign| -> Box<[Key]> {
            keys.iter().copied().filter(|key| !split || key.position * sign >= 0.0).collect()
        });
        // The outermost pairs are extended, which takes a slope.
        for ends in [&negative, &positive].iter().flat_map(|keys| [keys.first_chunk(), keys.last_chunk()]) {
            if let Some([a, b]) = ends
                && a.position == b.position
            {
                return Err(Error::new(
                    format!("position {}", a.position),
                    "two keys share this outermost position",
                ));
            }
        }
        Ok(match keys[..] {
            [Key { shape: 0, position: 0.0 }, key] | [key, Key { shape: 0, position: 0.0 }] if !split => {
                Self::Ramp { shape: key.shape, slope: key.position.recip() }
            }
            _ => {
                Self::Keys { negative, positive, spline: progression.interpolation != Interpolation::Linear }
            }
        })
    }

    /// Whether only the rest shape has weight at 0, so that an inactive controller can be skipped.
    pub fn rests_at_zero(&self) -> bool {
        let mut rests = true;
        self.emit(0.0, |shape, weight| rests &= shape == 0 || weight == 0.0);
        rests
    }

    /// Calls `add` with each shape's weight at `value`. The rest shape's may be left out.
    #[inline]
    pub fn emit(&self, value: f64, mut add: impl FnMut(usize, f64)) {
        let (keys, spline) = match self {
            Self::Ramp { shape, slope } => return add(*shape, value * slope),
            Self::Keys { negative, positive, spline } => {
                (if value < 0.0 { negative } else { positive }, *spline)
            }
        };
        let [first, inner @ .., last] = &keys[..] else { return };
        let i = inner.partition_point(|key| key.position <= value);
        let (from, to) = (keys[i], keys[i + 1]);
        let u = (value - from.position) / (to.position - from.position);
        if !spline || inner.is_empty() || value < first.position || value > last.position {
            add(from.shape, 1.0 - u);
            return add(to.shape, u);
        }
        let (u2, u3) = (u * u, u * u * u);
        add(from.shape, (3.0 * u3 - 5.0 * u2 + 2.0) / 2.0);
        add(to.shape, (-3.0 * u3 + 4.0 * u2 + u) / 2.0);
        for (outer, end, neighbour, weight) in [
            (keys[..i].last(), from, to, (-u3 + 2.0 * u2 - u) / 2.0),
            (keys.get(i + 2), to, from, (u3 - u2) / 2.0),
        ] {
            match outer {
                Some(key) => add(key.shape, weight),
                // A missing key is the mirror image of its neighbour in the end key.
                None => {
                    add(end.shape, 2.0 * weight);
                    add(neighbour.shape, -weight);
                }
            }
        }
    }
}
