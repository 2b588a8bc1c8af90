use myoform_core::mush::Mush;

use crate::args::{array, given, start_of};
use crate::scene::myo_scene;
use crate::status::{Failure, MYO_ERROR_NOT_FOUND, Result, guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// Delta mush, which smooths a skinned mesh and puts its detail back.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_mush_options {
    /// Set by myo_mush_options_init.
    pub struct_size: usize,
    /// The number of smoothing iterations, each of which reaches one edge further: 10 by default, and at most 200.
    pub iterations: usize,
    /// How far an iteration moves a vertex towards the mean of its neighbours, from 0 to 1; 0.5 by default.
    pub strength: f64,
    /// The number of vertices, or 0 for the whole effect everywhere.
    pub mask_count: usize,
    /// For each vertex, how much of the mush it gets: 0 leaves it exactly as it came, and 1 is the whole effect.
    pub mask: *const f32,
}

impl Default for myo_mush_options {
    fn default() -> Self {
        Self::new(&Mush::default())
    }
}

size_tagged! { myo_mush_options: iterations, strength, mask_count, mask }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_mush_options_init(options: *mut myo_mush_options, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_mush_options`, so `options` has that many writable bytes.
    unsafe { tagged::init(options, size) }
}

impl myo_mush_options {
    fn new(mush: &Mush) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            iterations: mush.iterations as usize,
            strength: mush.strength.into(),
            mask_count: mush.mask.len(),
            mask: start_of(&mush.mask),
        }
    }

    pub(crate) unsafe fn read(options: *const Self) -> Result<Mush> {
        // SAFETY: the caller promises that `options` is null or whole, and that its `mask` has `mask_count` floats.
        unsafe {
            let given = tagged::read_optional(options, "options")?;
            Ok(Mush {
                iterations: given.iterations.try_into().unwrap_or(u32::MAX),
                strength: given.strength as f32,
                mask: array(given.mask, given.mask_count, "mask")?.into(),
            })
        }
    }
}

/// Gives a mesh a delta mush, which runs after its skin. Null `options` remove it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_set_mush(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    options: *const myo_mush_options,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        // SAFETY: `options` is not null here, and has its `struct_size` bytes. Its mask is copied before the old mush
        // is dropped.
        let mush = (!options.is_null()).then(|| unsafe { myo_mush_options::read(options) }).transpose()?;
        let vertex_count = scene.mesh(mesh)?.points.len();
        mush.iter().try_for_each(|mush| mush.check(vertex_count))?;
        scene.edit().meshes[mesh].mush = mush;
        Ok(())
    })
}

/// Reads a mesh's mush back, or gives MYO_ERROR_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_mush(
    scene: Option<&myo_scene>,
    mesh: usize,
    mush: *mut myo_mush_options,
) -> myo_status {
    guard(|| {
        // SAFETY: `mush` is the host's struct to fill, writable for its `struct_size` bytes.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(mush, "mush") }?);
        let missing = || Failure::new(MYO_ERROR_NOT_FOUND, format_args!("mesh {mesh}"), "it has no mush");
        receiver.fill(myo_mush_options::new(scene.mesh(mesh)?.mush.as_ref().ok_or_else(missing)?))
    })
}
