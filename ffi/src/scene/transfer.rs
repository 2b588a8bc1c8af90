use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_formats::load_landmarks;
use myoform_tools::transfer::{Options, transfer};

use super::handle::myo_scene;
use crate::args::{given, hand_over, text};
use crate::blob::{self, myo_blob};
use crate::status::{guard, invalid, myo_status};

/// Creates a scene that is `target` with the shapes, sliders and skin weights of `source`. Neither is changed.
///
/// `options` is null, or a JSON object with any of "carry" ("shapes", "weights" or "both"), "method" ("vertices", "fit"
/// or "follow"), "influences", and "landmarks": pairs of a source vertex and a target vertex, counted mesh after mesh.
/// `landmarks` is null, or the text of a landmarks file, which adds to those.
///
/// `report` may be null. It gets JSON with the method, what each mesh was given and where its match is poor, and notes
/// and warnings for the user. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_transfer(
    source: Option<&myo_scene>,
    target: Option<&myo_scene>,
    options: *const c_char,
    landmarks: *const c_char,
    scene: Option<&mut MaybeUninit<*mut myo_scene>>,
    report: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (source, target, slot) =
            (given(source, "source")?, given(target, "target")?, given(scene, "scene")?);
        let mut settings = Options::default();
        if !options.is_null() {
            // SAFETY: `options` is not null here, and the host ends its JSON with NUL.
            let json = unsafe { text(options, "options") }?;
            settings = serde_json::from_str(json).map_err(|error| invalid("options", error))?;
        }
        if !landmarks.is_null() {
            // SAFETY: `landmarks` is not null here, and the host ends its text with NUL.
            let bytes = unsafe { text(landmarks, "landmarks") }?.as_bytes();
            let counts =
                [source, target].map(|scene| scene.content.meshes.iter().map(|mesh| mesh.points.len()).sum());
            let read = blob::read("the landmarks", bytes, |path, files| load_landmarks(path, files, counts))?;
            settings.landmarks.extend(read.content);
        }
        let (content, made) = transfer(&source.content, &target.content, &settings, &mut |_| {})?;
        blob::report(report, &made)?;
        let mut result = myo_scene::default();
        // Like a loaded scene's, its shapes get their normal deltas when a rig is made of it.
        (result.content, result.is_loaded) = (content, true);
        hand_over(slot, result)
    })
}
