//! The commands that author shape combinations.

mod build;
mod change;
mod inspect;
pub mod rig_file;
mod sculpts;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a rig from a folder of OBJ sculpts, or from a mesh's own shapes, by their names
    Build(build::Args),
    /// Replace sculpts, and keep all the others
    Sculpt(change::Sculpt),
    /// Write a shape's pose, or any other, as a mesh to sculpt on
    Extract(inspect::Extract),
    /// Split the shapes whose names have the word X, V or Z into their two sides
    Split(change::Split),
    /// Make one side's sliders and shapes from the other's
    Mirror(change::Mirror),
    /// Change the solve mode, and solve the sculpts again for it
    Mode(change::SetMode),
    /// Find the slider values that come closest to a mesh
    Fit(inspect::Fit),
    /// Report problems, and where Blur's solver would differ. Exits with 1 if there is a problem
    Check(inspect::Check),
    /// Say which controllers produce each weight at a pose
    Explain(inspect::Explain),
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Build(args) => build::run(args),
        Command::Sculpt(args) => args.run(),
        Command::Extract(args) => args.run(),
        Command::Split(args) => args.run(),
        Command::Mirror(args) => args.run(),
        Command::Mode(args) => args.run(),
        Command::Fit(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Explain(args) => args.run(),
    }
}
