//! The compiled, shared rig.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::Arc;

use myoform_core::play::{self, Player};
use myoform_core::rig::{Rig, Workspace};
use myoform_core::scene::Mesh;

use crate::args::{given, hand_over};
use crate::blob::{c_text, lines};
use crate::ik_request::Inputs;
use crate::scene::myo_scene;
use crate::spares::Spares;
use crate::status::{destroy, guard, invalid, myo_status};

/// As many as a backend can start.
const MAX_THREADS: usize = 1024;

/// A scene, checked and packed. It never changes, and all its instances share it.
pub struct myo_rig(pub(crate) Arc<Shared>);

/// The rig, and the sizes that a host's buffers are checked against.
pub(crate) struct Shared {
    pub rig: Rig,
    pub meshes: Vec<MeshSizes>,
    pub node_count: usize,
    pub simplex_shape_count: usize,
    pub level_count: usize,
    pub player: Player,
    /// Each thread that poses or evaluates borrows one of these for the call.
    pub memories: Spares<Box<Memory>>,
    pub scratches: Spares<Box<play::Scratch>>,
    warnings: CString,
}

/// What a call on an instance works in.
pub(crate) struct Memory {
    pub workspace: Workspace,
    /// A request is converted here first, so that a bad one leaves the pose as it was.
    pub request: Inputs,
}

impl Memory {
    pub fn new(rig: &Rig) -> Box<Self> {
        let pose = rig.pose();
        let mut request = Inputs::with_room(pose.goals.len());
        request.history.record(&pose.nodes, &pose.nodes, 0.0);
        Box::new(Self { workspace: Workspace::new(rig), request })
    }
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
        let (player, memories) = (Player::new(scene)?, Spares::default());
        memories.reserve(usize::from(!rig.instances_hold_vertices()), || Memory::new(&rig));
        let shared = Shared {
            memories,
            scratches: Spares::new(Box::new(player.scratch())),
            player,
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

/// Makes the working memory for this many threads to use the rig and its instances at once. The rig starts with enough
/// for one, and otherwise makes more during the first call that finds none free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_rig_reserve(rig: Option<&myo_rig>, threads: usize) -> myo_status {
    guard(|| {
        let Shared { rig, player, memories, scratches, .. } = &*given(rig, "rig")?.0;
        if threads > MAX_THREADS {
            return Err(invalid(
                "threads",
                format_args!("{threads} is more than the limit of {MAX_THREADS}"),
            ));
        }
        memories.reserve(if rig.instances_hold_vertices() { 0 } else { threads }, || Memory::new(rig));
        scratches.reserve(threads, || Box::new(player.scratch()));
        Ok(())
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
