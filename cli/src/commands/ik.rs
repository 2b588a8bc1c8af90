//! `myoform ik`: proposes a set-up, or solves a set of problems.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use myoform_core::ik::{self, Status};
use myoform_formats::{Error, write_ik_setup};
use myoform_tools::ik_problems::Run;
use serde_json::json;

use crate::files::{self, Inputs};
use crate::goals::Search;
use crate::input;
use crate::output::{self, note, warn};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Solve a set of problems; trajectories are tracked from frame to frame
    Solve {
        /// A rig and its problems (ik-problems-1)
        #[arg(value_name = "PROBLEMS.json")]
        problems: PathBuf,
        /// Where to write one pose for each problem
        #[arg(short, long, value_name = "SOLUTIONS.json")]
        output: PathBuf,
        #[command(flatten)]
        search: Search,
    },
    /// Propose limits and collision spheres for a character, as JSON to edit and to give to `eval --ik-setup`
    Setup {
        /// Any file that `eval` reads
        file: PathBuf,
        /// Where to write it [default: standard output]
        #[arg(short, long, value_name = "SETUP.json")]
        output: Option<PathBuf>,
    },
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Solve { problems, output, search } => solve(problems, output, search.mode()),
        Command::Setup { file, output } => setup(file, output.as_deref()),
    }
}

fn solve(path: &Path, destination: &Path, mode: ik::Mode) -> Result<()> {
    let problems = input::show_warnings(myoform_formats::load_ik_problems(path, &Inputs)?);
    let mut run = Run::new(&problems, mode).map_err(|error| Error::from_core(path, error))?;
    let mut solutions = Vec::<Vec<f64>>::new();
    let (mut short, mut overlapping) = (0, 0);
    while let Some(outcome) = run.next() {
        match outcome.with_context(|| format!("{}: problems[{}]", path.display(), solutions.len()))?.status {
            Status::Reached => {}
            Status::Short => short += 1,
            Status::Overlapping { .. } => overlapping += 1,
        }
        solutions.push(run.angles().collect());
    }
    files::write(destination, |file| writeln!(file, "{}", json!({ "solutions": solutions })))?;
    let reached = solutions.len() - short - overlapping;
    note(format!("{reached} reached, {short} fell short, {overlapping} could not be freed of overlap"));
    Ok(())
}

fn setup(path: &Path, destination: Option<&Path>) -> Result<()> {
    let scene = input::scene(path)?;
    ensure!(!scene.joints().is_empty(), "{}: it has no joints", path.display());
    let myoform_tools::ik_setup::Proposal { setup, is_humanoid, coverage, .. } =
        myoform_tools::ik_setup::propose(&scene).map_err(|error| Error::from_core(path, error))?;
    let write = |out: &mut dyn std::io::Write| write_ik_setup(out, &setup, &scene.nodes);
    match destination {
        Some(destination) => files::write(destination, write)?,
        None => output::print(write)?,
    }
    if is_humanoid {
        let limited = setup.joints.iter().filter(|joint| joint.limits != ik::Limits::Free).count();
        note(format!(
            "a humanoid: {limited} joints have limits, and {} are locked",
            setup.joints.len() - limited
        ));
    } else {
        warn(format!(
            "{}: it has no humanoid that stands and whose limbs are chains of joints, so no limits are proposed",
            path.display()
        ));
    }
    match coverage {
        Some(myoform_tools::ik_setup::Coverage { share, tolerance, gap_99, widest_gap, bulge, .. }) => {
            note(format!(
                "{} spheres cover {:.1}% of the skin to within {tolerance:.4}; 99% of it lies within {gap_99:.4} of them \
             and all within {widest_gap:.4}; they bulge out by at most {bulge:.4}",
                setup.spheres.len(),
                100.0 * share,
            ))
        }
        None => warn(format!(
            "{}: no joint carries a surface with an inside, so no spheres are fitted",
            path.display()
        )),
    }
    Ok(())
}
