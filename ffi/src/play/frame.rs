use myoform_core::Backend;
use myoform_core::play::{Palette, Posed, Scratch};
use myoform_kernels::pose::Local;

use super::aim::{myo_look, myo_reach};
use super::layer::{self, myo_layer};
use crate::args::{array, array_mut, check_array, check_count, given};
use crate::backend::{myo_backend, or_calling_thread};
use crate::buffer::{Strided, myo_output};
use crate::instance::myo_instance;
use crate::matrices::{Matrices, myo_layout};
use crate::rig::{Shared, myo_rig};
use crate::status::{Earliest, Result, guard, invalid, myo_status};
use crate::tagged::{self, List, size_tagged};

/// The frames that a thread takes at a time. Fewer balance the threads better, and more spend less on handing them out.
const FRAMES_PER_TASK: usize = 32;

/// A node's transform in its parent's frame, as engines and glTF have it: translation * rotation * scale. Any pivots,
/// joint orient and rotate axis are part of it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_local {
    /// Along the parent's axes.
    pub translation: [f32; 3],
    /// A quaternion, of any length but 0.
    pub rotation: [f32; 4],
    /// Along its own axes.
    pub scale: [f32; 3],
}

const _: () = assert!(size_of::<myo_local>() == size_of::<Local>());

/// What to write for one mesh of a frame. Either buffer may be absent.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_mesh_outputs {
    /// The mesh.
    pub mesh: usize,
    /// For each joint of its skin, the matrix from the mesh's points to the character's space.
    pub skin_matrices: myo_output,
    /// One number for each of its shapes, as the clips key them. An instance adds those of the sliders.
    pub shape_weights: myo_output,
}

/// One character in one frame: what poses it, and where the results go. Every part is optional.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_frame {
    /// Set by myo_frame_init.
    pub struct_size: usize,
    /// The count of `base` and of `locals`, where they are not null. It must be the rig's.
    pub node_count: usize,
    /// The host's own pose, for the layers to be blended over; null for the stored one.
    pub base: *const myo_local,
    /// The number of layers.
    pub layer_count: usize,
    /// What is blended.
    pub layers: *const myo_layer,
    /// The number of looks.
    pub look_count: usize,
    /// They follow the blending, in their order.
    pub looks: *const myo_look,
    /// The number of reaches.
    pub reach_count: usize,
    /// They follow the looks, in their order.
    pub reaches: *const myo_reach,
    /// If not null, gets the finished pose. It may be `base`.
    pub locals: *mut myo_local,
    /// For each node, the matrix from its frame to the character's space.
    pub model_matrices: myo_output,
    /// One number for each slider.
    pub sliders: myo_output,
    /// The number of meshes that something is wanted for.
    pub mesh_count: usize,
    /// What is wanted for them.
    pub meshes: *const myo_mesh_outputs,
    /// If not null, an instance of the same rig that takes the nodes, sliders and shape weights as its pose, for
    /// myo_instance_evaluate to go on with: the full IK, pose readers, the face and the vertices.
    pub instance: *mut myo_instance,
    /// The layout of `model_matrices`.
    pub model_layout: myo_layout,
    /// The layout of each mesh's `skin_matrices`.
    pub skin_layout: myo_layout,
}

size_tagged! {
    myo_frame: node_count, base, layer_count, layers, look_count, looks, reach_count, reaches, locals, model_matrices,
    sliders, mesh_count, meshes, instance, model_layout, skin_layout
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_frame_init(frame: *mut myo_frame, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_frame`, so `frame` has that many writable bytes.
    unsafe { tagged::init(frame, size) }
}

/// Poses any number of characters of one rig, on the backend's threads. No output may overlap another, or an input of
/// another frame. Nothing is kept between calls, so any number of threads may call it at once.
///
/// A frame that fails writes nothing. The others are still played, and the error is that of the earliest in the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_play(
    rig: Option<&myo_rig>,
    frames: *const myo_frame,
    count: usize,
    backend: Option<&myo_backend>,
) -> myo_status {
    guard(|| {
        // SAFETY: `frames` has `count` entries, and the list ends with this call.
        let (shared, frames) = (&*given(rig, "rig")?.0, unsafe { List::new(frames, count, "frames") }?);
        let (backend, earliest) = (or_calling_thread(backend), Earliest::default());
        backend.spread(count.div_ceil(FRAMES_PER_TASK), &|task| {
            let play = |scratch: &mut Box<Scratch>| {
                for index in task * FRAMES_PER_TASK..count.min((task + 1) * FRAMES_PER_TASK) {
                    // SAFETY: the host promises all that the frame points to, and that no two frames share an output.
                    earliest.note(
                        index,
                        frames.convert(index, |frame| unsafe { frame.play(shared, scratch, backend) }),
                    );
                }
            };
            shared.scratches.with(|| Box::new(shared.player.scratch()), play);
        });
        earliest.outcome()
    })
}

/// A checked output, with what goes into it.
enum Pending<'a> {
    Matrices(Matrices, Palette<'a>),
    Numbers(Strided, &'a [f32]),
}

impl myo_frame {
    unsafe fn play(&self, shared: &Shared, scratch: &mut Scratch, backend: &Backend) -> Result<()> {
        // SAFETY: each array has its count, and each handle is null or live. `base` is last used before `locals`, which
        // may be the same memory, is borrowed.
        let (base, layers, looks, reaches, meshes, instance) = unsafe {
            (
                (!self.base.is_null())
                    .then(|| array(self.base.cast::<Local>(), self.node_count, "base"))
                    .transpose()?,
                layer::convert(array(self.layers, self.layer_count, "layers")?.iter().copied())?,
                array(self.looks, self.look_count, "looks")?,
                array(self.reaches, self.reach_count, "reaches")?,
                array(self.meshes, self.mesh_count, "meshes")?,
                self.instance.as_ref(),
            )
        };
        if !(self.base.is_null() && self.locals.is_null()) {
            check_count(self.node_count, shared.node_count, "node_count")?;
        }
        if !self.locals.is_null() {
            check_array(self.locals, self.node_count, size_of::<myo_local>(), "locals")?;
        }
        if instance.is_some_and(|instance| !std::ptr::eq(&*instance.shared, shared)) {
            return Err(invalid("instance", "it was made by another rig"));
        }
        let with_values = instance.is_some()
            || self.sliders.count > 0
            || meshes.iter().any(|mesh| mesh.shape_weights.count > 0);
        let mut posed = shared.player.pose(base, layers, with_values, scratch, backend)?;
        for (index, look) in looks.iter().enumerate() {
            let done = look.convert().and_then(|look| Ok(posed.look(&look)?));
            done.map_err(|failure| failure.within(format_args!("looks[{index}]")))?;
        }
        for (index, reach) in reaches.iter().enumerate() {
            let done = reach.convert().and_then(|reach| Ok(posed.reach(&reach)?));
            done.map_err(|failure| failure.within(format_args!("reaches[{index}]")))?;
        }

        let mut state = instance.map(myo_instance::lock).transpose()?;
        // SAFETY: the caller promises every output. The first pass only checks them, so that a bad one writes nothing.
        unsafe {
            self.each_output(&posed, meshes, shared, |_| {})?;
            self.each_output(&posed, meshes, shared, |pending| match pending {
                Pending::Matrices(output, palette) => output.write_palette(&palette),
                Pending::Numbers(output, numbers) => output.write_all(numbers),
            })?;
            if !self.locals.is_null() {
                posed.write_locals(array_mut(self.locals.cast(), self.node_count, "locals")?)?;
            }
        }
        if let Some(state) = &mut state {
            posed.transforms().enumerate().for_each(|(node, local)| state.character.set_node(node, &local));
            state.character.set_values(posed.values());
        }
        Ok(())
    }

    /// Checks each output that is not absent, and hands it to `take`.
    #[inline]
    unsafe fn each_output(
        &self,
        posed: &Posed,
        meshes: &[myo_mesh_outputs],
        shared: &Shared,
        take: impl Fn(Pending),
    ) -> Result<()> {
        let is_absent = |output: myo_output| output.data.is_null() && output.count == 0;
        let matrices = |output: myo_output, layout: myo_layout, mesh: Option<usize>, name: &str| {
            if !is_absent(output) {
                let palette = posed.palette(mesh)?;
                // SAFETY: the caller promises the buffer, which is used within this call.
                let checked = unsafe { Matrices::new(output, layout, palette.count(), name) }?;
                checked.into_iter().for_each(|output| take(Pending::Matrices(output, palette)));
            }
            Result::Ok(())
        };
        let numbers = |output: myo_output, numbers: &[f32], name: &str| {
            // SAFETY: the caller promises the buffer, which is used within this call.
            let Some(output) = (unsafe { output.check(1, name) })? else { return Ok(()) };
            check_count(output.count, numbers.len(), name).map(|()| take(Pending::Numbers(output, numbers)))
        };
        matrices(self.model_matrices, self.model_layout, None, "model_matrices")?;
        numbers(self.sliders, &posed.values()[..shared.player.slider_count()], "sliders")?;
        meshes.iter().enumerate().try_for_each(|(index, wanted)| {
            let both = matrices(wanted.skin_matrices, self.skin_layout, Some(wanted.mesh), "skin_matrices")
                .and_then(|()| {
                    numbers(wanted.shape_weights, posed.shape_weights(wanted.mesh)?, "shape_weights")
                });
            both.map_err(|failure| failure.within(format_args!("meshes[{index}]")))
        })
    }
}
