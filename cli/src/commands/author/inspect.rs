//! The commands that only read a rig.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use myoform_core::rig::MeshOutput;
use myoform_core::scene::Scene;
use myoform_core::simplex::Definition;
use myoform_formats::write_obj;
use myoform_tools::author::{self, Severity};
use serde_json::{Map, json};

use super::rig_file::{MeshChoice, blame};
use super::sculpts::only_mesh;
use crate::files;
use crate::output::{self, printable};
use crate::{input, names, options};

#[derive(clap::Args)]
struct Posed {
    /// A rig file, an .smpx or a definition
    #[arg(value_name = "RIG")]
    file: PathBuf,
    /// Start from this shape's pose
    #[arg(long, value_name = "NAME")]
    shape: Option<String>,
    /// Set a slider
    #[arg(long, value_name = "NAME=VALUE", value_parser = options::setting)]
    set: Vec<(String, f64)>,
}

impl Posed {
    fn load(&self) -> Result<(Scene, Definition, Vec<f64>)> {
        let (scene, file) = (input::scene(&self.file)?, || self.file.display().to_string());
        let definition = scene.simplex.clone().context("it has no simplex definition").with_context(file)?;
        let mut sliders = match &self.shape {
            Some(shape) => blame(&self.file, author::pose_of(&definition, shape))?,
            None => vec![0.0; definition.sliders.len()],
        };
        for (name, value) in &self.set {
            sliders[names::slider(&scene, name).with_context(file)?] = *value;
        }
        Ok((scene, definition, sliders))
    }
}

#[derive(clap::Args)]
pub struct Extract {
    #[command(flatten)]
    rig: Posed,
    /// The face's meshes, before any skin. Name the file after the shape, for `simplex sculpt` or `simplex add`
    #[arg(short, long, value_name = "OUT.obj", value_parser = options::path_ending_in(".obj"))]
    output: PathBuf,
    #[command(flatten)]
    mesh: MeshChoice,
}

impl Extract {
    pub fn run(&self) -> Result<()> {
        let (scene, _, sliders) = self.rig.load()?;
        let file = &self.rig.file;
        let meshes = match author::face_meshes(&scene) {
            several if several.len() > 1 && self.mesh.mesh.is_none() => several,
            _ => vec![self.mesh.find(&scene, file)?],
        };
        let output = |&mesh: &usize| {
            Ok(MeshOutput {
                points: blame(file, author::extract(&scene, mesh, &sliders))?,
                ..MeshOutput::default()
            })
        };
        let outputs = meshes.iter().map(output).collect::<Result<Vec<_>>>()?;
        let meshes: Vec<_> = meshes.iter().map(|&mesh| scene.meshes[mesh].clone()).collect();
        files::write(&self.output, |file| write_obj(file, &meshes, &outputs, &[]))
    }
}

#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    rig: Posed,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn run(&self) -> Result<()> {
        let (_, definition, sliders) = self.rig.load()?;
        let parts = blame(&self.rig.file, author::explain(&definition, &sliders))?;
        if self.json {
            return output::print_json(&parts);
        }
        let width = parts.iter().map(|part| part.shape.chars().count()).max().unwrap_or(0).min(60);
        output::print(|out| {
            parts.iter().try_for_each(
                |author::Contribution { shape, weight, kind, controller, value, .. }| {
                    let (shape, kind, controller) = (printable(shape), kind.word(), printable(controller));
                    writeln!(out, "{shape:<width$} {weight:>7.4}  from {kind} {controller} at {value:.4}")
                },
            )
        })
    }
}

#[derive(clap::Args)]
pub struct Fit {
    /// A rig file or an .smpx
    #[arg(value_name = "RIG")]
    file: PathBuf,
    /// The mesh to come close to, with the rig's vertex order
    #[arg(value_name = "TARGET.obj")]
    target: PathBuf,
    /// Print every slider and the distances, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    mesh: MeshChoice,
}

impl Fit {
    pub fn run(&self) -> Result<()> {
        let scene = input::scene(&self.file)?;
        let (mesh, target) = (
            self.mesh.find(&scene, &self.file)?,
            only_mesh(&self.target, input::scene(&self.target)?.meshes)?,
        );
        blame(&self.target, author::check_compatible(&target, &scene.meshes[mesh]))?;
        let author::Fit { sliders, distance, worst, .. } =
            blame(&self.file, author::fit(&scene, mesh, &target.points))?;
        let named = scene
            .simplex
            .iter()
            .flat_map(|definition| &definition.sliders)
            .map(|slider| &slider.name)
            .zip(sliders);
        if self.json {
            let sliders: Map<_, _> = named.map(|(name, value)| (name.clone(), value.into())).collect();
            return output::print_json(&json!({ "sliders": sliders, "distance": distance, "worst": worst }));
        }
        output::note(format!(
            "the vertices stay {distance:.2e} away in the root mean square, and {worst:.2e} at worst"
        ));
        output::print(|out| {
            named
                .filter(|(_, value)| value.abs() >= 5e-5)
                .try_for_each(|(name, value)| writeln!(out, "{}={value:.4}", printable(name)))
        })
    }
}

#[derive(clap::Args)]
pub struct Check {
    /// A rig file, an .smpx or a definition
    #[arg(value_name = "RIG")]
    file: PathBuf,
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(&self) -> Result<()> {
        let findings = blame(&self.file, author::check(&input::scene(&self.file)?))?;
        let problems = findings.iter().filter(|finding| finding.severity == Severity::Problem).count();
        if self.json {
            output::print_json(&findings)?;
        } else {
            output::print(|out| {
                findings.iter().try_for_each(|finding| {
                    writeln!(out, "{}: {}", finding.severity.word(), printable(&finding.message))
                })?;
                if problems == 0 { writeln!(out, "no problems") } else { Ok(()) }
            })?;
        }
        ensure!(problems == 0, "{}: problems: {problems}", self.file.display());
        Ok(())
    }
}
