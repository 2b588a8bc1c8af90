//! The solver against vectors from Blur's, and against the corrections to its faults.

use std::path::Path;

use myoform_core::simplex::{Mode, Solver};
use myoform_formats::{Disk, load_simplex};
use myoform_tests::data::{entries, external, json, parse, repository};

fn check_case(folder: &Path) {
    let mut definition = load_simplex(&folder.join("rig.json"), &Disk).unwrap().content;
    for run in json(folder.join("cases.json"))["runs"].as_array().unwrap() {
        definition.mode = if parse(&run["exact"]) { Mode::Exact } else { Mode::Smooth };
        let solver = Solver::new(&definition).unwrap();
        // One scratch and one output for all rows: nothing may carry over.
        let (mut scratch, mut found) = (solver.scratch(), vec![f64::NAN; solver.shape_count()]);
        let inputs: Vec<Vec<f64>> = parse(&run["inputs"]);
        let outputs: Vec<Vec<(usize, f64)>> = parse(&run["outputs"]);
        assert!(!inputs.is_empty() && inputs.len() == outputs.len());
        for (row, (sliders, listed)) in inputs.iter().zip(outputs).enumerate() {
            let mut expected = vec![0.0; found.len()];
            listed.into_iter().for_each(|(shape, weight)| expected[shape] = weight);
            solver.solve(sliders, &mut found, &mut scratch).unwrap();
            for (shape, (found, expected)) in found.iter().zip(expected).enumerate() {
                assert!(
                    (found - expected).abs() <= 1e-9,
                    "{}, run {}, row {row}, shape {shape}: {found}, not {expected}",
                    folder.display(),
                    run["name"]
                );
            }
        }
    }
}

#[test]
fn a_mixed_rig_matches() {
    check_case(&repository("tests/data/simplex"));
}

#[test]
fn every_golden_case_matches() {
    let Some(golden) = external("golden") else { return };
    let cases: Vec<_> =
        entries(&golden).into_iter().filter(|case| case.join("cases.json").exists()).collect();
    assert!(cases.len() >= 24, "only {} cases", cases.len());
    cases.iter().for_each(|case| check_case(case));
}
