//! Sculpts from files.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use myoform_core::scene::Mesh;
use myoform_tools::author::{Indistinct, Sculpt, check_compatible};

use super::rig_file::blame;
use crate::files::Inputs;
use crate::output::warn;

/// The name of the shape that a file is the sculpt of.
pub fn shape_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

pub fn only_mesh(path: &Path, mut meshes: Vec<Mesh>) -> Result<Mesh> {
    ensure!(meshes.len() == 1, "{}: it has {} meshes, and a sculpt is one", path.display(), meshes.len());
    Ok(meshes.remove(0))
}

/// Reads them one at a time, and keeps only what differs from `mesh`.
pub fn read(paths: &[PathBuf], mesh: &Mesh) -> Result<Vec<Sculpt>> {
    let style = ProgressStyle::with_template("Reading sculpts {wide_bar} {pos}/{len}, {eta} left")?;
    let progress =
        ProgressBar::new(paths.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let read = |path: &PathBuf| {
        let loaded = myoform_formats::load(path, &Inputs)?;
        loaded.warnings.iter().for_each(|warning| progress.suspend(|| warn(warning)));
        let own = only_mesh(path, loaded.content.meshes)?;
        blame(path, check_compatible(&own, mesh))?;
        let sculpt = blame(path, Sculpt::new(&shape_name(path), mesh, &own.points))?;
        progress.inc(1);
        Ok(sculpt)
    };
    paths.iter().map(read).collect()
}

pub fn warn_of(indistinct: &Indistinct) {
    for set in indistinct {
        match &set[..] {
            [only] => warn(format!("{only:?} does not fire at its own pose, so it cannot hold a sculpt")),
            _ => warn(format!("{set:?} cannot be told apart by their poses; the first takes the sculpt")),
        }
    }
}
