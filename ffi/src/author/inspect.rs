use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::simplex::Definition;
use myoform_tools::author;

use crate::args::{array, array_mut, check_count, given, text};
use crate::blob::{myo_blob, report};
use crate::buffer::{myo_input, myo_output};
use crate::scene::myo_scene;
use crate::status::{Result, guard, invalid, myo_status};

fn definition(scene: Option<&myo_scene>) -> Result<&Definition> {
    given(scene, "scene")?
        .content
        .simplex
        .as_ref()
        .ok_or_else(|| invalid("the rig", "it has no simplex definition"))
}

unsafe fn write_sliders(found: &[f64], sliders: *mut f64, count: usize) -> Result<()> {
    check_count(count, found.len(), "sliders")?;
    // SAFETY: the caller promises room for `count` doubles, and `found` is our own vector, so the two do not overlap.
    unsafe { array_mut(sliders, count, "sliders") }.map(|sliders| sliders.copy_from_slice(found))
}

/// The value of every slider at a shape's pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_get_pose(
    scene: Option<&myo_scene>,
    shape: *const c_char,
    sliders: *mut f64,
    slider_count: usize,
) -> myo_status {
    // SAFETY: `shape` ends in NUL, and `sliders` has room for `slider_count` doubles.
    guard(|| unsafe {
        write_sliders(&author::pose_of(definition(scene)?, text(shape, "shape")?)?, sliders, slider_count)
    })
}

/// A mesh at these values of every slider, before any skin: something to sculpt on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_extract(
    scene: Option<&myo_scene>,
    mesh: usize,
    sliders: *const f64,
    slider_count: usize,
    points: Option<&myo_output>,
) -> myo_status {
    // SAFETY: `sliders` has `slider_count` doubles, which are no longer borrowed when the buffer in `points` is
    // written.
    guard(|| unsafe {
        let found =
            author::extract(&given(scene, "scene")?.content, mesh, array(sliders, slider_count, "sliders")?)?;
        given(points, "points")?.write_points(&found, "points")
    })
}

/// Searches for the values of every slider, each between its outermost keys, at which a mesh comes closest to
/// `points`. `distance` gets the root mean square of the residual distances, and `worst` the largest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_fit(
    scene: Option<&myo_scene>,
    mesh: usize,
    points: Option<&myo_input>,
    sliders: *mut f64,
    slider_count: usize,
    distance: Option<&mut MaybeUninit<f64>>,
    worst: Option<&mut MaybeUninit<f64>>,
) -> myo_status {
    guard(|| {
        let (scene, distance, worst) =
            (&given(scene, "scene")?.content, given(distance, "distance")?, given(worst, "worst")?);
        // SAFETY: `points` describes a readable buffer, which is copied before the search starts.
        let found = author::fit(scene, mesh, &unsafe { given(points, "points")?.to_points("points") }?)?;
        // SAFETY: `sliders` has room for `slider_count` doubles, and the input was copied, so they may even overlap
        // it.
        unsafe { write_sliders(&found.sliders, sliders, slider_count) }?;
        distance.write(found.distance);
        worst.write(found.worst);
        Ok(())
    })
}

/// A JSON list of {"severity": "problem", "note" or "difference" (from Blur's solver), "message"}.
/// Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_author_check(
    scene: Option<&myo_scene>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| report(Some(given(json, "json")?), &author::check(&given(scene, "scene")?.content)?))
}

/// What produces each weight at these values of every slider: a JSON list of {"shape", "weight", "kind",
/// "controller", "value"}. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_explain(
    scene: Option<&myo_scene>,
    sliders: *const f64,
    slider_count: usize,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `sliders` has `slider_count` doubles, which are only read.
        let sliders = unsafe { array(sliders, slider_count, "sliders") }?;
        report(Some(given(json, "json")?), &author::explain(definition(scene)?, sliders)?)
    })
}
