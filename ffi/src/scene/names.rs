//! Counts, names and indices of a scene's parts.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::scene::Scene;

use super::handle::myo_scene;
use crate::args::{check_index, choose, given, text};
use crate::status::{Failure, MYO_ERROR_NOT_FOUND, Result, guard, myo_status};

/// One of MYO_KIND_*: a list in a scene, and in a rig made from it.
pub type myo_kind = u32;
/// Joints, and everything else that has a transform.
pub const MYO_KIND_NODE: myo_kind = 0;
/// Meshes.
pub const MYO_KIND_MESH: myo_kind = 1;
/// Clips.
pub const MYO_KIND_CLIP: myo_kind = 2;
/// The inputs of the simplex definition, and then the drivers' own sliders.
pub const MYO_KIND_SLIDER: myo_kind = 3;
/// The outputs of the simplex definition. The first is the rest shape.
pub const MYO_KIND_SIMPLEX_SHAPE: myo_kind = 4;
/// The points that take IK goals. Each has the name of its node.
pub const MYO_KIND_HANDLE: myo_kind = 5;
/// Levels of detail.
pub const MYO_KIND_LEVEL: myo_kind = 6;
/// Pose readers. Each has the name of its slider.
pub const MYO_KIND_READER: myo_kind = 7;
/// The named outputs of the drivers.
pub const MYO_KIND_OUTPUT: myo_kind = 8;

struct Names<'a> {
    kind: &'static str,
    count: usize,
    get: Box<dyn Fn(usize) -> &'a str + 'a>,
}

impl<'a> Names<'a> {
    fn of<T>(kind: &'static str, items: &'a [T], name: impl Fn(&'a T) -> &'a str + 'a) -> Self {
        Self { kind, count: items.len(), get: Box::new(move |index| name(&items[index])) }
    }

    fn listed(kind: &'static str, names: Vec<&'a str>) -> Self {
        Self { kind, count: names.len(), get: Box::new(move |index| names[index]) }
    }

    fn new(scene: &'a Scene, kind: myo_kind) -> Result<Self> {
        let word = choose(
            kind,
            &[
                "node",
                "mesh",
                "clip",
                "slider",
                "simplex shape",
                "IK handle",
                "level",
                "pose reader",
                "output",
            ],
            "kind",
        )?;
        let shapes = scene.simplex.as_ref().map_or(&[][..], |simplex| &simplex.shapes);
        Ok(match kind {
            MYO_KIND_NODE => Self::of(word, &scene.nodes, |node| &node.name),
            MYO_KIND_MESH => Self::of(word, &scene.meshes, |mesh| &mesh.name),
            MYO_KIND_CLIP => Self::of(word, &scene.clips, |clip| &clip.name),
            MYO_KIND_SLIDER => Self::listed(word, scene.slider_names()),
            MYO_KIND_OUTPUT => Self::listed(word, scene.drivers.outputs()),
            MYO_KIND_SIMPLEX_SHAPE => Self::of(word, shapes, |shape| &shape.name),
            MYO_KIND_HANDLE => Self::of(word, &scene.ik.handles, |handle| {
                scene.nodes.get(handle.node).map_or("", |node| &node.name)
            }),
            MYO_KIND_LEVEL => Self::of(word, &scene.levels, |level| &level.name),
            _ => Self::of(word, &scene.readers, |reader| &reader.slider),
        })
    }

    fn find(&self, name: &str) -> Result<usize> {
        let missing = || {
            Failure::new(
                MYO_ERROR_NOT_FOUND,
                format_args!("{} {name:?}", self.kind),
                "there is none of that name",
            )
        };
        (0..self.count).find(|&index| (self.get)(index) == name).ok_or_else(missing)
    }
}

/// Counts the scene's nodes, meshes, clips or other `kind` of item.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_count(
    scene: Option<&myo_scene>,
    kind: myo_kind,
    count: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        given(count, "count")?.write(Names::new(&given(scene, "scene")?.content, kind)?.count);
        Ok(())
    })
}

/// The name of an item. Names may be empty, and need not be unique.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_name(
    scene: Option<&myo_scene>,
    kind: myo_kind,
    index: usize,
    name: Option<&mut MaybeUninit<*const c_char>>,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        let names = Names::new(&scene.content, kind)?;
        given(name, "name")?.write(scene.lend_text((names.get)(check_index(
            index,
            names.count,
            names.kind,
        )?)));
        Ok(())
    })
}

/// The index of the first item of this `kind` that has this name, or MYO_ERROR_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_find(
    scene: Option<&myo_scene>,
    kind: myo_kind,
    name: *const c_char,
    index: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `name` ends in NUL. The scene may have lent it, and cannot change during this search.
        let name = unsafe { text(name, "name") }?;
        given(index, "index")?.write(Names::new(&given(scene, "scene")?.content, kind)?.find(name)?);
        Ok(())
    })
}

/// The first shape of a mesh that has this name, or MYO_ERROR_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_find_shape(
    scene: Option<&myo_scene>,
    mesh: usize,
    name: *const c_char,
    index: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `name` ends in NUL, and is only compared with the names of the mesh's shapes.
        let (mesh, name) = (given(scene, "scene")?.mesh(mesh)?, unsafe { text(name, "name") }?);
        given(index, "index")?.write(Names::of("shape", &mesh.shapes, |shape| &shape.name).find(name)?);
        Ok(())
    })
}
