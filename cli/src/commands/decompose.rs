//! `myoform decompose`: bakes a rig down to linear skinning.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use myoform_formats::{Error, write_myo};
use myoform_tools::decompose::{Errors, Options, Report, decompose};
use myoform_tools::prepare;

use crate::options::{self, Skinning};
use crate::output::{note, print, print_json, printable};
use crate::progress::Progress;
use crate::{files, input, motion, takes};

#[derive(clap::Args)]
pub struct Args {
    /// A rig file, or a glTF, GLB, FBX or .smpx file
    #[arg(value_name = "RIG")]
    file: PathBuf,
    /// The most joints to add
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=Options::MAX_JOINTS as i64))]
    joints: u16,
    /// The most joints on a vertex
    #[arg(long, value_name = "N", default_value_t = Options::USUAL_INFLUENCES as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=Options::MAX_INFLUENCES as i64))]
    influences: u16,
    #[command(flatten)]
    skin: Skinning,
    /// Also fit to the takes of this file or folder. They are not added to the rig
    #[arg(long, value_name = "FILE|DIR")]
    motion: Vec<PathBuf>,
    #[command(flatten)]
    fitting: motion::Fitting,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// The rig file to write
    #[arg(short, long, value_name = "OUT.myo", value_parser = options::path_ending_in(".myo"))]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let (mut scene, blame) = (input::scene(&args.file)?, |error| Error::from_core(&args.file, error));
    let options = prepare::Options {
        ik: input::automatic_ik(&args.file),
        overrides: args.skin.overrides(&scene, None)?,
        ..prepare::Options::default()
    };
    input::prepare_to_keep(&mut scene, &options, &args.file)?;
    let (own_clips, paths) = (scene.clips.len(), takes::paths(&args.motion)?);
    if !paths.is_empty() {
        for (path, takes) in paths.iter().zip(takes::fit(&scene, &args.file, &paths, &args.fitting)?) {
            for take in takes {
                let broken = || anyhow!("{}: {}", path.display(), take.report.errors.join("; "));
                let mut clip = take.clip.ok_or_else(broken)?;
                clip.name = take.report.name;
                scene.clips.push(clip);
            }
        }
    }
    files::check_output(&args.output)?;

    let bar = Progress::new(1);
    let budget = Options { joints: args.joints.into(), influences: args.influences.into() };
    let made = decompose(&scene, &budget, &mut |done| bar.set_done(done));
    drop(bar);
    let (mut result, report) = made.map_err(blame)?;
    result.clips.truncate(own_clips);
    report.notes.iter().for_each(note);
    input::warn_about(&args.file, &result.appearance.omissions);
    files::write(&args.output, |file| write_myo(file, &result))?;
    if args.json { print_json(&report) } else { print_report(&report, result.metres_per_unit) }
}

fn print_report(report: &Report, metres_per_unit: Option<f64>) -> Result<()> {
    let (factor, unit) = metres_per_unit.map_or((1.0, "the rig's units"), |metres| (1e3 * metres, "mm"));
    print(|out| {
        writeln!(out, "joints added: {}; errors are in {unit}", report.joints)?;
        for Errors { frames, fitted, count, rms, plain_rms, worst_vertex: worst, worst_frame } in
            &report.errors
        {
            let [rms, plain, distance, frame_rms] =
                [rms, plain_rms, &worst.distance, &worst_frame.1].map(|own| own * factor);
            let fitted = if *fitted { "fitted" } else { "not fitted" };
            writeln!(
                out,
                "{frames} ({count}, {fitted}): RMS {rms:.4}, where the original joints alone give {plain:.4}"
            )?;
            writeln!(out, "  worst frame: RMS {frame_rms:.4} in {}", printable(&worst_frame.0))?;
            writeln!(
                out,
                "  worst vertex: {distance:.4} at vertex {} of mesh {}, in {}",
                worst.vertex,
                worst.mesh,
                printable(&worst.frame)
            )?;
        }
        Ok(())
    })
}
