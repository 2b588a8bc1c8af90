//! The licences of the crates that are compiled into the product, which must travel with it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::platform::Platform;
use crate::workspace::{cargo, entries, output_of};

pub const FILE: &str = "THIRD-PARTY.txt";

/// Each crate with its licence, and then each distinct text once.
pub fn of_dependencies(platform: &Platform) -> Result<String> {
    let target = platform.cross.map(|cross| format!(" --target {}", cross.rust)).unwrap_or_default();
    let tree = ask(&format!(
        "tree --locked --package myoform --package myoform-ffi --edges normal,no-proc-macro --prefix none{target}"
    ))?;
    let used: HashSet<_> =
        tree.lines().map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect();
    let metadata: Value = serde_json::from_str(&ask("metadata --locked --format-version 1")?)?;
    let (mut list, mut texts) = (String::new(), BTreeMap::<String, Vec<String>>::new());
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !used.contains(&name) {
            continue;
        }
        list += &format!("{name}: {} {}\n", field("license"), field("repository"));
        for path in entries(&Path::new(field("manifest_path")).with_file_name(""))? {
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if path.is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| file.starts_with(start)) {
                let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
                texts.entry(text).or_default().push(name.clone());
            }
        }
    }
    list += "The Rust standard library: MIT OR Apache-2.0 https://github.com/rust-lang/rust\n";
    for (name, path) in platform.runtime_licences()? {
        let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        texts.entry(text).or_default().push(name.into());
    }
    Ok(texts.iter().fold(list, |all, (text, names)| all + &format!("\n==== {}\n\n{text}", names.join(", "))))
}

fn ask(words: &str) -> Result<String> {
    output_of(cargo().args(words.split(' ')))
}
