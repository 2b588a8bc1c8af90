use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
#[cfg(feature = "tools")]
use myoform_formats::load;
#[cfg(not(feature = "tools"))]
use myoform_formats::load_myo as load;
use myoform_formats::{Disk, Error, Folders, Loaded};

use super::handle::myo_scene;
use crate::args::{Slot, array, given, hand_over, text, texts};
use crate::blob;
use crate::status::{Result, guard, myo_status};

fn hand_over_loaded(slot: Slot<*mut myo_scene>, path: &str, loaded: Loaded<Scene>) -> Result<()> {
    // A host reads arrays back by their counts and indices, so those of a bad file must never reach it.
    Rig::check(&loaded.content).map_err(|error| Error::from_core(Path::new(path), error))?;
    hand_over(slot, myo_scene::from(loaded))
}

/// Reads a rig file or any other format that its extension names. FBX needs a library built with it, and one
/// that is built for run time alone reads only rig files.
///
/// The file can make it read other files, such as textures, only in or under its own folder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_load(
    path: *const c_char,
    scene: Option<&mut MaybeUninit<*mut myo_scene>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `path` ends in NUL, and is only read while the file is loaded.
        let path = unsafe { text(path, "path") }?;
        hand_over_loaded(given(scene, "scene")?, path, load(Path::new(path), &Disk)?)
    })
}

/// As myo_scene_load, but the file may also name files in or under any of `count` folders.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_load_allowing(
    path: *const c_char,
    folders: *const *const c_char,
    count: usize,
    scene: Option<&mut MaybeUninit<*mut myo_scene>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `path` and each of the `count` folders end in NUL, and are only read while the file is loaded.
        let (path, folders) = unsafe { (text(path, "path")?, texts(folders, count, "folders")?) };
        let folders = Folders(folders.into_iter().map(Into::into).collect());
        hand_over_loaded(given(scene, "scene")?, path, load(Path::new(path), &folders)?)
    })
}

/// Reads the bytes of a file, and opens none. `name`, such as "hero.myo", gives the format and appears in messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_load_memory(
    data: *const c_void,
    size: usize,
    name: *const c_char,
    scene: Option<&mut MaybeUninit<*mut myo_scene>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `data` has `size` bytes, and `name` ends in NUL. The scene keeps no pointer to either.
        let (bytes, name) = unsafe { (array(data.cast(), size, "data")?, text(name, "name")?) };
        hand_over_loaded(given(scene, "scene")?, name, blob::read(name, bytes, load)?)
    })
}
