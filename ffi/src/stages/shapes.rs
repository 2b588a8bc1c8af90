use std::mem::MaybeUninit;

use myoform_core::shapes::{Blendshapes, Scratch, from_frames};

use crate::args::{array, array_mut, finite, given, hand_over};
use crate::backend::{myo_backend, or_calling_thread};
use crate::buffer::myo_input;
use crate::describe::myo_shape;
use crate::spares::Spares;
use crate::status::{destroy, guard, myo_status};
use crate::vertices::{Streams, myo_vertices};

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
        // SAFETY: `shapes` has `count` structs of one `struct_size`, whose deltas are copied.
        let shapes =
            Blendshapes::new(&unsafe { myo_shape::convert_all(shapes, count, vertex_count) }?, vertex_count)?;
        hand_over(slot, myo_blendshapes { spares: Spares::new(shapes.scratch()), shapes, vertex_count })
    })
}

/// Frees the handle, which may be null.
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
        // SAFETY: `weights` has `count` doubles, and `vertices` is whole, with buffers that last for the call.
        let (weights, streams) =
            unsafe { (array(weights, count, "weights")?, Streams::of_stage(vertices, *vertex_count)?) };
        let deform = |scratch: &mut Scratch| {
            let posed = shapes.pose(finite(weights, "a weight")?, scratch)?;
            let Some(mut streams) = streams else { return Ok(()) };
            Ok(posed.deform(streams.first, streams.vertices(), or_calling_thread(backend))?)
        };
        spares.with(|| shapes.scratch(), deform)
    })
}

/// Finds at most `capacity` shapes whose weighted sum is within `tolerance` of `frames`, which has each vertex's
/// delta, frame after frame. For each shape that it counts, it writes three numbers a vertex to `deltas`, and one a
/// frame to `weights`. Both must have room for `capacity` shapes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_shapes_from_frames(
    frames: Option<&myo_input>,
    frame_count: usize,
    tolerance: f64,
    capacity: usize,
    deltas: *mut f32,
    weights: *mut f64,
    found: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `frames` describes a readable buffer, which is copied before any result is written.
        let (found, frames) =
            (given(found, "found")?, unsafe { given(frames, "frames")?.to_points("frames") }?);
        let shapes = from_frames(&frames, frame_count, tolerance, capacity)?;
        let width = 3 * frames.len() / frame_count.max(1);
        // SAFETY: the host provides two separate arrays with room for `capacity` shapes: three floats a vertex, and a
        // double a frame. A product that saturates is refused as too large.
        let (deltas, weights) = unsafe {
            (
                array_mut(deltas, capacity.saturating_mul(width), "deltas")?,
                array_mut(weights, capacity.saturating_mul(frame_count), "weights")?,
            )
        };
        for (index, shape) in shapes.iter().enumerate() {
            deltas[index * width..][..width].copy_from_slice(shape.deltas.as_flattened());
            weights[index * frame_count..][..frame_count].copy_from_slice(&shape.weights);
        }
        found.write(shapes.len());
        Ok(())
    })
}
