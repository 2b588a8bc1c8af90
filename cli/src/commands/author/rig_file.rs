//! The rig that an authoring command works on: choosing its mesh, and saving it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use myoform_core::scene::Scene;
use myoform_formats::{Error, write_myo};

use crate::files::Edit;
use crate::{input, names, options};

#[derive(clap::Args)]
pub struct MeshChoice {
    /// One mesh of a face that has several [default: those with shapes]
    #[arg(long, value_name = "NAME|INDEX")]
    pub mesh: Option<String>,
}

impl MeshChoice {
    /// The mesh that the user has named, if any.
    pub fn named(&self, scene: &Scene, file: &Path) -> Result<Option<usize>> {
        self.mesh.is_some().then(|| self.find(scene, file)).transpose()
    }

    pub fn find(&self, scene: &Scene, file: &Path) -> Result<usize> {
        names::chosen_mesh(scene, self.mesh.as_deref(), |mesh| !mesh.shapes.is_empty())
            .with_context(|| file.display().to_string())
    }
}

/// A rig that a command changes.
#[derive(clap::Args)]
pub struct Changed {
    /// A rig file or, with -o, any character that Myoform reads
    #[arg(value_name = "RIG")]
    pub file: PathBuf,
    /// Where to write the result [default: over RIG]
    #[arg(short, long, value_name = "OUT.myo", value_parser = options::path_ending_in(".myo"))]
    pub output: Option<PathBuf>,
}

impl Changed {
    /// Writes nothing unless all of `change` succeeds.
    pub fn apply<T>(&self, change: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
        if self.output.is_none() && !input::has_extension(&self.file, "myo") {
            bail!("{}: only a .myo is changed in place; give -o", self.file.display());
        }
        let edit = Edit::begin(&self.file, self.output.as_ref().unwrap_or(&self.file))?;
        let mut scene = input::scene(&self.file)?;
        let outcome = change(&mut scene)?;
        save(&scene, &self.file, edit).map(|()| outcome)
    }
}

pub fn save(scene: &Scene, source: &Path, edit: Edit) -> Result<()> {
    input::compile(scene, source)?;
    edit.write(|file| write_myo(file, scene))
}

/// Names `file` in a fault that the core found.
pub fn blame<T>(file: &Path, outcome: myoform_core::Result<T>) -> Result<T> {
    Ok(outcome.map_err(|error| Error::from_core(file, error))?)
}

/// As [`blame`], and says how to answer a question about a name.
pub fn with_hint<T>(source: &Path, outcome: myoform_core::Result<T>) -> Result<T> {
    match outcome {
        Err(error) if error.is_ambiguous => {
            Err(anyhow!("{}: {error} (--slider NAME declares a slider.)", source.display()))
        }
        outcome => blame(source, outcome),
    }
}
