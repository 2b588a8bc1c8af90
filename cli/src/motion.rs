//! The options that put another file's motion or facial take on a character.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use myoform_core::clip::Clip;
use myoform_core::scene::Scene;
use myoform_formats::{Error, load_joint_map};
use myoform_tools::retarget::{FirstFrame, Options, Quality, Report, Retargeter};
use myoform_viewer::Takes;

use crate::files::Inputs;
use crate::output::note;
use crate::{face, files, input, names, options};

const MOTION_EXTENSIONS: [&str; 7] = ["bvh", "fbx", "glb", "gltf", "myo", "vrm", "vrma"];

#[derive(clap::Args)]
#[group(id = "motion_options")]
#[command(next_help_heading = "Motion capture")]
pub struct Args {
    /// Take the clip from this file, whatever its skeleton's names, proportions and axes
    #[arg(long, value_name = "FILE")]
    motion: Option<PathBuf>,
    #[command(flatten)]
    fitting: Fitting,
    /// Play a Live Link Face take, or a table of times and weights. With --motion or --clip, that turns the head
    #[arg(long, value_name = "TAKE.csv")]
    face: Option<PathBuf>,
    /// The time at which the take's first row plays. Below 0, its start is skipped
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, requires = "face")]
    #[arg(value_parser = options::number, allow_negative_numbers = true)]
    face_offset: f64,
}

/// How a motion is retargeted. It goes beside an option named `motion`.
#[derive(clap::Args)]
#[group(id = "fitting_options")]
pub struct Fitting {
    /// Override how the motion's joints are matched to the character's
    #[arg(long, value_name = "MAP.json", requires = "motion")]
    map: Option<PathBuf>,
    /// Do not plant the feet or keep the body out of itself and the floor
    #[arg(long, requires = "motion")]
    no_clean: bool,
    /// Whether the motion's first frame is a calibration pose to leave out
    #[arg(long, value_enum, value_name = "WHAT", default_value_t, requires = "motion")]
    first_frame: First,
}

impl Fitting {
    pub fn options(&self, character: &Scene, motion: &Scene) -> Result<Options> {
        let map = self.map.as_ref().map(|map| load_joint_map(map, &Inputs, &character.nodes, &motion.nodes));
        let map = map.transpose()?.map(input::show_warnings).unwrap_or_default();
        Ok(Options { clip: 0, map, clean: !self.no_clean, first_frame: self.first_frame.into() })
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum First {
    /// Leave it out if it is a rest pose from which the take jumps away
    #[default]
    Auto,
    /// It is a part of the motion
    Keep,
    /// Leave it out
    Drop,
}

impl From<First> for FirstFrame {
    fn from(first: First) -> Self {
        match first {
            First::Auto => Self::Auto,
            First::Keep => Self::Keep,
            First::Drop => Self::Drop,
        }
    }
}

/// A motion, fitted to a character.
pub struct Fitted {
    pub clip: Clip,
    /// The text that tells the user which joint follows which.
    pub map: String,
    pub remarks: Vec<String>,
}

impl Args {
    pub fn path(&self) -> Option<&Path> {
        self.motion.as_deref()
    }

    /// Whether the clip comes from another file.
    pub fn is_given(&self) -> bool {
        self.motion.is_some() || self.face.is_some()
    }

    /// The motion and the facial take.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.motion.iter().chain(&self.face)
    }

    /// The viewer plays the takes itself, so that their map can be corrected there.
    pub fn for_viewer(&self) -> Takes {
        let [motion, face] =
            [&self.motion, &self.face].map(|path| Some(path.as_ref()?.display().to_string()));
        let Fitting { map, no_clean, first_frame } = &self.fitting;
        let (starts_raw, first_frame) = (*no_clean, (*first_frame).into());
        Takes { motion, map: map.clone(), starts_raw, first_frame, face, face_offset: self.face_offset }
    }

    /// The clip that `--clip` names, or else the first. With `--motion` or `--face`, the new clip is put before the
    /// scene's own.
    pub fn choose_clip(&self, scene: &mut Scene, file: &Path, clip: Option<&str>) -> Result<Option<usize>> {
        let Some(path) = self.path() else {
            let named = clip
                .map(|text| names::clip(scene, text))
                .transpose()
                .with_context(|| file.display().to_string())?;
            if let Some(path) = &self.face {
                let body = named.map(|clip| scene.clips.remove(clip));
                let (clip, remarks) = face::perform(scene, path, body.as_ref(), self.face_offset)?;
                remarks.iter().for_each(note);
                scene.clips.insert(0, clip);
                return Ok(Some(0));
            }
            return Ok(named.or((!scene.clips.is_empty()).then_some(0)));
        };
        let retargeter = Retargeter::new(scene).map_err(|error| Error::from_core(file, error))?;
        let Fitted { clip, map, remarks } = self.fit(&retargeter, scene, path, clip)?;
        [map].iter().chain(&remarks).for_each(note);
        scene.clips.insert(0, clip);
        Ok(Some(0))
    }

    pub fn fit(
        &self,
        retargeter: &Retargeter,
        character: &Scene,
        path: &Path,
        clip: Option<&str>,
    ) -> Result<Fitted> {
        let (motion, file) = (input::scene(path)?, || path.display().to_string());
        ensure!(!motion.clips.is_empty(), "{}: it has no clip", file());
        let clip = clip.map_or(Ok(0), |text| names::clip(&motion, text)).with_context(file)?;
        let options = Options { clip, ..self.fitting.options(character, &motion)? };
        names::note_other_clips(&motion.clips, Some(clip), path);
        let (mut clip, report) =
            retargeter.retarget(&motion, &options).map_err(|error| Error::from_core(path, error))?;
        let name = |scene: &Scene, node: usize| {
            Some(scene.nodes[node].name.clone()).filter(|name| !name.is_empty()).unwrap_or(node.to_string())
        };
        let pairs: Vec<_> = report
            .map
            .iter()
            .map(|&[node, from]| format!("{} ← {}", name(character, node), name(&motion, from)))
            .collect();
        let map = format!(
            "the character's joints follow the motion's, at a scale of {:.4}: {}",
            report.scale,
            pairs.join(", ")
        );
        let mut remarks: Vec<_> =
            remarks(&report, character).into_iter().map(|remark| format!("{}: {remark}", file())).collect();
        if let Some(path) = &self.face {
            let (both, more) = face::perform(character, path, Some(&clip), self.face_offset)?;
            clip = both;
            remarks.extend(more);
        }
        Ok(Fitted { clip, map, remarks })
    }
}

fn remarks(report: &Report, character: &Scene) -> Vec<String> {
    let calibration = report.skipped_calibration.then(|| {
        "its first frame is a calibration pose, and is left out; --first-frame keep keeps it".into()
    });
    let clean_up = report.quality.map(|[before, after]| {
        let (factor, unit) = character.metres_per_unit.map_or((1.0, "units"), |metres| (1e3 * metres, "mm"));
        let places = if unit == "mm" { 1 } else { 4 };
        let change = |figure: fn(&Quality) -> f64| format!("{:.places$} → {:.places$} {unit}", figure(&before) * factor, figure(&after) * factor);
        format!(
            "a foot is planted in {:.0}% of the frames; foot slide {} a second, penetration {}, largest joint jump {:.1}° → {:.1}°",
            100.0 * after.planted,
            change(|quality| quality.foot_slide),
            change(|quality| quality.penetration),
            before.largest_jump.to_degrees(),
            after.largest_jump.to_degrees(),
        )
    });
    calibration.into_iter().chain(clean_up).chain(report.notes.iter().cloned()).collect()
}

/// The files of a folder that may hold motion, in order.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut motions: Vec<PathBuf> =
        entries.with_context(|| format!("{}: it cannot be listed", folder.display()))?;
    input::note_subfolders(folder, &motions);
    // macOS leaves a `._walk.bvh` beside each file that it copies.
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    motions.retain(|path| {
        !is_hidden(path) && MOTION_EXTENSIONS.iter().any(|extension| input::has_extension(path, extension))
    });
    ensure!(
        !motions.is_empty(),
        "{}: it has no file that ends in .{}",
        folder.display(),
        MOTION_EXTENSIONS.join(", .")
    );
    motions.sort();
    motions.iter().for_each(|motion| files::protect(motion));
    Ok(motions)
}
