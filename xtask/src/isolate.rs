//! Hides all of a static library but the ABI, so that it cannot clash with a program's own Rust or ufbx.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::workspace::{EXPORTS, run};

/// Links `archive` into one object whose only global symbols are the exports, and archives that. For ELF.
pub fn isolate(archive: &Path, folder: &Path) -> Result<PathBuf> {
    let (object, isolated) = (folder.join("myoform.o"), folder.join("libmyoform.a"));
    let tool = |variable, name: &str| Command::new(std::env::var_os(variable).unwrap_or(name.into()));
    let exports = || EXPORTS.lines();
    // The exports are asked for but not required, because the library for run time alone lacks the tools.
    // Section groups are dissolved, or the final link would swap ours for the program's of the same name.
    // Unused sections stay: collecting them turns weak references to newer C libraries into strong ones.
    run(tool("LD", "ld")
        .args(["--relocatable", "--force-group-allocation", "-o"])
        .arg(&object)
        .args(exports().map(|name| format!("--undefined={name}")))
        .arg(archive))?;
    run(tool("OBJCOPY", "objcopy")
        .args(["--strip-debug", "--remove-section=.llvmbc", "--remove-section=.llvmcmd"])
        .args(exports().map(|name| format!("--keep-global-symbol={name}")))
        .arg(&object))?;
    run(tool("AR", "ar").arg("rcs").args([&isolated, &object]))?;
    Ok(isolated)
}
