use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_formats::load_joint_map;
use myoform_tools::retarget::{Options, Retargeter};

use super::handle::myo_scene;
use crate::args::{flag, given, text};
use crate::blob::{self, myo_blob};
use crate::status::{guard, myo_status};

/// Appends to `scene` a clip of `motion`, fitted to its own skeleton. `map` is JSON that overrides the matching of
/// joints, or null. With `clean` at 1, a humanoid's feet are planted and its body is kept out of itself and the floor.
///
/// `report` gets JSON with the map and the clean-up's figures. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_retarget(
    scene: *mut myo_scene,
    motion: *const myo_scene,
    clip: usize,
    map: *const c_char,
    clean: u32,
    report: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: each is null or a live handle. The two may be one scene, so both are only read until the clip is
        // made.
        let (character, motion) =
            unsafe { (given(scene.as_ref(), "scene")?, given(motion.as_ref(), "motion")?) };
        let (character, motion, slot) = (&character.content, &motion.content, given(report, "report")?);
        let mut options = Options { clip, clean: flag(clean, "clean")?, ..Options::default() };
        if !map.is_null() {
            // SAFETY: `map` is not null here, and the host ends its JSON with NUL.
            let json = unsafe { text(map, "map") }?.as_bytes();

            options.map = blob::read("the joint map", json, |path, files| {
                load_joint_map(path, files, &character.nodes, &motion.nodes)
            })?
            .content;
        }
        let (clip, report) = Retargeter::new(character)?.retarget(motion, &options)?;
        blob::fill(slot, |out| Ok(serde_json::to_writer(out, &report)?))?;
        // SAFETY: `scene` was found not to be null, and the shared borrows of it and of `motion` have ended.
        unsafe { &mut *scene }.edit().clips.push(clip);
        Ok(())
    })
}
