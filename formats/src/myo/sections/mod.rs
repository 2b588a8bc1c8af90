//! The table of the sections that this release knows.
//!
//! A binary section is a value of the structs in its module, encoded field by field. The order and the types of
//! their fields and variants are the file format, so a struct whose name ends in a released version never changes.
//! Large arrays are `Cow`s, which borrow from the scene when written and move into it when read.
//!
//! - **A new section** is a module with `read_v1` and `write`, and a row in [`KINDS`].
//! - **A new version** is new structs for what differs, and a `read_v2` appended to the section's row. `write` then
//!   uses the new structs, and `read_v1` stays, giving defaults for what version 1 lacks.

mod appearance;
mod clips;
mod drivers;
mod falloff_maps;
mod human_bones;
mod ik_guesses;
mod ik_setup;
mod levels;
mod meshes;
mod mushes;
mod nodes;
mod pose_readers;
mod simplex;
mod skin;
mod space;
mod tangents;
mod values;

use std::io;

use myoform_core::scene::Scene;

use crate::Result;
use crate::reader::Reader;

/// Puts the content of one version of a section into the scene.
type Read = fn(&[u8], &mut Scene, &mut Reader) -> Result<()>;

pub(super) struct Kind {
    pub tag: [u8; 4],
    /// A reader for each version, from 1 up.
    versions: &'static [Read],
    /// Encodes the newest version, or returns `None` if the scene needs no such section.
    pub write: fn(&Scene) -> io::Result<Option<Vec<u8>>>,
}

/// Sections are written and read in this order, so each may rely on those above it.
pub(super) const KINDS: &[Kind] = &[
    Kind { tag: *b"UNIT", versions: &[space::read_v1], write: space::write },
    Kind { tag: *b"NODE", versions: &[nodes::read_v1], write: nodes::write },
    Kind { tag: *b"MESH", versions: &[meshes::read_v1], write: meshes::write },
    Kind { tag: *b"TANG", versions: &[tangents::read_v1], write: tangents::write },
    Kind { tag: *b"CLIP", versions: &[clips::read_v1], write: clips::write },
    Kind { tag: *b"LODS", versions: &[levels::read_v1], write: levels::write },
    Kind { tag: *b"READ", versions: &[pose_readers::read_v1], write: pose_readers::write },
    Kind { tag: *b"DRIV", versions: &[drivers::read_v1], write: drivers::write },
    Kind { tag: *b"FALL", versions: &[falloff_maps::read_v1], write: falloff_maps::write },
    Kind { tag: *b"MUSH", versions: &[mushes::read_v1], write: mushes::write },
    Kind { tag: *b"SMPX", versions: &[simplex::read_v1], write: simplex::write },
    Kind { tag: *b"IKSU", versions: &[ik_setup::read_v1], write: ik_setup::write },
    Kind { tag: *b"IKGS", versions: &[ik_guesses::read_v1], write: ik_guesses::write },
    Kind { tag: *b"BONE", versions: &[human_bones::read_v1], write: human_bones::write },
    Kind { tag: *b"LOOK", versions: &[appearance::read_v1], write: appearance::write },
];

impl Kind {
    pub fn newest_version(&self) -> u32 {
        self.versions.len() as u32
    }
}

/// The row of [`KINDS`] and the reader for exactly this tag and version.
pub(super) fn find(tag: [u8; 4], version: u32) -> Option<(usize, Read)> {
    let index = KINDS.iter().position(|kind| kind.tag == tag)?;
    Some((index, *KINDS[index].versions.get(version.checked_sub(1)? as usize)?))
}
