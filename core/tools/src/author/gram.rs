//! The Gram matrix `DᵀD` of a mesh's deltas `D`, which has a row and a column for each shape.
//!
//! It is stored only while it is small, or smaller than `D`. Beyond that the shapes are sparse, and a product goes
//! through the vertices instead, so that memory never grows with the square of the shapes.

use myoform_core::math::{Vec3, widen};
use myoform_core::shapes::Target;
use nalgebra::{DMatrix, DVector};

/// A matrix of this many entries is stored in any case. More make small rigs no faster, and take memory.
const SMALL: usize = 1 << 20;
/// Conjugate gradients stop after this many steps, or at this relative residual. They give only a first guess.
const MAX_STEPS: usize = 300;
const TOLERANCE: f64 = 1e-10;

/// Indices, each with a delta.
type Sparse = Vec<(usize, Vec3)>;

pub(super) struct Gram {
    /// `D`, by shape and by vertex.
    columns: Vec<Sparse>,
    rows: Vec<Sparse>,
    stored: Option<DMatrix<f64>>,
    /// All zero between calls.
    offsets: Vec<Vec3>,
    /// The largest entry of the diagonal.
    pub scale: f64,
}

fn sparse(target: &Target) -> Sparse {
    let deltas = target.vertices.iter().zip(&target.point_deltas);
    deltas.map(|(&vertex, delta)| (vertex as usize, widen(delta) / target.at_weight)).collect()
}

impl Gram {
    pub fn new(deltas: &[Option<&Target>], vertex_count: usize) -> Self {
        let columns: Vec<_> = deltas.iter().map(|target| target.map(sparse).unwrap_or_default()).collect();
        let (count, mut rows) = (columns.len(), vec![Vec::new(); vertex_count]);
        for (shape, column) in columns.iter().enumerate() {
            column.iter().for_each(|&(vertex, delta)| rows[vertex].push((shape, delta)));
        }
        let is_stored = count * count <= SMALL.max(3 * columns.iter().map(Vec::len).sum::<usize>());
        let stored = is_stored.then(|| {
            let mut products = DMatrix::zeros(count, count);
            for row in &rows {
                for (column, a) in row {
                    row.iter().for_each(|(other, b)| products[(*other, *column)] += a.dot(b));
                }
            }
            products
        });
        let squares = columns.iter().map(|column| column.iter().map(|(_, delta)| delta.norm_squared()).sum());
        let scale = squares.fold(0.0, f64::max);
        Self { columns, rows, stored, offsets: vec![Vec3::zeros(); vertex_count], scale }
    }

    /// `Dᵀt`, for the offsets `t`.
    pub fn project(&self, offsets: &Target) -> DVector<f64> {
        self.gather(sparse(offsets))
    }

    fn gather(&self, offsets: Sparse) -> DVector<f64> {
        let mut products = DVector::zeros(self.columns.len());
        for (vertex, offset) in offsets {
            self.rows[vertex].iter().for_each(|(shape, delta)| products[*shape] += delta.dot(&offset));
        }
        products
    }

    /// `Dw`, for the weights `w`.
    fn deform(&mut self, weights: &[(usize, f64)]) -> Sparse {
        let Self { columns, offsets, .. } = self;
        for &(shape, weight) in weights {
            columns[shape].iter().for_each(|(vertex, delta)| offsets[*vertex] += delta * weight);
        }
        let moved = weights.iter().flat_map(|&(shape, _)| &columns[shape]);
        let taken = moved.map(|&(vertex, _)| (vertex, std::mem::take(&mut offsets[vertex])));
        taken.filter(|(_, offset)| *offset != Vec3::zeros()).collect()
    }

    /// `DᵀDw`.
    pub fn times(&mut self, weights: &[(usize, f64)]) -> DVector<f64> {
        let Some(stored) = &self.stored else {
            let offsets = self.deform(weights);
            return self.gather(offsets);
        };
        let mut product = DVector::zeros(stored.nrows());
        weights.iter().for_each(|&(shape, weight)| product.axpy(weight, &stored.column(shape), 1.0));
        product
    }

    /// `|Dw|²`.
    pub fn square(&mut self, weights: &[(usize, f64)]) -> f64 {
        let Some(stored) = &self.stored else {
            return self.deform(weights).iter().map(|(_, offset)| offset.norm_squared()).sum();
        };
        let along = |column| weights.iter().map(|&(row, weight)| weight * stored[(row, column)]).sum::<f64>();
        weights.iter().map(|&(column, weight)| weight * along(column)).sum()
    }

    /// Solves `(DᵀD + ridge·I) w = right_side`: by Cholesky if the matrix is stored, and else by conjugate gradients.
    pub fn solve(&mut self, ridge: f64, right_side: &DVector<f64>) -> Option<DVector<f64>> {
        let count = right_side.len();
        if let Some(stored) = &self.stored {
            return Some(
                (stored + DMatrix::from_diagonal_element(count, count, ridge)).cholesky()?.solve(right_side),
            );
        }
        let (mut weights, mut residual, mut direction) =
            (DVector::zeros(count), right_side.clone(), right_side.clone());
        for _ in 0..MAX_STEPS {
            let before = residual.norm_squared();
            if before.sqrt() <= TOLERANCE * right_side.norm() {
                break;
            }
            let image = self.times(&terms(&direction)) + &direction * ridge;
            let step = before / direction.dot(&image);
            weights += &direction * step;
            residual -= image * step;
            direction = &residual + direction * (residual.norm_squared() / before);
        }
        Some(weights)
    }
}

/// The entries that are not zero.
pub(super) fn terms(weights: &DVector<f64>) -> Vec<(usize, f64)> {
    weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0).collect()
}
