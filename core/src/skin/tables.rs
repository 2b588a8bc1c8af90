//! Fills the kernels' tables from the joints' matrices, once a frame.
//!
//! For dual quaternions each matrix is split by polar decomposition into a rigid part and a symmetric stretch.

use myoform_kernels::Row;
use myoform_kernels::skin::{DUAL, REAL, STRETCH, Tables, WHOLE};
use nalgebra::Quaternion;

use super::Convention;
use crate::math::{Affine, Mat3, Quat, Vec3, polar_rotation};

/// A stretch this close to the identity is taken for the rounding of a single-precision matrix. A smaller value would
/// send such joints through the slower kernel, and a larger one would drop real scale.
const RIGID_TOLERANCE: f64 = 1e-6;
/// A bind pose whose axes are further than this from orthonormal counts as sheared. Less would refuse matrices that a
/// file has rounded.
const MAX_BIND_SHEAR: f64 = 1e-4;

/// Tables in which no joint moves.
pub(super) fn at_rest(joint_count: usize) -> Tables {
    let (rigid, ..) = split(&Affine::IDENTITY, None);
    Tables {
        linear: vec![linear_row(&Affine::IDENTITY, WHOLE); joint_count + 1],
        rigid: vec![rigid; joint_count + 1],
        dual_gradients: vec![Row::default(); joint_count + 1],
    }
}

pub(super) fn fill_linear(tables: &mut Tables, matrices: &[Affine]) {
    for (row, matrix) in tables.linear.iter_mut().zip(matrices) {
        *row = linear_row(matrix, WHOLE);
    }
}

/// Returns whether any joint is stretched. `bones` is empty, or has an entry for each joint.
pub(super) fn fill_dual(
    tables: &mut Tables,
    matrices: &[Affine],
    convention: Convention,
    bones: &[Option<Mat3>],
) -> bool {
    let mut any_stretched = false;
    let mut bones = bones.iter().filter(|_| convention == Convention::Blender);
    for ((rigid, dual_gradients), matrix) in
        tables.rigid.iter_mut().zip(&mut tables.dual_gradients).zip(matrices)
    {
        let (row, rotation, excess) = split(matrix, bones.next().and_then(Option::as_ref));
        (*rigid, *dual_gradients) = (row, Row::default());
        let Some(excess) = excess else { continue };
        any_stretched = true;
        if convention == Convention::Blender {
            for (numbers, column) in dual_gradients.0.chunks_exact_mut(4).zip(excess.column_iter()) {
                numbers.copy_from_slice(&scaled(dual_part(column.into(), &rotation)));
            }
        }
    }
    any_stretched
}

pub(super) fn linear_row(matrix: &Affine, divisor: f32) -> Row {
    let mut row = Row::default();
    row.0[..12].copy_from_slice(
        matrix.to_rows().map(|row| row.map(|number| number as f32 / divisor)).as_flattened(),
    );
    row
}

/// The unit dual quaternion of a matrix, whose stretch is left out: the real part as xyzw, then the dual part.
pub fn dual_quaternion(matrix: &Affine) -> [[f64; 4]; 2] {
    let (rotation, _) = rotation_of(&matrix.linear, None);
    [rotation.coords.into(), dual_part(matrix.translation, &rotation).coords.into()]
}

/// The rotation of `linear` as a quaternion and, if `linear` also stretches, as a matrix.
fn rotation_of(linear: &Mat3, bone: Option<&Mat3>) -> (Quat, Option<Mat3>) {
    let is_rigid = (linear.tr_mul(linear) - Mat3::identity()).amax() < 2.0 * RIGID_TOLERANCE
        && linear.determinant() > 0.0;
    let turn = (!is_rigid).then(|| {
        bone.and_then(|bone| rotation_of_bone(linear, bone)).unwrap_or_else(|| polar_rotation(linear))
    });
    let matrix = nalgebra::Rotation3::from_matrix_unchecked(turn.unwrap_or(*linear));
    let mut rotation = Quat::from_rotation_matrix(&matrix);
    rotation.renormalize_fast();
    (rotation, turn)
}

/// The axes of a bone in its bind pose, or `None` if that pose is sheared or mirrored, which it never is in Blender.
pub(super) fn bone_axes(inverse_bind: &Affine) -> Option<Mat3> {
    let axes = inverse_bind.linear.transpose() / inverse_bind.linear.determinant().abs().cbrt();
    ((axes.tr_mul(&axes) - Mat3::identity()).amax() < MAX_BIND_SHEAR && axes.determinant() > 0.0)
        .then(|| polar_rotation(&axes))
}

/// Blender's rotation for a stretched bone: it follows the bone's y axis exactly, and its x as nearly as it can.
fn rotation_of_bone(linear: &Mat3, bone: &Mat3) -> Option<Mat3> {
    let posed = linear * bone;
    let y = posed.column(1).try_normalize(1e-9)?;
    let z = posed.column(0).cross(&y).try_normalize(1e-9)?;
    Some(Mat3::from_columns(&[y.cross(&z), y, z]) * bone.transpose())
}

/// The joint's `rigid` row, its rotation and, if it is stretched, its matrix less that rotation.
fn split(matrix: &Affine, bone: Option<&Mat3>) -> (Row, Quat, Option<Mat3>) {
    let (rotation, turn) = rotation_of(&matrix.linear, bone);
    let stretch = turn.map_or(Mat3::identity(), |turn| turn.tr_mul(&matrix.linear));
    // With Blender's choice of rotation the stretch need not be symmetric, but then only normals use it.
    let stretch = if bone.is_some() { stretch.symmetric_part() } else { stretch };
    let mut row = Row::default();
    row.0[REAL].copy_from_slice(&scaled(*rotation));
    row.0[DUAL].copy_from_slice(&scaled(dual_part(matrix.translation, &rotation)));
    row.0[STRETCH].copy_from_slice(
        &[(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)].map(|at| stretch[at] as f32 / WHOLE),
    );
    (row, rotation, turn.map(|turn| matrix.linear - turn))
}

fn dual_part(translation: Vec3, rotation: &Quat) -> Quaternion<f64> {
    Quaternion::from_imag(translation * 0.5) * rotation.quaternion()
}

fn scaled(quaternion: Quaternion<f64>) -> [f32; 4] {
    (quaternion.coords.cast() / WHOLE).into()
}
