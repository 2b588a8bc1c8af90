//! Turns a controller's value into shape weights, by linear or uniform Catmull-Rom interpolation of its keys.
//!
//! Each segment between two keys is compiled to four cubics, one for each shape that it can reach.

use super::{Interpolation, Progression};
use crate::error::{Error, Result, check_index};

/// The weights of a segment's four keys, as the coefficients of 1, u, u² and u³.
type Basis = [[f64; 4]; 4];

const CATMULL_ROM: Basis =
    [[0.0, 1.0, 0.0, 0.0], [-0.5, 0.0, 0.5, 0.0], [1.0, -2.5, 2.0, -0.5], [-0.5, 1.5, -1.5, 0.5]];
const LINEAR: Basis = [[0.0, 1.0, 0.0, 0.0], [0.0, -1.0, 1.0, 0.0], [0.0; 4], [0.0; 4]];

#[derive(Debug, Clone, Copy)]
struct Key {
    shape: usize,
    position: f64,
}

/// A compiled [`Progression`].
#[derive(Debug, Clone)]
pub(super) enum Curve {
    /// A straight line from the rest shape at 0 to one shape, which is what most controllers drive.
    Ramp { shape: usize, slope: f64 },
    /// Any other curve, as segments in ascending order. The first has no lower end.
    Segments(Box<[Segment]>),
}

/// A range of values over which four shapes' weights are cubics in `u = (value − origin) · rate`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Segment {
    start: f64,
    origin: f64,
    rate: f64,
    shapes: [u32; 4],
    basis: Basis,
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

        if progression.interpolation == Interpolation::SplitSpline {
            let mut negative = segments(&keys[..keys.partition_point(|key| key.position <= 0.0)], true)?;
            let mut positive = segments(&keys[keys.partition_point(|key| key.position < 0.0)..], true)?;
            negative.retain(|segment| segment.start < 0.0);
            positive[0].start = 0.0;
            return Ok(Self::Segments([negative, positive].concat().into()));
        }
        let segments = segments(&keys, progression.interpolation == Interpolation::Spline)?;
        Ok(match keys[..] {
            [Key { shape: 0, position: 0.0 }, key] | [key, Key { shape: 0, position: 0.0 }] => {
                Self::Ramp { shape: key.shape, slope: key.position.recip() }
            }
            _ => Self::Segments(segments.into()),
        })
    }

    /// Whether only the rest shape has weight at 0, so that an inactive controller can be skipped.
    pub fn rests_at_zero(&self) -> bool {
        let mut sums = Sums { weights: &mut [], deferred: &mut [Deferred::default()], deferred_count: 0 };
        if let Self::Segments(_) = self {
            self.emit(0.0, 1.0, &mut sums);
        }
        let (shapes, weights) = sums.deferred[0];
        shapes.into_iter().zip(weights).all(|(shape, weight)| shape == 0 || weight == 0.0)
    }

    /// Adds `factor` times each shape's weight at `value`. The rest shape's may be left out.
    #[inline(always)]
    pub fn emit(&self, value: f64, factor: f64, sums: &mut Sums) {
        let segments = match self {
            Self::Ramp { shape, slope } => return sums.weights[*shape] += factor * (value * slope),
            Self::Segments(segments) => segments,
        };
        let Segment { origin, rate, shapes, basis: [constant, linear, square, cube], .. } =
            &segments[segments[1..].partition_point(|segment| segment.start <= value)];
        let u = (value - origin) * rate;
        let weight = |key: usize| ((cube[key] * u + square[key]) * u + linear[key]) * u + constant[key];
        sums.deferred[sums.deferred_count] = (*shapes, std::array::from_fn(|key| factor * weight(key)));
        sums.deferred_count += 1;
    }
}

/// The weights of a segment's four shapes.
pub(super) type Deferred = ([u32; 4], [f64; 4]);

/// Shape weights, as curves add to them.
pub(super) struct Sums<'a> {
    pub weights: &'a mut [f64],
    /// The segments' weights, which `finish` adds; there is room for every curve. Adding them at once would store to
    /// an address that depends on the search for the segment. That stalls later loads, and costs a fifth of the
    /// solve.
    pub deferred: &'a mut [Deferred],
    pub deferred_count: usize,
}

impl Sums<'_> {
    pub fn finish(self) {
        for &(shapes, weights) in &self.deferred[..self.deferred_count] {
            shapes
                .into_iter()
                .zip(weights)
                .for_each(|(shape, weight)| self.weights[shape as usize] += weight);
        }
    }
}

impl Segment {
    /// Redirects the rest shape's key to another shape, with zero weight. The rest shape's weight is overwritten
    /// anyway, and adding to it would make every controller wait for the one before.
    fn leave_out_rest(&mut self) {
        let other = self.shapes.into_iter().max().unwrap_or_default();
        for (key, shape) in self.shapes.iter_mut().enumerate().filter(|(_, shape)| **shape == 0) {
            *shape = other;
            self.basis.iter_mut().for_each(|row| row[key] = 0.0);
        }
    }
}

/// The segments through sorted `keys`, with a straight one beyond each end.
fn segments(keys: &[Key], spline: bool) -> Result<Vec<Segment>> {
    let (Some(&[first, second]), Some(&[penultimate, last])) = (keys.first_chunk(), keys.last_chunk()) else {
        return Ok(vec![Segment { start: f64::NEG_INFINITY, ..Segment::default() }]);
    };
    let straight = |start: f64, from: Key, to: Key| {
        let rate = (to.position - from.position).recip();
        Segment {
            start,
            origin: from.position,
            rate,
            shapes: [0, from.shape as u32, to.shape as u32, 0],
            basis: LINEAR,
        }
    };
    let ends = [straight(f64::NEG_INFINITY, first, second), straight(last.position, last, penultimate)];
    if let Some(end) = ends.iter().find(|end| !end.rate.is_finite()) {
        return Err(Error::new(format!("position {}", end.origin), "two keys share this outermost position"));
    }
    let mut segments = vec![ends[0]];
    for (index, pair) in keys.windows(2).enumerate() {
        let mut segment = straight(pair[0].position, pair[0], pair[1]);
        if spline && keys.len() > 2 {
            segment.basis = CATMULL_ROM;
            for (outer, end, inner, key) in [(0, 1, 2, keys[..index].last()), (3, 2, 1, keys.get(index + 2))]
            {
                match key {
                    Some(key) => segment.shapes[outer] = key.shape as u32,
                    // A missing key is the mirror image of its neighbour in the end key.
                    None => segment.basis.iter_mut().for_each(|row| {
                        let weight = std::mem::take(&mut row[outer]);
                        (row[end], row[inner]) = (row[end] + 2.0 * weight, row[inner] - weight);
                    }),
                }
            }
        }
        segments.extend(Some(segment).filter(|segment| segment.rate.is_finite()));
    }
    segments.push(ends[1]);
    segments.iter_mut().for_each(Segment::leave_out_rest);
    Ok(segments)
}
