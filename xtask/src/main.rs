//! What building Myoform takes beyond `cargo build`.

mod dist;
mod install;
mod isolate;
mod notices;
mod platform;
mod workspace;
mod zig;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build and install the libraries, the headers, a pkg-config file, a CMake package and the command line
    Install(install::Args),
    /// Build a release's archives: the command line, the C SDK, the wheel, and the Blender, Godot and Maya plugins
    Dist(dist::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Install(args) => install::run(&args),
        Task::Dist(args) => dist::run(&args),
    }
}
