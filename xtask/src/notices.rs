//! The licences of the crates that are compiled into the product, which must travel with it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::workspace::{cargo, entries};

pub const FILE: &str = "THIRD-PARTY.txt";

/// Each crate with its licence, and then each distinct text once.
pub fn of_dependencies() -> Result<String> {
    let tree = ask(
        "tree --locked --package myoform --package myoform-ffi --edges normal,no-proc-macro --prefix none",
    )?;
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
    Ok(texts.iter().fold(list, |all, (text, names)| all + &format!("\n==== {}\n\n{text}", names.join(", "))))
}

fn ask(words: &str) -> Result<String> {
    let output = cargo().args(words.split(' ')).output().context("cargo cannot be run")?;
    ensure!(output.status.success(), "cargo {words} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
