//! What a scene keeps for the files that are baked from it: materials, hard edges and further texture coordinates.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use myoform_core::scene::Shading;
use myoform_formats::{face_materials, load, only_materials, write_materials};
use serde::{Deserialize, Serialize};

use super::handle::myo_scene;
use crate::args::{array, given, text};
use crate::blob::{self, myo_blob};
use crate::status::{guard, invalid, myo_status};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Document {
    normals: Vec<[f32; 3]>,
    uv_sets: Vec<Vec<[f32; 2]>>,
    colour_sets: Vec<Vec<[f32; 4]>>,
    materials: Vec<Option<u32>>,
}

/// Sets how a mesh is shaded, from a JSON object in which every list is optional.
///
/// "normals" has x, y and z for each corner, for hard edges. "uv_sets" has the sets after the first, and "colour_sets"
/// linear RGBA, each with a value for each corner. "materials" has the index of each face's material, or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_shading(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    json: *const c_char,
) -> myo_status {
    guard(|| {
        // SAFETY: `json` ends in NUL, and is parsed before the scene changes.
        let (scene, json) = (given(scene, "scene")?, unsafe { text(json, "json") }?);
        let Document { normals, uv_sets, colour_sets, materials } =
            serde_json::from_str(json).map_err(|error| invalid("the shading", error))?;
        let shading = Shading { normals, uv_sets, colour_sets, materials };
        shading.check(&scene.mesh(mesh)?.faces)?;
        scene.edit().meshes[mesh].shading = shading;
        Ok(())
    })
}

/// A mesh's shading, as myo_scene_set_shading takes it. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_shading(
    scene: Option<&myo_scene>,
    mesh: usize,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        let mesh = scene.mesh(mesh)?;
        blob::fill(given(json, "json")?, |out| {
            let Shading { normals, uv_sets, colour_sets, .. } = mesh.shading.clone();
            let materials = face_materials(mesh, &scene.content.appearance)?;
            Ok(serde_json::to_writer(out, &Document { normals, uv_sets, colour_sets, materials })?)
        })
    })
}

/// Gives the scene the materials and textures of a GLB, in their order. They replace all that it has kept of any
/// glTF or FBX file beside the rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_materials(
    scene: Option<&mut myo_scene>,
    glb: *const c_void,
    size: usize,
) -> myo_status {
    guard(|| {
        // SAFETY: `glb` has `size` bytes. The scene keeps no pointer to them.
        let (scene, bytes) = (given(scene, "scene")?, unsafe { array(glb.cast(), size, "glb") }?);
        let loaded = blob::read("materials.glb", bytes, load)?;
        let appearance = only_materials(&loaded.content.appearance).map_err(|error| invalid("glb", error))?;
        let content = scene.edit();
        content.appearance = appearance;
        content.meshes.iter_mut().for_each(|mesh| mesh.gltf_source = None);
        scene.warnings.extend(loaded.warnings);
        Ok(())
    })
}

/// The scene's materials and textures, as a GLB in which mesh i is a triangle with material i. Free it with
/// myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_materials(
    scene: Option<&myo_scene>,
    glb: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let appearance = &given(scene, "scene")?.content.appearance;
        blob::fill(given(glb, "glb")?, |out| write_materials(out, appearance))
    })
}
