//! Loading, with warnings shown and errors blamed on the right file.

use std::path::{Path, PathBuf};

use anyhow::Result;
use myoform_core::ik;
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Mode, Solver};
use myoform_core::skeleton::Skeleton;
use myoform_formats::{Error, Loaded};
use myoform_tools::correctives;
use myoform_tools::prepare::{self, AutomaticIk, Report};

use crate::files::Inputs;
use crate::output::{note, warn};

pub fn show_warnings<T>(loaded: Loaded<T>) -> T {
    loaded.warnings.iter().for_each(warn);
    loaded.content
}

pub fn scene(path: &Path) -> Result<Scene> {
    Ok(show_warnings(myoform_formats::load(path, &Inputs)?))
}

/// A definition and its solver, in `mode` if one is given and otherwise in its own.
pub fn simplex(path: &Path, mode: Option<Mode>) -> Result<(Definition, Solver)> {
    let mut definition = show_warnings(myoform_formats::load_simplex(path, &Inputs)?);
    definition.mode = mode.unwrap_or(definition.mode);
    let solver = check_simplex(&definition, path)?;
    Ok((definition, solver))
}

pub fn check_simplex(definition: &Definition, path: &Path) -> Result<Solver> {
    Ok(Solver::new(definition).map_err(|error| Error::from_core(path, error))?)
}

/// Checks the IK of a scene from `file` whose set-up came from `setup`.
pub fn check_ik(scene: &Scene, file: &Path, setup: &Path) -> Result<()> {
    let skeleton = Skeleton::new(&scene.nodes).map_err(|error| Error::from_core(file, error))?;
    ik::Solver::new(&skeleton, &scene.ik).map_err(|error| Error::from_core(setup, error))?;
    Ok(())
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The rule for a character from `path` whose IK set-up the user has not named.
pub fn automatic_ik(path: &Path) -> AutomaticIk {
    AutomaticIk::IfReliable { is_rig_file: myoform_formats::is_rig_file(path, &Inputs) }
}

pub fn prepare(scene: &mut Scene, options: &prepare::Options, path: &Path) -> Result<Report> {
    Ok(prepare::prepare(scene, options).map_err(|error| Error::from_core(path, error))?)
}

/// For a rig that is stored. Its pose correctives are solved again for a skin that the options change.
pub fn prepare_to_keep(scene: &mut Scene, options: &prepare::Options, path: &Path) -> Result<Report> {
    let changes_skin = options.overrides.skin_method.is_some() || options.overrides.mush_iterations.is_some();
    if !changes_skin || scene.drivers.interpolators.is_empty() {
        return prepare(scene, options, path);
    }
    let kept = correctives::keeping(scene, |scene| prepare::prepare(scene, options));
    Ok(kept.map_err(|error| Error::from_core(path, error))?)
}

pub fn compile(scene: &Scene, path: &Path) -> Result<Rig> {
    Ok(Rig::new(scene).map_err(|error| Error::from_core(path, error))?)
}

pub fn warn_about(path: &Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| warn(format!("{}: {warning}", path.display())));
}

/// Names those of a folder's `entries` that are folders themselves, which no command searches.
pub fn note_subfolders(folder: &Path, entries: &[PathBuf]) {
    let names = entries.iter().filter(|path| path.is_dir()).filter_map(|path| path.file_name());
    let mut names: Vec<_> =
        names.map(|name| name.to_string_lossy()).filter(|name| !name.starts_with('.')).collect();
    names.sort();
    if !names.is_empty() {
        note(format!("{}: these subfolders are left out: {}", folder.display(), names.join(", ")));
    }
}
