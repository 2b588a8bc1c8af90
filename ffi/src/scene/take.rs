use std::mem::MaybeUninit;

use myoform_tools::face::perform;

use super::handle::myo_scene;
use crate::args::{check_index, given, unless_none};
use crate::blob::{self, myo_blob};
use crate::status::{guard, myo_status};

/// Appends to `scene` a clip that plays a facial take: the first clip of `take`, such as a CSV file that was loaded.
/// Its first row plays `offset` seconds in. `body` is a clip of `scene` that plays with it and keeps the head, or
/// MYO_NONE.
///
/// `report` gets JSON: {"played", "turned", "left_over", "notes"}, which are the names of the sliders and shapes that
/// are played, the nodes that are turned, the channels that play nothing, and notes for the user. Free it with
/// myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_take(
    scene: *mut myo_scene,
    take: *const myo_scene,
    body: usize,
    offset: f64,
    report: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: each is null or a live handle. The two may be one scene, so both are only read until the clip is
        // made.
        let (character, take) = unsafe { (given(scene.as_ref(), "scene")?, given(take.as_ref(), "take")?) };
        let (character, slot) = (&character.content, given(report, "report")?);
        let body =
            unless_none(body).map(|body| check_index(body, character.clips.len(), "body")).transpose()?;
        let (clip, report) =
            perform(character, &take.content, body.map(|body| &character.clips[body]), offset)?;
        blob::report(Some(slot), &report)?;
        // SAFETY: `scene` was found not to be null, and the shared borrows of it and of `take` have ended.
        unsafe { &mut *scene }.edit().clips.push(clip);
        Ok(())
    })
}
