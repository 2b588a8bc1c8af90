//! What building Myoform takes beyond `cargo build`.

mod install;
mod isolate;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build and install the libraries, the headers, a pkg-config file, a CMake package and the command line
    Install(install::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Install(args) => install::run(&args),
    }
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("{program} cannot be run"))?;
    ensure!(status.success(), "{program} failed; its message is above");
    Ok(())
}
