//! Lays the product out under a prefix, which may be moved afterwards.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::isolate::isolate;
use crate::workspace;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that gets bin, include, lib and share
    #[arg(long, value_name = "DIR", default_value = "/usr/local")]
    prefix: PathBuf,
    /// Leave out the FBX reader
    #[arg(long)]
    no_fbx: bool,
    /// Build the libraries without importers and tools: they load rig files that `myoform compile` has made
    #[arg(long, conflicts_with = "from")]
    run_time_only: bool,
    /// Build nothing, and take the libraries and the command from this folder of cargo's, such as target/debug
    #[arg(long, value_name = "DIR", conflicts_with = "no_fbx")]
    from: Option<PathBuf>,
}

/// Where the libraries go, and what a program that links the static one must link too.
struct Platform {
    shared: &'static str,
    /// What the linker is given for the shared library.
    link: &'static str,
    archive: &'static str,
    system_libraries: &'static [&'static str],
}

const PLATFORM: Platform = if cfg!(windows) {
    Platform {
        shared: "bin/myoform.dll",
        link: "lib/myoform.dll.lib",
        archive: "lib/myoform.lib",
        system_libraries: &["ntdll", "userenv", "ws2_32", "dbghelp", "advapi32"],
    }
} else if cfg!(target_os = "macos") {
    Platform {
        shared: "lib/libmyoform.1.dylib",
        link: "lib/libmyoform.dylib",
        archive: "lib/libmyoform.a",
        system_libraries: &["m"],
    }
} else {
    Platform {
        shared: "lib/libmyoform.so.1",
        link: "lib/libmyoform.so",
        archive: "lib/libmyoform.a",
        system_libraries: &["pthread", "dl", "m"],
    }
};

pub fn run(args: &Args) -> Result<()> {
    let whole = args.from.clone().map_or_else(|| build(!args.no_fbx), Ok)?;
    install(&if args.run_time_only { build_run_time(&whole)? } else { whole }, &args.prefix)?;
    eprintln!("Installed Myoform {} in {}", env!("CARGO_PKG_VERSION"), args.prefix.display());
    Ok(())
}

/// Builds the libraries and the command for release, and returns the folder of cargo's output.
pub fn build(with_fbx: bool) -> Result<PathBuf> {
    let target = std::path::absolute(workspace::target_folder())?;
    workspace::run(
        workspace::cargo()
            .args(["build", "--release", "--locked", "--package", "myoform-ffi", "--package", "myoform"])
            .args(if with_fbx { &[][..] } else { &["--no-default-features", "--features=myoform-ffi/tools"] })
            .arg("--target-dir")
            .arg(&target),
    )?;
    Ok(target.join("release"))
}

/// Builds the libraries for run time alone, and returns their folder. The command of the `whole` build is put beside
/// them, since it makes the files that they load.
fn build_run_time(whole: &Path) -> Result<PathBuf> {
    let target = std::path::absolute(workspace::target_folder())?;
    // Cargo optimises a library as a whole only if it makes no Rust library of it too.
    let build = "rustc --profile=run-time --locked --package=myoform-ffi --no-default-features --crate-type=cdylib,staticlib";
    workspace::run(workspace::cargo().args(build.split(' ')).arg("--target-dir").arg(&target))?;
    let (folder, command) = (target.join("run-time"), format!("myoform{EXE_SUFFIX}"));
    place(&folder.join(&command), |path| fs::copy(whole.join(&command), path).map(drop))?;
    Ok(folder)
}

/// Installs from `build` under `prefix`. Returns the path of the shared library in `build`, where its name has no
/// version.
pub fn install(build: &Path, prefix: &Path) -> Result<PathBuf> {
    let (root, scratch) = (workspace::root(), tempfile::tempdir()?);
    let built = |name: &str| build.join(file_name(name));
    let copy = |from: &Path, to: &str| place(&prefix.join(to), |path| fs::copy(from, path).map(drop));

    copy(&built(&format!("myoform{EXE_SUFFIX}")), &format!("bin/myoform{EXE_SUFFIX}"))?;
    let shared = built(&format!("{DLL_PREFIX}myoform{DLL_SUFFIX}"));
    copy(&shared, PLATFORM.shared)?;
    #[cfg(unix)]
    place(&prefix.join(PLATFORM.link), |path| std::os::unix::fs::symlink(file_name(PLATFORM.shared), path))?;
    #[cfg(windows)]
    copy(&built(PLATFORM.link), PLATFORM.link)?;
    let archive = built(PLATFORM.archive);
    copy(
        &if cfg!(target_os = "linux") { isolate(&archive, scratch.path())? } else { archive },
        PLATFORM.archive,
    )?;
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
        place(&prefix.join(to), |path| fs::write(path, fill_in(template)))?;
    }
    Ok(shared)
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn fill_in(template: &str) -> String {
    template
        .replace("@VERSION@", env!("CARGO_PKG_VERSION"))
        .replace("@SHARED@", PLATFORM.shared)
        .replace("@LINK@", PLATFORM.link)
        .replace("@ARCHIVE@", PLATFORM.archive)
        .replace("@SYSTEM_LIBRARIES@", &PLATFORM.system_libraries.join(";"))
        .replace("@SYSTEM_FLAGS@", &format!("-l{}", PLATFORM.system_libraries.join(" -l")))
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
