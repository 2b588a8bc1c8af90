//! Generates `include/myoform.h`. cbindgen spells each declaration, and `ffi/myoform.h.in` puts them under headings.
//!
//! A line of that template that starts with `@` lists declarations by name, or files and folders of `ffi/src`. Those
//! stand for all their declarations that have not been placed yet, in the order of the source.

use std::collections::BTreeMap;
use std::fs::read_to_string;
use std::path::Path;

use myoform_tests::data::{entries, repository};

/// The declarations in C, each with its comment, by name.
fn declarations() -> BTreeMap<String, String> {
    let config = cbindgen::Config::from_file(repository("ffi/cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(repository("ffi/src/lib.rs"));
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let text = String::from_utf8(generated).unwrap();
    text.trim().split("\n\n").map(|declaration| (name(declaration).into(), declaration.into())).collect()
}

fn name(declaration: &str) -> &str {
    let code = declaration.split_once("*/").map_or(declaration, |(_, code)| code).trim_start();
    let mut names = words(code).filter(|word| word.starts_with("myo_") || word.starts_with("MYO_"));
    // In a function's declaration, the type of its result comes first.
    let is_function = |word: &&str| code.contains(&format!("{word}("));
    names.clone().find(is_function).or(names.next()).expect("every exported name has the prefix")
}

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The public names that a file defines, or the files of a folder.
fn names_in(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return entries(path).iter().flat_map(|entry| names_in(entry)).collect();
    }
    let is_keyword = |word: &&str| ["const", "fn", "struct", "type"].contains(word);
    let source = read_to_string(path).unwrap();
    let items = source.lines().filter(|line| line.starts_with("pub "));
    items
        .filter_map(|line| words(line).skip_while(|word| !is_keyword(word)).nth(1))
        .map(String::from)
        .collect()
}

fn generate() -> String {
    let (mut unplaced, mut header) = (declarations(), String::new());
    let template = read_to_string(repository("ffi/myoform.h.in")).unwrap();
    for line in template.lines() {
        let Some(list) = line.strip_prefix('@') else {
            header += &format!("{line}\n");
            continue;
        };
        let mut placed = Vec::new();
        for entry in list.split_whitespace() {
            if entry.ends_with(".rs") || entry.ends_with('/') {
                let names = names_in(&repository("ffi/src").join(entry));
                placed.extend(names.iter().filter_map(|name| unplaced.remove(name)));
            } else {
                placed.push(unplaced.remove(entry).unwrap_or_else(|| panic!("{entry} is not exported")));
            }
        }
        header += &(placed.join("\n\n") + "\n");
    }
    assert!(unplaced.is_empty(), "give these a heading in ffi/myoform.h.in: {:?}", unplaced.keys());
    header
}

#[test]
fn the_committed_header_is_current() {
    let (path, generated) = (repository("include/myoform.h"), generate());
    if std::env::var_os("MYOFORM_WRITE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let committed = read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(committed == generated, "run this test with MYOFORM_WRITE_HEADER=1");
}
