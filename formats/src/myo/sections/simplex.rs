//! `SMPX`: the simplex definition, as JSON in encoding 3.

use std::io;

use myoform_core::scene::Scene;

use crate::reader::Reader;
use crate::{Result, simplex};

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, reader: &mut Reader) -> Result<()> {
    scene.simplex = Some(simplex::read(bytes, reader)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let Some(definition) = &scene.simplex else { return Ok(None) };
    Ok(Some(serde_json::to_vec(&simplex::write::document(definition))?))
}
