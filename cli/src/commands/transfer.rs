//! `myoform transfer`: carries a rig's shapes and weights to another mesh.

use std::path::PathBuf;

use anyhow::{Context, Result};
use myoform_core::scene::Scene;
use myoform_formats::{load_landmarks, write_myo};
use myoform_tools::prepare;
use myoform_tools::transfer::{self, MeshReport, Options, Report};

use crate::files::{self, Inputs};
use crate::output::{note, print, print_json, printable, warn};
use crate::progress::Progress;
use crate::{input, options};

#[derive(clap::Args)]
pub struct Args {
    /// The rig that has the shapes or the weights
    source: PathBuf,
    /// The head, lashes, clothes or level of detail that gets them
    target: PathBuf,
    /// For meshes that are not aligned: on each line, a vertex of the source and one of the target, counted from 0
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
    /// What is carried [default: shapes, and weights unless the target has a skin of its own]
    #[arg(long, ignore_case = true, value_name = "WHAT")]
    carry: Option<Carry>,
    /// How the meshes are matched [default: whichever fits]
    #[arg(long, ignore_case = true)]
    method: Option<Method>,
    /// The most joints on a vertex [default: the most that the source has]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    influences: Option<u16>,
    /// Print the report as JSON, with every vertex whose match is poor
    #[arg(long)]
    json: bool,
    /// The rig file to write
    #[arg(short, long, value_name = "OUT.myo", value_parser = options::path_ending_in(".myo"))]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Carry {
    /// Shapes and what drives them; the target keeps its skeleton
    Shapes,
    /// Weights and the skeleton, in place of the target's
    Weights,
    /// Shapes, weights and the skeleton
    Both,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    /// Vertex for vertex, on the same topology
    Vertices,
    /// Fit the source's surface to the target's, as for another head
    Fit,
    /// The target follows the source where it is, as lashes and clothes do
    Follow,
}

pub fn run(args: &Args) -> Result<()> {
    let (source, target) = (input::scene(&args.source)?, input::scene(&args.target)?);
    let count = |scene: &Scene| scene.meshes.iter().map(|mesh| mesh.points.len()).sum();
    let landmarks =
        args.landmarks.as_ref().map(|path| load_landmarks(path, &Inputs, [&source, &target].map(count)));
    let options = Options {
        landmarks: landmarks.transpose()?.map(input::show_warnings).unwrap_or_default(),
        carry: args.carry.map_or(transfer::Carry::Auto, |carry| match carry {
            Carry::Shapes => transfer::Carry::Shapes,
            Carry::Weights => transfer::Carry::Weights,
            Carry::Both => transfer::Carry::Both,
        }),
        method: args.method.map(|method| match method {
            Method::Vertices => transfer::Method::Vertices,
            Method::Fit => transfer::Method::Fit,
            Method::Follow => transfer::Method::Follow,
        }),
        influences: args.influences.map(usize::from),
    };
    files::check_output(&args.output)?;

    let bar = Progress::new(1);
    let made = transfer::transfer(&source, &target, &options, &mut |done| bar.set_done(done));
    drop(bar);
    let (mut scene, report) =
        made.with_context(|| format!("{} to {}", args.source.display(), args.target.display()))?;
    input::prepare(&mut scene, &prepare::Options::default(), &args.target)?;
    report.notes.iter().for_each(note);
    report.warnings.iter().for_each(|warning| warn(format!("{}: {warning}", args.target.display())));
    input::warn_about(&args.target, &scene.appearance.omissions);
    files::write(&args.output, |file| write_myo(file, &scene))?;
    if args.json {
        return print_json(&report);
    }
    print(|stdout| {
        writeln!(stdout, "{}", method(&report))?;
        report.meshes.iter().try_for_each(|mesh| writeln!(stdout, "{}", printable(&summary(mesh))))
    })
}

fn method(report: &Report) -> &'static str {
    match report.method {
        transfer::Method::Vertices => "matched vertex for vertex",
        transfer::Method::Fit => "fitted the source's surface to the target's",
        transfer::Method::Follow => "the target follows the source's surface",
    }
}

fn summary(MeshReport { name, shapes, copied, inpainted, .. }: &MeshReport) -> String {
    match copied + inpainted {
        0 => format!("mesh {name:?}: shapes: {shapes}"),
        _ => format!("mesh {name:?}: shapes: {shapes}, weights copied: {copied}, inpainted: {inpainted}"),
    }
}
