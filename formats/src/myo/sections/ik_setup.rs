//! `IKSU`: the IK set-up, as `myoform-ik-1` JSON with every digit. It refers to nodes by name.

use std::io;

use myoform_core::ik::Setup;
use myoform_core::scene::Scene;

use crate::reader::Reader;
use crate::{Result, ik};

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, reader: &mut Reader) -> Result<()> {
    scene.ik = ik::read_setup(bytes, reader, &scene.nodes)?;
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    if scene.ik == Setup::default() {
        return Ok(None);
    }
    // Version 1 has no keys for what is guessed, so that goes into `IKGS`.
    let (mut text, mut setup) = (Vec::new(), Setup { guessed_spheres: false, ..scene.ik.clone() });
    setup.joints.iter_mut().for_each(|joint| joint.guessed = false);
    ik::write_exact_ik_setup(&mut text, &setup, &scene.nodes)?;
    Ok(Some(text))
}
