//! The commands that author shape combinations.

mod audit;
mod build;
mod change;
mod inspect;
mod resculpt;
pub mod rig_file;
mod sculpts;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a rig from a folder of OBJ sculpts, or from a mesh's own shapes, by their names
    Build(build::Args),
    /// Add sliders, in-betweens and combos from sculpts, by their names
    Add(resculpt::Add),
    /// Replace sculpts, and keep all the others
    Sculpt(resculpt::Sculpt),
    /// Change the neutral. Every sculpt takes the change
    Neutral(resculpt::Neutral),
    /// Rename a slider, a combo or a shape
    Rename(change::Rename),
    /// Delete sliders, combos or shapes, and keep the other sculpts
    Delete(change::Delete),
    /// List the combinations that most need a corrective
    Audit(audit::Args),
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
        Command::Add(args) => args.run(),
        Command::Sculpt(args) => args.run(),
        Command::Neutral(args) => args.run(),
        Command::Rename(args) => args.run(),
        Command::Delete(args) => args.run(),
        Command::Audit(args) => audit::run(args),
        Command::Extract(args) => args.run(),
        Command::Split(args) => args.run(),
        Command::Mirror(args) => args.run(),
        Command::Mode(args) => args.run(),
        Command::Fit(args) => args.run(),
        Command::Check(args) => args.run(),
        Command::Explain(args) => args.run(),
    }
}
