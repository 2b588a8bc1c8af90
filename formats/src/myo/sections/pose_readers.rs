//! `READ`: the list of pose readers.

use std::io;

use myoform_core::drivers::{Part, PoseReader};
use myoform_core::scene::Scene;
use serde::{Deserialize, Serialize};

use super::values::{QuatV1, convert, stored_enum};
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.readers = convert(decode::<Vec<PoseReaderV1>>(bytes)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&convert::<_, PoseReaderV1>(&scene.readers)).map(Some)
}

#[derive(Serialize, Deserialize)]
struct PoseReaderV1 {
    slider: String,
    node: usize,
    reference: Option<usize>,
    part: PartV1,
    axis: [f64; 3],
    rest: QuatV1,
    target: QuatV1,
    range: [f64; 2],
}

stored_enum!(PartV1 for Part { Swing, Twist });

impl From<&PoseReader> for PoseReaderV1 {
    fn from(reader: &PoseReader) -> Self {
        Self {
            slider: reader.slider.clone(),
            node: reader.node,
            reference: reader.reference,
            part: reader.part.into(),
            axis: reader.axis.into(),
            rest: reader.rest.into(),
            target: reader.target.into(),
            range: reader.range,
        }
    }
}

impl From<PoseReaderV1> for PoseReader {
    fn from(stored: PoseReaderV1) -> Self {
        Self {
            slider: stored.slider,
            node: stored.node,
            reference: stored.reference,
            part: stored.part.into(),
            axis: stored.axis.into(),
            rest: stored.rest.into(),
            target: stored.target.into(),
            range: stored.range,
        }
    }
}
