//! Keeping up a face of one or more meshes: new and changed sculpts, a changed neutral, and the audit.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::scene::{Mesh, Scene};
use myoform_tools::audit::audit;
use myoform_tools::author::{self, Intake, Sculpt, Sculpting};

use super::sculpts::myo_sculpt;
use crate::args::{array, check_count, check_index, choose, flag, given, text, texts, unless_none};
use crate::backend::{myo_backend, or_calling_thread};
use crate::blob::{myo_blob, report};
use crate::buffer::myo_input;
use crate::scene::myo_scene;
use crate::status::{Result, guard, invalid, myo_status};
use crate::tagged::{self, size_tagged};

/// How sculpts are taken.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_sculpting {
    /// Set by myo_sculpting_init.
    pub struct_size: usize,
    /// With 1 the shapes are new, and their names say what they are, as for myo_author_infer.
    pub add: u32,
    /// With 1 the combos above a sculpt take its change too. With 0, the default, they keep their own sculpts.
    pub carry_through: u32,
    /// With 1 the other meshes stay as they are. With 0 those that ride on this one, as lashes do, move with it.
    pub alone: u64,
    /// The number of `declared`.
    pub declared_count: usize,
    /// With `add`, names that are sliders whatever they look like.
    pub declared: *const *const c_char,
    /// The number of the definition's sliders, or 0 if each sculpt is at its shape's own pose.
    pub made_at_count: usize,
    /// The value of each slider when the one sculpt was made. Its shape must be active there.
    pub made_at: *const f64,
}

size_tagged! { myo_sculpting: add, carry_through, alone, declared_count, declared, made_at_count, made_at }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_sculpting_init(sculpting: *mut myo_sculpting, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_sculpting`, so `sculpting` has that many writable bytes.
    unsafe { tagged::init(sculpting, size) }
}

/// The sculpt that `points` are, in the mesh's own space or in the world.
fn taken(intake: &Intake, shape: Option<&str>, points: Vec<[f32; 3]>) -> Result<Vec<(usize, Sculpt)>> {
    let place = shape.map_or("the neutral".into(), |shape| format!("sculpt {shape:?}"));
    let taken = intake.take(shape, &Mesh { points, ..Mesh::default() });
    Ok(taken.map_err(|error| invalid(place, format!("{} {}", error.place, error.cause).trim()))?.sculpts)
}

/// Makes a mesh hit each sculpt at its shape's pose, as one of a face's meshes. The points are before any skin, or in
/// the world as an instance gives them; other units or axes are refused. `options` may be null.
///
/// `outcome` may be null. It gets JSON: {"affected", "followers", "indistinct"}, which are the shapes above the sculpts,
/// the meshes that moved with this one, and the sets of myo_author_set_sculpts. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_sculpt(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    sculpts: *const myo_sculpt,
    count: usize,
    options: *const myo_sculpting,
    outcome: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `options` is null or has its `struct_size` bytes, and its two lists have their counts. The names end
        // in NUL, and any that the scene lent last until `change` returns.
        let (options, declared, made_at) = unsafe {
            let own: myo_sculpting = tagged::read_optional(options, "options")?;
            (
                own,
                texts(own.declared, own.declared_count, "declared")?,
                array(own.made_at, own.made_at_count, "made_at")?,
            )
        };
        // SAFETY: `sculpts` has `count` entries, each with a name that ends in NUL and a readable buffer, which is
        // copied.
        let sculpts = unsafe {
            let read = |own: &myo_sculpt| Ok((text(own.shape, "shape")?, own.points.to_points("points")?));
            array(sculpts, count, "sculpts")?.iter().map(read).collect::<Result<Vec<_>>>()?
        };
        let (is_new, carry_through) =
            (flag(options.add, "add")?, flag(options.carry_through, "carry_through")?);
        let sculpting = Sculpting { carry_through, alone: choose(options.alone, &[false, true], "alone")? };
        let apply = |scene: &mut Scene| {
            let mut edited = scene.clone();
            if is_new {
                author::add_shapes(&mut edited, &Vec::from_iter(sculpts.iter().map(|own| own.0)), &declared)?;
            }
            let made = if made_at.is_empty() {
                let intake = Intake::new(&edited, Some(mesh))?;
                let each = sculpts.into_iter().map(|(shape, points)| taken(&intake, Some(shape), points));
                each.collect::<Result<Vec<_>>>()?.concat()
            } else {
                check_count(sculpts.len(), 1, "sculpts that have made_at")?;
                vec![(
                    mesh,
                    author::sculpt_made_at(&edited, mesh, (sculpts[0].0, made_at), &sculpts[0].1, sculpting)?,
                )]
            };
            let done = author::sculpt(&mut edited, &made, sculpting)?;
            *scene = edited;
            Ok(done)
        };
        report(outcome, &given(scene, "scene")?.change(apply)?)
    })
}

/// Changes a mesh's neutral. Every shape keeps its deltas, so every sculpt takes the change. `points`, `alone` and
/// `outcome` are as for myo_author_sculpt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_set_neutral(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    points: Option<&myo_input>,
    alone: u32,
    outcome: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `points` describes a readable buffer, which is copied before the scene changes.
        let (points, alone) =
            (unsafe { given(points, "points")?.to_points("points") }?, flag(alone, "alone")?);
        let apply = |scene: &mut Scene| {
            let sculpts = taken(&Intake::new(scene, Some(mesh))?, None, points)?;
            Ok(author::set_neutral(scene, &sculpts, alone)?)
        };
        report(outcome, &given(scene, "scene")?.change(apply)?)
    })
}

/// Finds the combinations of sliders that most need a corrective. `take` is a clip of the scene by which they are
/// weighed, or MYO_NONE. `backend` may be null.
///
/// `json` gets a list, worst first, of {"sliders": {NAME: VALUE}, "score", "shape", "exists", "crossing", "folding",
/// "visible", "played", "centre", "radius", "seen_from"}. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_author_audit(
    scene: Option<&myo_scene>,
    take: usize,
    backend: Option<&myo_backend>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (scene, json) = (&given(scene, "scene")?.content, given(json, "json")?);
        let take = unless_none(take).map(|take| check_index(take, scene.clips.len(), "take")).transpose()?;
        let found = audit(scene, take.map(|take| &scene.clips[take]), or_calling_thread(backend), &|_| {})?;
        report(Some(json), &found.findings)
    })
}
