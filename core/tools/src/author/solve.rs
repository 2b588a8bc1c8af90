//! The sparse solve of `W · deltas = sculpts − rest`, where each row of `W` is the weights at one shape's pose.
//!
//! `W` is nearly triangular: a combo's pose fires its sliders, but theirs do not fire it. So it is cut into its
//! strongly connected components (Kosaraju's algorithm), and solved by block forward substitution. Each block
//! reads the deltas of the earlier ones as they will be stored, so that rounding errors do not accumulate.

use std::collections::BTreeMap;

use myoform_core::math::Vec3;
use myoform_core::shapes::Target;
use nalgebra::DMatrix;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// A smaller coefficient is what rounding leaves of terms that cancel, and is dropped.
const NEGLIGIBLE: f64 = 1e-12;
/// A pivot must exceed this fraction of its column's largest entry. Nearer to 1 is more stable, and lets rounding
/// choose between equal rows.
const PIVOT_THRESHOLD: f64 = 0.5;

/// One shape's equation: `Σ weights · deltas = sculpt`.
pub(super) struct Equation<'a> {
    pub shape: usize,
    pub weights: &'a [(usize, f64)],
    pub sculpt: Wanted<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    /// These offsets from the rest mesh.
    Given(&'a Target),
    /// The sculpt that these weights gave with the old deltas.
    AsBefore(&'a [(usize, f64)]),
}

pub(super) struct Solution {
    /// For each shape, its new deltas if they differ.
    pub deltas: Vec<Option<Target>>,
    /// Sets of equations that do not determine their shapes. Of each set, the first equation is the one that is solved.
    pub dependent: Vec<Vec<usize>>,
}

/// A pivot below this leaves its shape undetermined. A lower value separates shapes with more similar poses, at the
/// price of huge deltas that cancel each other.
const MIN_PIVOT: f64 = 1e-6;

/// Solves for the new deltas. `old` has an entry for each shape index that the equations use. A shape without an
/// equation keeps its deltas, and a change to a sculpt of less than `tolerance` is not stored.
pub(super) fn solve(
    equations: &[Option<Equation>],
    old: &[Option<&Target>],
    vertex_count: usize,
    tolerance: f64,
) -> Solution {
    let mut solution = Solution { deltas: vec![None; old.len()], dependent: Vec::new() };
    let mut sum = Sum::new(vertex_count);
    for block in blocks(equations) {
        let own: Vec<_> = block.iter().filter_map(|&shape| equations[shape].as_ref()).collect();
        let residuals: Vec<_> =
            own.iter().map(|equation| residual(equation, old, &solution.deltas)).collect();
        if residuals.iter().all(BTreeMap::is_empty) {
            continue;
        }
        let weight = |row: usize, column: usize| {
            own[row].weights.iter().find(|term| term.0 == block[column]).map_or(0.0, |term| term.1)
        };
        let matrix = DMatrix::from_fn(block.len(), block.len(), weight);
        let (inverse, dependent) = generalised_inverse(matrix.clone());
        solution.dependent.extend(dependent.iter().map(|rows| rows.iter().map(|&row| block[row]).collect()));

        let solved = block.iter().enumerate().filter(|&(column, _)| inverse.row(column).amax() > 0.0).map(
            |(column, &shape)| {
                let mut terms = BTreeMap::from([(Source::Old(shape), 1.0)]);
                for (residual, coefficient) in residuals.iter().zip(&inverse.row(column)) {
                    residual.iter().for_each(|(&source, factor)| {
                        *terms.entry(source).or_default() += coefficient * factor
                    });
                }
                for (source, factor) in terms.into_iter().filter(|(_, factor)| factor.abs() > NEGLIGIBLE) {
                    let target = match source {
                        Source::Old(shape) => old[shape],
                        Source::New(shape) => solution.deltas[shape].as_ref(),
                        Source::Sculpt(shape) => equations[shape].as_ref().and_then(Equation::given),
                    };
                    target.into_iter().for_each(|target| sum.add(target, factor));
                }
                (shape, sum.take(tolerance / matrix.column(column).amax() / block.len() as f64))
            },
        );
        for (shape, deltas) in solved.collect::<Vec<_>>() {
            solution.deltas[shape] = Some(deltas);
        }
    }
    solution
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Old(usize),
    New(usize),
    Sculpt(usize),
}

impl<'a> Equation<'a> {
    fn given(&self) -> Option<&'a Target> {
        if let Wanted::Given(target) = self.sculpt { Some(target) } else { None }
    }
}

/// The equation's residual, as a linear combination of sculpts and deltas. Terms cancel here, before any vertex is
/// read, so an unchanged shape costs nothing.
fn residual(equation: &Equation, old: &[Option<&Target>], new: &[Option<Target>]) -> BTreeMap<Source, f64> {
    let mut terms = BTreeMap::new();
    match equation.sculpt {
        Wanted::Given(_) => terms.extend([(Source::Sculpt(equation.shape), 1.0)]),
        Wanted::AsBefore(weights) => {
            terms.extend(weights.iter().map(|&(shape, weight)| (Source::Old(shape), weight)))
        }
    }
    for &(shape, weight) in equation.weights {
        *terms
            .entry(if new[shape].is_some() { Source::New(shape) } else { Source::Old(shape) })
            .or_default() -= weight;
    }
    terms.retain(|source, factor| {
        factor.abs() > NEGLIGIBLE && !matches!(*source, Source::Old(shape) if old[shape].is_none())
    });
    terms
}

/// The strongly connected components of the equations, each after those that it depends on, with its shapes sorted.
fn blocks(equations: &[Option<Equation>]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), (), usize>::default();
    equations.iter().for_each(|_| _ = graph.add_node(()));
    for equation in equations.iter().flatten() {
        let unknowns = equation.weights.iter().filter(|&&(other, _)| equations[other].is_some());
        unknowns.for_each(|&(other, _)| {
            _ = graph.add_edge(NodeIndex::new(equation.shape), NodeIndex::new(other), ())
        });
    }
    let sorted = kosaraju_scc(&graph).into_iter().map(|nodes| {
        let mut block: Vec<_> = nodes.into_iter().map(NodeIndex::index).collect();
        block.sort_unstable();
        block
    });
    sorted.filter(|block| equations[block[0]].is_some()).collect()
}

/// Inverts by Gauss-Jordan elimination and sets undetermined unknowns to zero, where least squares would spread a
/// sculpt over several shapes. Also returns the sets of rows that are linearly dependent.
fn generalised_inverse(mut matrix: DMatrix<f64>) -> (DMatrix<f64>, Vec<Vec<usize>>) {
    let size = matrix.nrows();
    let (mut row_operations, mut free_rows, mut pivots) =
        (DMatrix::identity(size, size), Vec::from_iter(0..size), Vec::new());
    for column in 0..size {
        let largest = free_rows.iter().map(|&row| matrix[(row, column)].abs()).fold(MIN_PIVOT, f64::max);
        // The earliest row that is good enough, so that rounding does not choose between equal ones.
        let Some(place) =
            free_rows.iter().position(|&row| matrix[(row, column)].abs() > PIVOT_THRESHOLD * largest)
        else {
            continue;
        };
        let (pivot, entries) = (free_rows.remove(place), matrix.column(column).into_owned());
        for part in [&mut matrix, &mut row_operations] {
            let unit = part.row(pivot) / entries[pivot];
            *part -= &entries * &unit;
            part.set_row(pivot, &unit);
        }
        pivots.push((column, pivot));
    }
    let mut inverse = DMatrix::zeros(size, size);
    pivots.into_iter().for_each(|(column, row)| inverse.set_row(column, &row_operations.row(row)));
    let involved =
        |&row: &usize| (0..size).filter(|&other| row_operations[(row, other)].abs() > MIN_PIVOT).collect();
    (inverse, free_rows.iter().map(involved).collect())
}

/// A weighted sum of sparse deltas.
pub(super) struct Sum(Vec<Vec3>);

impl Sum {
    pub fn new(vertex_count: usize) -> Self {
        Self(vec![Vec3::zeros(); vertex_count])
    }

    /// `target` must have been checked against the mesh.
    pub fn add(&mut self, target: &Target, weight: f64) {
        let factor = weight / target.at_weight;
        for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
            self.0[vertex as usize] += Vec3::from(delta.map(f64::from)) * factor;
        }
    }

    /// Returns the deltas that are longer than `threshold`, and resets the sum to zero.
    pub fn take(&mut self, threshold: f64) -> Target {
        let mut target = Target { at_weight: 1.0, ..Target::default() };
        for (vertex, delta) in (0..).zip(&mut self.0) {
            if delta.norm_squared() > threshold * threshold {
                target.vertices.push(vertex);
                target.point_deltas.push(delta.cast().into());
            }
            *delta = Vec3::zeros();
        }
        target
    }
}

/// A delta for every vertex. `target` must have been checked against the mesh.
pub(super) fn dense(target: Option<&Target>, vertex_count: usize) -> Vec<Vec3> {
    let mut sum = Sum::new(vertex_count);
    target.into_iter().for_each(|target| sum.add(target, 1.0));
    sum.0
}
