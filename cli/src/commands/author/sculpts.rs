//! Sculpts from files.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use myoform_core::scene::{Mesh, Scene};
use myoform_tools::author::{Indistinct, Intake, Sculpt};
use myoform_tools::wording;

use super::rig_file::blame;
use crate::files::Inputs;
use crate::output::{note, warn};
use crate::progress::Progress;

/// The name of the shape that a file is the sculpt of.
pub fn shape_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

pub fn only_mesh(path: &Path, mut meshes: Vec<Mesh>) -> Result<Mesh> {
    ensure!(meshes.len() == 1, "{}: it has {} meshes, and a sculpt is one", path.display(), meshes.len());
    Ok(meshes.remove(0))
}

/// Reads sculpts one at a time, and keeps only what differs from the neutral. Each is of the shape that `shape` names,
/// or else of the neutral.
pub fn read(
    paths: &[PathBuf],
    (scene, file): (&Scene, &Path),
    mesh: Option<usize>,
    shape: impl Fn(&Path) -> Option<String>,
) -> Result<Vec<(usize, Sculpt)>> {
    let progress = Progress::new(paths.len());
    let (intake, mut sculpts) = (blame(file, Intake::new(scene, mesh))?, Vec::new());
    for path in paths {
        let loaded = myoform_formats::load(path, &Inputs)?;
        loaded.warnings.iter().for_each(|warning| progress.suspend(|| warn(warning)));
        let taken =
            blame(path, intake.take(shape(path).as_deref(), &only_mesh(path, loaded.content.meshes)?))?;
        if taken.is_converted {
            progress.suspend(|| {
                note(format!(
                    "{}: it is in the world's space, and is converted to the mesh's",
                    path.display()
                ))
            });
        }
        sculpts.extend(taken.sculpts);
        progress.advance(1.0);
    }
    Ok(sculpts)
}

/// Names, for a message. A long list is cut.
pub fn listed(names: &[String]) -> String {
    const MAX_NAMES: usize = 40;
    wording::listed(names.into(), MAX_NAMES)
}

pub fn warn_of(indistinct: &Indistinct) {
    for set in indistinct {
        match &set[..] {
            [only] => warn(format!("{only:?} does not fire at its own pose, so it cannot hold a sculpt")),
            _ => warn(format!("{set:?} cannot be told apart by their poses; the first takes the sculpt")),
        }
    }
}
