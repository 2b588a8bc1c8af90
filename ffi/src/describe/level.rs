use std::ffi::c_char;
use std::ptr::null;

use myoform_core::scene::{Level, Stage};

use crate::args::{self, NONE, array, check_flags, check_index, given, start_of, text, unless_none};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// Any of MYO_STAGE_*, joined by |.
pub type myo_stages = u64;
/// Without it, goals are ignored.
pub const MYO_STAGE_IK: myo_stages = 1;
/// Without it, no node is posed.
pub const MYO_STAGE_FK: myo_stages = 2;
/// Without it, sliders are ignored.
pub const MYO_STAGE_SIMPLEX: myo_stages = 4;
/// Without it, every shape's weight is 0.
pub const MYO_STAGE_SHAPES: myo_stages = 8;
/// Without it, vertices are not skinned.
pub const MYO_STAGE_SKIN: myo_stages = 16;
/// Without it, or without the skin, meshes are not mushed.
pub const MYO_STAGE_MUSH: myo_stages = 32;
const STAGES: [Stage; 6] = [Stage::Ik, Stage::Fk, Stage::Simplex, Stage::Shapes, Stage::Skin, Stage::Mush];

/// A level of detail: the parts of a rig that are worth evaluating at some distance. A scene holds up to 32.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_level {
    /// Set by myo_level_init.
    pub struct_size: usize,
    /// May be null.
    pub name: *const c_char,
    /// The number of entries in the next field, or MYO_ALL, the default, to keep all.
    pub mesh_count: usize,
    /// The meshes that are deformed. The points and normals of the others are not written.
    pub meshes: *const usize,
    /// The number of entries in the next field, or MYO_ALL, the default, to keep all.
    pub node_count: usize,
    /// The nodes that are posed, with their ancestors and, if IK runs, its handles. Each of the others follows its
    /// parent rigidly, as in the stored pose.
    pub nodes: *const usize,
    /// The number of entries in the next field, or MYO_ALL, the default, to keep all.
    pub shape_count: usize,
    /// The shapes that get a weight, by name, on those meshes and in the simplex definition. The others get 0.
    pub shapes: *const *const c_char,
    /// The stages that do not run.
    pub skipped: myo_stages,
}

impl Default for myo_level {
    fn default() -> Self {
        Self::new(&Level::default(), null(), null())
    }
}

size_tagged! { myo_level: name, mesh_count, meshes, node_count, nodes, shape_count, shapes, skipped }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_level_init(level: *mut myo_level, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_level`, so `level` has that many writable bytes.
    unsafe { tagged::init(level, size) }
}

impl myo_level {
    fn new(level: &Level, name: *const c_char, shapes: *const *const c_char) -> Self {
        let list = |indices: &Option<Vec<usize>>| {
            indices.as_ref().map_or((NONE, null()), |indices| (indices.len(), start_of(indices)))
        };
        let ((mesh_count, meshes), (node_count, nodes)) = (list(&level.meshes), list(&level.nodes));
        let shape_count = level.shapes.as_ref().map_or(NONE, Vec::len);
        let skipped =
            (0..).zip(STAGES).map(|(bit, stage)| u64::from(level.skipped.contains(&stage)) << bit).sum();
        Self {
            struct_size: size_of::<Self>(),
            name,
            mesh_count,
            meshes,
            node_count,
            nodes,
            shape_count,
            shapes,
            skipped,
        }
    }

    unsafe fn convert(self) -> Result<Level> {
        check_flags(self.skipped, STAGES.len(), "skipped")?;
        let skipped = (0..)
            .zip(STAGES)
            .filter(|(bit, _)| self.skipped >> bit & 1 == 1)
            .map(|(_, stage)| stage)
            .collect();
        // SAFETY: the caller promises each list's count of entries unless the count is MYO_ALL, in which case the
        // list is not read. Every name ends in NUL.
        unsafe {
            let list = |start, count, name| {
                unless_none(count).map(|count| array(start, count, name).map(Vec::from)).transpose()
            };
            let shapes = unless_none(self.shape_count).map(|count| {
                array(self.shapes, count, "shapes")?
                    .iter()
                    .map(|&name| text(name, "the name of a shape").map(String::from))
                    .collect()
            });
            Ok(Level {
                name: args::name(self.name)?,
                meshes: list(self.meshes, self.mesh_count, "meshes")?,
                nodes: list(self.nodes, self.node_count, "nodes")?,
                shapes: shapes.transpose()?,
                skipped,
            })
        }
    }
}

/// Appends a level of detail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_level(
    scene: Option<&mut myo_scene>,
    level: *const myo_level,
) -> myo_status {
    guard(|| {
        // SAFETY: `level` has its `struct_size` bytes, and its three lists are copied before the scene changes.
        let level = unsafe { tagged::read(level, "level")?.convert() }?;
        given(scene, "scene")?.edit().levels.push(level);
        Ok(())
    })
}

/// Reads a level of detail back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_level(
    scene: Option<&myo_scene>,
    index: usize,
    level: *mut myo_level,
) -> myo_status {
    guard(|| {
        // SAFETY: `level` is the host's struct to fill, writable for its `struct_size` bytes.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(level, "level") }?);
        let level = &scene.content.levels[check_index(index, scene.content.levels.len(), "level")?];
        let shapes = scene.lend(
            "shape names",
            [index, 0],
            level.shapes.iter().flatten().map(|name| scene.lend_text(name)),
        );
        receiver.fill(myo_level::new(level, scene.lend_text(&level.name), shapes))
    })
}

/// Removes a level of detail. The later ones move up.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_remove_level(scene: Option<&mut myo_scene>, index: usize) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        check_index(index, scene.content.levels.len(), "level")?;
        scene.edit().levels.remove(index);
        Ok(())
    })
}
