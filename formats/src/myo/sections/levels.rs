//! `LODS`: the list of levels of detail.

use std::io;

use myoform_core::scene::{Level, Scene, Stage};
use serde::{Deserialize, Serialize};

use super::values::{convert, stored_enum, try_convert};
use crate::Result;
use crate::myo::encoding::{decode, encode};
use crate::reader::Reader;

pub(super) fn read_v1(bytes: &[u8], scene: &mut Scene, _: &mut Reader) -> Result<()> {
    scene.levels = convert(decode::<Vec<LevelV1>>(bytes)?);
    Ok(())
}

pub(super) fn write(scene: &Scene) -> io::Result<Option<Vec<u8>>> {
    encode(&try_convert::<_, LevelV1>(&scene.levels)?).map(Some)
}

#[derive(Serialize, Deserialize)]
struct LevelV1 {
    name: String,
    meshes: Option<Vec<usize>>,
    nodes: Option<Vec<usize>>,
    shapes: Option<Vec<String>>,
    skipped: Vec<StageV1>,
}

stored_enum!(StageV1 for non_exhaustive Stage { Ik, Fk, Simplex, Shapes, Skin, Mush });

impl TryFrom<&Level> for LevelV1 {
    type Error = io::Error;

    fn try_from(level: &Level) -> io::Result<Self> {
        let Level { name, meshes, nodes, shapes, skipped } = level.clone();
        Ok(Self { name, meshes, nodes, shapes, skipped: try_convert(skipped)? })
    }
}

impl From<LevelV1> for Level {
    fn from(LevelV1 { name, meshes, nodes, shapes, skipped }: LevelV1) -> Self {
        Self { name, meshes, nodes, shapes, skipped: convert(skipped) }
    }
}
