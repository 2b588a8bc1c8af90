//! The systems that a release is for: what their files are called, and how their code is built.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::{self, output_of};
use crate::zig;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    Linux,
    Macos,
    Windows,
}

#[derive(Clone, Copy)]
pub struct Platform {
    pub system: System,
    /// As Rust names it.
    pub processor: &'static str,
    /// `None` for this machine's own compiler and linker.
    pub cross: Option<Cross>,
}

/// A build with zig as the C compiler and the linker, which needs none of the system's own files.
#[derive(Clone, Copy)]
pub struct Cross {
    pub rust: &'static str,
    /// It holds the oldest version of the system that the files load on.
    pub zig: &'static str,
    pub wheel_tag: &'static str,
}

/// Where an SDK has its files, and what a program that links the static library must link too.
pub struct Layout {
    pub program: &'static str,
    /// The shared library's name without a version, as cargo writes it and as the plugins load it.
    pub library: &'static str,
    pub shared: &'static str,
    /// What the linker is given for the shared library.
    pub link: &'static str,
    pub archive: &'static str,
    pub system_libraries: &'static [&'static str],
}

impl Platform {
    pub const HOST: Self = Self {
        system: match (cfg!(windows), cfg!(target_os = "macos")) {
            (true, _) => System::Windows,
            (_, true) => System::Macos,
            _ => System::Linux,
        },
        processor: ARCH,
        cross: None,
    };

    /// The first is that of the machine that builds them. Rocky Linux 8, which studios run, has glibc 2.28.
    pub const RELEASED: [Self; 4] = [
        Self::zig(
            System::Linux,
            "x86_64",
            ["x86_64-unknown-linux-gnu", "x86_64-linux-gnu.2.28", "manylinux_2_28_x86_64"],
        ),
        Self::zig(
            System::Windows,
            "x86_64",
            ["x86_64-pc-windows-gnullvm", "x86_64-windows-gnu", "win_amd64"],
        ),
        Self::zig(
            System::Macos,
            "aarch64",
            ["aarch64-apple-darwin", "aarch64-macos.11.0", "macosx_11_0_arm64"],
        ),
        Self::zig(
            System::Macos,
            "x86_64",
            ["x86_64-apple-darwin", "x86_64-macos.11.0", "macosx_11_0_x86_64"],
        ),
    ];

    const fn zig(system: System, processor: &'static str, [rust, zig, wheel_tag]: [&'static str; 3]) -> Self {
        Self { system, processor, cross: Some(Cross { rust, zig, wheel_tag }) }
    }

    /// As in `linux-x86_64`.
    pub fn name(&self) -> String {
        format!("{}-{}", self.system_name(), self.processor)
    }

    /// As in `linux-x64`.
    pub fn blender_name(&self) -> String {
        format!("{}-{}", self.system_name(), self.short_processor().replace("x86_64", "x64"))
    }

    /// As in `macos-arm64`.
    pub fn godot_name(&self) -> String {
        format!("{}-{}", self.system_name(), self.short_processor())
    }

    fn short_processor(&self) -> &'static str {
        if self.processor == "aarch64" { "arm64" } else { self.processor }
    }

    fn system_name(&self) -> &'static str {
        match self.system {
            System::Linux if self.cross.is_none() => OS,
            System::Linux => "linux",
            System::Macos => "macos",
            System::Windows => "windows",
        }
    }

    pub fn layout(&self) -> Layout {
        match self.system {
            System::Windows => Layout {
                program: "myoform.exe",
                library: "myoform.dll",
                shared: "bin/myoform.dll",
                link: "lib/myoform.dll.lib",
                archive: "lib/myoform.lib",
                system_libraries: &["ntdll", "userenv", "ws2_32", "dbghelp", "advapi32"],
            },
            System::Macos => Layout {
                program: "myoform",
                library: "libmyoform.dylib",
                shared: "lib/libmyoform.1.dylib",
                link: "lib/libmyoform.dylib",
                archive: "lib/libmyoform.a",
                system_libraries: &["m"],
            },
            System::Linux => Layout {
                program: "myoform",
                library: "libmyoform.so",
                shared: "lib/libmyoform.so.1",
                link: "lib/libmyoform.so",
                archive: "lib/libmyoform.a",
                system_libraries: &["pthread", "dl", "m"],
            },
        }
    }

    /// The name and the licence's file of each library that zig links in.
    pub fn runtime_licences(&self) -> Result<Vec<(&'static str, PathBuf)>> {
        if self.cross.is_none() {
            return Ok(Vec::new());
        }
        let folder = zig::libraries()?;
        let licences = [
            ("Zig's compiler-rt", "../LICENSE", true),
            ("LLVM's libunwind", "libunwind/LICENSE.TXT", self.system != System::Macos),
            ("The MinGW-w64 runtime", "libc/mingw/COPYING", self.system == System::Windows),
        ];
        Ok(licences
            .into_iter()
            .filter(|own| own.2)
            .map(|(name, path, _)| (name, folder.join(path)))
            .collect())
    }

    /// Builds the libraries and the command for release, and returns the folder of cargo's output.
    pub fn build(&self, with_fbx: bool) -> Result<PathBuf> {
        let target = std::path::absolute(workspace::target_folder())?;
        let mut cargo = workspace::cargo();
        match self.cross {
            None => _ = cargo.arg("build"),
            Some(cross) => cross.arrange(&mut cargo)?,
        }
        workspace::run(
            cargo
                .args(["--release", "--locked", "--package", "myoform-ffi", "--package", "myoform"])
                .args(if with_fbx {
                    &[][..]
                } else {
                    &["--no-default-features", "--features=myoform-ffi/tools"]
                })
                .arg("--target-dir")
                .arg(&target),
        )?;
        let built = target.join(self.cross.map_or("", |cross| cross.rust)).join("release");
        self.relink(&built).map(|()| built)
    }

    /// Replaces a shared library that exports more than the ABI.
    fn relink(&self, built: &Path) -> Result<()> {
        let Some(cross) = self.cross.filter(|_| self.system != System::Linux) else { return Ok(()) };
        let (layout, scratch) = (self.layout(), tempfile::tempdir_in(built)?);
        let (archive, library) = (built.join("libmyoform.a"), scratch.path().join(layout.library));
        match cross.oldest_macos() {
            Some(oldest) => zig::link_dylib(&archive, self.short_processor(), oldest, &library)?,
            None => zig::link_dll(&archive, cross.zig, layout.system_libraries, &library)?,
        }
        Ok(std::fs::rename(library, built.join(layout.library))?)
    }
}

impl Cross {
    fn oldest_macos(&self) -> Option<&'static str> {
        self.zig.split_once("-macos.").map(|(_, version)| version)
    }

    fn arrange(&self, cargo: &mut Command) -> Result<()> {
        let glibc =
            self.zig.split_once("-gnu.").map(|(_, version)| format!(".{version}")).unwrap_or_default();
        cargo.args(["zigbuild", &format!("--target={}{glibc}", self.rust)]);
        cargo.envs(self.oldest_macos().map(|version| ("MACOSX_DEPLOYMENT_TARGET", version)));
        let standard =
            output_of(Command::new("rustc").args(["--print=target-libdir", "--target", self.rust]))?;
        if !Path::new(standard.trim()).exists() {
            // The standard library is built from its sources, which a stable Rust does only when told so.
            cargo.arg("-Zbuild-std=std,panic_unwind").env("RUSTC_BOOTSTRAP", "1");
        }
        Ok(())
    }
}
