use std::f32::consts::FRAC_1_SQRT_2;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use myoform_probe::{FILE_NAME, Findings, probe};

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
    let Findings { release, abi: (major, minor), simd, skinned, .. } = probe(&path).context(name.clone())?;
    let expected = [FRAC_1_SQRT_2, FRAC_1_SQRT_2, 0.0];
    let is_right = skinned.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-6);
    ensure!(is_right, "{name}: it skins a known point to {skinned:?}, not {expected:?}");
    output::print(|out| {
        writeln!(out, "{}", printable(&name))?;
        writeln!(out, "  release: {}, ABI: {major}.{minor}", printable(&release))?;
        writeln!(out, "  SIMD: {simd}")?;
        writeln!(out, "  known answer: {skinned:.6?}, which is right")
    })
}

fn beside_this_program() -> Option<PathBuf> {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let folder = std::env::current_exe().ok()?.parent()?.to_owned();
    let installed = folder.parent()?.join("lib").join(FILE_NAME);
    [installed, folder.join(format!("{DLL_PREFIX}myoform{DLL_SUFFIX}"))]
        .into_iter()
        .find(|path| path.exists())
}
