//! `myoform render`: draws a clip to a video or to pictures.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use myoform_core::clip::Clip;
use myoform_core::rig::Pose;
use myoform_tools::levels;
use myoform_tools::prepare::{self, Normals};
use myoform_viewer::{Encoder, Format, Renderer};

use crate::files;
use crate::options::{self, Skinning};
use crate::output::note;
use crate::progress::Progress;
use crate::{input, motion, names};

#[derive(clap::Args)]
pub struct Args {
    /// A rig file, a glTF, GLB, FBX, BVH or OBJ file, or a skin.config
    file: PathBuf,
    /// The clip to play [default: the first]
    #[arg(long, value_name = "NAME|INDEX")]
    clip: Option<String>,
    /// The part of the clip, counted from 0, both ends included [default: all]
    #[arg(long, value_name = "FIRST:LAST", value_parser = options::frames)]
    frames: Option<[usize; 2]>,
    /// Pictures per second [default: the clip's rate; for a GIF, at most 50]
    #[arg(long, value_name = "N", value_parser = rate)]
    fps: Option<f64>,
    /// In pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "960x720", value_parser = size)]
    size: [usize; 2],
    /// The level of detail [default: the whole rig, with the finest of each mesh's levels]
    #[arg(long, value_name = "NAME|INDEX")]
    level: Option<String>,
    #[command(flatten)]
    turns: crate::turns::Args,
    #[command(flatten)]
    skin: Skinning,
    /// MP4 and WebM need ffmpeg. Several PNG frames are numbered: OUT_0000.png
    #[arg(short, long, value_name = "OUT.{mp4,webm,gif,png}")]
    #[arg(value_parser = PathBufValueParser::new().try_map(destination))]
    output: (PathBuf, Format),
    #[command(flatten)]
    motion: motion::Args,
}

fn size(text: &str) -> Result<[usize; 2], String> {
    let size =
        options::pair(text, 'x').filter(|size| size.iter().all(|side| (1..=Format::MAX_SIDE).contains(side)));
    size.ok_or_else(|| format!("expected a size such as 1280x720, with sides up to {}", Format::MAX_SIDE))
}

fn rate(text: &str) -> Result<f64, String> {
    Some(options::number(text)?)
        .filter(|rate| (0.01..=1000.0).contains(rate))
        .ok_or("a rate is from 0.01 to 1000".into())
}

fn destination(path: PathBuf) -> Result<(PathBuf, Format), &'static str> {
    Format::of(&path).map(|format| (path, format)).ok_or("the name must end in .mp4, .webm, .gif or .png")
}

pub fn run(args: &Args) -> Result<()> {
    let mut scene = input::scene(&args.file)?;
    let overrides = args.skin.overrides(&scene, None)?;
    let options = prepare::Options { normals: Normals::Everywhere, overrides, ..prepare::Options::default() };
    input::prepare(&mut scene, &options, &args.file)?;
    let file = || args.file.display().to_string();
    let index = args.motion.choose_clip(&mut scene, &args.file, args.clip.as_deref())?;
    if args.clip.is_none() && !args.motion.is_given() {
        names::note_other_clips(&scene.clips, index, &args.file);
    }
    let level =
        args.level.as_deref().map(|text| names::level(&scene, text)).transpose().with_context(file)?;
    levels::flatten(&mut scene, level).with_context(file)?.iter().for_each(note);
    scene.retain_meshes(|mesh| !mesh.is_hidden && !mesh.points.is_empty());
    let scene = scene.with_hard_edges().with_context(file)?;
    let rig = input::compile(&scene, &args.file)?;
    let clip = index.map(|index| &scene.clips[index]);
    let (times, rate) = schedule(clip.unwrap_or(&Clip::default()), args).with_context(file)?;
    let (turns, stored) = (args.turns.find(&scene).with_context(file)?, rig.pose());
    let posing = |time: f64, pose: &mut Pose| {
        pose.nodes.copy_from_slice(&stored.nodes);
        index.map_or(Ok(()), |index| rig.sample(index, time, pose))?;
        crate::turns::apply(&turns, &scene, pose);
        Ok(())
    };
    let span = [times[0], times[times.len() - 1]];
    let mut renderer = Renderer::new(&scene, &rig, &posing, span, args.size).with_context(file)?;
    film(&mut renderer, &times, args.size, rate, &args.output)
}

/// The times to draw, and how many of them make a second.
fn schedule(clip: &Clip, args: &Args) -> Result<(Vec<f64>, f64)> {
    // More pictures than this would take days to draw.
    const MAX_PICTURES: f64 = 1e7;
    let count = clip.frame_count();
    let [first, last] = args.frames.unwrap_or([0, count - 1]);
    ensure!(last < count, "there is no frame {last}; the clip has {count}, counted from 0");
    let (own, max_rate) = (clip.seconds_per_frame().recip(), args.output.1.max_rate());
    if args.fps.is_none() && own > max_rate {
        note(format!(
            "this format cannot play {own:.0} frames a second, so the clip is sampled at {max_rate}"
        ));
    }
    let rate = args.fps.unwrap_or(own.min(max_rate));
    let steps = ((last - first) as f64 * rate / own + 1e-6).floor();
    ensure!(steps < MAX_PICTURES, "the clip would take {steps} pictures; choose some with --frames");
    Ok(((0..=steps as usize).map(|step| clip.time_of_frame(first) + step as f64 / rate).collect(), rate))
}

/// Draws each of `times` into a file, showing progress on a terminal.
pub fn film(
    renderer: &mut Renderer,
    times: &[f64],
    size: [usize; 2],
    rate: f64,
    (path, format): &(PathBuf, Format),
) -> Result<()> {
    let progress = Progress::new(times.len());
    let pictures = times.iter().map(|&time| renderer.draw(time)).inspect(|_| progress.advance(1.0));
    if *format == Format::Png {
        for (index, picture) in pictures.enumerate() {
            let mut name = path.with_extension("").into_os_string();
            name.push(format!("_{index:04}.png"));
            let (path, picture) = (if times.len() == 1 { path } else { Path::new(&name) }, picture?);
            files::write(path, |file| Encoder::write_png(file, size, &picture))?;
        }
        return Ok(());
    }
    let encode = || {
        let mut encoder = Encoder::new(*format, size, rate)?;
        for picture in pictures {
            encoder.push(&picture?)?;
        }
        encoder.finish()
    };
    // Encoding inside the write finds a folder that cannot be written before the work, not after it.
    files::write(path, |file| {
        let mut video = encode().map_err(|error| std::io::Error::other(format!("{error:#}")))?;
        std::io::copy(&mut video, file).map(drop)
    })
}
