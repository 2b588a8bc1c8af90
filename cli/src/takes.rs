//! The options that put many takes on a character, and the report on them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use myoform_core::Backend;
use myoform_core::scene::Scene;
use myoform_formats::Error;
use myoform_tools::clips::{self, Batch, Limits, Take, TakeReport};
use myoform_tools::retarget::Retargeter;
use serde::Serialize;

use crate::files::{self, Inputs};
use crate::output::{self, print, printable};
use crate::progress::Progress;
use crate::{edits, motion, options};

#[derive(clap::Args)]
#[group(id = "take_options")]
#[command(next_help_heading = "Takes")]
pub struct Args {
    /// Put every clip of this file, or of this folder's files, on the character
    #[arg(long, value_name = "FILE|DIR")]
    motion: Vec<PathBuf>,
    #[command(flatten)]
    fitting: motion::Fitting,
    /// A take replaces the clip of its name [default: it gets a number]
    #[arg(long, requires = "motion")]
    replace: bool,
    /// Write each take's match, figures, warnings and errors
    #[arg(long, value_name = "REPORT.json", value_parser = options::path_ending_in(".json"), requires = "motion")]
    report: Option<PathBuf>,
    /// Fail if a take's planted feet slide faster, in the character's units a second
    #[arg(long, value_name = "SPEED", value_parser = options::number, requires = "motion")]
    max_slide: Option<f64>,
    /// Fail if a take's limbs go deeper into the body or the floor, in the character's units
    #[arg(long, value_name = "DEPTH", value_parser = options::number, requires = "motion")]
    max_overlap: Option<f64>,
    /// Fail if a take's joint turns further from one frame to the next
    #[arg(long, value_name = "DEGREES", value_parser = options::number, requires = "motion")]
    max_jump: Option<f64>,
    #[command(flatten)]
    edits: edits::Args,
}

#[derive(Serialize)]
pub struct Entry {
    file: String,
    #[serde(flatten)]
    take: TakeReport,
}

impl Args {
    pub fn is_given(&self) -> bool {
        !self.motion.is_empty()
    }

    /// Adds the takes that can be. A broken one is only reported.
    pub fn add(&self, scene: &mut Scene, character: &Path) -> Result<Vec<Entry>> {
        let edit = self.edits.edit(scene).with_context(|| character.display().to_string())?;
        if !self.is_given() {
            ensure!(
                edit == Default::default(),
                "the edits are for --motion; `myoform clip edit` changes other clips"
            );
            return Ok(Vec::new());
        }
        let paths = paths(&self.motion)?;
        let fitted = fit(scene, character, &paths, &self.fitting)?;
        let files = paths.iter().zip(&fitted).flat_map(|(path, takes)| takes.iter().map(move |_| path));
        let files: Vec<_> = files.map(|path| path.display().to_string()).collect();
        let limits = Limits { foot_slide: self.max_slide, overlap: self.max_overlap, jump: self.max_jump };
        let batch = Batch { edit, limits, replace: self.replace };
        let reports = clips::add(scene, fitted.into_iter().flatten().collect(), &batch);
        Ok(files.into_iter().zip(reports).map(|(file, take)| Entry { file, take }).collect())
    }

    /// Prints a line for each take, writes the report, and fails if any take has an error.
    pub fn conclude(&self, entries: &[Entry]) -> Result<()> {
        let figure = |value: Option<f64>| value.map_or("-".into(), |value| format!("{value:.4}"));
        let width = entries.iter().map(|entry| entry.take.name.chars().count()).fold(4, usize::max);
        print(|out| {
            if self.is_given() {
                writeln!(out, "{:width$}  frames  joints     slide   overlap      jump  warnings", "take")?;
            }
            entries.iter().filter(|entry| entry.take.frames > 0).try_for_each(|Entry { take, .. }| {
                let [slide, overlap, jump] = [take.foot_slide, take.overlap, take.jump].map(figure);
                let (name, joints, warnings) =
                    (printable(&take.name), take.matched.len(), take.warnings.len());
                writeln!(
                    out,
                    "{name:width$}{:8}{joints:8}{slide:>10}{overlap:>10}{jump:>10}{warnings:10}",
                    take.frames
                )
            })
        })?;
        match &self.report {
            Some(path) => files::write(path, |out| Ok(serde_json::to_writer_pretty(out, entries)?))?,
            None => {
                for Entry { take, .. } in entries {
                    take.warnings
                        .iter()
                        .for_each(|text| output::note(format!("take {:?}: {text}", take.name)));
                }
            }
        }
        for Entry { file, take } in entries {
            for cause in &take.errors {
                let place = if cause.starts_with(file) {
                    String::new()
                } else {
                    format!("{file}, take {:?}: ", take.name)
                };
                output::error(&anyhow::anyhow!("{place}{cause}"));
            }
        }
        let bad = entries.iter().filter(|entry| !entry.take.errors.is_empty()).count();
        ensure!(bad == 0, "{bad} of the {} takes are broken or over a limit", entries.len());
        Ok(())
    }
}

/// The files, and those of the folders.
pub fn paths(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let each =
        given.iter().map(|path| if path.is_dir() { motion::files_in(path) } else { Ok(vec![path.clone()]) });
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

/// The takes of each file, on all cores.
pub fn fit(
    scene: &Scene,
    character: &Path,
    paths: &[PathBuf],
    fitting: &motion::Fitting,
) -> Result<Vec<Vec<Take>>> {
    let retargeter = Retargeter::new(scene).map_err(|error| Error::from_core(character, error))?;
    let fit = |path: &Path, stem: &str| -> Result<_> {
        let motion = myoform_formats::load(path, &Inputs)?;
        let options = fitting.options(scene, &motion.content)?;
        let mut takes = clips::fit((&retargeter, scene), &motion.content, stem, &options);
        takes.iter_mut().for_each(|take| take.report.warnings.extend_from_slice(&motion.warnings));
        Ok(takes)
    };
    let progress = Progress::new(paths.len());
    let fitted: Vec<_> = paths.iter().map(|_| OnceLock::new()).collect();
    Backend::with_threads(0)?.spread(paths.len(), &|index| {
        let stem = paths[index].file_stem().unwrap_or_default().to_string_lossy();
        let failed = |error| vec![Take::failed(&stem, format!("{error:#}"))];
        fitted[index].get_or_init(|| fit(&paths[index], &stem).unwrap_or_else(failed));
        progress.advance(1.0);
    });
    Ok(fitted.into_iter().map(|takes| takes.into_inner().unwrap_or_default()).collect())
}
