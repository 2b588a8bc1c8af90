//! The readers, on ordinary files and on broken ones.

mod baking;
mod bvh;
mod damage;
mod encodings;
mod extremes;
mod fbx;
mod glb;
mod glb_rig;
mod gltf;
mod json;
mod references;
mod smpx;
mod spellings;
mod surfaces;
mod take;
mod writing;

use std::path::Path;

use myoform_core::scene::Scene;
use myoform_formats::{Loaded, Result, load};
use myoform_tests::data::repository;
use myoform_tests::exercise::{COURSE_FILES, Folder, folder};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository("tests/data/formats").join(name)).unwrap()
}

/// The fixture, with each first text replaced by the second. Each must be there.
#[track_caller]
fn edited(name: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(fixture(name), |text, (old, new)| {
        assert!(text.contains(old), "{name} has no {old:?}");
        text.replace(old, new)
    })
}

/// The `skin.config` fixture, with some of its files replaced.
fn course(replaced: &[(&str, &str)]) -> Folder {
    let files = COURSE_FILES.map(|name| (name.into(), fixture(&format!("course/{name}")).into()));
    files.into_iter().chain(replaced.iter().map(|&(name, text)| (name.into(), text.into()))).collect()
}

fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Loaded<Scene>> {
    load(Path::new(name), &folder(name, bytes))
}

fn read_course(files: &Folder) -> Result<Loaded<Scene>> {
    load(Path::new("skin.config"), files)
}

#[track_caller]
fn clean<T>(loaded: Result<Loaded<T>>) -> T {
    let loaded = loaded.unwrap();
    assert_eq!(loaded.warnings, [""; 0]);
    loaded.content
}

#[track_caller]
fn warned<T>(loaded: Result<Loaded<T>>, words: &str) -> T {
    let loaded = loaded.unwrap();
    assert!(loaded.warnings.iter().any(|warning| warning.contains(words)), "{:?}", loaded.warnings);
    loaded.content
}

/// Fails unless the message has all of `words`.
#[track_caller]
fn assert_refused<T>(loaded: Result<T>, words: &[&str]) {
    let message = loaded.err().expect("it must be refused").to_string();
    assert!(words.iter().all(|words| message.contains(words)), "{message}");
}
