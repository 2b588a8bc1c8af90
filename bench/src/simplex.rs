//! Times the simplex solver on a reference definition.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, ensure};
use myoform_core::simplex::Solver;
use myoform_formats::Disk;
use myoform_tests::data;

use crate::worker::{serve, time};

/// The driver has left the definition and one run of reference vectors in `folder`.
pub fn run(folder: &Path) -> Result<()> {
    let solver = Solver::new(&myoform_formats::load_simplex(&folder.join("rig.json"), &Disk)?.content)?;
    let run = data::json(folder.join("run.json"));
    let rows: Vec<Vec<f64>> = data::parse(&run["inputs"]);
    let (mut scratch, mut weights) = (solver.scratch(), vec![0.0; solver.shape_count()]);
    for (row, expected) in rows.iter().zip(data::parse::<Vec<Vec<(usize, f64)>>>(&run["outputs"])) {
        solver.solve(row, &mut weights, &mut scratch)?;
        expected.into_iter().for_each(|(shape, weight)| weights[shape] -= weight);
        ensure!(
            weights.iter().all(|error| error.abs() < 1e-9),
            "our weights differ from the reference vectors"
        );
    }
    let facts = serde_json::json!({ "note": format!("{} rows", rows.len()) });
    serve(&facts, |_| time(&rows, |row| Ok(solver.solve(row, black_box(&mut weights), &mut scratch)?)))
}
