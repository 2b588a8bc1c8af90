//! `FALL`: the list of painted falloffs.

use std::borrow::Cow;
use std::io;

use myoform_core::scene::{FalloffMap, Scene};
use serde::{Deserialize, Serialize};

use super::values::convert;
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.falloff_maps = convert(decode::<Vec<FalloffMapV1>>(bytes)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&convert::<_, FalloffMapV1>(&scene.falloff_maps)).map(Some)
}

#[derive(Serialize, Deserialize)]
struct FalloffMapV1<'a> {
    name: Cow<'a, str>,
    mesh: usize,
    weights: Cow<'a, [f32]>,
}

impl<'a> From<&'a FalloffMap> for FalloffMapV1<'a> {
    fn from(FalloffMap { name, mesh, weights }: &'a FalloffMap) -> Self {
        Self { name: name.into(), mesh: *mesh, weights: weights.into() }
    }
}

impl From<FalloffMapV1<'_>> for FalloffMap {
    fn from(FalloffMapV1 { name, mesh, weights }: FalloffMapV1) -> Self {
        Self { name: name.into_owned(), mesh, weights: weights.into_owned() }
    }
}
