//! How the time and the memory of loading grow with the file.

mod files;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use myoform_formats::{Disk, load};

/// Writes a file of some size in a folder, and returns its path.
type Generator = fn(&Path, usize) -> Result<PathBuf>;

const WORKLOADS: [(&str, usize, &str, Generator); 6] = [
    ("BVH", 10_000, "frames", files::bvh),
    ("OBJ", 100_000, "vertices", files::obj),
    ("skin.config", 100_000, "vertices", files::skin_config),
    ("glTF", 100_000, "vertices", files::gltf),
    ("FBX, text", 100_000, "vertices", files::fbx),
    ("simplex", 1_000, "shapes", files::simplex),
];

pub fn run(folder: &Path) -> Result<()> {
    println!(
        "\n{:<13}{:<18}{:>9}{:>11}{:>12}{:>11}",
        "format", "usual size", "ms", "ms at 10x", "peak MB", "MB at 10x"
    );
    for (format, size, unit, generate) in WORKLOADS {
        let (usual, large) = (best(&generate(folder, size)?)?, best(&generate(folder, 10 * size)?)?);
        let size = format!("{size} {unit}");
        println!(
            "{format:<13}{size:<18}{:>9.1}{:>11.1}{:>12.1}{:>11.1}",
            usual[0], large[0], usual[1], large[1]
        );
    }
    Ok(())
}

/// Each load has a process of its own, so that none reuses memory and ufbx's allocations count too.
fn best(path: &Path) -> Result<[f64; 2]> {
    (0..5).try_fold([f64::INFINITY; 2], |best, _| {
        let child = Command::new(std::env::current_exe()?).arg("load.once").arg(path).output()?;
        ensure!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
        let [milliseconds, megabytes]: [f64; 2] = serde_json::from_slice(&child.stdout)?;
        Ok([best[0].min(milliseconds), best[1].min(megabytes)])
    })
}

/// Prints the milliseconds and the megabytes that loading takes.
pub fn once(path: &Path) -> Result<()> {
    let (before, start) = (peak_megabytes()?, Instant::now());
    let loaded = load(path, &Disk)?;
    println!("{:?}", [start.elapsed().as_secs_f64() * 1e3, peak_megabytes()? - before]);
    ensure!(loaded.warnings.is_empty(), "{:?}", loaded.warnings);
    Ok(())
}

fn peak_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status").context("memory is measured on Linux only")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.context("the system reports no peak")?.trim().parse::<f64>()? * 1024e-6)
}
