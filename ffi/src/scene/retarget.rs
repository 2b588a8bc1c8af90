use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::scene::Scene;
use myoform_formats::load_joint_map;
use myoform_tools::humanoid::recognise;
use myoform_tools::retarget::{FirstFrame, Options, Retargeter};

use super::handle::myo_scene;
use crate::args::{given, text};
use crate::blob::{self, myo_blob};
use crate::status::{Result, guard, invalid, myo_status};

/// How a motion is retargeted: a sum of the following.
pub type myo_retarget_flags = u32;
/// A humanoid's feet are planted, and its limbs are kept out of its body and the floor.
pub const MYO_RETARGET_CLEAN: myo_retarget_flags = 1;
/// The first frame is a part of the motion. Without this or the next, it is left out if it is a calibration pose.
pub const MYO_RETARGET_KEEP_FIRST_FRAME: myo_retarget_flags = 2;
/// The first frame is left out.
pub const MYO_RETARGET_DROP_FIRST_FRAME: myo_retarget_flags = 4;

/// The scene's humanoid, as JSON: what it was recognised by, its rest pose, its up direction, and the node of each
/// part. It is `null` if there is none. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_recognise(
    scene: Option<&myo_scene>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (scene, slot) = (given(scene, "scene")?, given(json, "json")?);
        let humanoid = recognise(&scene.content)?;
        blob::fill(slot, |out| Ok(serde_json::to_writer(out, &humanoid)?))
    })
}

/// Appends to `scene` a clip of `motion`, fitted to its own skeleton. `map` is JSON that overrides the matching of
/// joints, or null.
///
/// `report` gets JSON with the map, the clean-up's figures and notes for the user. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_retarget(
    scene: *mut myo_scene,
    motion: *const myo_scene,
    clip: usize,
    map: *const c_char,
    flags: myo_retarget_flags,
    report: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: each is null or a live handle. The two may be one scene, so both are only read until the clip is
        // made.
        let (character, motion) =
            unsafe { (given(scene.as_ref(), "scene")?, given(motion.as_ref(), "motion")?) };
        let (character, motion, slot) = (&character.content, &motion.content, given(report, "report")?);
        // SAFETY: `map` is null, or the host ends its JSON with NUL.
        let options = Options { clip, ..unsafe { options(character, motion, map, flags) }? };
        let (clip, report) = Retargeter::new(character)?.retarget(motion, &options)?;
        blob::fill(slot, |out| Ok(serde_json::to_writer(out, &report)?))?;
        // SAFETY: `scene` was found not to be null, and the shared borrows of it and of `motion` have ended.
        unsafe { &mut *scene }.edit().clips.push(clip);
        Ok(())
    })
}

pub(super) unsafe fn options(
    character: &Scene,
    motion: &Scene,
    map: *const c_char,
    flags: myo_retarget_flags,
) -> Result<Options> {
    let first_frame = match flags & !MYO_RETARGET_CLEAN {
        0 => FirstFrame::Auto,
        MYO_RETARGET_KEEP_FIRST_FRAME => FirstFrame::Keep,
        MYO_RETARGET_DROP_FIRST_FRAME => FirstFrame::Drop,
        _ => {
            return Err(invalid(
                "flags",
                format!("{flags} has an unknown flag, or both keeps and drops the first frame"),
            ));
        }
    };
    let mut options = Options { clean: flags & MYO_RETARGET_CLEAN != 0, first_frame, ..Options::default() };
    if !map.is_null() {
        // SAFETY: `map` is not null here, and the caller promises that it ends in NUL.
        let json = unsafe { text(map, "map") }?.as_bytes();

        options.map = blob::read("the joint map", json, |path, files| {
            load_joint_map(path, files, &character.nodes, &motion.nodes)
        })?
        .content;
    }
    Ok(options)
}
