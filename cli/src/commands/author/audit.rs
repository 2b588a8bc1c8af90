//! `myoform simplex audit`: lists the combinations that most need a corrective.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use myoform_core::Backend;
use myoform_tools::audit::{Audit, Finding, audit};
use myoform_tools::author::{adopt_as_sliders, adopt_shapes, face_meshes};
use myoform_tools::prepare::{self, Normals};
use myoform_viewer::{Encoder, contact_sheet};

use super::rig_file::blame;
use crate::output::{self, note, printable};
use crate::progress::Progress;
use crate::{face, files, input, options};

#[derive(clap::Args)]
pub struct Args {
    /// A rig file, an .smpx, or a character whose shapes are read as `build` reads them
    #[arg(value_name = "RIG")]
    file: PathBuf,
    /// Weigh each finding by how much this take plays it
    #[arg(long, value_name = "TAKE.csv")]
    face: Option<PathBuf>,
    /// Draw the twelve worst findings
    #[arg(long, value_name = "OUT.png", value_parser = options::path_ending_in(".png"))]
    sheet: Option<PathBuf>,
    /// Print every finding, as a JSON list
    #[arg(long)]
    json: bool,
    /// How many findings the table has
    #[arg(long, value_name = "N", default_value_t = 20, conflicts_with = "json")]
    top: usize,
    /// 0 for one per core. The result does not depend on it
    #[arg(long, value_name = "N", default_value_t = 0)]
    threads: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let (file, mut scene) = (&args.file, input::scene(&args.file)?);
    if scene.simplex.is_none() {
        let meshes = face_meshes(&scene);
        if adopt_shapes(&mut scene, &meshes, &[], true).is_err() {
            blame(file, adopt_as_sliders(&mut scene))?;
            note(
                "the names of the shapes can be read in several ways, so each is taken for a slider; `simplex build` asks which are combos",
            );
        }
    }
    let take = args.face.as_ref().map(|path| face::perform(&scene, path, None, 0.0)).transpose()?;
    take.iter().flat_map(|(_, remarks)| remarks).for_each(note);
    args.sheet.iter().try_for_each(|path| files::check_output(path))?;

    let bar = Progress::new(1);
    let (backend, progress) = (Backend::with_threads(args.threads)?, |share: f64| bar.advance(share));
    let found = blame(file, audit(&scene, take.as_ref().map(|(clip, _)| clip), &backend, &progress))?;
    drop(bar);
    note(format!("{} combinations were tested, and {} are broken", found.tested, found.findings.len()));
    if let Some(path) = &args.sheet {
        input::prepare(
            &mut scene,
            &prepare::Options { normals: Normals::Everywhere, ..Default::default() },
            file,
        )?;
        let sheet = contact_sheet(&scene, &found)?;
        files::write(path, |out| Encoder::write_png(out, sheet.size, &sheet.bytes))?;
    }
    if args.json {
        output::print_json(&found.findings)
    } else {
        output::print(|out| table(out, &found, args.top))
    }
}

fn table(out: &mut dyn Write, found: &Audit, top: usize) -> io::Result<()> {
    if found.findings.is_empty() {
        return writeln!(out, "no findings");
    }
    writeln!(out, "   score  crossing   folding  visible  played  shape to sculpt")?;
    for Finding { score, crossing, folding, visible, played, shape, exists, .. } in
        found.findings.iter().take(top)
    {
        let (shape, again) = (printable(shape), if *exists { " (again)" } else { "" });
        writeln!(
            out,
            "{score:>8.1}  {crossing:>8.1}  {folding:>8.1}  {visible:>7.2}  {played:>6.2}  {shape}{again}"
        )?;
    }
    Ok(())
}
