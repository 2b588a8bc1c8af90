//! `LOOK`: the scene's appearance and front axis, and each mesh's shading.

use std::borrow::Cow;
use std::io;

use myoform_core::scene::{Appearance, Mesh, Scene, Shading};
use serde::{Deserialize, Serialize};

use super::space::AxisV1;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;
use crate::{Error, Result, json, limits};

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, reader: &mut Reader) -> Result<()> {
    let LookV1 { front, gltf, views, omissions, meshes } = decode(bytes)?;
    if meshes.len() != scene.meshes.len() {
        return Err(Error::new(format!("it is for {} meshes, not {}", meshes.len(), scene.meshes.len())));
    }
    // Only a writer parses the document, and a shorter one cannot pass the limits on JSON.
    if gltf.len() > limits::JSON_OBJECTS {
        json::parse(gltf.as_bytes(), reader)?;
    }
    scene.front = front.map(Into::into);
    let views = views.into_iter().map(Into::into).collect();
    scene.appearance = Appearance { gltf: gltf.into_owned(), views, omissions: omissions.into_owned() };
    for (mesh, stored) in scene.meshes.iter_mut().zip(meshes) {
        mesh.is_hidden = stored.is_hidden;
        mesh.shading = Shading {
            normals: stored.normals.into_owned(),
            uv_sets: stored.uv_sets.into_owned(),
            colour_sets: stored.colour_sets.into_owned(),
            materials: stored.materials.into_owned(),
        };
    }
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let is_plain = |mesh: &Mesh| !mesh.is_hidden && mesh.shading == Shading::default();
    if scene.front.is_none() && scene.appearance == Appearance::default() && scene.meshes.iter().all(is_plain)
    {
        return Ok(None);
    }
    let Appearance { gltf, views, omissions } = &scene.appearance;
    let meshes = scene.meshes.iter().map(|mesh| {
        let Shading { normals, uv_sets, colour_sets, materials } = &mesh.shading;
        ShadingV1 {
            is_hidden: mesh.is_hidden,
            normals: normals.into(),
            uv_sets: uv_sets.into(),
            colour_sets: colour_sets.into(),
            materials: materials.into(),
        }
    });
    let look = LookV1 {
        front: scene.front.map(Into::into),
        gltf: gltf.into(),
        views: views.iter().map(|view| Cow::from(&**view)).collect(),
        omissions: omissions.into(),
        meshes: meshes.collect(),
    };
    encode(&look).map(Some)
}

#[derive(Serialize, Deserialize)]
struct LookV1<'a> {
    front: Option<AxisV1>,
    gltf: Cow<'a, str>,
    views: Vec<Cow<'a, [u8]>>,
    omissions: Cow<'a, [String]>,
    meshes: Vec<ShadingV1<'a>>,
}

#[derive(Serialize, Deserialize)]
struct ShadingV1<'a> {
    is_hidden: bool,
    normals: Cow<'a, [[f32; 3]]>,
    uv_sets: Cow<'a, [Vec<[f32; 2]>]>,
    colour_sets: Cow<'a, [Vec<[f32; 4]>]>,
    materials: Cow<'a, [Option<u32>]>,
}
