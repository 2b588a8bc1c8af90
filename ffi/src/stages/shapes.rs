use std::mem::MaybeUninit;

use myoform_core::shapes::{Blendshapes, Scratch};

use super::Spares;
use crate::args::{array, finite, given, hand_over};
use crate::backend::{myo_backend, or_calling_thread};
use crate::describe::myo_shape;
use crate::status::{destroy, guard, myo_status};
use crate::vertices::{Streams, for_stage, myo_vertices};

/// The blendshapes of one mesh, alone. It holds no base points: they come with each call.
pub struct myo_blendshapes {
    shapes: Blendshapes,
    vertex_count: usize,
    spares: Spares<Scratch>,
}

/// Packs shapes for a mesh of `vertex_count` vertices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_blendshapes_create(
    shapes: *const myo_shape,
    count: usize,
    vertex_count: usize,
    blendshapes: Option<&mut MaybeUninit<*mut myo_blendshapes>>,
) -> myo_status {
    guard(|| {
        let slot = given(blendshapes, "blendshapes")?;
        // SAFETY: the host's contract.
        let shapes =
            Blendshapes::new(&unsafe { myo_shape::convert_all(shapes, count, vertex_count) }?, vertex_count)?;
        hand_over(slot, myo_blendshapes { spares: Spares::new(shapes.scratch()), shapes, vertex_count })
    })
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn myo_blendshapes_destroy(blendshapes: Option<Box<myo_blendshapes>>) {
    destroy(blendshapes);
}

/// Adds the shapes to `vertices`, with a weight for every shape. Weights are signed and never clamped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_blendshapes_deform(
    blendshapes: Option<&myo_blendshapes>,
    weights: *const f64,
    count: usize,
    vertices: *const myo_vertices,
    backend: Option<&myo_backend>,
) -> myo_status {
    guard(|| {
        let myo_blendshapes { shapes, vertex_count, spares } = given(blendshapes, "blendshapes")?;
        // SAFETY: the host's contract.
        let (weights, streams) =
            unsafe { (array(weights, count, "weights")?, Streams::of_stage(vertices, *vertex_count)?) };
        let deform = |scratch: &mut Scratch| {
            let posed = shapes.pose(finite(weights, "a weight")?, scratch)?;
            let Some(streams) = streams else { return Ok(()) };
            streams.run(or_calling_thread(backend), |first, points, normals, backend| {
                posed.deform(first, for_stage(points, normals), backend)
            })
        };
        spares.with(|| shapes.scratch(), deform)
    })
}
