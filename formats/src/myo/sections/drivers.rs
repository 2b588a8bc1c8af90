//! `DRIV`: sliders without a definition, twist joints, pose interpolators and drives.

use std::io;

use myoform_core::drivers::{Drive, Drivers, Example, Input, Interpolator, Measure, Offset, Twist};
use myoform_core::scene::Scene;
use serde::{Deserialize, Serialize};

use super::values::{QuatV1, convert, stored_enum};
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    let DriversV1 { sliders, twists, interpolators, drives } = decode(bytes)?;
    let twist = |(node, source, share): TwistV1| Twist { node, source: source.into(), share };
    let twists = twists.into_iter().map(twist).collect();
    scene.drivers =
        Drivers { sliders, twists, interpolators: convert(interpolators), drives: convert(drives) };
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let Drivers { sliders, twists, interpolators, drives } = &scene.drivers;
    let stored = DriversV1 {
        sliders: sliders.clone(),
        twists: twists.iter().map(|twist| (twist.node, (&twist.source).into(), twist.share)).collect(),
        interpolators: convert(interpolators),
        drives: convert(drives),
    };
    (!scene.drivers.is_empty()).then(|| encode(&stored)).transpose()
}

#[derive(Serialize, Deserialize)]
struct DriversV1 {
    sliders: Vec<String>,
    twists: Vec<TwistV1>,
    interpolators: Vec<InterpolatorV1>,
    drives: Vec<DriveV1>,
}

/// The helper, its source and its share.
type TwistV1 = (usize, InputV1, f64);

#[derive(Serialize, Deserialize)]
struct InputV1 {
    node: usize,
    axis: [f64; 3],
    rest: QuatV1,
}

#[derive(Serialize, Deserialize)]
struct InterpolatorV1 {
    inputs: Vec<InputV1>,
    measure: MeasureV1,
    examples: Vec<(String, Vec<QuatV1>)>,
}

stored_enum!(MeasureV1 for Measure { Both, Swing, Twist });

#[derive(Serialize, Deserialize)]
struct DriveV1 {
    weight: String,
    /// Each node, with its translation, rotation and scale.
    joints: Vec<(usize, [[f64; 3]; 3])>,
    outputs: Vec<(String, f64)>,
}

impl From<&Input> for InputV1 {
    fn from(&Input { node, axis, rest }: &Input) -> Self {
        Self { node, axis: axis.into(), rest: rest.into() }
    }
}

impl From<InputV1> for Input {
    fn from(InputV1 { node, axis, rest }: InputV1) -> Self {
        Self { node, axis: axis.into(), rest: rest.into() }
    }
}

impl From<&Interpolator> for InterpolatorV1 {
    fn from(Interpolator { inputs, measure, examples }: &Interpolator) -> Self {
        let examples =
            examples.iter().map(|Example { name, turns }| (name.clone(), convert(turns.iter().copied())));
        Self { inputs: convert(inputs), measure: (*measure).into(), examples: examples.collect() }
    }
}

impl From<InterpolatorV1> for Interpolator {
    fn from(InterpolatorV1 { inputs, measure, examples }: InterpolatorV1) -> Self {
        let examples = examples.into_iter().map(|(name, turns)| Example { name, turns: convert(turns) });
        Self { inputs: convert(inputs), measure: measure.into(), examples: examples.collect() }
    }
}

impl From<&Drive> for DriveV1 {
    fn from(Drive { weight, joints, outputs }: &Drive) -> Self {
        let joint = |own: &Offset| (own.node, [own.translation, own.rotation, own.scale].map(Into::into));
        Self { weight: weight.clone(), joints: joints.iter().map(joint).collect(), outputs: outputs.clone() }
    }
}

impl From<DriveV1> for Drive {
    fn from(DriveV1 { weight, joints, outputs }: DriveV1) -> Self {
        let joints = joints.into_iter().map(|(node, vectors)| {
            let [translation, rotation, scale] = vectors.map(Into::into);
            Offset { node, translation, rotation, scale }
        });
        Self { weight, joints: joints.collect(), outputs }
    }
}
