//! `myoform simplex`: solves a definition, and dispatches the other commands on shape combinations.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{author, convert};
use crate::files::Inputs;
use crate::options::Mode;
use crate::{input, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a JSON list with a row of shape weights for each row of slider values
    Solve {
        /// The simplex definition (JSON)
        definition: PathBuf,
        /// A JSON list of rows, each with a value for every slider
        #[arg(long, value_name = "ROWS.json")]
        inputs: PathBuf,
        /// How plain `min` combos are solved [default: the definition's]
        #[arg(long, ignore_case = true)]
        mode: Option<Mode>,
    },
    /// Convert between the JSON encodings, .smpx and .myo
    Convert(convert::Args),
    #[command(flatten)]
    Author(author::Command),
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Solve { definition, inputs, mode } => solve(definition, inputs, *mode),
        Command::Convert(args) => convert::run(args),
        Command::Author(command) => author::run(command),
    }
}

fn solve(definition: &Path, inputs: &Path, mode: Option<Mode>) -> Result<()> {
    let (_, solver) = input::simplex(definition, mode.map(Into::into))?;
    input::warn_about(definition, solver.warnings());
    let rows =
        input::show_warnings(myoform_formats::load_slider_rows(inputs, &Inputs, solver.slider_count())?);
    let mut scratch = solver.scratch();
    let mut solved = vec![vec![0.0; solver.shape_count()]; rows.len()];
    for (index, (row, weights)) in rows.iter().zip(&mut solved).enumerate() {
        solver.solve(row, weights, &mut scratch)?;
        ensure!(
            weights.iter().all(|weight| weight.is_finite()),
            "{}: [{index}]: a weight overflows",
            inputs.display()
        );
    }
    output::print_json(&solved)
}
