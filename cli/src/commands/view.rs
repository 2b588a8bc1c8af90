//! `myoform view`: starts the viewer.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use myoform_core::{ik, skin};
use myoform_viewer::{Entry, Library, Server, WebAssets};

use crate::output::{self, note, warn};
use crate::{figure, files, input, motion};

const USUAL_PORT: u16 = 5200;

#[derive(clap::Args)]
#[command(override_usage = "myoform view [FILE]... [t|p|k] [l|d] [OPTIONS]")]
pub struct Args {
    /// Characters, each followed by any simplex definition and IK set-up (JSON) [default: the demo's figure].
    /// The letters t, p and k choose Tikhonov, pseudo-inverse or kernel IK; l and d choose LBS or DQS
    #[arg(value_name = "FILE")]
    words: Vec<PathBuf>,
    /// The port on this machine. If it is taken, or 0, a free one is used
    #[arg(long, value_name = "N", default_value_t = USUAL_PORT)]
    port: u16,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
    /// Take three.js and the hand tracker from this folder, and fetch nothing
    #[arg(long, value_name = "DIR")]
    web_assets: Option<PathBuf>,
    /// Only write those to this folder, for a machine without a network
    #[arg(long, value_name = "DIR", conflicts_with = "words")]
    save_web_assets: Option<PathBuf>,
    #[command(flatten)]
    motion: motion::Args,
}

pub fn run(args: &Args) -> Result<()> {
    let assets = || match &args.web_assets {
        Some(folder) => WebAssets::read(folder),
        None => WebAssets::find(|message| note(message)),
    };
    if let Some(folder) = &args.save_web_assets {
        return assets()?.save(folder);
    }
    let mut library = library(&args.words)?;
    library.takes = args.motion.for_viewer();
    if let Some(map) = &library.takes.map {
        check_exists(map)?;
    }
    for path in args.motion.files() {
        check_exists(path)?;
        if library.entries.iter().all(|entry| entry.name() != path.display().to_string()) {
            library.entries.push(Entry::Files(path.into(), Vec::new(), files::allowed().clone()));
        }
    }
    let assets = assets()?;
    let server = Server::bind(args.port)?;
    if ![0, server.port()].contains(&args.port) {
        note(format!("port {} is taken, so the viewer uses {}", args.port, server.port()));
    }
    output::print(|out| writeln!(out, "{}", server.url()))?;
    note("the viewer runs until you press Ctrl+C");
    if !args.no_open && open::that_detached(server.single_use_url()).is_err() {
        warn("no browser could be started; open the address yourself");
    }
    server.run(library, assets)
}

fn library(words: &[PathBuf]) -> Result<Library> {
    let mut library = Library::default();
    for word in words {
        match word.to_str() {
            Some("t") => library.ik = Some(ik::Method::Tikhonov),
            Some("p") => library.ik = Some(ik::Method::PseudoInverse),
            Some("k") => library.ik = Some(ik::Method::Kernel),
            Some("l") => library.skin = Some(skin::Method::Linear),
            Some("d") => library.skin = Some(skin::Method::DualQuaternion),
            _ => add(&mut library.entries, word)?,
        }
    }
    if library.entries.is_empty() {
        let mut scene = figure::build()?;
        // Removing the figure's one handle makes the viewer propose those of any humanoid.
        scene.ik.handles.clear();
        library.entries.push(Entry::Scene("Demo figure".into(), scene.into()));
    }
    Ok(library)
}

/// A mistyped name is refused here, and the page reports any fault inside the file.
fn check_exists(path: &Path) -> Result<()> {
    path.metadata()
        .map(drop)
        .ok()
        .with_context(|| format!("{}: there is no such file or folder", path.display()))
}

fn add(entries: &mut Vec<Entry>, path: &Path) -> Result<()> {
    check_exists(path)?;
    match entries.last_mut() {
        Some(Entry::Files(character, parts, _))
            if input::has_extension(path, "json") && !input::has_extension(character, "json") =>
        {
            parts.push(path.into());
        }
        _ => entries.push(Entry::Files(path.into(), Vec::new(), files::allowed().clone())),
    }
    Ok(())
}
