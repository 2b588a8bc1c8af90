//! Finds the slider values that come closest to a mesh, by bounded nonlinear least squares.
//!
//! It minimises `|D·w(s) − t|²` over the sliders `s`, where `D` holds the deltas, `w` is the simplex solver and `t`
//! is the mesh's offset from rest. That is quadratic in `w`, so it needs only products with `DᵀD`, and
//! `Dᵀt`. `w` is only piecewise smooth, and a descent stops at its corners, so Levenberg-Marquardt steps alternate
//! with a grid search over each slider's whole range.

use myoform_core::error::Result;
use myoform_core::math::widen;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Scratch, Solver};
use nalgebra::{DMatrix, DVector};

use super::gram::{Gram, terms};
use super::items::{Items, Kind, definition_of};
use super::poses::Terms;
use super::sculpts::{Sculpt, deltas_of, extract, mesh_of};

/// A round is a descent of at most `MAX_STEPS` steps, and then a grid search. More of either get closer to a mesh
/// that the rig cannot make exactly, and take longer.
const MAX_ROUNDS: usize = 12;
const MAX_STEPS: usize = 40;
/// The Tikhonov term of the first guess, relative to the largest diagonal entry of `DᵀD`. It keeps shapes that depend
/// on each other solvable; more biases the guess towards zero.
const RIDGE: f64 = 1e-9;
/// A move must lower the cost by this much, on the same scale. With less, the search chases rounding errors.
const MIN_GAIN: f64 = 1e-13;
/// The step of the finite differences. A longer one straddles corners, and a shorter one magnifies rounding.
const DIFFERENCE_STEP: f64 = 1e-5;
/// The Levenberg-Marquardt dampings, tried in turn until one lowers the cost. Higher ones give shorter, safer steps.
const DAMPINGS: [f64; 6] = [1e-9, 1e-3, 1e-1, 1.0, 10.0, 100.0];

/// What [`fit`] found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// A value for each slider, between its outermost keys.
    pub sliders: Vec<f64>,
    /// The root mean square of the distances that are left.
    pub distance: f64,
    /// The largest distance that is left.
    pub worst: f64,
}

/// Finds the slider values at which a mesh, before any skin, comes closest to `points`, combos included.
///
/// It is a search, so for a mesh that the rig cannot make, there may be closer values elsewhere.
pub fn fit(scene: &Scene, mesh: usize, points: &[[f32; 3]]) -> Result<Fit> {
    let (definition, surface) = (definition_of(scene)?, mesh_of(scene, mesh)?);
    let wanted = Sculpt::new("to fit", surface, points)?.offsets;
    let solver = definition.compile()?;
    let gram = Gram::new(&deltas_of(surface, definition)?, points.len());
    let right_side = gram.project(&wanted);
    let mut search = Search::new(definition, &solver, gram, right_side);

    let starts = [Some(vec![0.0; solver.slider_count()]), search.start_from_free_weights(definition)];
    let found =
        starts.into_iter().flatten().map(|start| search.descend(start)).min_by(|a, b| a.1.total_cmp(&b.1));
    let sliders = found.map(|(sliders, _)| sliders).unwrap_or_default();
    let reached = extract(scene, mesh, &sliders)?;
    let distances = || reached.iter().zip(points).map(|(a, b)| (widen(a) - widen(b)).norm());
    let distance =
        (distances().map(|distance| distance * distance).sum::<f64>() / points.len().max(1) as f64).sqrt();
    Ok(Fit { sliders, distance, worst: distances().fold(0.0, f64::max) })
}

struct Search<'a> {
    solver: &'a Solver,
    scratch: Scratch,
    bounds: Vec<[f64; 2]>,
    gram: Gram,
    right_side: DVector<f64>,
}

/// Slider values, their weights, and half the gradient of the squared distance in the weights.
struct Point {
    sliders: Vec<f64>,
    weights: DVector<f64>,
    gradient: DVector<f64>,
}

/// The grid search tries this many values on each side of a slider. More find narrower minima, and take longer.
const SCAN_STEPS: usize = 20;

impl<'a> Search<'a> {
    fn new(definition: &Definition, solver: &'a Solver, gram: Gram, right_side: DVector<f64>) -> Self {
        let bounds = (0..definition.sliders.len()).map(|slider| {
            let keys = definition.keys((Kind::Slider, slider)).iter().map(|&(_, position)| position);
            // A slider may have no shapes of its own, and act only in combos.
            let targets =
                definition.combos.iter().flat_map(|combo| &combo.targets).filter(|target| target.0 == slider);
            let reach = keys
                .chain(targets.map(|target| target.1.signum()))
                .filter(|_| definition.sliders[slider].enabled);
            reach.fold([0.0, 0.0], |[low, high]: [f64; 2], value| [low.min(value), high.max(value)])
        });
        Self { solver, scratch: solver.scratch(), bounds: bounds.collect(), gram, right_side }
    }

    fn weights(&mut self, sliders: &[f64]) -> DVector<f64> {
        let mut weights = DVector::zeros(self.right_side.len());
        self.solver
            .solve(sliders, weights.as_mut_slice(), &mut self.scratch)
            .expect("the sliders are finite and counted");
        weights[0] = 0.0;
        weights
    }

    fn point(&mut self, sliders: Vec<f64>) -> Point {
        let weights = self.weights(&sliders);
        Point { gradient: self.gram.times(&terms(&weights)) - &self.right_side, sliders, weights }
    }

    /// How the weights change on going to `sliders`.
    fn change(&mut self, from: &Point, sliders: &[f64]) -> Terms {
        terms(&(self.weights(sliders) - &from.weights))
    }

    /// How the squared distance changes with the weights.
    fn cost_change(&mut self, from: &Point, change: &Terms) -> f64 {
        2.0 * slope(from, change) + self.gram.square(change)
    }

    /// A first guess: solves for the weights without constraints, then gives each slider the value that best matches
    /// the weights of its own shapes. For a mesh that the rig can make, that is the answer or close to it.
    fn start_from_free_weights(&mut self, definition: &Definition) -> Option<Vec<f64>> {
        let free = self.gram.solve(RIDGE * self.gram.scale, &self.right_side)?;
        let values = (0..self.bounds.len()).map(|slider| {
            let (own, mut alone) =
                (definition.shapes_of((Kind::Slider, slider)), vec![0.0; self.bounds.len()]);
            let errors = self.grid(slider).map(|value| {
                alone[slider] = value;
                let weights = self.weights(&alone);
                (own.iter().map(|&shape| (weights[shape] - free[shape]).powi(2)).sum::<f64>(), value)
            });
            errors.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, value)| value)
        });
        Some(values.collect())
    }

    /// The values that the grid search tries for a slider. Zero comes first, so that it wins a tie.
    fn grid(&self, slider: usize) -> impl Iterator<Item = f64> + use<> {
        let sides = self.bounds[slider].into_iter().filter(|&end| end != 0.0);
        [0.0].into_iter().chain(
            sides.flat_map(|end| (1..=SCAN_STEPS).map(move |step| end * step as f64 / SCAN_STEPS as f64)),
        )
    }

    /// Searches from `start`. Returns the sliders and their squared distance, minus the constant `|t|²`.
    fn descend(&mut self, start: Vec<f64>) -> (Vec<f64>, f64) {
        let mut at = self.point(start);
        for _ in 0..MAX_ROUNDS {
            for _ in 0..MAX_STEPS {
                let Some(next) = self.step(&at) else { break };
                at = next;
            }
            if !self.scan(&mut at) {
                break;
            }
        }
        let cost = at.weights.dot(&(&at.gradient - &self.right_side));
        (at.sliders, cost)
    }

    /// The smallest decrease of the cost that is more than rounding.
    fn min_gain(&self) -> f64 {
        MIN_GAIN * self.gram.scale
    }

    /// Moves each slider alone to the best of a few places. Returns whether any moved.
    fn scan(&mut self, at: &mut Point) -> bool {
        let mut moved = false;
        for slider in 0..self.bounds.len() {
            let (mut trial, mut best) = (at.sliders.clone(), (-self.min_gain(), None));
            for value in self.grid(slider) {
                trial[slider] = value;
                let change = self.change(at, &trial);
                best = Some((self.cost_change(at, &change), Some(value)))
                    .filter(|found| found.0 < best.0)
                    .unwrap_or(best);
            }
            if let (_, Some(value)) = best {
                trial[slider] = value;
                (*at, moved) = (self.point(trial), true);
            }
        }
        moved
    }

    /// Takes one damped Gauss-Newton step, or returns `None` if no damping lowers the cost.
    fn step(&mut self, at: &Point) -> Option<Point> {
        let (mut free, mut columns) = (Vec::new(), Vec::<Terms>::new());
        for (slider, [low, high]) in self.bounds.clone().into_iter().enumerate() {
            // At a corner the two one-sided derivatives differ, so the one that descends is taken.
            let nudges = [DIFFERENCE_STEP, -DIFFERENCE_STEP]
                .into_iter()
                .filter(|nudge| (low..=high).contains(&(at.sliders[slider] + nudge)));
            let sides = nudges.map(|nudge| {
                let mut trial = at.sliders.clone();
                trial[slider] += nudge;
                (nudge, self.change(at, &trial))
            });
            let Some((nudge, change)) = sides.min_by(|a, b| slope(at, &a.1).total_cmp(&slope(at, &b.1)))
            else {
                continue;
            };
            let is_at_end = [low, 0.0, high].contains(&at.sliders[slider]);
            if slope(at, &change) < 0.0 || !is_at_end {
                free.push(slider);
                columns.push(change.into_iter().map(|(shape, change)| (shape, change / nudge)).collect());
            }
        }
        let mut curvature = DMatrix::zeros(free.len(), free.len());
        for (index, column) in columns.iter().enumerate() {
            let image = self.gram.times(column);
            for (row, other) in columns.iter().enumerate() {
                curvature[(row, index)] = other.iter().map(|&(shape, change)| change * image[shape]).sum();
            }
        }
        let gradient = DVector::from_fn(free.len(), |index, _| slope(at, &columns[index]));
        DAMPINGS.into_iter().find_map(|damping| {
            let damped = &curvature
                + DMatrix::from_diagonal(
                    &curvature.diagonal().map(|entry| damping * entry + self.min_gain()),
                );
            let (step, mut trial) = (damped.cholesky()?.solve(&gradient), at.sliders.clone());
            for (&slider, step) in free.iter().zip(&step).filter(|(_, step)| step.is_finite()) {
                trial[slider] = (trial[slider] - step).clamp(self.bounds[slider][0], self.bounds[slider][1]);
            }
            let change = self.change(at, &trial);
            (self.cost_change(at, &change) < -self.min_gain()).then(|| self.point(trial))
        })
    }
}

fn slope(at: &Point, change: &Terms) -> f64 {
    change.iter().map(|&(shape, change)| change * at.gradient[shape]).sum()
}
