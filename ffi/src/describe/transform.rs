use myoform_core::math::Affine;
use myoform_core::skeleton::{Matrix, RotateOrder, Rotation, Transform};

use crate::args::{affine, choose, quaternion, value_of, vector};
use crate::status::Result;
use crate::tagged::AnyBits;

/// One of MYO_ROTATION_*. Euler orders are named as in Maya, by the axis that turns first, and are Maya's
/// `rotateOrder` plus 1.
pub type myo_rotation_form = u32;
/// x, y, z, w, of any length but 0.
pub const MYO_ROTATION_QUATERNION: myo_rotation_form = 0;
/// Angles about x, y and z, making Rz * Ry * Rx.
pub const MYO_ROTATION_XYZ: myo_rotation_form = 1;
/// Angles about x, y and z, making Rx * Rz * Ry.
pub const MYO_ROTATION_YZX: myo_rotation_form = 2;
/// Angles about x, y and z, making Ry * Rx * Rz.
pub const MYO_ROTATION_ZXY: myo_rotation_form = 3;
/// Angles about x, y and z, making Ry * Rz * Rx.
pub const MYO_ROTATION_XZY: myo_rotation_form = 4;
/// Angles about x, y and z, making Rz * Rx * Ry.
pub const MYO_ROTATION_YXZ: myo_rotation_form = 5;
/// Angles about x, y and z, making Rx * Ry * Rz.
pub const MYO_ROTATION_ZYX: myo_rotation_form = 6;
const ORDERS: [Option<RotateOrder>; 7] = {
    use RotateOrder::{Xyz, Xzy, Yxz, Yzx, Zxy, Zyx};
    [None, Some(Xyz), Some(Yzx), Some(Zxy), Some(Xzy), Some(Yxz), Some(Zyx)]
};

/// One of MYO_MATRIX_*: whether a transform's matrix takes the place of everything else about its node.
pub type myo_matrix_use = u32;
/// The matrix is ignored.
pub const MYO_MATRIX_UNUSED: myo_matrix_use = 0;
/// It maps from the node's frame to its parent's.
pub const MYO_MATRIX_LOCAL: myo_matrix_use = 1;
/// It maps from the node's frame to the world.
pub const MYO_MATRIX_WORLD: myo_matrix_use = 2;

/// The part of a node that is posed. Start from one that the library filled, or from a node's defaults.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_transform {
    /// In the parent's frame.
    pub translation: [f64; 3],
    /// As `rotation_form` says. Angles leave the last number unused.
    pub rotation: [f64; 4],
    /// Along the node's own axes. May be 0 or negative.
    pub scale: [f64; 3],
    /// As `matrix_use` says. It may hold shear.
    pub matrix: [[f64; 4]; 3],
    /// The form of `rotation`. IK writes its result in the same form.
    pub rotation_form: myo_rotation_form,
    /// Whether `matrix` is used. IK does not rotate a node that is given by a matrix.
    pub matrix_use: myo_matrix_use,
}

impl AnyBits for myo_transform {}

impl myo_transform {
    pub(crate) fn convert(&self) -> Result<Transform> {
        let [x, y, z, _] = self.rotation;
        let rotation = match choose(self.rotation_form, &ORDERS, "rotation_form")? {
            Some(order) => Rotation::Euler { angles: vector([x, y, z], "rotation")?, order },
            None => Rotation::Quaternion(quaternion(self.rotation, "rotation")?),
        };
        let uses = [None, Some(Matrix::Local as fn(Affine) -> Matrix), Some(Matrix::World)];
        let matrix = choose(self.matrix_use, &uses, "matrix_use")?
            .map(|wrap| affine(&self.matrix, "matrix").map(wrap));
        Ok(Transform {
            translation: vector(self.translation, "translation")?,
            rotation,
            scale: vector(self.scale, "scale")?,
            matrix: matrix.transpose()?,
        })
    }

    /// Converts each of `given`, which errors call `name`.
    pub(crate) fn convert_all<'a>(
        given: &'a [Self],
        name: &'a str,
    ) -> impl Iterator<Item = Result<Transform>> + 'a {
        let named = move |(index, transform): (usize, &Self)| {
            transform.convert().map_err(|failure| failure.within(format_args!("{name}[{index}]")))
        };
        given.iter().enumerate().map(named)
    }

    pub(crate) fn new(transform: &Transform) -> Self {
        let (rotation, order) = match transform.rotation {
            Rotation::Euler { angles, order } => (angles.push(0.0).into(), Some(order)),
            Rotation::Quaternion(quaternion) => (quaternion.coords.into(), None),
        };
        let (matrix, matrix_use) = match transform.matrix {
            None => (Affine::IDENTITY, MYO_MATRIX_UNUSED),
            Some(Matrix::Local(matrix)) => (matrix, MYO_MATRIX_LOCAL),
            Some(Matrix::World(matrix)) => (matrix, MYO_MATRIX_WORLD),
        };
        Self {
            translation: transform.translation.into(),
            rotation,
            scale: transform.scale.into(),
            matrix: matrix.to_rows(),
            rotation_form: value_of(order, &ORDERS),
            matrix_use,
        }
    }
}

/// Replaces the content of `converted` with the host's transforms. After an error it holds only some of them.
pub(crate) fn read_transforms(
    given: &[myo_transform],
    name: &str,
    converted: &mut Vec<Transform>,
) -> Result<()> {
    converted.clear();
    myo_transform::convert_all(given, name)
        .try_for_each(|transform| transform.map(|transform| converted.push(transform)))
}
