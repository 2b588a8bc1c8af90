//! Where test files are.

use std::io::Write;
use std::path::{Path, PathBuf};

use myoform_core::math::Vec3;
use serde_json::Value;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A path in the reference data, which is other people's work and is kept outside the repository: in
/// `$MYOFORM_DATA`, or else in `../shared`.
///
/// If it is absent this says so and returns `None`, except in CI, where it panics.
pub fn external(path: &str) -> Option<PathBuf> {
    let root = std::env::var_os("MYOFORM_DATA").map_or_else(|| repository("../shared"), PathBuf::from);
    let found = root.join(path);
    if found.exists() {
        return Some(found);
    }
    assert!(
        std::env::var_os("CI").is_none(),
        "CI must have the reference data, but {} is absent",
        found.display()
    );
    let user = std::thread::current().name().unwrap_or_default().to_owned();
    // Not `eprintln!`, which the test runner would swallow.
    let _ = writeln!(std::io::stderr(), "{user}: skipped, because the reference data {path} is absent");
    None
}

/// The entries of a folder, sorted. There must be some.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    paths
}

/// A JSON file.
pub fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// A JSON value as any type that can be read from one.
#[track_caller]
pub fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

/// Fails unless each of `found` is within `tolerance` of its counterpart in `expected`.
#[track_caller]
pub fn assert_points<A: Copy + Into<f64>, B: Copy + Into<f64>>(
    found: &[[A; 3]],
    expected: &[[B; 3]],
    tolerance: f64,
    what: &str,
) {
    assert_eq!(found.len(), expected.len(), "{what}: the number of points");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let (found, expected) = (Vec3::from(found.map(Into::into)), Vec3::from(expected.map(Into::into)));
        let distance = (found - expected).norm();
        assert!(distance <= tolerance, "{what}: point {index} is {found:?}, {distance:e} from {expected:?}");
    }
}
