use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_tools::clips;
use myoform_tools::retarget::Retargeter;

use super::handle::myo_scene;
use super::retarget::{self, myo_retarget_flags};
use crate::args::{check_index, flag, given, json, text};
use crate::blob::{self, myo_blob};
use crate::status::{guard, myo_status};

/// Adds every clip of `motion` to `scene`, each under a name that no other has. A lone clip is named `name`. `map` and
/// `flags` are as in myo_scene_retarget.
///
/// `batch` is a JSON object with any of "edit", as in myo_scene_edit_clip; "replace", for a take to replace the clip of
/// its name; and "limits", with any of "foot_slide", "overlap" and "jump".
///
/// `report` gets a JSON list with each take's name, frames, match, figures, warnings and errors. A take that cannot be
/// fitted or breaks a limit has errors there, and does not fail the call. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_motion(
    scene: *mut myo_scene,
    motion: *const myo_scene,
    name: *const c_char,
    map: *const c_char,
    flags: myo_retarget_flags,
    batch: *const c_char,
    report: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: each is null or a live handle. The two may be one scene, so both are only read until the takes are
        // fitted.
        let (character, motion) =
            unsafe { (given(scene.as_ref(), "scene")?, given(motion.as_ref(), "motion")?) };
        let (character, motion, slot) = (&character.content, &motion.content, given(report, "report")?);
        // SAFETY: the host ends each of these three texts with NUL.
        let (name, batch, options) = unsafe {
            (text(name, "name")?, json(batch, "batch")?, retarget::options(character, motion, map, flags)?)
        };
        let takes = clips::fit((&Retargeter::new(character)?, character), motion, name, &options);
        // SAFETY: `scene` was found not to be null, and the shared borrows of it and of `motion` have ended.
        blob::report(Some(slot), &clips::add(unsafe { &mut *scene }.edit(), takes, &batch))
    })
}

/// Edits a clip. `edit` is a JSON object with any of "frames" (the first and the last to keep), "from_zero", "mirror",
/// "close_loop", "travel" ("in_place" or "root") and "root" (a node).
///
/// `notes` may be null. It gets a JSON list of sentences for the user. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_edit_clip(
    scene: Option<&mut myo_scene>,
    clip: usize,
    edit: *const c_char,
    notes: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `edit` ends in NUL, and is parsed before the scene changes.
        let edit = unsafe { json(edit, "edit") }?;
        blob::report(notes, &given(scene, "scene")?.change(|scene| Ok(clips::edit(scene, clip, &edit)?))?)
    })
}

/// Renames a clip. Another of that name is an error or, with `replace` 1, gives up its place to this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_rename_clip(
    scene: Option<&mut myo_scene>,
    clip: usize,
    new_name: *const c_char,
    replace: u32,
) -> myo_status {
    guard(|| {
        // SAFETY: `new_name` ends in NUL. If the scene lent it, `change` frees it only afterwards.
        let (name, replace) = (unsafe { text(new_name, "new_name") }?, flag(replace, "replace")?);
        given(scene, "scene")?.change(|scene| Ok(clips::name_clip(scene, clip, name, replace)?))
    })
}

/// Removes a clip. The later ones move up.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_remove_clip(scene: Option<&mut myo_scene>, index: usize) -> myo_status {
    guard(|| {
        given(scene, "scene")?.change(|scene| {
            scene.clips.remove(check_index(index, scene.clips.len(), "clip")?);
            Ok(())
        })
    })
}
