//! `myoform simplex convert`: converts a simplex rig between formats.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::error::ErrorKind;
use myoform_core::scene::Mesh;
use myoform_core::simplex::Definition;
use myoform_formats::{write_myo, write_simplex_in_encoding, write_smpx};

use crate::files;
use crate::output::warn;
use crate::{input, names};

#[derive(clap::Args)]
pub struct Args {
    /// A simplex definition (JSON), a .smpx or a rig file
    file: PathBuf,
    /// The encoding of the JSON that is written [default: 3]
    #[arg(long, value_name = "1|2|3", value_parser = clap::value_parser!(u8).range(1..=3))]
    encoding: Option<u8>,
    /// The mesh that goes into a .smpx [default: the one that has the definition's shapes]
    #[arg(long, value_name = "NAME|INDEX")]
    mesh: Option<String>,
    /// The file to write; its extension names the format
    #[arg(short, long, value_name = "OUT.{json,smpx,myo}")]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let Args { file, encoding, output, .. } = args;
    let [is_json, is_smpx, is_myo] = ["json", "smpx", "myo"].map(|end| input::has_extension(output, end));
    for (is_misused, message) in [
        (!(is_json || is_smpx || is_myo), "the output's name must end in .json, .smpx or .myo\n"),
        (encoding.is_some() && !is_json, "--encoding is for an output that ends in .json\n"),
        (args.mesh.is_some() && !is_smpx, "--mesh is for an output that ends in .smpx\n"),
    ] {
        if is_misused {
            clap::Error::raw(ErrorKind::ArgumentConflict, message).exit();
        }
    }
    let scene = input::scene(file)?;
    let Some(definition) = &scene.simplex else { bail!("{}: it has no simplex definition", file.display()) };
    input::warn_about(file, input::compile(&scene, file)?.warnings());
    if !(is_myo || scene.readers.is_empty() && scene.drivers.is_empty()) {
        warn(format!(
            "{}: its pose readers and drivers are left out; only a .myo holds them",
            file.display()
        ));
    }
    if is_json {
        files::write(output, |out| write_simplex_in_encoding(out, definition, encoding.unwrap_or(3)))?;
    } else if is_smpx {
        let is_driven = |mesh: &Mesh| mesh.shapes.iter().any(|shape| drives(definition, &shape.name));
        let mesh = names::chosen_mesh(&scene, args.mesh.as_deref(), is_driven)
            .with_context(|| file.display().to_string())?;
        let shapes = &scene.meshes[mesh].shapes;
        if let Some(first) = shapes.iter().find(|shape| !drives(definition, &shape.name)) {
            warn(format!(
                "{}: {:?} and any other shapes that its definition lacks are left out",
                file.display(),
                first.name
            ));
        }
        files::write(output, |out| write_smpx(out, &scene, mesh))?;
    } else {
        files::write(output, |out| write_myo(out, &scene))?;
    }
    Ok(())
}

fn drives(definition: &Definition, name: &str) -> bool {
    definition.shapes.iter().skip(1).any(|shape| shape.name == name)
}
