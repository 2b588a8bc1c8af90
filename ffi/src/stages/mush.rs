use std::mem::MaybeUninit;

use myoform_core::mush::{Musher, Options, Scratch};
use myoform_kernels::Buffer;

use crate::args::{check_count, flag, given, hand_over};
use crate::backend::{myo_backend, or_calling_thread};
use crate::buffer::{myo_input, myo_output};
use crate::describe::{myo_mesh, myo_mush_options};
use crate::spares::Spares;
use crate::status::{destroy, guard, myo_status};
use crate::tagged;

/// Delta mush alone, for the polygons of one mesh. Points come with each call.
pub struct myo_mush {
    musher: Musher,
    vertex_count: usize,
    spares: Spares<Memory>,
}

/// With the undeformed and the deformed points.
type Memory = (Scratch, [Vec<[f32; 3]>; 2]);

fn memory(musher: &Musher, vertex_count: usize) -> Memory {
    (musher.scratch(), [(); 2].map(|()| vec![[0.0; 3]; vertex_count]))
}

/// Takes the points, polygons and weld of `mesh`. Welded vertices stay together, and those on a border are left as
/// they are. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_mush_create(
    mesh: *const myo_mesh,
    options: *const myo_mush_options,
    mush: Option<&mut MaybeUninit<*mut myo_mush>>,
) -> myo_status {
    guard(|| {
        let slot = given(mush, "mush")?;
        // SAFETY: `mesh` is whole, and so is `options` unless it is null. Their arrays have their counts, and are
        // copied.
        let (mesh, mush) =
            unsafe { (tagged::read(mesh, "mesh")?.convert()?, myo_mush_options::read(options)?) };
        let (musher, vertex_count) =
            (Musher::new(&mush, &mesh.points, &mesh.faces, &mesh.weld)?, mesh.points.len());
        hand_over(slot, myo_mush { spares: Spares::new(memory(&musher, vertex_count)), musher, vertex_count })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_mush_destroy(mush: Option<Box<myo_mush>>) {
    destroy(mush);
}

/// Mushes `skinned` with the detail of `shaped`, the same mesh with its shapes but before skinning. Each buffer holds
/// the whole mesh, and `points` may be either of them. `envelope` multiplies the mask. `mirrored` is 1 if the skin
/// turns the mesh inside out, as a negative scale does, and otherwise 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_mush_deform(
    mush: Option<&myo_mush>,
    shaped: Option<&myo_input>,
    skinned: Option<&myo_input>,
    envelope: f64,
    mirrored: u32,
    points: Option<&myo_output>,
    backend: Option<&myo_backend>,
) -> myo_status {
    guard(|| {
        let myo_mush { musher, vertex_count, spares } = given(mush, "mush")?;
        let options = Options { envelope: envelope as f32, mirrored: flag(mirrored, "mirrored")? };
        let output = given(points, "points")?;
        check_count(output.count, *vertex_count, "points")?;
        let deform = |(scratch, [before, after]): &mut Memory| {
            // SAFETY: each of the three buffers has its count of points. Both inputs are copied before `points` is
            // written, so it may be either of them.
            unsafe {
                given(shaped, "shaped")?.read_points(before, "shaped")?;
                given(skinned, "skinned")?.read_points(after, "skinned")?;
                let vertices = Buffer::in_place(after).into();
                musher.deform((before, &[]), options, vertices, scratch, or_calling_thread(backend))?;
                output.write_points(after, "points")
            }
        };
        spares.with(|| memory(musher, *vertex_count), deform)
    })
}
