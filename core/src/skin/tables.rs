//! What the kernels need to know of each joint, worked out once a frame.

use std::ops::Range;

use nalgebra::Quaternion;

use super::Convention;
use crate::math::{Affine, Mat3, Quat, Vec3, polar_rotation};
use crate::simd::Row;

/// In a row of [`Tables::rigid`]: the rotation, as xyzw.
pub(super) const REAL: Range<usize> = 0..4;
/// The dual part, which holds the translation.
pub(super) const DUAL: Range<usize> = 4..8;
/// The symmetric stretch, as xx, yy, zz, xy, xz, yz.
pub(super) const STRETCH: Range<usize> = 8..14;

/// A stretch this close to the identity is the rounding of single-precision matrices.
const RIGID_TOLERANCE: f64 = 1e-6;

/// Each table has a row for every joint, and a last one for the joint that never moves.
#[derive(Debug, Clone)]
pub(super) struct Tables {
    /// The 3×4 matrix, row by row.
    pub linear: Vec<Row>,
    /// The dual quaternion and the stretch.
    pub rigid: Vec<Row>,
    /// Blender's convention: what the dual part gains per unit of the vertex's x, y and z.
    pub drift: Vec<Row>,
    /// Flags that mark opposed pairs of joints.
    pub opposition: Vec<u64>,
    pub any_opposed: bool,
    pub any_stretched: bool,
    pub convention: Convention,
}

impl Tables {
    pub fn new(joint_count: usize) -> Self {
        let (rigid, ..) = split(&Affine::IDENTITY);
        Self {
            linear: vec![linear_row(&Affine::IDENTITY); joint_count + 1],
            rigid: vec![rigid; joint_count + 1],
            drift: vec![Row::default(); joint_count + 1],
            opposition: vec![0; joint_count + 1],
            any_opposed: false,
            any_stretched: false,
            convention: Convention::default(),
        }
    }

    pub fn fill_linear(&mut self, matrices: &[Affine]) {
        for (row, matrix) in self.linear.iter_mut().zip(matrices) {
            *row = linear_row(matrix);
        }
    }

    pub fn fill_dual(&mut self, matrices: &[Affine], convention: Convention) {
        (self.any_stretched, self.convention) = (false, convention);
        for ((rigid, drift), matrix) in self.rigid.iter_mut().zip(&mut self.drift).zip(matrices) {
            let (row, rotation, excess) = split(matrix);
            (*rigid, *drift) = (row, Row::default());
            let Some(excess) = excess else { continue };
            self.any_stretched = true;
            if convention == Convention::Blender {
                for (numbers, column) in drift.0.chunks_exact_mut(4).zip(excess.column_iter()) {
                    numbers.copy_from_slice(&dual_part(column.into(), &rotation));
                }
            }
        }
    }
}

pub(super) fn linear_row(matrix: &Affine) -> Row {
    let mut row = Row::default();
    row.0[..12].copy_from_slice(matrix.to_rows().map(|row| row.map(|number| number as f32)).as_flattened());
    row
}

/// The joint's `rigid` row, its rotation and, if it is stretched, its matrix less that rotation.
fn split(matrix: &Affine) -> (Row, Quat, Option<Mat3>) {
    let linear = matrix.linear;
    let is_rigid = (linear.tr_mul(&linear) - Mat3::identity()).amax() < 2.0 * RIGID_TOLERANCE
        && linear.determinant() > 0.0;
    let turn = if is_rigid { linear } else { polar_rotation(&linear) };
    let stretch = if is_rigid { Mat3::identity() } else { turn.tr_mul(&linear) };
    let mut rotation = Quat::from_rotation_matrix(&nalgebra::Rotation3::from_matrix_unchecked(turn));
    rotation.renormalize_fast();

    let mut row = Row::default();
    row.0[REAL].copy_from_slice(rotation.coords.cast().as_slice());
    row.0[DUAL].copy_from_slice(&dual_part(matrix.translation, &rotation));
    row.0[STRETCH]
        .copy_from_slice(&[(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)].map(|at| stretch[at] as f32));
    (row, rotation, (!is_rigid).then(|| linear - turn))
}

fn dual_part(translation: Vec3, rotation: &Quat) -> [f32; 4] {
    (Quaternion::from_imag(translation * 0.5) * rotation.quaternion()).coords.cast().into()
}
