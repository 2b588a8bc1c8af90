//! A transform in half the memory, with every bit that evaluation reads.

use crate::math::{Affine, Quat, Vec3};
use crate::skeleton::{Matrix, RotateOrder, Rotation, Transform};

/// Twelve numbers, and then which form they have: a matrix, or else a translation, a rotation and a scale.
pub(super) type Stored = [f64; WIDTH];
pub(super) const WIDTH: usize = 13;

const LOCAL_MATRIX: f64 = -1.0;
const WORLD_MATRIX: f64 = -2.0;
/// Euler angles have their order's index instead.
const QUATERNION: f64 = -3.0;

#[inline(always)]
pub(super) fn pack(transform: &Transform) -> Stored {
    let Transform { translation: t, scale: s, .. } = transform;
    match (&transform.matrix, &transform.rotation) {
        (None, Rotation::Quaternion(q)) => {
            [t.x, t.y, t.z, q.i, q.j, q.k, q.w, s.x, s.y, s.z, 0.0, 0.0, QUATERNION]
        }
        (None, Rotation::Euler { angles: r, order }) => {
            [t.x, t.y, t.z, r.x, r.y, r.z, 0.0, s.x, s.y, s.z, 0.0, 0.0, f64::from(*order as u8)]
        }
        (Some(matrix @ (Matrix::Local(rows) | Matrix::World(rows))), _) => {
            let mut stored =
                [if matches!(matrix, Matrix::Local(_)) { LOCAL_MATRIX } else { WORLD_MATRIX }; 13];
            stored[..12].copy_from_slice(rows.to_rows().as_flattened());
            stored
        }
    }
}

/// A matrix overrides the rest of a transform, so the rest is not kept, and comes from `otherwise`.
#[inline(always)]
pub(super) fn unpack(stored: &Stored, otherwise: &Transform, transform: &mut Transform) {
    let [x, y, z, i, j, k, w, sx, sy, sz, a, b, form] = *stored;
    let rows = || Affine::from_rows([[x, y, z, i], [j, k, w, sx], [sy, sz, a, b]]);
    // Field by field, because most of a transform is its unused matrix.
    (transform.translation, transform.scale, transform.matrix) =
        (Vec3::new(x, y, z), Vec3::new(sx, sy, sz), None);
    match form {
        QUATERNION => transform.rotation = Rotation::Quaternion(Quat::new_unchecked([i, j, k, w].into())),
        LOCAL_MATRIX => *transform = Transform { matrix: Some(Matrix::Local(rows())), ..*otherwise },
        WORLD_MATRIX => *transform = Transform { matrix: Some(Matrix::World(rows())), ..*otherwise },
        order => {
            transform.rotation =
                Rotation::Euler { angles: Vec3::new(i, j, k), order: RotateOrder::ALL[order as usize] }
        }
    }
}
