//! `NODE`: the list of nodes.

use std::borrow::Cow;
use std::io;

use myoform_core::scene::Scene;
use myoform_core::skeleton::{Inherit, Matrix, Node, NodeKind, Pivots, RotateOrder, Rotation, Transform};
use serde::{Deserialize, Serialize};

use super::values::{AffineV1, QuatV1, convert, stored_enum};
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.nodes = convert(decode::<Vec<NodeV1>>(bytes)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&convert::<_, NodeV1>(&scene.nodes)).map(Some)
}

#[derive(Serialize, Deserialize)]
struct NodeV1<'a> {
    name: Cow<'a, str>,
    parent: Option<usize>,
    kind: KindV1,
    translation: [f64; 3],
    rotation: RotationV1,
    scale: [f64; 3],
    matrix: Option<MatrixV1>,
    pre_rotation: QuatV1,
    post_rotation: QuatV1,
    rotation_pivot: [f64; 3],
    rotation_offset: [f64; 3],
    scale_pivot: [f64; 3],
    scale_offset: [f64; 3],
    inherit: InheritV1,
}

#[derive(Serialize, Deserialize)]
enum RotationV1 {
    Euler { angles: [f64; 3], order: OrderV1 },
    Quaternion(QuatV1),
}

#[derive(Serialize, Deserialize)]
enum MatrixV1 {
    Local(AffineV1),
    World(AffineV1),
}

stored_enum!(KindV1 for NodeKind { Joint, EndSite, Other });
stored_enum!(OrderV1 for RotateOrder { Xyz, Yzx, Zxy, Xzy, Yxz, Zyx });
stored_enum!(InheritV1 for Inherit { Full, IgnoreParentScale, Componentwise });

impl<'a> From<&'a Node> for NodeV1<'a> {
    fn from(node: &'a Node) -> Self {
        let Node { transform, pivots, .. } = node;
        Self {
            name: Cow::from(&node.name),
            parent: node.parent,
            kind: node.kind.into(),
            translation: transform.translation.into(),
            rotation: match transform.rotation {
                Rotation::Euler { angles, order } => {
                    RotationV1::Euler { angles: angles.into(), order: order.into() }
                }
                Rotation::Quaternion(rotation) => RotationV1::Quaternion(rotation.into()),
            },
            scale: transform.scale.into(),
            matrix: transform.matrix.map(|matrix| match matrix {
                Matrix::Local(affine) => MatrixV1::Local(affine.into()),
                Matrix::World(affine) => MatrixV1::World(affine.into()),
            }),
            pre_rotation: node.pre_rotation.into(),
            post_rotation: node.post_rotation.into(),
            rotation_pivot: pivots.rotation_pivot.into(),
            rotation_offset: pivots.rotation_offset.into(),
            scale_pivot: pivots.scale_pivot.into(),
            scale_offset: pivots.scale_offset.into(),
            inherit: node.inherit.into(),
        }
    }
}

impl From<NodeV1<'_>> for Node {
    fn from(stored: NodeV1) -> Self {
        Self {
            name: stored.name.into_owned(),
            parent: stored.parent,
            kind: stored.kind.into(),
            transform: Transform {
                translation: stored.translation.into(),
                rotation: match stored.rotation {
                    RotationV1::Euler { angles, order } => {
                        Rotation::Euler { angles: angles.into(), order: order.into() }
                    }
                    RotationV1::Quaternion(rotation) => Rotation::Quaternion(rotation.into()),
                },
                scale: stored.scale.into(),
                matrix: stored.matrix.map(|matrix| match matrix {
                    MatrixV1::Local(affine) => Matrix::Local(affine.into()),
                    MatrixV1::World(affine) => Matrix::World(affine.into()),
                }),
            },
            pre_rotation: stored.pre_rotation.into(),
            post_rotation: stored.post_rotation.into(),
            pivots: Pivots {
                rotation_pivot: stored.rotation_pivot.into(),
                rotation_offset: stored.rotation_offset.into(),
                scale_pivot: stored.scale_pivot.into(),
                scale_offset: stored.scale_offset.into(),
            },
            inherit: stored.inherit.into(),
        }
    }
}
