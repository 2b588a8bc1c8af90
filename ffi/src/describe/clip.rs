use std::ffi::c_char;

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};

use crate::args::{self, array, check_index, choose, finite, given, start_of, value_of};
use crate::scene::myo_scene;
use crate::status::{Result, guard, invalid, myo_status};
use crate::tagged::{self, Receiver, size_tagged};

/// One of MYO_KEYED_*: what a channel sets.
pub type myo_keyed = u32;
/// A node's translation: 3 numbers.
pub const MYO_KEYED_TRANSLATION: myo_keyed = 0;
/// A node's scale: 3 numbers.
pub const MYO_KEYED_SCALE: myo_keyed = 1;
/// A node's rotation: 4 numbers. Linear keys take the shorter arc.
pub const MYO_KEYED_QUATERNION: myo_keyed = 2;
/// The Euler angles of a node that has them: 3 numbers. Linear keys are joined as rotations.
pub const MYO_KEYED_ANGLES: myo_keyed = 3;
/// Axis `first` of a node's translation.
pub const MYO_KEYED_TRANSLATION_AXIS: myo_keyed = 4;
/// Axis `first` of a node's Euler angles.
pub const MYO_KEYED_ANGLE_AXIS: myo_keyed = 5;
/// Axis `first` of a node's scale.
pub const MYO_KEYED_SCALE_AXIS: myo_keyed = 6;
/// The weights of `count` shapes of a mesh, from `first` on.
pub const MYO_KEYED_SHAPES: myo_keyed = 7;
/// A slider.
pub const MYO_KEYED_SLIDER: myo_keyed = 8;
/// A node's local matrix, which may hold shear: 12 numbers, row by row. Keys are joined number by number.
pub const MYO_KEYED_MATRIX: myo_keyed = 9;
const PROPERTIES: [Property; 3] = [Property::Translation, Property::Angles, Property::Scale];

/// One of MYO_KEYS_*: how keys are joined.
pub type myo_interpolation = u32;
/// Each holds until the next.
pub const MYO_KEYS_STEP: myo_interpolation = 0;
/// By straight lines.
pub const MYO_KEYS_LINEAR: myo_interpolation = 1;
/// By Hermite splines. A key has three groups of numbers: the arriving slope per second, the value, and the
/// leaving slope.
pub const MYO_KEYS_CUBIC: myo_interpolation = 2;
const INTERPOLATIONS: [Interpolation; 3] = [Interpolation::Step, Interpolation::Linear, Interpolation::Cubic];

/// The keys of one value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_channel {
    /// What it sets.
    pub keyed: myo_keyed,
    /// How its keys are joined.
    pub interpolation: myo_interpolation,
    /// The node, the mesh or the slider.
    pub index: usize,
    /// The axis or the first shape, where `keyed` asks for one.
    pub first: usize,
    /// The number of shapes, for MYO_KEYED_SHAPES.
    pub count: usize,
    /// At least 1.
    pub key_count: usize,
    /// Seconds for each key, never falling; or null for a key on each frame from the clip's start.
    pub times: *const f64,
    /// The numbers of all keys together.
    pub value_count: usize,
    /// Key after key.
    pub values: *const f32,
}

/// An animation. Outside its keys a channel holds still.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_clip {
    /// Set by myo_clip_init.
    pub struct_size: usize,
    /// May be null.
    pub name: *const c_char,
    /// In seconds.
    pub start: f64,
    /// In seconds.
    pub end: f64,
    /// Seconds per frame; 0 if the clip states none, and then frames are a thirtieth of a second.
    pub frame_time: f64,
    /// The number of channels.
    pub channel_count: usize,
    /// Applied in order.
    pub channels: *const myo_channel,
}

size_tagged! { myo_clip: name, start, end, frame_time, channel_count, channels }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_clip_init(clip: *mut myo_clip, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_clip`, so `clip` has that many writable bytes.
    unsafe { tagged::init(clip, size) }
}

impl myo_channel {
    fn new(channel: &Channel) -> Result<Self> {
        let (keyed, index, first, count) = match channel.target {
            Target::Translation(node) => (MYO_KEYED_TRANSLATION, node, 0, 0),
            Target::Scale(node) => (MYO_KEYED_SCALE, node, 0, 0),
            Target::Quaternion(node) => (MYO_KEYED_QUATERNION, node, 0, 0),
            Target::Angles(node) => (MYO_KEYED_ANGLES, node, 0, 0),
            Target::Component { node, property, axis } => {
                (MYO_KEYED_TRANSLATION_AXIS + value_of(property, &PROPERTIES), node, axis, 0)
            }
            Target::Shapes { mesh, first, count } => (MYO_KEYED_SHAPES, mesh, first, count),
            Target::Slider(slider) => (MYO_KEYED_SLIDER, slider, 0, 0),
            Target::Matrix(node) => (MYO_KEYED_MATRIX, node, 0, 0),
            other => return Err(invalid("channel", format_args!("{other:?} has no form in C"))),
        };
        let (key_count, times) = match &channel.times {
            Times::Frames(count) => (*count, std::ptr::null()),
            Times::Listed(times) => (times.len(), start_of(times)),
        };
        let interpolation = value_of(channel.interpolation, &INTERPOLATIONS);
        let (value_count, values) = (channel.values.len(), start_of(&channel.values));
        Ok(Self { keyed, interpolation, index, first, count, key_count, times, value_count, values })
    }

    unsafe fn convert(&self) -> Result<Channel> {
        let Self { index, first, count, .. } = *self;
        let [translation, angle, scale] =
            PROPERTIES.map(|property| Target::Component { node: index, property, axis: first });
        let targets = [
            Target::Translation(index),
            Target::Scale(index),
            Target::Quaternion(index),
            Target::Angles(index),
            translation,
            angle,
            scale,
            Target::Shapes { mesh: index, first, count },
            Target::Slider(index),
            Target::Matrix(index),
        ];
        // SAFETY: the caller promises `value_count` values and, unless `times` is null, `key_count` times. Both are
        // copied.
        let (times, values) = unsafe {
            let listed =
                || array(self.times, self.key_count, "times").map(|times| Times::Listed(times.into()));
            let times = if self.times.is_null() { Times::Frames(self.key_count) } else { listed()? };
            (times, array(self.values, self.value_count, "values")?.into())
        };
        let (target, interpolation) = (
            choose(self.keyed, &targets, "keyed")?,
            choose(self.interpolation, &INTERPOLATIONS, "interpolation")?,
        );
        let channel = Channel { target, interpolation, times, values };
        channel.check_keys()?;
        Ok(channel)
    }
}

/// Appends a clip.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_add_clip(
    scene: Option<&mut myo_scene>,
    clip: *const myo_clip,
) -> myo_status {
    guard(|| {
        // SAFETY: `clip` has its `struct_size` bytes and `channel_count` channels, whose arrays have their counts.
        // All is copied before the scene changes.
        let clip = unsafe {
            let myo_clip { name, start, end, frame_time, channel_count, channels, .. } =
                tagged::read(clip, "clip")?;
            finite(&[start, end, frame_time], "start, end or frame_time")?;
            let channels =
                array(channels, channel_count, "channels")?.iter().enumerate().map(|(index, channel)| {
                    channel.convert().map_err(|failure| failure.within(format_args!("channels[{index}]")))
                });
            let frame_time = (frame_time != 0.0).then_some(frame_time);
            Clip {
                name: args::name(name)?,
                start,
                end,
                frame_time,
                channels: channels.collect::<Result<_>>()?,
            }
        };
        given(scene, "scene")?.edit().clips.push(clip);
        Ok(())
    })
}

/// Reads a clip back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_get_clip(
    scene: Option<&myo_scene>,
    index: usize,
    clip: *mut myo_clip,
) -> myo_status {
    guard(|| {
        // SAFETY: `clip` is the host's struct to fill, writable for its `struct_size` bytes.
        let (scene, receiver) = (given(scene, "scene")?, unsafe { Receiver::new(clip, "clip") }?);
        let clip = &scene.content.clips[check_index(index, scene.content.clips.len(), "clip")?];
        let channels: Vec<_> = clip.channels.iter().map(myo_channel::new).collect::<Result<_>>()?;
        receiver.fill(myo_clip {
            struct_size: 0,
            name: scene.lend_text(&clip.name),
            start: clip.start,
            end: clip.end,
            frame_time: clip.frame_time.unwrap_or(0.0),
            channel_count: channels.len(),
            channels: scene.lend("channels", [index, 0], channels.into_iter()),
        })
    })
}
