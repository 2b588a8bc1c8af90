//! Floaters: combos whose pose lies inside the cube of their sliders.
//!
//! The cube is cut into one simplex per ordering of its axes (the Kuhn triangulation), and each floater in turn
//! splits the simplices that contain it. A floater's value is its barycentric weight in the final simplex around
//! the input. The whole triangulation grows factorially, so only that one simplex is followed, split by split.

use super::EPSILON;
use super::combine::Term;

/// The floaters that have the same sliders, on the same sides.
#[derive(Debug, Clone)]
pub(super) struct Space {
    pub axes: Vec<Term>,
    /// The progression of each floater, in file order.
    pub progressions: Vec<usize>,
    /// Each floater's absolute targets, one per axis.
    pub points: Vec<f64>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Walk {
    /// The input's coordinate on each axis, and that axis, by falling coordinate.
    order: Vec<(f64, usize)>,
    /// The barycentric coordinates of each floater, and last the input's.
    barycentric: Vec<f64>,
    /// The floater at each corner of the simplex.
    owners: Vec<Option<usize>>,
    values: Vec<f64>,
}

impl Walk {
    /// Grows to have room for `space`.
    pub fn reserve(&mut self, space: &Space) {
        fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) {
            buffer.resize(len.max(buffer.len()), T::default());
        }
        let (axes, floaters) = (space.axes.len(), space.progressions.len());
        grow(&mut self.order, axes);
        grow(&mut self.barycentric, (floaters + 1) * (axes + 1));
        grow(&mut self.owners, axes + 1);
        grow(&mut self.values, floaters);
    }

    pub fn sizes(&self) -> [usize; 3] {
        [self.order.len(), self.barycentric.len(), self.values.len()]
    }

    /// The value of each floater of `space`.
    pub fn solve(&mut self, space: &Space, inputs: &[f64]) -> &[f64] {
        let (corners, floaters) = (space.axes.len() + 1, space.progressions.len());
        let values = &mut self.values[..floaters];
        values.fill(0.0);
        let order = &mut self.order[..corners - 1];
        for (axis, (entry, term)) in order.iter_mut().zip(&space.axes).enumerate() {
            *entry = (term.value(inputs), axis);
            if entry.0 <= EPSILON {
                return values;
            }
        }
        order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));

        let barycentric = &mut self.barycentric[..(floaters + 1) * corners];
        let (of_floaters, of_input) = barycentric.split_at_mut(floaters * corners);
        fill_barycentric(of_input, order.iter().map(|&(coordinate, _)| coordinate));
        for (row, point) in of_floaters.chunks_exact_mut(corners).zip(space.points.chunks_exact(corners - 1))
        {
            fill_barycentric(row, order.iter().map(|&(_, axis)| point[axis]));
        }

        let owners = &mut self.owners[..corners];
        owners.fill(None);
        for floater in 0..floaters {
            let (pivot, later) = barycentric[floater * corners..].split_at_mut(corners);
            if pivot.iter().any(|&weight| weight <= -EPSILON) {
                continue;
            }
            let input = &later[later.len() - corners..];
            let candidates = (0..corners).filter(|&corner| pivot[corner] > EPSILON);
            let ratios = candidates.map(|corner| (input[corner] / pivot[corner], corner));
            let Some((_, corner)) = ratios.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            owners[corner] = Some(floater);
            for row in later.chunks_exact_mut(corners) {
                let ratio = row[corner] / pivot[corner];
                row.iter_mut().zip(&*pivot).for_each(|(weight, pivot)| *weight -= ratio * pivot);
                row[corner] = ratio;
            }
        }
        for (owner, &weight) in owners.iter().zip(&barycentric[floaters * corners..]) {
            if let Some(floater) = *owner {
                values[floater] = weight;
            }
        }
        values
    }
}

/// In the simplex where coordinates fall in the order given, the weights are their differences.
fn fill_barycentric(weights: &mut [f64], coordinates: impl Iterator<Item = f64>) {
    let mut previous = 1.0;
    for (weight, coordinate) in weights.iter_mut().zip(coordinates.chain([0.0])) {
        *weight = std::mem::replace(&mut previous, coordinate) - coordinate;
    }
}
