//! Factorisations in borrowed, row-major buffers. nalgebra's allocate when the size varies.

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
    let noise = dot(matrix, matrix) * 1e-24;
    for _ in 0..30 {
        let mut settled = true;
        for i in 1..right_side.len() {
            let (above, rest) = matrix.split_at_mut(i * columns);
            let row = &mut rest[..columns];
            for (j, other) in above.chunks_exact_mut(columns).enumerate() {
                let (a, b, overlap) = (dot(other, other), dot(row, row), dot(other, row));
                if a.min(b) <= noise || overlap * overlap <= 1e-22 * a * b {
                    continue;
                }
                settled = false;
                let cotangent = (b - a) / (2.0 * overlap);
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
