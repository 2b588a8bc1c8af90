//! The description of a node and its transform.

use super::Rotation;
use crate::error::{Error, Result};
use crate::math::{Affine, Quat, Vec3};

/// Axes whose cosine is below this count as perpendicular. It allows for a matrix that was stored in single
/// precision; more would discard real shear.
const MAX_SHEAR: f64 = 1e-6;

/// One node of a rig's tree.
///
/// Its local matrix is FBX's, of which Maya's, glTF's and BVH's are special cases:
///
/// ```text
/// translation · rotation_offset · rotation_pivot · pre_rotation · rotation · post_rotation
///     · rotation_pivot⁻¹ · scale_offset · scale_pivot · scale · scale_pivot⁻¹
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// The name, which may be empty and need not be unique.
    pub name: String,
    /// Index of the parent, which may come later in the list.
    pub parent: Option<usize>,
    /// What the node is for.
    pub kind: NodeKind,
    /// The stored pose.
    pub transform: Transform,
    /// Maya's joint orient.
    pub pre_rotation: Quat,
    /// Maya's rotate axis; the inverse of FBX's `PostRotation`.
    pub post_rotation: Quat,
    /// The points about which the node turns and scales.
    pub pivots: Pivots,
    /// How the parent's scale reaches this node.
    pub inherit: Inherit,
}

/// What a node is for. Every kind can be animated and can carry skin.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum NodeKind {
    /// A bone of the skeleton. Only these are turned by IK.
    #[default]
    Joint,
    /// The tip of a last bone, as in BVH.
    EndSite,
    /// A group, a prop or the holder of a mesh.
    Other,
}

/// The part of a node that is posed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transform {
    /// The translation, in the parent's frame.
    pub translation: Vec3,
    /// The rotation, which is applied between the node's pre- and post-rotation.
    pub rotation: Rotation,
    /// The scale along the node's own axes. It may be zero or negative.
    pub scale: Vec3,
    /// A matrix that takes the place of everything else about the node.
    pub matrix: Option<Matrix>,
}

/// A node's matrix, given outright. It may hold shear.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Matrix {
    /// From the node's frame to its parent's.
    Local(Affine),
    /// From the node's frame to the world.
    World(Affine),
}

/// Maya's and FBX's pivots. All zero by default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pivots {
    /// The point that rotation leaves in place.
    pub rotation_pivot: Vec3,
    /// A translation that is added after rotating.
    pub rotation_offset: Vec3,
    /// The point that scaling leaves in place.
    pub scale_pivot: Vec3,
    /// A translation that is added after scaling.
    pub scale_offset: Vec3,
}

/// How a parent's scale reaches its child. The child's position follows it in every mode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Inherit {
    /// The product of the matrices, which shears a turned child. FBX's `RSrs`.
    #[default]
    Full,
    /// The parent's own scale is left out: Maya's segment scale compensation, FBX's `Rrs`.
    IgnoreParentScale,
    /// The scales multiply axis by axis, without shear. FBX's `RrSs`.
    Componentwise,
}

impl Default for Transform {
    fn default() -> Self {
        Self {
            translation: Vec3::zeros(),
            rotation: Rotation::default(),
            scale: Vec3::repeat(1.0),
            matrix: None,
        }
    }
}

impl Transform {
    /// Translation, rotation and scale if they can express `local`; otherwise the matrix itself.
    pub fn from_matrix(local: Affine) -> Self {
        let mut scale = Vec3::from_fn(|axis, _| local.linear.column(axis).norm());
        scale.x = scale.x.copysign(local.linear.determinant());
        let axes = [0, 1, 2].map(|axis| local.linear.column(axis) / scale[axis]);
        // A zero scale makes an axis NaN, which also fails this test.
        if !(0..3).all(|axis| axes[axis].dot(&axes[(axis + 1) % 3]).abs() < MAX_SHEAR) {
            return Self { matrix: Some(Matrix::Local(local)), ..Self::default() };
        }
        let rotation = Quat::new_normalize(*Quat::from_basis_unchecked(&axes));
        Self { translation: local.translation, rotation: Rotation::Quaternion(rotation), scale, matrix: None }
    }

    #[inline]
    pub(super) fn check(&self, node: usize) -> Result<()> {
        if self.is_finite() {
            return Ok(());
        }
        Err(Error::new(format!("node {node}"), "its transform is not finite"))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.translation.iter().chain(&self.scale).all(|number| number.is_finite())
            && self.rotation.is_finite()
            && self.matrix.is_none_or(|(Matrix::Local(matrix) | Matrix::World(matrix))| matrix.is_finite())
    }
}

impl Node {
    /// A joint at `translation` from its parent, with nothing else set.
    pub fn joint(name: impl Into<String>, parent: Option<usize>, translation: Vec3) -> Self {
        let transform = Transform { translation, ..Transform::default() };
        Self { name: name.into(), parent, transform, ..Self::default() }
    }

    pub(super) fn is_finite(&self) -> bool {
        let Pivots { rotation_pivot, rotation_offset, scale_pivot, scale_offset } = &self.pivots;
        let pivots = [rotation_pivot, rotation_offset, scale_pivot, scale_offset].into_iter().flatten();
        let rotations = self.pre_rotation.coords.iter().chain(&self.post_rotation.coords);
        self.transform.is_finite() && pivots.chain(rotations).all(|number| number.is_finite())
    }
}
