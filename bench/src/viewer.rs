//! Serves a character of 100,000 vertices to `bench/viewer.mjs`, which drags it in Chromium.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use myoform_core::skin::Method;
use myoform_tests::data::repository;
use myoform_tests::generate;
use myoform_viewer::{Entry, Library, Server, WebAssets};

pub fn run() -> Result<()> {
    let tools = repository("tests/viewer/node_modules");
    if !tools.exists() {
        println!("{:<19}skipped: tests/viewer/run installs the browser that it needs", "viewer.drag");
        return Ok(());
    }
    let scene = generate::character(60, 100_000, Method::Linear);
    let library = Library { entries: vec![Entry::Scene("100k".into(), scene.into())], ..Library::default() };
    let (server, assets) = (Server::bind(0)?, WebAssets::read(&tools)?);
    let url = server.url();
    std::thread::spawn(|| server.run(library, assets));
    let status = Command::new("node").arg(repository("bench/viewer.mjs")).arg(url).status();
    ensure!(status.context("node cannot be started")?.success(), "the browser's half failed");
    Ok(())
}
