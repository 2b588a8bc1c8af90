//! `MESH`: the list of meshes, with their shapes and skins. Later deformers have sections of their own.

use std::borrow::Cow;
use std::io;

use myoform_core::mesh::{Faces, Uvs};
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::shapes::{Shape, Target};
use serde::{Deserialize, Serialize};

use super::skin::SkinV1;
use super::values::{convert, try_convert};
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.meshes = convert(decode::<Vec<MeshV1>>(bytes)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&try_convert::<_, MeshV1>(&scene.meshes)?).map(Some)
}

#[derive(Serialize, Deserialize)]
struct MeshV1<'a> {
    name: Cow<'a, str>,
    gltf_source: Option<(usize, usize)>,
    points: Cow<'a, [[f32; 3]]>,
    normals: Cow<'a, [[f32; 3]]>,
    face_sizes: Cow<'a, [u32]>,
    face_corners: Cow<'a, [u32]>,
    uvs: Option<UvsV1<'a>>,
    weld: Cow<'a, [u32]>,
    shapes: Vec<ShapeV1<'a>>,
    attachment: AttachmentV1<'a>,
}

#[derive(Serialize, Deserialize)]
struct UvsV1<'a> {
    values: Cow<'a, [[f32; 2]]>,
    corners: Cow<'a, [u32]>,
}

#[derive(Serialize, Deserialize)]
struct ShapeV1<'a> {
    name: Cow<'a, str>,
    weight: f64,
    targets: Vec<TargetV1<'a>>,
}

#[derive(Serialize, Deserialize)]
struct TargetV1<'a> {
    at_weight: f64,
    vertices: Cow<'a, [u32]>,
    point_deltas: Cow<'a, [[f32; 3]]>,
    normal_deltas: Cow<'a, [[f32; 3]]>,
}

#[derive(Serialize, Deserialize)]
enum AttachmentV1<'a> {
    World,
    Node(usize),
    Skin(Box<SkinV1<'a>>),
}

impl<'a> TryFrom<&'a Mesh> for MeshV1<'a> {
    type Error = io::Error;

    fn try_from(mesh: &'a Mesh) -> io::Result<Self> {
        // Every field is named, so that a new one does not compile until it has a place in some section.
        let Mesh {
            name,
            gltf_source,
            points,
            normals,
            faces,
            uvs,
            weld,
            shapes,
            attachment,
            tangents: _,
            mush: _,
            shading: _,
            is_hidden: _,
        } = mesh;
        Ok(Self {
            name: Cow::from(name),
            gltf_source: *gltf_source,
            points: Cow::from(points),
            normals: Cow::from(normals),
            face_sizes: Cow::from(&faces.sizes),
            face_corners: Cow::from(&faces.corners),
            uvs: uvs
                .as_ref()
                .map(|uvs| UvsV1 { values: Cow::from(&uvs.values), corners: Cow::from(&uvs.corners) }),
            weld: Cow::from(weld),
            shapes: convert(shapes),
            attachment: match attachment {
                Attachment::World => AttachmentV1::World,
                Attachment::Node(node) => AttachmentV1::Node(*node),
                Attachment::Skin(skin) => AttachmentV1::Skin(Box::new(skin.as_ref().try_into()?)),
            },
        })
    }
}

impl From<MeshV1<'_>> for Mesh {
    fn from(stored: MeshV1) -> Self {
        Self {
            name: stored.name.into_owned(),
            gltf_source: stored.gltf_source,
            points: stored.points.into_owned(),
            normals: stored.normals.into_owned(),
            faces: Faces { sizes: stored.face_sizes.into_owned(), corners: stored.face_corners.into_owned() },
            uvs: stored
                .uvs
                .map(|uvs| Uvs { values: uvs.values.into_owned(), corners: uvs.corners.into_owned() }),
            weld: stored.weld.into_owned(),
            shapes: convert(stored.shapes),
            attachment: match stored.attachment {
                AttachmentV1::World => Attachment::World,
                AttachmentV1::Node(node) => Attachment::Node(node),
                AttachmentV1::Skin(skin) => Attachment::Skin(Box::new((*skin).into())),
            },
            // Other sections fill in the rest.
            ..Self::default()
        }
    }
}

impl<'a> From<&'a Shape> for ShapeV1<'a> {
    fn from(shape: &'a Shape) -> Self {
        let target = |target: &'a Target| TargetV1 {
            at_weight: target.at_weight,
            vertices: Cow::from(&target.vertices),
            point_deltas: Cow::from(&target.point_deltas),
            normal_deltas: Cow::from(&target.normal_deltas),
        };
        Self {
            name: Cow::from(&shape.name),
            weight: shape.weight,
            targets: shape.targets.iter().map(target).collect(),
        }
    }
}

impl From<ShapeV1<'_>> for Shape {
    fn from(stored: ShapeV1) -> Self {
        let target = |target: TargetV1| Target {
            at_weight: target.at_weight,
            vertices: target.vertices.into_owned(),
            point_deltas: target.point_deltas.into_owned(),
            normal_deltas: target.normal_deltas.into_owned(),
        };
        Self {
            name: stored.name.into_owned(),
            weight: stored.weight,
            targets: stored.targets.into_iter().map(target).collect(),
        }
    }
}
