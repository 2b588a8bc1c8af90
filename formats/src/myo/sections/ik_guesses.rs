//! `IKGS`: which parts of the IK set-up are a tool's guess.

use std::io;

use myoform_core::scene::Scene;

use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

/// Whether the spheres are guessed, and for each joint of the set-up whether its limits are.
type GuessesV1 = (bool, Vec<bool>);

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    let (spheres, joints) = decode::<GuessesV1>(bytes)?;
    myoform_core::error::check_count("joints", joints.len(), scene.ik.joints.len())?;
    scene.ik.guessed_spheres = spheres;
    scene.ik.joints.iter_mut().zip(joints).for_each(|(joint, guessed)| joint.guessed = guessed);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    let guesses: GuessesV1 =
        (scene.ik.guessed_spheres, scene.ik.joints.iter().map(|joint| joint.guessed).collect());
    (guesses.0 || guesses.1.contains(&true)).then(|| encode(&guesses)).transpose()
}
