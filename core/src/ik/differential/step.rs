//! One step of each method, after Buss, "Introduction to inverse kinematics with Jacobian transpose,
//! pseudoinverse and damped least squares methods", 2004.

use super::dense::{add_scaled, cholesky_solve, dot, orthogonalise_rows};

/// The pseudo-inverse leaves out singular values below this fraction of the largest. Less takes wild steps near a
/// singular pose, and more gives up directions that the limb could move in.
const SINGULAR_CUTOFF: f64 = 1e-4;

/// Those of the [`Method`](crate::ik::Method)s that are differential.
#[derive(Debug, Clone, Copy)]
pub(in crate::ik) enum Step {
    Tikhonov,
    PseudoInverse,
    Kernel,
}

impl Step {
    /// How many numbers [`Self::step`] needs for its matrix.
    pub(super) fn workspace_len(self, rows: usize, columns: usize) -> usize {
        match self {
            Self::Tikhonov => columns * columns,
            Self::Kernel => rows * rows,
            Self::PseudoInverse => 0,
        }
    }

    /// Fills `step`. `jacobian` has a row for each of `errors`; both are overwritten.
    pub(super) fn step(
        self,
        jacobian: &mut [f64],
        errors: &mut [f64],
        alpha: f64,
        workspace: &mut [f64],
        step: &mut [f64],
    ) {
        let (rows, columns) = (errors.len(), step.len());
        let matrix = &mut workspace[..self.workspace_len(rows, columns)];
        match self {
            Self::Tikhonov => {
                matrix.fill(0.0);
                for (i, normal_row) in matrix.chunks_exact_mut(columns).enumerate() {
                    for row in jacobian.chunks_exact(columns).filter(|row| row[i] != 0.0) {
                        add_scaled(&mut normal_row[..=i], row[i], row);
                    }
                    normal_row[i] += alpha;
                }
                sum_rows(jacobian, errors, step);
                cholesky_solve(matrix, step);
            }
            Self::Kernel => {
                for (i, row) in jacobian.chunks_exact(columns).enumerate() {
                    for (j, other) in jacobian.chunks_exact(columns).take(i + 1).enumerate() {
                        matrix[i * rows + j] = dot(row, other);
                    }
                    matrix[i * rows + i] += alpha;
                }
                cholesky_solve(matrix, errors);
                sum_rows(jacobian, errors, step);
            }
            Self::PseudoInverse => {
                orthogonalise_rows(jacobian, columns, errors);
                let squares = jacobian.chunks_exact(columns).map(|row| dot(row, row));
                let cutoff = squares.clone().fold(0.0, f64::max) * SINGULAR_CUTOFF.powi(2);
                for (error, square) in errors.iter_mut().zip(squares) {
                    *error = if square > cutoff { *error / square } else { 0.0 };
                }
                sum_rows(jacobian, errors, step);
            }
        }
    }
}

/// `sum = matrixᵀ · weights`
fn sum_rows(matrix: &[f64], weights: &[f64], sum: &mut [f64]) {
    sum.fill(0.0);
    for (row, &weight) in matrix.chunks_exact(sum.len()).zip(weights) {
        add_scaled(sum, weight, row);
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;

    #[test]
    fn steps_match_nalgebra_at_full_and_deficient_rank() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let (rows, columns) = (rng.usize(1..10), rng.usize(1..14));
            let rank = rng.usize(1..=rows.min(columns));
            let mut random = |r, c| DMatrix::from_fn(r, c, |_, _| rng.f64() - 0.5);
            let jacobian = random(rows, rank).qr().q() * random(columns, rank).qr().q().transpose();
            let jacobian = DMatrix::from_fn(rows, columns, |r, c| jacobian[(r, c)] * (1 + r) as f64);
            let errors = random(rows, 1);
            let normal = jacobian.transpose() * &jacobian + DMatrix::identity(columns, columns) * 0.01;
            let damped = normal.lu().solve(&(jacobian.transpose() * &errors)).unwrap();
            // The limit of vanishing damping, from the eigenvectors of JᵀJ.
            let mut eigen = (jacobian.transpose() * &jacobian).symmetric_eigen();
            eigen.eigenvalues.apply(|value| *value = if *value > 1e-9 { value.recip() } else { 0.0 });
            let undamped = eigen.recompose() * jacobian.transpose() * &errors;

            for (method, expected) in
                [(Step::Tikhonov, &damped), (Step::Kernel, &damped), (Step::PseudoInverse, &undamped)]
            {
                let mut step = DVector::zeros(columns);
                method.step(
                    jacobian.transpose().as_mut_slice(),
                    errors.clone().as_mut_slice(),
                    0.01,
                    &mut vec![0.0; method.workspace_len(rows, columns)],
                    step.as_mut_slice(),
                );
                assert!((step - expected).amax() < 1e-8, "{method:?} on {rows}×{columns} of rank {rank}");
            }
        }
    }
}
