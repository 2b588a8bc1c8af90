//! Puts every clip of many files on one character, and reports on each.

use std::collections::HashSet;

use myoform_core::clip::Clip;
use myoform_core::scene::Scene;
use serde::{Deserialize, Serialize};

use super::edit::{Edit, edit};
use super::names::{name_clip, unused_name};
use crate::retarget::{self, Quality, Retargeter};

/// What holds for every take.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Batch {
    /// What is done to each clip once it is on the character.
    pub edit: Edit,
    /// What makes a take a bad one.
    pub limits: Limits,
    /// Whether a take replaces the character's clip of its name. Otherwise it gets a number.
    pub replace: bool,
}

/// The most that a take may have after its clean-up. Lengths are in the character's units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The mean speed of planted feet, per second.
    pub foot_slide: Option<f64>,
    /// The deepest overlap.
    pub overlap: Option<f64>,
    /// The largest turn of a joint between two frames, in degrees.
    pub jump: Option<f64>,
}

/// What became of one take.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct TakeReport {
    /// The clip's name on the character.
    pub name: String,
    /// How many frames it has, or 0 if it was not added.
    pub frames: usize,
    /// The name of each joint that moves, with that of the take's joint that it follows.
    #[serde(rename = "match")]
    pub matched: Vec<[String; 2]>,
    /// The character's units for one of the take's.
    pub scale: Option<f64>,
    /// As in [`Limits`]. These three are measured by the clean-up, before any edit.
    pub foot_slide: Option<f64>,
    /// As in [`Limits`].
    pub overlap: Option<f64>,
    /// As in [`Limits`].
    pub jump: Option<f64>,
    /// What was guessed or left out.
    pub warnings: Vec<String>,
    /// Why it was not added, or which limits it breaks.
    pub errors: Vec<String>,
}

/// A take, fitted to a character.
#[derive(Debug, Clone, Default)]
pub struct Take {
    /// `None` if it could not be.
    pub clip: Option<Clip>,
    /// So far.
    pub report: TakeReport,
}

impl Take {
    /// One that could not be read.
    pub fn failed(name: &str, cause: String) -> Self {
        Self {
            clip: None,
            report: TakeReport { name: name.into(), errors: vec![cause], ..TakeReport::default() },
        }
    }
}

/// Every clip of `motion`. A lone clip is named after its file, `stem`, since exporters give them all one name.
pub fn fit(
    (retargeter, character): (&Retargeter, &Scene),
    motion: &Scene,
    stem: &str,
    options: &retarget::Options,
) -> Vec<Take> {
    if motion.clips.is_empty() {
        return vec![Take::failed(stem, "it has no clip".into())];
    }
    let take = |(index, own): (usize, &Clip)| {
        let name = match motion.clips.len() {
            1 => stem.into(),
            _ if own.name.is_empty() => format!("{stem}_{index}"),
            _ => own.name.clone(),
        };
        let (clip, found) =
            match retargeter.retarget(motion, &retarget::Options { clip: index, ..options.clone() }) {
                Ok(fitted) => fitted,
                Err(error) => return Take::failed(&name, error.to_string()),
            };
        let named = |scene: &Scene, node: usize| scene.nodes[node].name.clone();
        let after = |figure: fn(&Quality) -> f64| found.quality.map(|[_, after]| figure(&after));
        let calibration = found
            .skipped_calibration
            .then(|| "its first frame is a calibration pose, and is left out".into());
        let report = TakeReport {
            name,
            matched: found
                .map
                .iter()
                .map(|&[own, other]| [named(character, own), named(motion, other)])
                .collect(),
            scale: Some(found.scale),
            foot_slide: after(|quality| quality.foot_slide),
            overlap: after(|quality| quality.penetration),
            jump: after(|quality| quality.largest_jump.to_degrees()),
            warnings: calibration.into_iter().chain(found.notes.iter().cloned()).collect(),
            ..TakeReport::default()
        };
        Take { clip: Some(clip), report }
    };
    motion.clips.iter().enumerate().map(take).collect()
}

/// Adds the takes that were fitted. One that breaks a limit is added too, so that it can be looked at.
pub fn add(scene: &mut Scene, takes: Vec<Take>, batch: &Batch) -> Vec<TakeReport> {
    let mut taken: HashSet<_> =
        scene.clips.iter().filter(|_| !batch.replace).map(|own| own.name.clone()).collect();
    let add = |Take { clip, mut report }| {
        let Some(clip) = clip else { return report };
        let name = unused_name(&report.name, &taken);
        // Edits copy the scene, which must not cost more with each clip.
        let earlier = std::mem::replace(&mut scene.clips, vec![Clip { name: name.clone(), ..clip }]);
        let edited = edit(scene, 0, &batch.edit);
        let clip = std::mem::replace(&mut scene.clips, earlier).remove(0);
        let frames = clip.frame_count();
        let added = edited.and_then(|notes| {
            scene.clips.push(clip);
            let last = scene.clips.len() - 1;
            name_clip(scene, last, &name, true).inspect_err(|_| scene.clips.truncate(last)).map(|()| notes)
        });
        match added {
            Err(error) => report.errors.push(error.to_string()),
            Ok(notes) => {
                let renamed =
                    (name != report.name).then(|| format!("another clip is named {:?}", report.name));
                report.warnings.extend(notes.into_iter().chain(renamed));
                report.errors = batch.limits.broken_by(&report);
                taken.insert(name.clone());
                (report.name, report.frames) = (name, frames);
            }
        }
        report
    };
    takes.into_iter().map(add).collect()
}

impl Limits {
    fn broken_by(&self, take: &TakeReport) -> Vec<String> {
        let figures = [
            ("foot slide", take.foot_slide, self.foot_slide),
            ("overlap", take.overlap, self.overlap),
            ("largest jump", take.jump, self.jump),
        ];
        let broken = figures.into_iter().filter_map(|(what, found, limit)| match (found, limit?) {
            (None, _) => {
                Some(format!("its {what} has a limit, and is measured only where a humanoid is cleaned up"))
            }
            (Some(found), limit) => {
                (found > limit).then(|| format!("its {what} is {found:.4}; the limit is {limit}"))
            }
        });
        broken.collect()
    }
}
