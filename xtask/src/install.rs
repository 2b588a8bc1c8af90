//! Lays the product out under a prefix, which may be moved afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::isolate::isolate;
use crate::platform::{Layout, Platform, System};
use crate::{workspace, zig};

#[derive(clap::Args)]
pub struct Args {
    /// The folder that gets bin, include, lib and share
    #[arg(long, value_name = "DIR", default_value = "/usr/local")]
    prefix: PathBuf,
    /// Leave out the FBX reader
    #[arg(long)]
    no_fbx: bool,
    /// Build the libraries without importers and tools: they load rig files that `myoform compile` has made
    #[arg(long)]
    run_time_only: bool,
    /// Take the libraries and the command from this folder of cargo's, such as target/debug. With --run-time-only,
    /// take the command alone
    #[arg(long, value_name = "DIR", conflicts_with = "no_fbx")]
    from: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let whole = args.from.clone().map_or_else(|| Platform::HOST.build(!args.no_fbx), Ok)?;
    let build = if args.run_time_only { build_run_time(&whole)? } else { whole };
    install(&build, &args.prefix, &Platform::HOST)?;
    eprintln!("Installed Myoform {} in {}", env!("CARGO_PKG_VERSION"), args.prefix.display());
    Ok(())
}

/// Builds the libraries for run time alone, and returns their folder. The command of the `whole` build is put beside
/// them, since it makes the files that they load.
fn build_run_time(whole: &Path) -> Result<PathBuf> {
    let target = std::path::absolute(workspace::target_folder())?;
    // Cargo optimises a library as a whole only if it makes no Rust library of it too.
    let build = "rustc --profile=run-time --locked --package=myoform-ffi --no-default-features --crate-type=cdylib,staticlib";
    workspace::run(workspace::cargo().args(build.split(' ')).arg("--target-dir").arg(&target))?;
    let (folder, command) = (target.join("run-time"), Platform::HOST.layout().program);
    place(&folder.join(command), |path| fs::copy(whole.join(command), path).map(drop))?;
    Ok(folder)
}

/// Installs from `build` under `prefix`.
pub fn install(build: &Path, prefix: &Path, platform: &Platform) -> Result<()> {
    let (root, scratch, layout) = (workspace::root(), tempfile::tempdir()?, platform.layout());
    let built = |name: &str| build.join(file_name(name));
    let copy = |from: &Path, to: &str| place(&prefix.join(to), |path| fs::copy(from, path).map(drop));

    copy(&built(layout.program), &format!("bin/{}", layout.program))?;
    copy(&built(layout.library), layout.shared)?;
    match platform.system {
        // MSVC cannot link a static library that was built for MinGW's runtime, so there is none.
        System::Windows if platform.cross.is_some() => {
            let imports = scratch.path().join("myoform.lib");
            zig::write_import_library(&imports)?;
            copy(&imports, layout.link)?;
            copy(&imports, "lib/libmyoform.dll.a")?;
        }
        System::Windows => {
            copy(&built(layout.link), layout.link)?;
            copy(&built(layout.archive), layout.archive)?;
        }
        System::Macos => copy(&built(layout.archive), layout.archive)?,
        System::Linux => copy(&isolate(&built(layout.archive), scratch.path())?, layout.archive)?,
    }
    #[cfg(unix)]
    if platform.system != System::Windows {
        place(&prefix.join(layout.link), |path| std::os::unix::fs::symlink(file_name(layout.shared), path))?;
    }
    for header in ["include/myoform.h", "include/myoform.hpp"] {
        copy(&root.join(header), header)?;
    }
    for licence in workspace::LICENCES {
        copy(&root.join(licence), &format!("share/doc/myoform/{licence}"))?;
    }
    for (template, to) in [
        (include_str!("../../ffi/package/myoform.pc.in"), "lib/pkgconfig/myoform.pc"),
        (include_str!("../../ffi/package/myoform-config.cmake.in"), "lib/cmake/myoform/myoform-config.cmake"),
        (
            include_str!("../../ffi/package/myoform-config-version.cmake.in"),
            "lib/cmake/myoform/myoform-config-version.cmake",
        ),
    ] {
        place(&prefix.join(to), |path| fs::write(path, fill_in(template, &layout)))?;
    }
    Ok(())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn fill_in(template: &str, layout: &Layout) -> String {
    template
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@SHARED@", layout.shared)
        .replace("@LINK@", layout.link)
        .replace("@ARCHIVE@", layout.archive)
        .replace("@SYSTEM_LIBRARIES@", &layout.system_libraries.join(";"))
        .replace("@SYSTEM_FLAGS@", &format!("-l{}", layout.system_libraries.join(" -l")))
}

/// Makes a file beside `path` and renames it into place, because writing over a library crashes the programs that
/// have it loaded.
pub fn place(path: &Path, make: impl FnOnce(&Path) -> std::io::Result<()>) -> Result<()> {
    let temporary = path.with_added_extension(format!("{}.new", std::process::id()));
    let folder = fs::create_dir_all(path.parent().unwrap_or(path));
    let placed = folder.and_then(|()| make(&temporary)).and_then(|()| fs::rename(&temporary, path));
    placed
        .inspect_err(|_| drop(fs::remove_file(&temporary)))
        .with_context(|| format!("{} cannot be written", path.display()))
}
