//! `MUSH`: for each mesh, its delta mush if it has one.

use std::borrow::Cow;
use std::io;

use myoform_core::mush::Mush;
use myoform_core::scene::Scene;
use serde::{Deserialize, Serialize};

use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;
use crate::{Error, Result};

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    let mushes: Vec<Option<MushV1>> = decode(bytes)?;
    if mushes.len() != scene.meshes.len() {
        return Err(Error::new(format!("it is for {} meshes, not {}", mushes.len(), scene.meshes.len())));
    }
    for (mesh, mush) in scene.meshes.iter_mut().zip(mushes) {
        mesh.mush = mush.map(Mush::from);
    }
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let mushes: Vec<_> = scene.meshes.iter().map(|mesh| mesh.mush.as_ref().map(MushV1::from)).collect();
    mushes.iter().any(Option::is_some).then(|| encode(&mushes)).transpose()
}

#[derive(Serialize, Deserialize)]
struct MushV1<'a> {
    iterations: u32,
    strength: f32,
    mask: Cow<'a, [f32]>,
}

impl<'a> From<&'a Mush> for MushV1<'a> {
    fn from(&Mush { iterations, strength, ref mask }: &'a Mush) -> Self {
        Self { iterations, strength, mask: mask.into() }
    }
}

impl From<MushV1<'_>> for Mush {
    fn from(MushV1 { iterations, strength, mask }: MushV1) -> Self {
        Self { iterations, strength, mask: mask.into_owned() }
    }
}
