//! The layout of what the kernels read of each joint.

use std::ops::Range;

use crate::simd::Row;

/// The columns of a row of [`Tables::rigid`] that hold the rotation, as xyzw.
pub const REAL: Range<usize> = 0..4;
/// The columns that hold the dual part, which encodes the translation.
pub const DUAL: Range<usize> = 4..8;
/// Two flags, which are not 0 if the joint is the first, or the second, of a pair whose quaternions have a negative
/// dot product. They are blended like the other columns, so only a vertex with both sums set can have such a pair.
pub const OPPOSITION: Range<usize> = 8..10;
/// The columns that hold the symmetric stretch, as xx, yy, zz, xy, xz, yz.
pub const STRETCH: Range<usize> = 10..16;

/// The joints' transforms in one frame.
///
/// Each table has a row for every joint, and a last row for a joint that never moves. All their numbers are divided
/// by [`WHOLE`](super::WHOLE), which is exact and saves scaling each weight.
#[derive(Debug, Clone, Default)]
pub struct Tables {
    /// The 3×4 matrix, row by row.
    pub linear: Vec<Row>,
    /// The dual quaternion and the stretch.
    pub rigid: Vec<Row>,
    /// For [`Convention::Blender`], the derivatives of the dual part by the vertex's x, y and z.
    pub dual_gradients: Vec<Row>,
}

/// Whose rules dual-quaternion skinning follows, for the quaternions' signs and for stretch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Convention {
    /// Signs follow the joint with the largest weight. The blended stretch is applied before the dual quaternion.
    #[default]
    Maya,
    /// Signs follow the sum so far, in influence order. Stretch becomes a translation of each vertex.
    Blender,
}
