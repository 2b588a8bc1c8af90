//! `.myo`, the rig file: a whole scene, as separately versioned sections. `docs/rig-file.md` has the layout.
//!
//! To add a section, or a version of one, see [`sections`].

mod container;
mod encoding;
mod sections;

use std::io::{self, Write};

use myoform_core::scene::{Scene, UnknownSection};

use crate::reader::Reader;
use crate::{Error, Result, limits};
use container::Section;
pub(crate) use container::leading_file;
use sections::KINDS;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let (mut scene, mut found) = (Scene::default(), vec![None; KINDS.len()]);
    for Section { tag, version, is_required, bytes } in container::read(bytes)? {
        match sections::find(tag, version) {
            Some((index, _)) if found[index].is_some() => {
                return Err(Error::at(place(tag), "it is in the file twice"));
            }
            Some((index, read)) => found[index] = Some((tag, read, bytes)),
            None if is_required => {
                let cause =
                    format!("this release cannot read its version {version}; a newer Myoform wrote it");
                return Err(Error::at(place(tag), cause));
            }
            None => scene.unknown_sections.push(UnknownSection { tag, version, bytes: bytes.to_vec() }),
        }
    }
    for (tag, read, bytes) in found.into_iter().flatten() {
        read(bytes, &mut scene, reader).map_err(|error| error.within(place(tag)))?;
    }
    check_limits(&scene).map_err(Error::new)?;
    Ok(scene)
}

/// Writes `scene` as a rig file. One scene always gives the same bytes.
///
/// A scene beyond the [`limits`] is an error, because it could not be read back.
pub fn write_myo(out: &mut dyn Write, scene: &Scene) -> io::Result<()> {
    check_limits(scene).map_err(io::Error::other)?;
    let contents = KINDS.iter().map(|kind| (kind.write)(scene)).collect::<io::Result<Vec<_>>>()?;
    let known = KINDS.iter().zip(&contents).filter_map(|(kind, bytes)| {
        Some(Section {
            tag: kind.tag,
            version: kind.newest_version(),
            is_required: true,
            bytes: bytes.as_ref()?,
        })
    });
    let unknown = scene.unknown_sections.iter().map(|&UnknownSection { tag, version, ref bytes }| Section {
        tag,
        version,
        is_required: false,
        bytes,
    });
    container::write(out, &known.chain(unknown).collect::<Vec<_>>())
}

fn check_limits(scene: &Scene) -> std::result::Result<(), String> {
    limits::check("nodes", scene.nodes.len(), limits::NODES)?;
    scene.meshes.iter().try_for_each(|mesh| limits::check("vertices", mesh.points.len(), limits::VERTICES))
}

fn place(tag: [u8; 4]) -> String {
    format!("section {}", tag.escape_ascii())
}
