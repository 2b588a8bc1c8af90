use std::mem::MaybeUninit;

use myoform_core::math::Affine;
use myoform_core::skin::{Scratch, Skinner};

use crate::args::{given, hand_over};
use crate::backend::{myo_backend, or_calling_thread};
use crate::buffer::{myo_input, myo_output};
use crate::describe::{myo_skin_options, myo_weights};
use crate::matrices::{self, myo_layout};
use crate::spares::Spares;
use crate::status::{destroy, guard, myo_status};
use crate::vertices::{Streams, myo_vertices};

/// Skinning alone. It holds weights only: points and matrices come with each call.
pub struct myo_skin {
    skinner: Skinner,
    joint_count: usize,
    vertex_count: usize,
    spares: Spares<Memory>,
}

type Memory = (Scratch, Vec<Affine>);

fn memory(skinner: &Skinner, joint_count: usize) -> Memory {
    (skinner.scratch(), vec![Affine::IDENTITY; joint_count])
}

impl myo_skin {
    fn new(skinner: Skinner, joint_count: usize, vertex_count: usize) -> Self {
        let spares = Spares::new(memory(&skinner, joint_count));
        Self { skinner, joint_count, vertex_count, spares }
    }
}

/// Normalises and packs the weights.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skin_create(
    weights: *const myo_weights,
    skin: Option<&mut MaybeUninit<*mut myo_skin>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `weights` is whole, and its arrays have their counts. The skinner packs its own copy.
        let (slot, (weights, joint_count)) = (given(skin, "skin")?, unsafe { myo_weights::read(weights) }?);
        hand_over(
            slot,
            myo_skin::new(Skinner::new(&weights, joint_count)?, joint_count, weights.vertex_count()),
        )
    })
}

/// As myo_skin_create, with each joint's inverse bind matrix. They matter only to MYO_CONVENTION_BLENDER, and only
/// for a joint that is sheared or mirrored: Blender takes its rotation from the bone's own axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skin_create_bound(
    weights: *const myo_weights,
    inverse_binds: Option<&myo_input>,
    layout: myo_layout,
    skin: Option<&mut MaybeUninit<*mut myo_skin>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `weights` is whole, and its arrays have their counts. They are copied before the matrices are read.
        let (slot, (weights, joint_count)) = (given(skin, "skin")?, unsafe { myo_weights::read(weights) }?);
        let (skinner, mut binds) =
            (Skinner::new(&weights, joint_count)?, vec![Affine::IDENTITY; joint_count]);
        // SAFETY: `inverse_binds` describes a readable buffer, whose count `read` checks against the joints.
        unsafe { matrices::read(*given(inverse_binds, "inverse_binds")?, layout, &mut binds) }?;
        hand_over(slot, myo_skin::new(skinner.bound(&binds)?, joint_count, weights.vertex_count()))
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_skin_destroy(skin: Option<Box<myo_skin>>) {
    destroy(skin);
}

/// Skins `vertices` with a matrix for every joint: its world matrix times its inverse bind matrix. They may
/// scale, shear and mirror. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skin_deform(
    skin: Option<&myo_skin>,
    matrices: Option<&myo_input>,
    layout: myo_layout,
    options: *const myo_skin_options,
    vertices: *const myo_vertices,
    backend: Option<&myo_backend>,
) -> myo_status {
    guard(|| {
        let myo_skin { skinner, joint_count, vertex_count, spares } = given(skin, "skin")?;
        // SAFETY: `options` is null or whole, and `vertices` is whole, with buffers that last for the call.
        let (options, streams) =
            unsafe { (myo_skin_options::read(options)?, Streams::of_stage(vertices, *vertex_count)?) };
        let deform = |(scratch, converted): &mut Memory| {
            // SAFETY: `matrices` describes a readable buffer, which is copied before any vertex is written.
            unsafe { matrices::read(*given(matrices, "matrices")?, layout, converted) }?;
            let posed = skinner.pose(converted, options, scratch)?;
            let Some(mut streams) = streams else { return Ok(()) };
            Ok(posed.deform(streams.first, streams.vertices(), or_calling_thread(backend))?)
        };
        spares.with(|| memory(skinner, *joint_count), deform)
    })
}

/// Takes a sculpt that was made on the skinned mesh back to the bind pose: writes the `points` that skinning maps to
/// `posed`. `before` is the unskinned mesh that was sculpted on. A vertex that the sculpt did not move is copied from
/// it exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_skin_invert(
    skin: Option<&myo_skin>,
    matrices: Option<&myo_input>,
    layout: myo_layout,
    options: *const myo_skin_options,
    before: Option<&myo_input>,
    posed: Option<&myo_input>,
    points: Option<&myo_output>,
) -> myo_status {
    guard(|| {
        let myo_skin { skinner, joint_count, .. } = given(skin, "skin")?;
        let mut converted = vec![Affine::IDENTITY; *joint_count];
        // SAFETY: each buffer has its count, and `options` is null or whole. Every input is copied before `points` is
        // written, so they may overlap.
        unsafe {
            matrices::read(*given(matrices, "matrices")?, layout, &mut converted)?;
            let (mut found, posed) =
                (given(before, "before")?.to_points("before")?, given(posed, "posed")?.to_points("posed")?);
            skinner.invert(&converted, myo_skin_options::read(options)?, &posed, &mut found)?;
            given(points, "points")?.write_points(&found, "points")
        }
    })
}
