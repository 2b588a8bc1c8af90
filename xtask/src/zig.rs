//! Zig, as the linker and the C runtime for other systems.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{EXPORTS, output_of, run};

/// The zig of PyPI's `ziglang`, which cargo-zigbuild uses too.
pub const ZIG: &str = "python-zig";

/// The folder of its runtimes.
pub fn libraries() -> Result<PathBuf> {
    let settings = output_of(Command::new(ZIG).arg("env"))?;
    let line = settings.lines().find(|line| line.contains("lib_dir"));
    Ok(line
        .and_then(|line| line.split('"').nth(1))
        .context("zig does not say where its libraries are")?
        .into())
}

/// Writes what MSVC and MinGW link against for the DLL.
pub fn write_import_library(to: &Path) -> Result<()> {
    let definitions = write_definitions(to)?;
    run(Command::new(ZIG).args(["dlltool", "-m", "i386:x86-64", "-d"]).arg(definitions).arg("-l").arg(to))
}

/// Links the DLL from the static library. Cargo's own link loses the list of exports on the way to zig, and so
/// exports every symbol and is twice the size.
pub fn link_dll(archive: &Path, target: &str, system_libraries: &[&str], to: &Path) -> Result<()> {
    run(Command::new(ZIG)
        .args(["cc", "-target", target, "-shared", "-s", "-O2", "-o"])
        .args([to, &write_definitions(to)?, archive])
        .args(["unwind"].iter().chain(system_libraries).map(|name| format!("-l{name}"))))
}

/// As [`link_dll`], for macOS. Zig's linker for that takes no list of exports, so this is LLVM's, which Rust has.
pub fn link_dylib(archive: &Path, processor: &str, oldest: &str, to: &Path) -> Result<()> {
    let host = PathBuf::from(output_of(Command::new("rustc").arg("--print=target-libdir"))?.trim());
    let symbols = EXPORTS.lines().map(|name| format!("_{name}"));
    run(Command::new(host.with_file_name("bin").join("rust-lld"))
        .args(["-flavor", "darwin", "-dylib", "-dead_strip", "-S", "-arch", processor])
        .args([
            "-platform_version",
            "macos",
            oldest,
            oldest,
            "-install_name",
            "@rpath/libmyoform.1.dylib",
            "-o",
        ])
        .args([to, archive, &libraries()?.join("libc/darwin/libSystem.tbd")])
        .args(symbols.flat_map(|symbol| ["-u".into(), symbol.clone(), "-exported_symbol".into(), symbol])))
}

fn write_definitions(beside: &Path) -> Result<PathBuf> {
    let path = beside.with_extension("def");
    fs::write(&path, format!("LIBRARY myoform.dll\nEXPORTS\n{EXPORTS}"))?;
    Ok(path)
}
