//! The compiled, shared rig.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

use myoform_core::rig::Rig;
use myoform_core::scene::Mesh;

use crate::args::{given, hand_over};
use crate::blob::{c_text, lines};
use crate::scene::myo_scene;
use crate::status::{destroy, guard, myo_status};

/// A scene, checked and packed. It never changes, and all its instances share it.
pub struct myo_rig(pub(crate) Arc<Shared>);

/// The rig, and the sizes that a host's buffers are checked against.
pub(crate) struct Shared {
    pub rig: Rig,
    pub meshes: Vec<MeshSizes>,
    pub node_count: usize,
    pub simplex_shape_count: usize,
    pub level_count: usize,
    warnings: CString,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct MeshSizes {
    pub vertices: usize,
    pub has_normals: bool,
    pub has_tangents: bool,
    pub shapes: usize,
    pub joints: usize,
}

impl MeshSizes {
    fn new(mesh: &Mesh) -> Self {
        let joints = mesh.skin().map_or(0, |skin| skin.joints.len());
        Self {
            vertices: mesh.points.len(),
            has_normals: !mesh.normals.is_empty(),
            has_tangents: !mesh.tangents.is_empty(),
            shapes: mesh.shapes.len(),
            joints,
        }
    }
}

/// Compiles a scene, which may be destroyed afterwards. The rig has the scene's indices.
///
/// If the scene was loaded from a file, shapes that lack normal deltas get them in the rig, so that a mesh's normals
/// follow its shapes. A scene that the host has described is taken exactly as it is.
#[unsafe(no_mangle)]
pub extern "C" fn myo_rig_create(
    scene: Option<&myo_scene>,
    rig: Option<&mut MaybeUninit<*mut myo_rig>>,
) -> myo_status {
    guard(|| {
        let (myo_scene { content: scene, is_loaded, .. }, slot) =
            (given(scene, "scene")?, given(rig, "rig")?);
        let rig = if *is_loaded { Rig::new(&*scene.with_normal_deltas()?)? } else { Rig::new(scene)? };
        let shared = Shared {
            meshes: scene.meshes.iter().map(MeshSizes::new).collect(),
            node_count: scene.nodes.len(),
            simplex_shape_count: scene.simplex.as_ref().map_or(0, |definition| definition.shapes.len()),
            level_count: scene.levels.len(),
            warnings: c_text(&lines(rig.warnings())),
            rig,
        };
        hand_over(slot, myo_rig(Arc::new(shared)))
    })
}

/// Releases the rig. Its memory is freed once its last instance is destroyed too.
#[unsafe(no_mangle)]
pub extern "C" fn myo_rig_destroy(rig: Option<Box<myo_rig>>) {
    destroy(rig);
}

/// Warnings about a rig that evaluates, but probably not as its author meant: one line each, or "". The text lasts as
/// long as `rig`.
#[unsafe(no_mangle)]
pub extern "C" fn myo_rig_get_warnings(
    rig: Option<&myo_rig>,
    text: Option<&mut MaybeUninit<*const c_char>>,
) -> myo_status {
    guard(|| {
        given(text, "text")?.write(given(rig, "rig")?.0.warnings.as_ptr());
        Ok(())
    })
}
