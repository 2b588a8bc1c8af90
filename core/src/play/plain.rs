//! Transforms as engines have them: a translation, a rotation and a scale, with a node's pivots and its pre- and
//! post-rotation folded in.

use myoform_kernels::pose::{Local, Matrix as Rows, Pose};

use crate::math::{Affine, Mat3, Quat, Vec3, widen};
use crate::skeleton::{Matrix, Node, Pivots, Rotation, Skeleton, Transform};

#[derive(Debug, Clone, Copy)]
pub(super) struct Plain {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Plain {
    /// The same matrix as `local` gives node `index`, unless that has shear.
    pub fn fold(skeleton: &Skeleton, index: usize, node: &Node, local: &Transform) -> Self {
        if let Some(Matrix::Local(matrix) | Matrix::World(matrix)) = local.matrix {
            let parts = Transform::from_matrix(matrix);
            return Self {
                translation: matrix.translation,
                rotation: parts.rotation.quaternion(),
                scale: parts.scale,
            };
        }
        let has_pivots = node.pivots != Pivots::default();
        Self {
            translation: if has_pivots {
                skeleton.local_matrix(index, local).translation
            } else {
                local.translation
            },
            rotation: node.pre_rotation * local.rotation.quaternion() * node.post_rotation,
            scale: local.scale,
        }
    }

    /// The inverse of [`Self::fold`], in the form that the node is stored in.
    pub fn unfold(&self, skeleton: &Skeleton, index: usize, node: &Node) -> Transform {
        match node.transform.matrix {
            Some(_) if is_fixed(node) => return node.transform,
            Some(_) => return Transform { matrix: Some(Matrix::Local(self.matrix())), ..node.transform },
            None => {}
        }
        let mut local = Transform { translation: Vec3::zeros(), scale: self.scale, ..node.transform };
        local.rotation.set(node.pre_rotation.inverse() * self.rotation * node.post_rotation.inverse());
        if node.pivots != Pivots::default() {
            local.translation = -skeleton.local_matrix(index, &local).translation;
        }
        local.translation += self.translation;
        local
    }

    #[inline(always)]
    pub fn matrix(&self) -> Affine {
        let linear = self.rotation.to_rotation_matrix().into_inner();
        let linear = Mat3::from_fn(|row, column| linear[(row, column)] * self.scale[column]);
        Affine { linear, translation: self.translation }
    }

    /// For a node that has nothing to fold.
    pub fn transform(&self) -> Transform {
        let Self { translation, rotation, scale } = *self;
        Transform { translation, rotation: Rotation::Quaternion(rotation), scale, matrix: None }
    }
}

/// Folds a transform for each node.
pub(super) fn fold_pose(skeleton: &Skeleton, nodes: &[Node], locals: &[Transform], values: &[f32]) -> Pose {
    let fold = |(index, local)| Local::from(Plain::fold(skeleton, index, &nodes[index], local));
    Pose::new(&locals.iter().enumerate().map(fold).collect::<Vec<_>>(), values)
}

/// Whether a node is stored as a matrix that no translation, rotation and scale give. Such a node cannot be posed.
pub(super) fn is_fixed(node: &Node) -> bool {
    match node.transform.matrix {
        Some(Matrix::Local(matrix)) => Transform::from_matrix(matrix).matrix.is_some(),
        matrix => matrix.is_some(),
    }
}

impl From<Local> for Plain {
    #[inline(always)]
    fn from(Local { translation, rotation, scale }: Local) -> Self {
        let mut rotation = Quat::new_unchecked(rotation.map(f64::from).into());
        rotation.renormalize_fast();
        Self { translation: widen(&translation), rotation, scale: widen(&scale) }
    }
}

impl From<Plain> for Local {
    #[inline(always)]
    fn from(Plain { translation, rotation, scale }: Plain) -> Self {
        Self {
            translation: translation.cast().into(),
            rotation: rotation.coords.cast().into(),
            scale: scale.cast().into(),
        }
    }
}

pub(super) fn narrow(matrix: &Affine) -> Rows {
    matrix.to_rows().map(|row| row.map(|number| number as f32))
}

pub(super) fn widen_rows(rows: &Rows) -> Affine {
    Affine::from_rows(rows.map(|row| row.map(f64::from)))
}
