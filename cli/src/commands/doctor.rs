//! `myoform doctor`: loads an installed library, and checks one result.

use std::f32::consts::FRAC_1_SQRT_2;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use myoform_probe::{FILE_NAME, Library, Skin};

use crate::output::{self, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The shared library [default: the one installed with this program, or else the system's]
    library: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let path = match &args.library {
        // A bare name would be looked up in the system's folders alone.
        Some(path) if path.exists() => std::path::absolute(path)?,
        Some(path) => path.clone(),
        None => beside_this_program().unwrap_or_else(|| FILE_NAME.into()),
    };
    let name = path.display().to_string();
    let is_absent = args.library.is_none() && path == Path::new(FILE_NAME);
    let hint = if is_absent { " (the SDK has it; the other commands need no library)" } else { "" };
    let report = examine(&path).context(format!("{name}{hint}"))?;
    output::print(|out| writeln!(out, "{}\n{report}", printable(&name)))
}

fn examine(path: &Path) -> Result<String> {
    let library = Library::load(path)?;
    // A point bound evenly to a still joint and to one that turns 90° about z turns 45°.
    let still = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let turned = [[0.0, -1.0, 0.0, 0.0], still[0], still[2]];
    let (mut skinned, expected) = ([[0.0; 3]], [FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0]);
    Skin::new(&library, 2, &[2], [(0, 0.5), (1, 0.5)])?.deform(
        &[still, turned],
        true,
        &[[1.0, 0.0, 0.0]],
        &mut skinned,
    )?;
    let ([skinned], (major, minor)) = (skinned, library.abi);
    let is_right = skinned.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6);
    ensure!(is_right, "it skins a known point to {skinned:?}, not {expected:?}");
    let (release, simd) = (printable(&library.release()?), library.simd()?);
    Ok(format!(
        "  release: {release}, ABI: {major}.{minor}\n  SIMD: {simd}\n  known answer: {skinned:.6?}, which is right"
    ))
}

fn beside_this_program() -> Option<PathBuf> {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let folder = std::env::current_exe().ok()?.parent()?.to_owned();
    let installed = folder.parent()?.join("lib").join(FILE_NAME);
    [installed, folder.join(format!("{DLL_PREFIX}myoform{DLL_SUFFIX}"))]
        .into_iter()
        .find(|path| path.exists())
}
