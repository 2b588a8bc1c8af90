//! `CLIP`: the list of clips.

use std::borrow::Cow;
use std::io;

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::scene::Scene;
use serde::{Deserialize, Serialize};

use super::values::{cannot_store, convert, stored_enum, try_convert};
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.clips = convert(decode::<Vec<ClipV1>>(bytes)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&try_convert::<_, ClipV1>(&scene.clips)?).map(Some)
}

#[derive(Serialize, Deserialize)]
struct ClipV1<'a> {
    name: Cow<'a, str>,
    start: f64,
    end: f64,
    frame_time: Option<f64>,
    channels: Vec<ChannelV1<'a>>,
}

#[derive(Serialize, Deserialize)]
struct ChannelV1<'a> {
    target: TargetV1,
    interpolation: InterpolationV1,
    times: TimesV1<'a>,
    values: Cow<'a, [f32]>,
}

#[derive(Serialize, Deserialize)]
enum TargetV1 {
    Translation(usize),
    Scale(usize),
    Quaternion(usize),
    Angles(usize),
    Component { node: usize, property: PropertyV1, axis: usize },
    Shapes { mesh: usize, first: usize, count: usize },
    Slider(usize),
    Matrix(usize),
}

#[derive(Serialize, Deserialize)]
enum TimesV1<'a> {
    Frames(usize),
    Listed(Cow<'a, [f64]>),
}

stored_enum!(PropertyV1 for Property { Translation, Angles, Scale });
stored_enum!(InterpolationV1 for Interpolation { Step, Linear, Cubic });

impl<'a> TryFrom<&'a Clip> for ClipV1<'a> {
    type Error = io::Error;

    fn try_from(&Clip { ref name, start, end, frame_time, ref channels }: &'a Clip) -> io::Result<Self> {
        Ok(Self { name: name.into(), start, end, frame_time, channels: try_convert(channels)? })
    }
}

impl From<ClipV1<'_>> for Clip {
    fn from(ClipV1 { name, start, end, frame_time, channels }: ClipV1) -> Self {
        Self { name: name.into_owned(), start, end, frame_time, channels: convert(channels) }
    }
}

impl<'a> TryFrom<&'a Channel> for ChannelV1<'a> {
    type Error = io::Error;

    fn try_from(channel: &'a Channel) -> io::Result<Self> {
        let target = match channel.target {
            Target::Translation(node) => TargetV1::Translation(node),
            Target::Scale(node) => TargetV1::Scale(node),
            Target::Quaternion(node) => TargetV1::Quaternion(node),
            Target::Angles(node) => TargetV1::Angles(node),
            Target::Component { node, property, axis } => {
                TargetV1::Component { node, property: property.into(), axis }
            }
            Target::Shapes { mesh, first, count } => TargetV1::Shapes { mesh, first, count },
            Target::Slider(slider) => TargetV1::Slider(slider),
            Target::Matrix(node) => TargetV1::Matrix(node),
            other => return Err(cannot_store(other)),
        };
        let times = match &channel.times {
            Times::Frames(count) => TimesV1::Frames(*count),
            Times::Listed(times) => TimesV1::Listed(times.into()),
        };
        Ok(Self {
            target,
            interpolation: channel.interpolation.into(),
            times,
            values: Cow::from(&channel.values),
        })
    }
}

impl From<ChannelV1<'_>> for Channel {
    fn from(stored: ChannelV1) -> Self {
        let target = match stored.target {
            TargetV1::Translation(node) => Target::Translation(node),
            TargetV1::Scale(node) => Target::Scale(node),
            TargetV1::Quaternion(node) => Target::Quaternion(node),
            TargetV1::Angles(node) => Target::Angles(node),
            TargetV1::Component { node, property, axis } => {
                Target::Component { node, property: property.into(), axis }
            }
            TargetV1::Shapes { mesh, first, count } => Target::Shapes { mesh, first, count },
            TargetV1::Slider(slider) => Target::Slider(slider),
            TargetV1::Matrix(node) => Target::Matrix(node),
        };
        let times = match stored.times {
            TimesV1::Frames(count) => Times::Frames(count),
            TimesV1::Listed(times) => Times::Listed(times.into_owned()),
        };
        Self { target, interpolation: stored.interpolation.into(), times, values: stored.values.into_owned() }
    }
}
