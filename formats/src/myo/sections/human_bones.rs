//! `BONE`: the humanoid map that the character's file stated, as a list of names and nodes.

use std::io;

use myoform_core::scene::Scene;

use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

type BonesV1 = Vec<(String, usize)>;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.human_bones = decode::<BonesV1>(bytes)?;
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let bones: &BonesV1 = &scene.human_bones;
    (!bones.is_empty()).then(|| encode(bones)).transpose()
}
