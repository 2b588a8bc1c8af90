//! `myoform bake`: writes a clip for an engine or a renderer.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PathBufValueParser, TypedValueParser};
use myoform_core::Backend;
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Scene, Stage};
use myoform_formats::{Bake, BakeFormat as Format, Error};
use myoform_tools::levels;
use myoform_tools::retarget::Retargeter;

use crate::output::{self, note, warn};
use crate::progress::Progress;
use crate::shortfalls::Shortfalls;
use crate::tracker::Tracker;
use crate::{files, goals, input, motion, names, options, rigging};

/// In the output's name, this stands for the name of each motion in a folder.
const NAME: &str = "{}";

#[derive(clap::Args)]
pub struct Args {
    /// A rig file, a glTF, GLB, FBX, BVH or OBJ file, or a skin.config
    file: PathBuf,
    /// The clip to bake [default: all of them for a whole GLB, and otherwise the first]
    #[arg(long, value_name = "NAME|INDEX")]
    clip: Option<String>,
    /// The part of the clip, counted from 0, both ends included. Its frames equal those of a whole bake [default: all]
    #[arg(long, value_name = "FIRST:LAST", value_parser = options::frames)]
    frames: Option<[usize; 2]>,
    /// Hold a slider, or a shape on every mesh that has it, at a value
    #[arg(long, value_name = "NAME=VALUE", value_parser = options::setting)]
    set: Vec<(String, f64)>,
    /// The level of detail [default: the whole rig, with the finest of each mesh's levels]
    #[arg(long, value_name = "NAME|INDEX")]
    level: Option<String>,
    /// Write the skeleton's animation alone
    #[arg(long)]
    no_mesh: bool,
    #[command(flatten)]
    rigging: rigging::Args,
    /// For large meshes, or for the clips of a folder; 0 for one per core. The result does not depend on it
    #[arg(long, value_name = "N", default_value_t = 0)]
    threads: usize,
    /// If --motion is a folder, each clip's file is named after it: in the place of {}, or else as OUT_CLIP.glb
    #[arg(short, long, value_name = "OUT.{glb,bvh,abc,pc2}")]
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| Format::of(&path).map(|format| (path, format))))]
    output: (PathBuf, Format),
    #[command(flatten)]
    motion: motion::Args,
    #[command(flatten)]
    ik: goals::Args,
}

struct Job<'a> {
    args: &'a Args,
    progress: Progress,
}

pub fn run(args: &Args) -> Result<()> {
    let format = args.output.1;
    ensure!(
        !args.no_mesh || matches!(format, Format::Glb | Format::Bvh),
        "{}: a cache holds nothing but meshes, so it cannot have --no-mesh",
        args.output.0.display()
    );
    let mut scene =
        args.rigging.scene(&args.file, &args.ik, matches!(format, Format::Glb | Format::Alembic))?;
    if format == Format::Bvh && (!args.set.is_empty() || args.rigging.changes_meshes()) {
        warn("--set, --simplex, --mode, --skin and --mush have no effect on a BVH, which has no meshes");
    }
    for mesh in
        scene.meshes.iter().filter(|mesh| mesh.is_hidden && format == Format::Pc2 && args.level.is_none())
    {
        warn(format!("{}: mesh {:?} is hidden, and is left out", args.file.display(), mesh.name));
    }
    let backend = Backend::with_threads(args.threads)?;
    match args.motion.path().filter(|path| path.is_dir()) {
        Some(folder) => {
            let clips = clips_in(folder, &args.output.0)?;
            Job { args, progress: Progress::new(clips.len()) }.folder(&scene, folder, &clips, &backend)
        }
        None => {
            let clip = args.motion.choose_clip(&mut scene, &args.file, args.clip.as_deref())?;
            let is_picked = args.clip.is_some() || args.motion.is_given() || args.frames.is_some();
            let clips = if format == Format::Glb && clip.is_some() && !is_picked {
                (0..scene.clips.len()).map(Some).collect()
            } else {
                names::note_other_clips(&scene.clips, clip, &args.file);
                vec![clip]
            };
            Job { args, progress: Progress::new(1) }.write(scene, &clips, &args.output.0, &backend)
        }
    }
}

impl Args {
    /// Leaves what `--level` and `--no-mesh` ask for. It follows the retargeting, which needs the whole character.
    fn reduce(&self, scene: &mut Scene) -> Result<Vec<String>> {
        let level = self.level.as_deref().map(|text| names::level(scene, text)).transpose()?;
        let runs_ik = level.is_none_or(|level| Stage::Ik.runs_without(&scene.levels[level].skipped));
        ensure!(runs_ik || !self.ik.is_asked(), "that level skips IK, so it takes no goals");
        let notes = levels::flatten(scene, level)?;
        Ok(if self.no_mesh { levels::drop_meshes(scene) } else { notes })
    }
}

impl Job<'_> {
    /// `clips` has each motion of `folder`, with the file to write for it.
    fn folder(
        &self,
        character: &Scene,
        folder: &Path,
        clips: &[(PathBuf, PathBuf)],
        backend: &Backend,
    ) -> Result<()> {
        let args = self.args;
        input::compile(character, &args.file)?;
        names::note_other_clips(&character.clips, None, &args.file);
        let retargeter = Retargeter::new(character).map_err(|error| Error::from_core(&args.file, error))?;
        let (failures, maps) = (AtomicUsize::new(0), std::sync::Mutex::new(std::collections::HashSet::new()));
        let bake = |(motion, output): &(PathBuf, PathBuf)| {
            let fitted = args.motion.fit(&retargeter, character, motion, args.clip.as_deref())?;
            let is_new = maps.lock().is_ok_and(|mut maps| maps.insert(fitted.map.clone()));
            let map = is_new.then(|| format!("{}: {}", motion.display(), fitted.map));
            self.progress.suspend(|| map.iter().chain(&fitted.remarks).for_each(note));
            self.write(
                Scene { clips: vec![fitted.clip], ..character.clone() },
                &[Some(0)],
                output,
                &backend.serial(),
            )
        };
        backend.spread(clips.len(), &|index| {
            if let Err(error) = bake(&clips[index]) {
                failures.fetch_add(1, Ordering::Relaxed);
                self.progress.suspend(|| output::error(&error));
            }
        });
        let failures = failures.into_inner();
        ensure!(
            failures == 0,
            "{}: {failures} of its {} clips could not be baked",
            folder.display(),
            clips.len()
        );
        Ok(())
    }

    /// Only a GLB takes more than one of `clips`.
    fn write(&self, mut scene: Scene, clips: &[Option<usize>], path: &Path, backend: &Backend) -> Result<()> {
        let (args, file) = (self.args, || self.args.file.display().to_string());
        let notes = args.reduce(&mut scene).with_context(file)?;
        self.progress.suspend(|| notes.iter().for_each(note));
        let scene = &scene;
        let rig = &args.rigging.compile(scene, &args.file)?;
        let hold = holder(scene, rig, &args.set).with_context(file)?;
        let mut aimed = rig.pose();
        args.ik.apply(scene, &mut aimed).with_context(file)?;
        let frames = args.frames.map(|[first, last]| first..last.saturating_add(1));

        let samplers = Vec::from_iter(clips.iter().map(|&clip| {
            move |frame, pose: &mut Pose| {
                clip.map_or(Ok(()), |clip| rig.sample(clip, scene.clips[clip].time_of_frame(frame), pose))
            }
        }));
        let (shortfalls, frames) = (&RefCell::new(Shortfalls::default()), &frames);
        let trackers = samplers.iter().zip(clips).filter(|_| args.ik.is_asked()).map(|(sample, &clip)| {
            let tracker = RefCell::new(Tracker::new(rig, aimed.clone(), sample));
            move |frame, pose: &mut Pose| {
                tracker.borrow_mut().solve(frame, pose)?;
                if frames.as_ref().is_none_or(|frames| frames.contains(&frame)) {
                    shortfalls.borrow_mut().record(clip, frame, tracker.borrow().solved());
                }
                Ok(())
            }
        });
        let trackers = Vec::from_iter(trackers);
        let progress = |fraction: f64| self.progress.advance(fraction / clips.len() as f64);
        let bakes = Vec::from_iter(clips.iter().enumerate().map(|(index, &clip)| {
            let mut bake = Bake::new(scene, rig, clip, backend);
            bake.hold = if args.set.is_empty() { None } else { Some(&hold) };
            bake.adjust = trackers.get(index).map(|tracker| tracker as _);
            (bake.progress, bake.frames) = (&progress, frames.clone().unwrap_or(bake.frames));
            bake
        }));

        let mut warnings = Vec::new();
        files::write(path, |out| args.output.1.write(out, &bakes).map(|found| warnings = found))?;
        self.progress.suspend(|| {
            input::warn_about(path, &warnings);
            shortfalls.borrow().warn(scene, &aimed, path);
        });
        Ok(())
    }
}

/// A function that gives a pose the values of `--set`.
fn holder(scene: &Scene, rig: &Rig, settings: &[(String, f64)]) -> Result<impl Fn(&mut Pose) + use<>> {
    let mut held = rig.pose();
    held.sliders.fill(f64::NAN);
    held.shape_weights.iter_mut().for_each(|weights| weights.fill(f64::NAN));
    settings.iter().try_for_each(|(name, value)| names::set(scene, &mut held, name, *value))?;
    Ok(move |pose: &mut Pose| {
        let values = pose.sliders.iter_mut().chain(pose.shape_weights.iter_mut().flatten());
        let held = held.sliders.iter().chain(held.shape_weights.iter().flatten());
        values.zip(held).filter(|(_, held)| !held.is_nan()).for_each(|(value, held)| *value = *held);
    })
}

/// Each motion, and the file that it is baked to.
fn clips_in(folder: &Path, pattern: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let motions = motion::files_in(folder)?;
    let (mut clips, mut sources) = (Vec::new(), HashMap::new());
    for motion in motions {
        let output = named_after(pattern, motion.file_stem().unwrap_or_default());
        if let Some(other) = sources.insert(output.clone(), motion.clone()) {
            bail!("{} and {} would both be baked to {}", other.display(), motion.display(), output.display());
        }
        files::check_output(&output)?;
        if let Some(parent) = output.parent() {
            std::fs::create_dir_all(parent)
                .with_context(|| format!("{}: the folder cannot be made", parent.display()))?;
        }
        clips.push((motion, output));
    }
    Ok(clips)
}

/// `pattern` with `name` in the place of [`NAME`], or else before its extension.
fn named_after(pattern: &Path, name: &OsStr) -> PathBuf {
    let filled = pattern.iter().map(|part| match part.to_str() {
        Some(text) => text.split(NAME).map(OsStr::new).collect::<Vec<_>>().join(name),
        None => part.into(),
    });
    let filled: PathBuf = filled.collect();
    if filled != pattern {
        return filled;
    }
    let [stem, extension] = [pattern.file_stem(), pattern.extension()].map(Option::unwrap_or_default);
    pattern.with_file_name([stem, "_".as_ref(), name, ".".as_ref(), extension].join(OsStr::new("")))
}
