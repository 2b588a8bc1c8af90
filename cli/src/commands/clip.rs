//! `myoform clip`: lists and changes a rig's clips.

use std::path::PathBuf;

use anyhow::{Context, Result};
use myoform_core::scene::Scene;
use myoform_tools::clips::{self, Edit};
use serde_json::json;

use super::author::rig_file::{Changed, blame};
use crate::output::{note, print, print_json, printable};
use crate::{edits, input, names, options};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each clip's name, frames, rate and times
    List {
        /// Any file that has clips
        file: PathBuf,
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Trim, mirror or loop a clip, or move its travel
    Edit(EditArgs),
    /// Give a clip another name
    Rename {
        #[command(flatten)]
        rig: Changed,
        #[arg(value_name = "NAME|INDEX")]
        clip: String,
        new_name: String,
        /// Replace the clip that has that name
        #[arg(long)]
        replace: bool,
    },
    /// Remove clips
    Remove {
        #[command(flatten)]
        rig: Changed,
        #[arg(required = true, value_name = "NAME|INDEX")]
        clips: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct EditArgs {
    #[command(flatten)]
    rig: Changed,
    #[arg(value_name = "NAME|INDEX")]
    clip: String,
    /// Keep the clip, and edit a copy of this name
    #[arg(long = "as", value_name = "NAME")]
    copy: Option<String>,
    /// The copy replaces the clip that has its name
    #[arg(long, requires = "copy")]
    replace: bool,
    /// Keep these frames, counted from 0, both ends included. The clip then starts at zero
    #[arg(long, value_name = "FIRST:LAST", value_parser = options::frames)]
    frames: Option<[usize; 2]>,
    /// Start at zero
    #[arg(long)]
    from_zero: bool,
    #[command(flatten)]
    edits: edits::Args,
}

pub fn run(command: &Command) -> Result<()> {
    let find = |rig: &Changed, scene: &Scene, text: &str| {
        names::clip(scene, text).with_context(|| rig.file.display().to_string())
    };
    match command {
        Command::List { file, json } => list(&input::scene(file)?, *json),
        Command::Edit(args @ EditArgs { rig, copy, .. }) => rig.apply(|scene| {
            let mut clip = find(rig, scene, &args.clip)?;
            if copy.is_some() {
                scene.clips.push(scene.clips[clip].clone());
                clip = scene.clips.len() - 1;
            }
            let edit = args.edits.edit(scene).with_context(|| rig.file.display().to_string())?;
            let edit = Edit { frames: args.frames, from_zero: args.from_zero, ..edit };
            blame(&rig.file, clips::edit(scene, clip, &edit))?.iter().for_each(note);
            copy.iter()
                .try_for_each(|name| blame(&rig.file, clips::name_clip(scene, clip, name, args.replace)))
        }),
        Command::Rename { rig, clip, new_name, replace } => rig.apply(|scene| {
            let clip = find(rig, scene, clip)?;
            blame(&rig.file, clips::name_clip(scene, clip, new_name, *replace))
        }),
        Command::Remove { rig, clips } => rig.apply(|scene| {
            let gone = clips.iter().map(|text| find(rig, scene, text)).collect::<Result<Vec<_>>>()?;
            let mut indices = 0..;
            scene.clips.retain(|_| indices.next().is_some_and(|index| !gone.contains(&index)));
            Ok(())
        }),
    }
}

fn list(scene: &Scene, as_json: bool) -> Result<()> {
    let rows = scene.clips.iter().map(|clip| (clip, clip.frame_count(), clip.seconds_per_frame().recip()));
    if as_json {
        return print_json(&Vec::from_iter(rows.map(|(clip, frames, rate)| {
            json!({ "name": clip.name, "frames": frames, "rate": rate, "start": clip.start, "end": clip.end })
        })));
    }
    print(|out| {
        rows.enumerate().try_for_each(|(index, (clip, frames, rate))| {
            let (name, start, end) = (printable(&clip.name), clip.start, clip.end);
            writeln!(
                out,
                "{index} {name}: {frames} frames at {rate:.2} a second, from {start:.3} to {end:.3} s"
            )
        })
    })
}
