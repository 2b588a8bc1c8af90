//! Sculpts from files.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use myoform_core::scene::Mesh;
use myoform_formats::Disk;
use myoform_tools::author::{Indistinct, Sculpt};

use super::rig_file::blame;
use crate::output::warn;

/// A sculpt counts as renumbered if it has fewer than one in this many of the mesh's faces. A lower value catches
/// partial renumberings, and may refuse another triangulation.
const COMMON_FACES_ONE_IN: usize = 10;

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
        let loaded = myoform_formats::load(path, &Disk)?;
        loaded.warnings.iter().for_each(|warning| progress.suspend(|| warn(warning)));
        let own = only_mesh(path, loaded.content.meshes)?;
        let sculpt = blame(path, Sculpt::new(&shape_name(path), mesh, &own.points))?;
        if is_renumbered(&own, mesh) {
            bail!(
                "{}: its faces join other vertices than the mesh's; export it with the vertex order kept",
                path.display()
            );
        }
        progress.inc(1);
        Ok(sculpt)
    };
    paths.iter().map(read).collect()
}

/// Whether the sculpt's vertices are in another order than the mesh's. Only faces of the same sizes can be compared,
/// because an exporter may triangulate them or leave them out.
fn is_renumbered(sculpt: &Mesh, mesh: &Mesh) -> bool {
    let sorted_faces = |mesh: &Mesh| {
        let sorted = |corners: std::ops::Range<usize>| {
            let mut vertices = mesh.faces.corners[corners].to_vec();
            vertices.sort_unstable();
            vertices
        };
        mesh.faces.ranges().map(sorted).collect::<std::collections::HashSet<_>>()
    };
    if sculpt.faces.sizes != mesh.faces.sizes || sculpt.faces == mesh.faces {
        return false;
    }
    // Two triangulations of one mesh have many faces in common, and two numberings of its vertices hardly any.
    COMMON_FACES_ONE_IN * sorted_faces(sculpt).intersection(&sorted_faces(mesh)).count()
        < mesh.faces.sizes.len()
}

pub fn warn_of(indistinct: &Indistinct) {
    for set in indistinct {
        match &set[..] {
            [only] => warn(format!("{only:?} does not fire at its own pose, so it cannot hold a sculpt")),
            _ => warn(format!("{set:?} cannot be told apart by their poses; the first takes the sculpt")),
        }
    }
}
