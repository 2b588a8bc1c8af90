use std::mem::MaybeUninit;

use myoform_tools::decompose::{Options, decompose};

use super::handle::myo_scene;
use crate::args::{given, hand_over};
use crate::blob::{self, myo_blob};
use crate::status::{guard, myo_status};

/// Creates a scene with linear skinning and no shapes that deforms like `source`, with up to `joints` more joints and
/// `influences` on each vertex. Its sliders drive those joints.
///
/// `report` may be null. It gets JSON with the errors, in the scene's units, and notes for the user. Free it with
/// myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_decompose(
    source: Option<&myo_scene>,
    joints: usize,
    influences: usize,
    scene: Option<&mut MaybeUninit<*mut myo_scene>>,
    report: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (source, slot, mut result) =
            (given(source, "source")?, given(scene, "scene")?, myo_scene::default());
        let (content, made) = decompose(&source.content, &Options { joints, influences }, &mut |_| {})?;
        blob::report(report, &made)?;
        result.content = content;
        hand_over(slot, result)
    })
}
