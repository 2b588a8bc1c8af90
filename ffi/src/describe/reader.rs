use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::drivers::{Part, PoseReader, relative_rotation};
use myoform_core::math::Affine;

use crate::args::{
    self, NONE, affine, array, array_mut, check_index, choose, given, quaternion, unless_none, value_of,
    vector,
};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// One of MYO_READ_*. A rotation is a twist about the bone, and then a swing of the bone.
pub type myo_read_part = u64;
/// How far the bone has swung in the target's direction.
pub const MYO_READ_SWING: myo_read_part = 0;
/// How far the joint has turned about the bone.
pub const MYO_READ_TWIST: myo_read_part = 1;
const PARTS: [Part; 2] = [Part::Swing, Part::Twist];

/// Drives a slider from a joint's final matrix, so constraints and IK count and no Euler angle can flip.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_reader {
    /// Set by myo_reader_init.
    pub struct_size: usize,
    /// The name of the slider that its value is added to. myo_reader_read needs none.
    pub slider: *const c_char,
    /// The joint that is read.
    pub node: usize,
    /// The node that it is measured against, or MYO_NONE, the default, for the world.
    pub reference: usize,
    /// Which part of the rotation counts.
    pub part: myo_read_part,
    /// Along the bone, in the joint's frame; x by default.
    pub axis: [f64; 3],
    /// The myo_relative_rotation at which it reads 0.
    pub rest: [f64; 4],
    /// The myo_relative_rotation at which it reads 1.
    pub target: [f64; 4],
    /// The least and the greatest value that it gives; 0 and 1 by default.
    pub range: [f64; 2],
}

impl Default for myo_reader {
    fn default() -> Self {
        Self::new(&PoseReader::default(), std::ptr::null())
    }
}

size_tagged! { myo_reader: slider, node, reference, part, axis, rest, target, range }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_reader_init(reader: *mut myo_reader, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_reader`, so `reader` has that many writable bytes.
    unsafe { tagged::init(reader, size) }
}

impl myo_reader {
    fn new(reader: &PoseReader, slider: *const c_char) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            slider,
            node: reader.node,
            reference: reader.reference.unwrap_or(NONE),
            part: value_of(reader.part, &PARTS).into(),
            axis: reader.axis.into(),
            rest: reader.rest.coords.into(),
            target: reader.target.coords.into(),
            range: reader.range,
        }
    }

    /// Without the slider, so that it allocates nothing.
    fn convert(&self) -> Result<PoseReader> {
        let reader = PoseReader {
            slider: String::new(),
            node: self.node,
            reference: unless_none(self.reference),
            part: choose(self.part, &PARTS, "part")?,
            axis: vector(self.axis, "axis")?,
            rest: quaternion(self.rest, "rest")?,
            target: quaternion(self.target, "target")?,
            range: self.range,
        };
        reader.check()?;
        Ok(reader)
    }
}

unsafe fn matrices(joint: *const f64, reference: *const f64) -> Result<[Affine; 2]> {
    // SAFETY: the caller promises 12 doubles at each pointer, which is one `[[f64; 4]; 3]` with a double's alignment.
    let read = |start: *const f64, name| affine(&unsafe { array(start.cast(), 1, name) }?[0], name);
    Ok([read(joint, "joint")?, read(reference, "reference")?])
}

/// The rotation of a joint in the frame of a reference joint, from their world matrices, which may scale and
/// shear. Each matrix is 12 numbers in MYO_LAYOUT_ROWS_3X4, and `rotation` gets 4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_relative_rotation(
    joint: *const f64,
    reference: *const f64,
    rotation: *mut f64,
) -> myo_status {
    guard(|| {
        // SAFETY: each matrix has 12 doubles, and `rotation` has room for 4. The matrices are copied before it is
        // borrowed.
        let ([joint, reference], rotation) =
            unsafe { (matrices(joint, reference)?, array_mut(rotation, 4, "rotation")?) };
        rotation.copy_from_slice(relative_rotation(&joint, &reference).coords.as_slice());
        Ok(())
    })
}

/// A reader's value for the host's own world matrices, given as to myo_relative_rotation. Its nodes are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_reader_read(
    reader: *const myo_reader,
    joint: *const f64,
    reference: *const f64,
    value: Option<&mut MaybeUninit<f64>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `reader` has its `struct_size` bytes, and each matrix has 12 doubles. The reader's `slider` is not
        // followed.
        let (reader, [joint, reference]) =
            unsafe { (tagged::read(reader, "reader")?.convert()?, matrices(joint, reference)?) };
        given(value, "value")?.write(reader.read(&joint, &reference));
        Ok(())
    })
}

/// Appends a pose reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_reader(
    scene: Option<&mut myo_scene>,
    reader: *const myo_reader,
) -> myo_status {
    guard(|| {
        // SAFETY: `reader` has its `struct_size` bytes, and its `slider` ends in NUL and is copied before the scene
        // changes.
        let reader = unsafe {
            let given = tagged::read(reader, "reader")?;
            PoseReader { slider: args::text(given.slider, "slider")?.into(), ..given.convert()? }
        };
        given(scene, "scene")?.edit().readers.push(reader);
        Ok(())
    })
}

/// Reads a pose reader back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_reader(
    scene: Option<&myo_scene>,
    index: usize,
    reader: *mut myo_reader,
) -> myo_status {
    guard(|| {
        // SAFETY: `reader` is the host's struct to fill, writable for its `struct_size` bytes.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(reader, "reader") }?);
        let reader = &scene.content.readers[check_index(index, scene.content.readers.len(), "pose reader")?];
        receiver.fill(myo_reader::new(reader, scene.lend_text(&reader.slider)))
    })
}

/// Removes a pose reader. The later ones move up.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_remove_reader(scene: Option<&mut myo_scene>, index: usize) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        check_index(index, scene.content.readers.len(), "pose reader")?;
        scene.edit().readers.remove(index);
        Ok(())
    })
}
