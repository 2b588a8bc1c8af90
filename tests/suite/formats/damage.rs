//! Every fixture, cut off and damaged, gives an error or a rig whose results are finite.

use std::panic::{RefUnwindSafe, catch_unwind};

use fastrand::Rng;
use myoform_tests::data::{entries, repository};
use myoform_tests::exercise::{self, COURSE_FILES};

use super::fixture;

/// How many cuts, and how many other damages, each fixture gets.
const ROUNDS: usize = 600;

fn damage(rng: &mut Rng, bytes: &mut Vec<u8>) {
    const NUMBERS: [&str; 8] = ["0", "-1", "3e38", "-3e38", "1e19", "1e-45", "65535", "4000000000"];
    let Some(at) = rng.choice(0..bytes.len()) else { return };
    let span = at..bytes.len().min(at + rng.usize(1..24));
    match rng.u8(..6) {
        0 => bytes[at] = rng.u8(..),
        1 => bytes[at] ^= 1 << rng.u8(..8),
        2 => drop(bytes.drain(span)),
        3 => drop(bytes.splice(at..at, bytes[span].to_vec())),
        // Damage that leaves the syntax whole reaches the evaluator.
        _ => {
            let start = (at..bytes.len()).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(at);
            let length = bytes[start..].iter().take_while(|byte| b"0123456789.".contains(byte)).count();
            bytes.splice(start..start + length, rng.choice(NUMBERS).unwrap().bytes());
        }
    }
}

fn check(name: &str, whole: &[u8], exercise: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
    assert!(exercise(whole), "{name} must load");
    let rng = &mut Rng::with_seed(1);
    let cuts = (0..whole.len()).step_by(whole.len().div_ceil(ROUNDS)).map(|end| whole[..end].to_vec());
    let damages = (0..ROUNDS).map(|_| {
        let mut bytes = whole.to_vec();
        (0..rng.u8(1..4)).for_each(|_| damage(rng, &mut bytes));
        bytes
    });
    let mut outcomes = [0; 2];
    for bytes in cuts.chain(damages) {
        let loaded = catch_unwind(|| exercise(&bytes))
            .unwrap_or_else(|_| panic!("{name} as {}", bytes.escape_ascii()));
        outcomes[usize::from(loaded)] += 1;
    }
    assert!(!outcomes.contains(&0), "{name} must be both refused and evaluated: {outcomes:?}");
}

fn check_all(ends: &[&str], exercise: impl Fn(&str, &[u8]) -> bool + RefUnwindSafe) {
    let paths =
        ["formats", "formats/course", "quirks"].map(|folder| entries(&repository("tests/data").join(folder)));
    for end in ends {
        let paths: Vec<_> =
            paths.iter().flatten().filter(|path| path.to_string_lossy().ends_with(end)).collect();
        assert!(!paths.is_empty(), "no fixture ends in {end}");
        for path in paths {
            let name = path.file_name().unwrap().to_string_lossy();
            check(&name, &std::fs::read(path).unwrap(), |bytes| exercise(&name, bytes));
        }
    }
}

#[test]
fn bvh() {
    check_all(&[".bvh"], |_, bytes| exercise::file("a.bvh", bytes));
}

#[test]
fn gltf() {
    check_all(&[".gltf", ".glb"], exercise::file);
}

#[test]
fn glb_with_a_rig() {
    let name = "tests/data/rigs/extension-1.glb";
    check(name, &std::fs::read(repository(name)).unwrap(), exercise::gltf);
}

#[test]
fn fbx() {
    check_all(&[".fbx"], exercise::file);
}

#[test]
fn obj_and_simplex() {
    check_all(&[".obj", "simplex.json", "simplex_v1.json"], exercise::file);
}

#[test]
fn smpx() {
    check_all(&[".smpx"], exercise::file);
}

#[test]
fn take() {
    check_all(&["take.csv"], |_, bytes| exercise::take(bytes));
}

#[test]
fn ik() {
    check_all(&["ik_setup.json", "ik_problems.json"], |_, bytes| exercise::ik(bytes));
}

#[test]
fn joint_map() {
    check_all(&["joint_map.json"], |_, bytes| exercise::joint_map(bytes));
}

#[test]
fn landmarks() {
    check_all(&["landmarks.txt"], |_, bytes| exercise::landmarks(bytes));
}

#[test]
fn each_file_of_a_skin_config() {
    let files = COURSE_FILES.map(|name| fixture(&format!("course/{name}")));
    for (index, name) in COURSE_FILES.iter().enumerate() {
        check(name, files[index].as_bytes(), |bytes| {
            let mut parts = files.each_ref().map(String::as_bytes);
            parts[index] = bytes;
            exercise::skin_config(&parts.join(&b'\x0C'))
        });
    }
}
