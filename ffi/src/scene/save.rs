use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::path::Path;

use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_formats::{write_atomically, write_myo, write_smpx};

use super::handle::myo_scene;
use crate::args::{given, text};
use crate::blob::{self, myo_blob};
use crate::status::{Result, guard, invalid, myo_status};

/// So that no file is written that would fail to open.
fn checked(scene: Option<&myo_scene>) -> Result<&Scene> {
    let scene = &given(scene, "scene")?.content;
    Rig::check(scene)?;
    Ok(scene)
}

/// Writes a rig file, whole or not at all. `path` must end in ".myo", and the scene must make a valid rig.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_save(scene: Option<&myo_scene>, path: *const c_char) -> myo_status {
    guard(|| {
        // SAFETY: `path` ends in NUL, and is borrowed only until the rig file is written.
        let (path, scene) = (unsafe { output_path(path, ".myo") }?, checked(scene)?);
        Ok(write_atomically(path, |file| write_myo(file, scene))?)
    })
}

/// The bytes that myo_scene_save would write. Free them with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_save_memory(
    scene: Option<&myo_scene>,
    bytes: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (slot, scene) = (given(bytes, "bytes")?, checked(scene)?);
        blob::fill(slot, |out| write_myo(out, scene))
    })
}

/// Writes one mesh with the simplex definition as Blur's container, whole or not at all. `path` must end in ".smpx".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_save_smpx(
    scene: Option<&myo_scene>,
    mesh: usize,
    path: *const c_char,
) -> myo_status {
    guard(|| {
        // SAFETY: `path` ends in NUL, and is borrowed only until the `.smpx` is written.
        let path = unsafe { output_path(path, ".smpx") }?;
        given(scene, "scene")?.mesh(mesh)?;
        let scene = checked(scene)?;
        Ok(write_atomically(path, |file| write_smpx(file, scene, mesh))?)
    })
}

unsafe fn output_path<'a>(path: *const c_char, extension: &str) -> Result<&'a Path> {
    // SAFETY: the caller promises that `path` ends in NUL and outlives the result.
    let path = unsafe { text(path, "path") }?;
    if path.to_lowercase().ends_with(extension) {
        return Ok(Path::new(path));
    }
    Err(invalid(path, format_args!("the name must end in {extension}, which is the format written")))
}
