//! The pose of each shape, which is the slider values at its key, and the weights that the solver gives there.

use std::collections::BTreeMap;

use myoform_core::error::{Error, Result};
use myoform_core::simplex::{Definition, Solver};

use super::items::{Id, Items, Kind};

/// A sparse vector: ascending indices, each with a value that is not 0.
pub(super) type Terms = Vec<(usize, f64)>;

/// Smaller values are dropped. This is far below any weight that shows, and above the solver's rounding.
const NEGLIGIBLE: f64 = 1e-12;
/// Poses whose sliders are this close count as the same, so that rounding does not tell them apart.
const SAME_VALUE: f64 = 1e-9;

/// The slider values at which a definition's shapes are at full strength.
pub(super) trait Poses {
    /// The slider values that put a controller at `position`.
    fn pose_at(&self, id: Id, position: f64) -> Terms;
    /// For each shape, the pose of its first key. The rest shape and one that nothing drives have none.
    fn poses(&self) -> Vec<Option<Terms>>;
}

impl Poses for Definition {
    fn pose_at(&self, (kind, index): Id, position: f64) -> Terms {
        let mut values = BTreeMap::new();
        let scaled = |settings: &[(usize, f64)], by: f64| {
            settings.iter().map(|&(slider, value)| (slider, value * by)).collect::<BTreeMap<_, _>>()
        };
        match kind {
            Kind::Slider => values.extend([(index, position)]),
            Kind::Combo => values = scaled(&self.combos[index].targets, position),
            _ => {
                values = scaled(&self.traversals[index].start, 1.0 - position);
                for (slider, value) in scaled(&self.traversals[index].end, position) {
                    *values.entry(slider).or_default() += value;
                }
            }
        }
        values.into_iter().filter(|(_, value)| value.abs() > NEGLIGIBLE).collect()
    }

    fn poses(&self) -> Vec<Option<Terms>> {
        let mut poses = vec![None; self.shapes.len()];
        for (id, _) in self.controllers() {
            for &(shape, position) in self.keys(id).iter().filter(|&&(shape, _)| shape > 0) {
                poses[shape].get_or_insert_with(|| self.pose_at(id, position));
            }
        }
        poses
    }
}

pub(super) fn is_same(a: &[(usize, f64)], b: &[(usize, f64)]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < SAME_VALUE)
}

pub(super) fn dense(terms: &[(usize, f64)], count: usize) -> Vec<f64> {
    let mut values = vec![0.0; count];
    terms.iter().for_each(|&(index, value)| values[index] = value);
    values
}

/// The weights of all but the rest shape.
pub(super) fn weights_at(solver: &Solver, sliders: &[f64]) -> Result<Terms> {
    let mut weights = vec![0.0; solver.shape_count()];
    solver.solve(sliders, &mut weights, &mut solver.scratch())?;
    sparse(&weights)
}

/// [`weights_at`] each of many poses.
pub(super) fn weights_at_each(solver: &Solver, poses: impl Iterator<Item = Terms>) -> Result<Vec<Terms>> {
    let (mut sliders, mut weights) = (vec![0.0; solver.slider_count()], vec![0.0; solver.shape_count()]);
    let mut scratch = solver.scratch();
    let row = |pose: Terms| {
        pose.iter().for_each(|&(slider, value)| sliders[slider] = value);
        solver.solve(&sliders, &mut weights, &mut scratch)?;
        pose.iter().for_each(|&(slider, _)| sliders[slider] = 0.0);
        sparse(&weights)
    };
    poses.map(row).collect()
}

fn sparse(weights: &[f64]) -> Result<Terms> {
    // Nearly all weights are 0, and runs of this many are skipped with a few vector instructions.
    const RUN: usize = 64;
    let mut terms = Vec::new();
    for (first, run) in (0..).step_by(RUN).zip(weights.chunks(RUN)) {
        if run.iter().fold(0, |bits, weight| bits | weight.to_bits()) != 0 {
            let own = (first..).zip(run.iter().copied());
            terms.extend(
                own.filter(|&(shape, weight)| shape > 0 && (weight.abs() > NEGLIGIBLE || weight.is_nan())),
            );
        }
    }
    match terms.iter().find(|(_, weight)| !weight.is_finite()) {
        Some((shape, _)) => Err(Error::new(format!("weight of shape {shape}"), "is not finite")),
        None => Ok(terms),
    }
}
