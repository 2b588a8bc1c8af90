//! The parts of a scene that are passed as JSON.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::drivers::Drivers;
use myoform_core::ik::{self, Setup};
use myoform_core::simplex::{self, Definition};
use myoform_core::skeleton::{Node, Skeleton};
use myoform_formats::{
    Loaded, load_drivers, load_ik_setup, load_simplex, write_drivers, write_exact_ik_setup, write_simplex,
};

use super::handle::myo_scene;
use crate::args::{given, text};
use crate::blob::{self, myo_blob};
use crate::status::{Failure, MYO_ERROR_NOT_FOUND, Result, guard, myo_status};

pub(crate) unsafe fn read_simplex(json: *const c_char) -> Result<Loaded<Definition>> {
    // SAFETY: the caller promises that `json` ends in NUL. The definition keeps no pointer into it.
    blob::read("the simplex definition", unsafe { text(json, "json") }?.as_bytes(), load_simplex)
}

pub(crate) unsafe fn read_ik(json: *const c_char, nodes: &[Node]) -> Result<Loaded<Setup>> {
    // SAFETY: the caller promises that `json` ends in NUL. The set-up keeps no pointer into it.
    let json = unsafe { text(json, "json") }?;
    blob::read("the IK set-up", json.as_bytes(), |path, files| load_ik_setup(path, files, nodes))
}

pub(crate) unsafe fn read_drivers(json: *const c_char, nodes: &[Node]) -> Result<Loaded<Drivers>> {
    // SAFETY: the caller promises that `json` ends in NUL. The drivers keep no pointer into it.
    let json = unsafe { text(json, "json") }?;
    blob::read("the drivers", json.as_bytes(), |path, files| load_drivers(path, files, nodes))
}

/// Gives the scene its sliders, from a simplex definition. They drive the shapes of the same names, on every mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_simplex(
    scene: Option<&mut myo_scene>,
    json: *const c_char,
) -> myo_status {
    guard(|| {
        // SAFETY: `json` is a simplex definition that ends in NUL, and is parsed before the scene changes.
        let (scene, loaded) = (given(scene, "scene")?, unsafe { read_simplex(json) }?);
        simplex::Solver::new(&loaded.content)?;
        scene.edit().keeping_slider_keys(|scene| scene.simplex = Some(loaded.content));
        scene.warnings.extend(loaded.warnings);
        Ok(())
    })
}

/// The simplex definition, or MYO_ERROR_NOT_FOUND. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_simplex(
    scene: Option<&myo_scene>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (definition, slot) = (given(scene, "scene")?.content.simplex.as_ref(), given(json, "json")?);
        let definition = definition
            .ok_or_else(|| Failure::new(MYO_ERROR_NOT_FOUND, "scene", "it has no simplex definition"))?;
        blob::fill(slot, |out| write_simplex(out, definition))
    })
}

/// Gives the scene its IK set-up. That names nodes, so add those first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_ik(scene: Option<&mut myo_scene>, json: *const c_char) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        // SAFETY: `json` is an IK set-up that ends in NUL, and is parsed before the scene changes.
        let loaded = unsafe { read_ik(json, &scene.content.nodes) }?;
        ik::Solver::new(&Skeleton::new(&scene.content.nodes)?, &loaded.content)?;
        scene.edit().ik = loaded.content;
        scene.warnings.extend(loaded.warnings);
        Ok(())
    })
}

/// The IK set-up, which every scene has. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_ik(
    scene: Option<&myo_scene>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let scene = &given(scene, "scene")?.content;
        blob::fill(given(json, "json")?, |out| write_exact_ik_setup(out, &scene.ik, &scene.nodes))
    })
}

/// Gives the scene its drivers, in the format "myoform-drivers-1": twist joints, pose interpolators, sliders that
/// need no definition, and the joints and named outputs that weights drive. They name nodes, so add those first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_drivers(
    scene: Option<&mut myo_scene>,
    json: *const c_char,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        // SAFETY: `json` is a list of drivers that ends in NUL, and is parsed before the scene changes.
        let loaded = unsafe { read_drivers(json, &scene.content.nodes) }?;
        scene.edit().keeping_slider_keys(|scene| scene.drivers = loaded.content);
        scene.warnings.extend(loaded.warnings);
        Ok(())
    })
}

/// The drivers, whose lists may be empty. Free them with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_drivers(
    scene: Option<&myo_scene>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let scene = &given(scene, "scene")?.content;
        blob::fill(given(json, "json")?, |out| write_drivers(out, &scene.drivers, &scene.nodes))
    })
}
