//! `UNIT`: metres per unit, and the up axis.

use std::io;

use myoform_core::scene::{Axis, Scene};
use serde::{Deserialize, Serialize};

use super::values::stored_enum;
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    let SpaceV1 { metres_per_unit, up } = decode(bytes)?;
    (scene.metres_per_unit, scene.up) = (metres_per_unit, up.map(Axis::from));
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&SpaceV1 { metres_per_unit: scene.metres_per_unit, up: scene.up.map(AxisV1::from) }).map(Some)
}

#[derive(Serialize, Deserialize)]
struct SpaceV1 {
    metres_per_unit: Option<f64>,
    up: Option<AxisV1>,
}

stored_enum!(AxisV1 for Axis { X, Y, Z, NegativeX, NegativeY, NegativeZ });
