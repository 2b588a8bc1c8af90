//! The constrained solver on a set of problems.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use myoform_core::ik::Mode;
use myoform_formats::Disk;
use myoform_tools::ik_problems::Run;
use serde_json::json;

use crate::worker::serve;

/// The driver has left the problems in `folder`, and scores the solutions left beside them.
///
/// Each pass solves the whole set, and answers with the median time of a problem, as the peer's does.
pub fn run(folder: &Path) -> Result<()> {
    let problems = myoform_formats::load_ik_problems(&folder.join("problems.json"), &Disk)?.content;
    let (mut run, mut solutions) = (Run::new(&problems, Mode::Cold)?, Vec::<Vec<f64>>::new());
    while run.next().transpose()?.is_some() {
        solutions.push(run.angles().collect());
    }
    std::fs::write(folder.join("ours.json"), json!({ "solutions": solutions }).to_string())?;

    serve(&json!({}), |_| {
        let (mut run, mut times) = (Run::new(&problems, Mode::Cold)?, vec![0.0; solutions.len()]);
        for time in &mut times {
            let start = Instant::now();
            run.next().transpose()?;
            *time = start.elapsed().as_secs_f64() * 1e9;
        }
        times.sort_by(f64::total_cmp);
        Ok(times[times.len() / 2])
    })
}
