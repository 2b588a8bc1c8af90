//! Cholesky factorisation and the one-sided Jacobi SVD, in borrowed row-major buffers. nalgebra's versions allocate
//! when the size is not fixed, which a solve must not do.

/// Bounds the time of the Jacobi iteration, which normally converges in far fewer sweeps.
const MAX_SWEEPS: usize = 30;
/// A row whose squared length is below this fraction of the whole matrix's is only rounding, and is not rotated.
const NEGLIGIBLE_ROW: f64 = 1e-24;
/// Rows count as orthogonal once their squared cosine is below this. Less costs sweeps, and gains only rounding.
const ORTHOGONAL: f64 = 1e-22;

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `sum += scale · values`
pub(super) fn add_scaled(sum: &mut [f64], scale: f64, values: &[f64]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

/// Replaces `x` by `matrix⁻¹ x`. Reads and overwrites the lower triangle of the positive-definite `matrix`.
pub(super) fn cholesky_solve(matrix: &mut [f64], x: &mut [f64]) {
    let size = x.len();
    for i in 0..size {
        let (above, row) = matrix.split_at_mut(i * size);
        for (j, earlier) in above.chunks_exact(size).enumerate() {
            row[j] = (row[j] - dot(&row[..j], earlier)) / earlier[j];
        }
        // Rounding can push the pivot of a nearly singular matrix below zero.
        row[i] = (row[i] - dot(&row[..i], row)).max(row[i] * f64::EPSILON).sqrt();
        x[i] = (x[i] - dot(&row[..i], x)) / row[i];
    }
    for i in (0..size).rev() {
        let row = &matrix[i * size..][..=i];
        x[i] /= row[i];
        let solved = x[i];
        add_scaled(&mut x[..i], -solved, row);
    }
}

/// Rotates pairs of rows until all are orthogonal, and `right_side` with them (one-sided Jacobi).
///
/// The system keeps its least-squares solutions, and the rows' lengths become the singular values.
pub(super) fn orthogonalise_rows(matrix: &mut [f64], columns: usize, right_side: &mut [f64]) {
    let noise = dot(matrix, matrix) * NEGLIGIBLE_ROW;
    for _ in 0..MAX_SWEEPS {
        let mut settled = true;
        for i in 1..right_side.len() {
            let (above, rest) = matrix.split_at_mut(i * columns);
            let row = &mut rest[..columns];
            for (j, other) in above.chunks_exact_mut(columns).enumerate() {
                let (a, b, product) = (dot(other, other), dot(row, row), dot(other, row));
                if a.min(b) <= noise || product * product <= ORTHOGONAL * a * b {
                    continue;
                }
                settled = false;
                let cotangent = (b - a) / (2.0 * product);
                let tangent = cotangent.signum() / (cotangent.abs() + (1.0 + cotangent * cotangent).sqrt());
                let cos = (1.0 + tangent * tangent).sqrt().recip();
                let rotate = |x: f64, y: f64| (cos * (x - tangent * y), cos * (tangent * x + y));
                for (x, y) in other.iter_mut().zip(row.iter_mut()) {
                    (*x, *y) = rotate(*x, *y);
                }
                (right_side[j], right_side[i]) = rotate(right_side[j], right_side[i]);
            }
        }
        if settled {
            return;
        }
    }
}
