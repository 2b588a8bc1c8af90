use myoform_tests::data::{json, parse, repository};

use crate::myoform;

const SOLVE: &str = "simplex solve tests/data/simplex/rig.json";

#[test]
fn solve_prints_the_reference_weights() {
    let folder = tempfile::tempdir().unwrap();
    let rows = folder.path().join("rows.json");
    for run in json(repository("tests/data/simplex/cases.json"))["runs"].as_array().unwrap() {
        std::fs::write(&rows, run["inputs"].to_string()).unwrap();
        let mode = if parse(&run["exact"]) { "exact" } else { "smooth" };
        let found: Vec<Vec<f64>> =
            parse(&myoform(&format!("{SOLVE} --mode {mode} --inputs"), &[&rows]).json());
        let expected: Vec<Vec<(usize, f64)>> = parse(&run["outputs"]);
        assert_eq!(found.len(), expected.len());
        for (mut row, listed) in found.into_iter().zip(expected) {
            listed.into_iter().for_each(|(shape, weight)| row[shape] -= weight);
            assert!(row.iter().all(|difference| difference.abs() < 1e-9), "{row:?}");
        }
    }
}

#[test]
fn a_row_of_the_wrong_length_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let rows = folder.path().join("rows.json");
    std::fs::write(&rows, "[[0,0,0,0,0,0,0,0], [1,2]]").unwrap();
    myoform(&format!("{SOLVE} --inputs"), &[&rows]).failed(1, &["rows.json", "[1]", "2 values", "8 sliders"]);
}
