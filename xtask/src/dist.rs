//! The archives of a release. Those of one platform all hold the same build of the library.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::platform::{Platform, System};
use crate::workspace::{self, LICENCES, entries, root, target_folder};
use crate::zig::ZIG;
use crate::{install, notices};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The manual, with what its pages tell the reader to open.
const MANUAL: [&str; 8] = [
    LICENCES[0],
    LICENCES[1],
    "README.md",
    "CHANGELOG.md",
    "docs",
    "examples",
    "include",
    "plugins/godot/demo",
];

#[derive(clap::Args)]
pub struct Args {
    /// The folder that gets the archives and their checksums
    #[arg(short, long, value_name = "DIR", default_value = "dist")]
    output: PathBuf,
    /// Python 3.10 or later, with pip
    #[arg(long, value_name = "PROGRAM", default_value = if cfg!(windows) { "python" } else { "python3" })]
    python: PathBuf,
    /// Build for Linux, Windows and macOS, on x86-64 Linux. `.ci/dist` installs what that needs, and calls this
    #[arg(long)]
    all_platforms: bool,
}

struct Release<'a> {
    python: &'a Path,
    /// Where the folders are laid out.
    stage: PathBuf,
    /// Where their archives wait until all are built.
    finished: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let platforms = if args.all_platforms { &Platform::RELEASED[..] } else { &[Platform::HOST] };
    ensure!(platforms[0].name() == Platform::HOST.name(), "--all-platforms needs Linux on x86-64");
    let stage = std::path::absolute(target_folder().join("dist"))?;
    let release = Release { python: &args.python, finished: stage.join("finished"), stage };
    // Check for pip now, before minutes are spent on the build.
    workspace::run(release.python().args(["-m", "pip", "--version"]))?;
    if release.stage.exists() {
        fs::remove_dir_all(&release.stage)
            .with_context(|| format!("{} cannot be emptied", release.stage.display()))?;
    }
    fs::create_dir_all(&release.finished)?;

    for platform in platforms {
        release.add(platform)?;
    }
    let godot = release.finished.join(format!("myoform-godot-{VERSION}.zip"));
    workspace::run(
        release.python().args(["-m", "zipfile", "--create"]).arg(godot).arg(release.stage.join("addons")),
    )?;
    let maya = release.stage.join(format!("myoform-maya-{VERSION}-source"));
    let sources = ["docs/maya.md", ".github/workflows/maya.yml", "plugins/maya", "plugins/python/myoform"];
    copy_sources(&[&LICENCES[..], &sources].concat(), &maya)?;
    release.pack(&maya, Platform::HOST.system)?;
    let suffix = if args.all_platforms { String::new() } else { format!("-{}", Platform::HOST.name()) };
    publish(&release.finished, &args.output, &format!("SHA256SUMS{suffix}"))
}

impl Release<'_> {
    fn python(&self) -> Command {
        Command::new(self.python)
    }

    fn add(&self, platform: &Platform) -> Result<()> {
        let (built, layout, name) = (platform.build(true)?, platform.layout(), platform.name());
        // The wheel and the Blender extension take the notices that lie beside their library.
        let [library, notices] =
            [layout.library, notices::FILE].map(|file| self.stage.join(&name).join(file));
        copy(&built.join(layout.library), &library)?;
        fs::write(&notices, notices::of_dependencies(platform)?)?;

        // The first platform is this machine's, so its command fetches the viewer's assets for all.
        let assets = self.stage.join("web-assets");
        if !assets.exists() {
            workspace::run(
                Command::new(built.join(layout.program)).args(["view", "--save-web-assets"]).arg(&assets),
            )?;
        }

        let sdk = self.stage.join(format!("myoform-sdk-{VERSION}-{name}"));
        let manual = sdk.join("share/doc/myoform");
        install::install(&built, &sdk, platform)?;
        copy(&notices, &manual.join(notices::FILE))?;
        copy_sources(&MANUAL, &manual)?;
        copy(&assets, &sdk.join("bin/web-assets"))?;
        self.pack(&sdk, platform.system)?;
        self.add_to_godot(&sdk, platform)?;

        let command_line = self.stage.join(format!("myoform-{VERSION}-{name}"));
        copy(&built.join(layout.program), &command_line.join(layout.program))?;
        copy(&assets, &command_line.join("web-assets"))?;
        copy(&notices, &command_line.join(notices::FILE))?;
        copy_sources(&MANUAL, &command_line)?;
        self.pack(&command_line, platform.system)?;

        let wheel = "-m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir".split(' ');
        let tag = platform.cross.map(|cross| ("MYOFORM_WHEEL_PLATFORM", cross.wheel_tag));
        workspace::run(
            self.python()
                .args(wheel)
                .args([&self.finished, &root()])
                .env("MYOFORM_WHEEL_LIBRARY", &library)
                .envs(tag),
        )?;
        workspace::run(
            self.python()
                .arg(root().join("plugins/blender/build.py"))
                .args(["--platform", &platform.blender_name(), "--library"])
                .args([&library, Path::new("--output"), &self.finished]),
        )
    }

    /// One add-on holds all platforms, since a game is exported to others than it is made on.
    fn add_to_godot(&self, sdk: &Path, platform: &Platform) -> Result<()> {
        let compiler = platform.cross.map(|cross| format!("--cc={ZIG} cc -s -target {}", cross.zig));
        workspace::run(
            self.python()
                .arg(root().join("plugins/godot/build_addon.py"))
                .args(["--platform", &platform.godot_name(), "--sdk"])
                .args([sdk, Path::new("--output"), &self.stage])
                .args(compiler),
        )
    }

    /// Archives a folder of the stage, in the format that `system` opens unaided.
    fn pack(&self, folder: &Path, system: System) -> Result<()> {
        let name = Path::new(folder.file_name().unwrap_or_default());
        let (module, extension) =
            if system == System::Windows { ("zipfile", "zip") } else { ("tarfile", "tar.gz") };
        let archive = self.finished.join(name.with_added_extension(extension));
        workspace::run(
            self.python().args(["-m", module, "--create"]).args([&archive, name]).current_dir(&self.stage),
        )
    }
}

/// Copies the archives to `output`, with their checksums. It runs once all are built, so that a failure leaves no
/// mixture of two builds.
fn publish(finished: &Path, output: &Path, checksums: &str) -> Result<()> {
    let mut sums = String::new();
    for archive in entries(finished)? {
        let (name, bytes) = (archive.file_name().unwrap_or_default(), fs::read(&archive)?);
        sums += &format!("{:x}  {}\n", Sha256::digest(&bytes), name.display());
        install::place(&output.join(name), |path| fs::write(path, &bytes))?;
        println!("{}", output.join(name).display());
    }
    install::place(&output.join(checksums), |path| fs::write(path, sums))
}

/// Files and folders of the repository, to the same paths under `to`.
fn copy_sources(paths: &[&str], to: &Path) -> Result<()> {
    paths.iter().try_for_each(|path| copy(&root().join(path), &to.join(path)))
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return install::place(to, |path| fs::copy(from, path).map(drop));
    }
    // Skip what running Python, a build or an editable install leaves among the sources.
    let is_source = |path: &PathBuf| {
        ![
            "__pycache__",
            "cpp-host/build",
            "cxx-embedding/build",
            "cxx-embedding/target",
            "demo/addons",
            "demo/.godot",
        ]
        .iter()
        .any(|left| path.ends_with(left))
            && !path.extension().is_some_and(|found| ["so", "dylib", "dll"].iter().any(|own| found == *own))
    };
    let mut sources = entries(from)?.into_iter().filter(is_source);
    sources.try_for_each(|path| copy(&path, &to.join(path.file_name().unwrap_or_default())))
}
