//! `myoform diff`: compares two skeletons.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;
use myoform_formats::Error;

use crate::{input, output};

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if the skeletons are the same, and with 1 if they differ.")]
pub struct Args {
    /// A file with a skeleton
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The file to compare it with
    #[arg(value_name = "B")]
    second: PathBuf,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (first, second) = (scene_with_joints(&args.first)?, scene_with_joints(&args.second)?);
    let differences = myoform_tools::compare::compare(&first, &second)?;
    output::print(|out| {
        if differences.is_empty() {
            writeln!(out, "The skeletons are the same: {} joints.", first.joints().len())?;
        }
        differences
            .iter()
            .try_for_each(|difference| writeln!(out, "{:<8}{}", difference.kind, difference.text))
    })?;
    Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn scene_with_joints(path: &Path) -> Result<Scene> {
    let scene = input::scene(path)?;
    Skeleton::new(&scene.nodes).map_err(|error| Error::from_core(path, error))?;
    ensure!(!scene.joints().is_empty(), "{}: it has no joints to compare", path.display());
    Ok(scene)
}
