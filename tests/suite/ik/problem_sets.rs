//! The benchmark's problems, judged by its own scorer.

use std::process::Command;

use myoform_core::ik::Mode;
use myoform_formats::{Disk, load_ik_problems};
use myoform_tests::data;
use myoform_tools::ik_problems::Run;
use serde_json::{Value, json};

/// Solves a set and requires each named score to lie in its range. The ranges are the figures of `docs/ik.md`, to the
/// last digit that it gives.
fn check(set: &str, mode: Mode, required: &[(&str, f64, f64)]) {
    let Some(folder) = data::external("ik") else { return };
    let path = folder.join(format!("{set}.json"));
    let problems = load_ik_problems(&path, &Disk).unwrap().content;
    let (mut run, mut solutions) = (Run::new(&problems, mode).unwrap(), Vec::<Vec<f64>>::new());
    while run.next().transpose().unwrap().is_some() {
        solutions.push(run.angles().collect());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(std::io::BufWriter::new(&file), &json!({ "solutions": solutions })).unwrap();
    let scorer =
        Command::new("python3").args([&folder.join("score.py"), &path, file.path()]).output().unwrap();
    let scores: Value = serde_json::from_slice(&scorer.stdout).unwrap();
    for &(score, min, max) in [("valid_rate", 1.0, 1.0)].iter().chain(required) {
        assert!((min..=max).contains(&scores[score].as_f64().unwrap()), "{score} in {scores:#}");
    }
}

const ALL_SOLVED: (&str, f64, f64) = ("success_rate", 1.0, 1.0);

#[test]
fn reach() {
    check("reach", Mode::Cold, &[ALL_SOLVED, ("deviation_ratio", 0.0, 0.6055)]);
}

#[test]
fn dressing() {
    check("dressing", Mode::Cold, &[ALL_SOLVED, ("deviation_ratio", 0.0, 0.7255)]);
}

#[test]
fn dressing_with_quality() {
    check("dressing", Mode::Quality, &[ALL_SOLVED, ("deviation_ratio", 0.0, 0.7065)]);
}

#[test]
fn track() {
    check("track", Mode::Cold, &[ALL_SOLVED, ("max_jump", 0.0, 0.135), ("deviation_ratio", 0.0, 0.7555)]);
}

#[test]
fn track_live() {
    check(
        "track",
        Mode::Live,
        &[
            ("success_rate", 0.9965, 1.0),
            ("pops", 0.0, 0.0),
            ("max_jump", 0.0, 0.235),
            ("deviation_ratio", 0.0, 0.8535),
        ],
    );
}

#[test]
fn unreachable() {
    check("unreachable", Mode::Cold, &[("mean_residual", 0.0, 1.195)]);
}
