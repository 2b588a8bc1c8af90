//! `TANG`: for each mesh, its tangents, of which it may have none.

use std::borrow::Cow;
use std::io;

use myoform_core::error::check_count;
use myoform_core::scene::Scene;

use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

type TangentsV1<'a> = Vec<Cow<'a, [[f32; 4]]>>;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    let tangents: TangentsV1 = decode(bytes)?;
    check_count("meshes", tangents.len(), scene.meshes.len())?;
    scene.meshes.iter_mut().zip(tangents).for_each(|(mesh, own)| mesh.tangents = own.into_owned());
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let tangents: TangentsV1 = scene.meshes.iter().map(|mesh| Cow::from(&mesh.tangents)).collect();
    tangents.iter().any(|own| !own.is_empty()).then(|| encode(&tangents)).transpose()
}
