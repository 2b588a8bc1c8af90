//! The archives of a release, for the system that this runs on. All hold the same build of the library.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::workspace::{self, LICENCES, entries, root, target_folder};
use crate::{install, notices};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Args {
    /// The folder that gets the archives and their checksums
    #[arg(short, long, value_name = "DIR", default_value = "dist")]
    output: PathBuf,
    /// Python 3.10 or later, with pip
    #[arg(long, value_name = "PROGRAM", default_value = if cfg!(windows) { "python" } else { "python3" })]
    python: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let python = || Command::new(&args.python);
    // Check for pip now, before minutes are spent on the build.
    workspace::run(python().args(["-m", "pip", "--version"]))?;
    let stage = std::path::absolute(target_folder().join("dist"))?;
    if stage.exists() {
        fs::remove_dir_all(&stage).with_context(|| format!("{} cannot be emptied", stage.display()))?;
    }
    let finished = stage.join("finished");
    fs::create_dir_all(&finished)?;
    let [command_line, sdk, maya] = [
        format!("myoform-{VERSION}-{OS}-{ARCH}"),
        format!("myoform-sdk-{VERSION}-{OS}-{ARCH}"),
        format!("myoform-maya-{VERSION}-source"),
    ]
    .map(|name| stage.join(name));

    let built = install::install(&install::build(true)?, &sdk)?;
    let notices = notices::of_dependencies()?;
    // The wheel and the Blender extension take the notices that lie beside their library.
    let library = stage.join(built.file_name().unwrap_or_default());
    copy(&built, &library)?;
    fs::write(stage.join(notices::FILE), &notices)?;
    fs::write(sdk.join("share/doc/myoform").join(notices::FILE), &notices)?;
    for example in ["minimal.c", "crowd.cpp"] {
        copy(&root().join("examples").join(example), &sdk.join("share/doc/myoform").join(example))?;
    }

    let program = command_line.join(format!("myoform{EXE_SUFFIX}"));
    copy(&sdk.join("bin").join(format!("myoform{EXE_SUFFIX}")), &program)?;
    workspace::run(
        Command::new(&program).args(["view", "--save-web-assets"]).arg(command_line.join("web-assets")),
    )?;
    copy_sources(&[&LICENCES[..], &["README.md", "docs", "examples/arkit52.json"]].concat(), &command_line)?;
    fs::write(command_line.join(notices::FILE), &notices)?;

    copy_sources(
        &[&LICENCES[..], &["docs/maya.md", "plugins/maya", "plugins/python/myoform"]].concat(),
        &maya,
    )?;

    for folder in [command_line, sdk, maya] {
        let name = Path::new(folder.file_name().unwrap_or_default());
        let (module, extension) = if cfg!(windows) { ("zipfile", "zip") } else { ("tarfile", "tar.gz") };
        let archive = finished.join(name.with_added_extension(extension));
        workspace::run(python().args(["-m", module, "--create"]).args([&archive, name]).current_dir(&stage))?;
    }
    let wheel = "-m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir".split(' ');
    workspace::run(python().args(wheel).args([&finished, &root()]).env("MYOFORM_WHEEL_LIBRARY", &library))?;
    let blender = root().join("plugins/blender/build.py");
    workspace::run(python().arg(blender).arg("--library").arg(&library).arg("--output").arg(&finished))?;
    publish(&finished, &args.output)
}

/// Copies the archives to `output`, with their checksums. It runs once all are built, so that a failure leaves no
/// mixture of two builds.
fn publish(finished: &Path, output: &Path) -> Result<()> {
    let mut sums = String::new();
    for archive in entries(finished)? {
        let (name, bytes) = (archive.file_name().unwrap_or_default(), fs::read(&archive)?);
        sums += &format!("{:x}  {}\n", Sha256::digest(&bytes), name.display());
        install::place(&output.join(name), |path| fs::write(path, &bytes))?;
        println!("{}", output.join(name).display());
    }
    install::place(&output.join(format!("SHA256SUMS-{OS}-{ARCH}")), |path| fs::write(path, sums))
}

/// Files and folders of the repository, to the same paths under `to`.
fn copy_sources(paths: &[&str], to: &Path) -> Result<()> {
    paths.iter().try_for_each(|path| copy(&root().join(path), &to.join(path)))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return install::place(to, |path| fs::copy(from, path).map(drop));
    }
    // Skip what running Python or an editable install leaves among the sources.
    let is_source = |path: &PathBuf| {
        !path.ends_with("__pycache__")
            && !path.extension().is_some_and(|found| ["so", "dylib", "dll"].iter().any(|own| found == *own))
    };
    let mut sources = entries(from)?.into_iter().filter(is_source);
    sources.try_for_each(|path| copy(&path, &to.join(path.file_name().unwrap_or_default())))
}
