use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use myoform_core::play::{Animation, Options, Reference, RootMotion};

use crate::args::{NONE, check_flags, choose, given, hand_over, unless_none};
use crate::blob::{c_text, lines};
use crate::rig::myo_rig;
use crate::scene::myo_scene;
use crate::status::{destroy, guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// A clip, compiled to floats for one rig. It never changes, and any number of characters and threads may play it.
pub struct myo_animation {
    pub(super) animation: Animation,
    warnings: CString,
}

/// Any of MYO_ROOT_*, joined with `|`: what is taken out of a clip, for myo_layers_advance to return.
pub type myo_root_motion = u32;
/// The root's movement along the ground. It then stays above its stored place.
pub const MYO_ROOT_TRAVEL: myo_root_motion = 1;
/// Its rise and fall from the clip's first frame.
pub const MYO_ROOT_HEIGHT: myo_root_motion = 2;
/// Its turning about the up axis from the first frame, smoothed so that the sway of a step stays in the pose.
pub const MYO_ROOT_HEADING: myo_root_motion = 4;

/// One of MYO_REFERENCE_*: what an additive layer measures an animation from.
pub type myo_reference = u32;
/// Its own first frame.
pub const MYO_REFERENCE_FIRST_FRAME: myo_reference = 0;
/// The rig's stored pose.
pub const MYO_REFERENCE_STORED_POSE: myo_reference = 1;

/// How a clip is compiled.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_animation_options {
    /// Set by myo_animation_options_init.
    pub struct_size: usize,
    /// How far a node, or the skin that mainly follows it, may be from where the clip has it, in the rig's units. 0,
    /// the default, is a millimetre, or about that on a figure whose unit is unknown.
    pub tolerance: f64,
    /// The node that root motion is taken from. MYO_NONE, the default, is the topmost that moves and carries
    /// the body. A clip without one, such as a blink, has no root motion.
    pub root: usize,
    /// None by default. It needs a rig that knows its up axis.
    pub root_motion: myo_root_motion,
    /// The first frame by default.
    pub reference: myo_reference,
}

impl Default for myo_animation_options {
    fn default() -> Self {
        Self { struct_size: size_of::<Self>(), tolerance: 0.0, root: NONE, root_motion: 0, reference: 0 }
    }
}

size_tagged! { myo_animation_options: tolerance, root, root_motion, reference }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_animation_options_init(
    options: *mut myo_animation_options,
    size: usize,
) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_animation_options`, so `options` has that many writable bytes.
    unsafe { tagged::init(options, size) }
}

/// Compiles a clip of `scene` for `rig`. Nodes, sliders and shapes are matched by name, so the scene may be the rig's
/// own or any with the same skeleton, such as a rig file of clips alone. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_animation_create(
    rig: Option<&myo_rig>,
    scene: Option<&myo_scene>,
    clip: usize,
    options: *const myo_animation_options,
    animation: Option<&mut MaybeUninit<*mut myo_animation>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `options` is null or has its `struct_size` bytes.
        let (options, slot) =
            (unsafe { tagged::read_optional(options, "options") }?, given(animation, "animation")?);
        check_flags(options.root_motion, 3, "root_motion")?;
        let [travel, height, heading] =
            [MYO_ROOT_TRAVEL, MYO_ROOT_HEIGHT, MYO_ROOT_HEADING].map(|part| options.root_motion & part != 0);
        let options = Options {
            tolerance: (options.tolerance != 0.0).then_some(options.tolerance),
            root_motion: RootMotion { travel, height, heading },
            root: unless_none(options.root),
            reference: choose(
                options.reference,
                &[Reference::FirstFrame, Reference::StoredPose],
                "reference",
            )?,
        };
        let animation =
            Animation::new(&given(rig, "rig")?.0.player, &given(scene, "scene")?.content, clip, &options)?;
        hand_over(slot, myo_animation { warnings: c_text(&lines(animation.warnings())), animation })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_animation_destroy(animation: Option<Box<myo_animation>>) {
    destroy(animation);
}

/// What compiling made of a clip.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_animation_info {
    /// Set by myo_animation_info_init.
    pub struct_size: usize,
    /// In seconds.
    pub duration: f64,
    /// The largest distance that was found between it and the clip, in the sense of the tolerance.
    pub error: f64,
    /// The number of poses that it keeps.
    pub key_count: usize,
    /// The memory that they take.
    pub bytes: usize,
    /// The node whose motion was taken out, or MYO_NONE.
    pub root: usize,
    /// What was left out or looks wrong: one line each, or "". It lasts as long as the animation.
    pub warnings: *const c_char,
}

size_tagged! { myo_animation_info: duration, error, key_count, bytes, root, warnings }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_animation_info_init(info: *mut myo_animation_info, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_animation_info`, so `info` has that many writable bytes.
    unsafe { tagged::init(info, size) }
}

/// Fills `info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_animation_get_info(
    animation: Option<&myo_animation>,
    info: *mut myo_animation_info,
) -> myo_status {
    guard(|| {
        let myo_animation { animation, warnings } = given(animation, "animation")?;
        // SAFETY: `info` is the host's struct to fill, writable for its `struct_size` bytes.
        unsafe { Receiver::new(info, "info") }?.fill(myo_animation_info {
            struct_size: size_of::<myo_animation_info>(),
            duration: animation.duration(),
            error: animation.error(),
            key_count: animation.key_count(),
            bytes: animation.bytes(),
            root: animation.root_node().unwrap_or(NONE),
            warnings: warnings.as_ptr(),
        })
    })
}
