//! `myoform corrective`: sculpts of the posed mesh.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use myoform_core::drivers::Measure;
use myoform_core::math::widen;
use myoform_core::scene::{Mesh, Scene};
use myoform_tools::author::check_compatible;
use myoform_tools::correctives::{self, Corrective};
use myoform_tools::sides::opposite_name;
use serde_json::json;

use super::author::rig_file::{Changed, blame};
use crate::output::{self, note, printable, warn};
use crate::{input, names, turns};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have the rig hit a sculpt of the posed mesh, which `eval --rotate` writes. One of the same name is replaced
    Add(Add),
    /// List the example poses, as the options that give them
    List {
        #[arg(value_name = "RIG")]
        file: PathBuf,
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Remove correctives or other example poses, and keep the rest hit
    Remove {
        #[command(flatten)]
        rig: Changed,
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
    },
    /// Make a corrective for the other side of the body
    Mirror(Mirror),
}

/// An example pose.
#[derive(clap::Args)]
#[command(mut_arg("rotate", |rotate| rotate.required(true)))]
pub struct Posed {
    #[command(flatten)]
    turns: turns::Args,
    /// What counts of the joints' rotations [default: as in their other poses, or else both]
    #[arg(long, ignore_case = true, value_parser = measure())]
    by: Option<Measure>,
}

fn measure() -> impl TypedValueParser<Value = Measure> {
    let meaning =
        |word: String| Measure::NAMED.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&word));
    PossibleValuesParser::new(Measure::NAMED.map(|(name, _)| name))
        .map(move |word| meaning(word).unwrap_or_default().1)
}

impl Posed {
    /// With no sculpt yet.
    pub fn named(&self, name: &str, scene: &Scene) -> Result<Corrective> {
        let turns = self.turns.find(scene)?;
        let sibling = scene.drivers.interpolators.iter().find(|own| {
            own.inputs.len() == turns.len()
                && own.inputs.iter().all(|input| turns.iter().any(|turn| turn.0 == input.node))
        });
        let measure = self.by.or(sibling.map(|own| own.measure)).unwrap_or_default();
        Ok(Corrective { name: name.into(), measure, turns, meshes: Vec::new() })
    }
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    rig: Changed,
    /// All the meshes, as `eval` writes them, or one
    #[arg(value_name = "SCULPT.obj")]
    sculpt: PathBuf,
    #[command(flatten)]
    pose: Posed,
    /// The corrective's name [default: the file's]
    #[arg(long)]
    name: Option<String>,
    /// The mesh that it is a sculpt of [default: found by the number of vertices]
    #[arg(long, value_name = "NAME|INDEX")]
    mesh: Option<String>,
}

#[derive(clap::Args)]
pub struct Mirror {
    #[command(flatten)]
    rig: Changed,
    /// The corrective
    name: String,
    /// The name of its mirror image [default: NAME with left and right exchanged]
    #[arg(long = "as", value_name = "NAME")]
    new_name: Option<String>,
    /// The axis that separates the sides of the mesh, before it is skinned
    #[arg(long, default_value = "x", value_parser = ["x", "y", "z"])]
    axis: String,
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Add(args) => args.run(),
        Command::List { file, json } => list(file, *json),
        Command::Remove { rig, names } => rig.apply(|scene| {
            names.iter().try_for_each(|name| blame(&rig.file, correctives::remove(scene, name)))
        }),
        Command::Mirror(args) => args.run(),
    }
}

fn note_if_replaced(scene: &Scene, name: &str) -> impl Fn() + use<> {
    let text = scene
        .drivers
        .examples()
        .any(|old| old.name == name)
        .then(|| format!("the former {name:?} is replaced"));
    move || text.iter().for_each(note)
}

impl Add {
    fn run(&self) -> Result<()> {
        let name = self
            .name
            .clone()
            .unwrap_or_else(|| self.sculpt.file_stem().unwrap_or_default().to_string_lossy().into());
        let (file, sculpt) = (
            &self.rig.file,
            joined(input::scene(&self.sculpt)?.meshes.iter().map(|mesh| (mesh, &mesh.points))),
        );
        let (moved, farthest, replaced) = self.rig.apply(|scene| {
            let mut corrective = self.pose.named(&name, scene).with_context(|| file.display().to_string())?;
            let posed = blame(file, correctives::posed_points(scene, &corrective.turns))?;
            let meshes = self.meshes(scene, sculpt.points.len())?;
            let before = joined(meshes.iter().map(|&mesh| (&scene.meshes[mesh], &posed[mesh])));
            blame(&self.sculpt, check_compatible(&sculpt, &before))?;
            let mut rest = &sculpt.points[..];
            for &mesh in &meshes {
                let own = rest.split_off(..posed[mesh].len()).unwrap_or_default();
                let has_shape = scene.meshes[mesh].shapes.iter().any(|shape| shape.name == name);
                if meshes.len() == 1 || has_shape || strokes(own, &posed[mesh]).next().is_some() {
                    corrective.meshes.push((mesh, own.into()));
                }
            }
            let (strokes, replaced) =
                (Vec::from_iter(strokes(&sculpt.points, &before.points)), note_if_replaced(scene, &name));
            blame(file, correctives::add(scene, &[corrective]))?;
            Ok((strokes.len(), strokes.into_iter().fold(0.0, f64::max), replaced))
        })?;
        replaced();
        if moved == 0 {
            warn(format!("{}: it does not differ from the mesh in that pose", self.sculpt.display()));
        }
        output::print(|stdout| {
            writeln!(stdout, "{}: {moved} vertices move, by up to {farthest:.4}", printable(&name))
        })
    }

    fn meshes(&self, scene: &Scene, vertices: usize) -> Result<Vec<usize>> {
        if let Some(text) = &self.mesh {
            return Ok(vec![names::mesh(scene, text).with_context(|| self.rig.file.display().to_string())?]);
        }
        let count = |mesh: &usize| scene.meshes[*mesh].points.len();
        let shown = Vec::from_iter((0..scene.meshes.len()).filter(|&mesh| !scene.meshes[mesh].is_hidden));
        let (total, alike) = (
            shown.iter().map(count).sum::<usize>(),
            Vec::from_iter((0..scene.meshes.len()).filter(|mesh| count(mesh) == vertices)),
        );
        match alike.len() {
            _ if total == vertices => Ok(shown),
            1 => Ok(alike),
            0 => bail!(
                "{}: it has {vertices} vertices; the meshes have {total}, and no one of them has as many",
                self.sculpt.display()
            ),
            _ => bail!(
                "{}: it could be any of the meshes {alike:?}; choose one with --mesh",
                self.sculpt.display()
            ),
        }
    }
}

/// How far each vertex has moved that has moved by more than a text file's rounding.
fn strokes<'a>(sculpt: &'a [[f32; 3]], before: &'a [[f32; 3]]) -> impl Iterator<Item = f64> + 'a {
    let rounding = 1e-5 * before.iter().map(|point| widen(point).amax()).fold(0.0, f64::max);
    sculpt
        .iter()
        .zip(before)
        .map(|(a, b)| (widen(a) - widen(b)).norm())
        .filter(move |&length| length > rounding)
}

/// Several meshes, each with other points, as one.
fn joined<'a>(parts: impl Iterator<Item = (&'a Mesh, &'a Vec<[f32; 3]>)>) -> Mesh {
    parts.fold(Mesh::default(), |mut whole, (mesh, points)| {
        let first = whole.points.len() as u32;
        whole.faces.sizes.extend(&mesh.faces.sizes);
        whole.faces.corners.extend(mesh.faces.corners.iter().map(|corner| corner + first));
        whole.points.extend(points);
        whole
    })
}

impl Mirror {
    fn run(&self) -> Result<()> {
        let Self { rig, name, new_name, axis } = self;
        let new_name = new_name.clone().or_else(|| opposite_name(name));
        let new_name =
            new_name.with_context(|| format!("{name:?} names no side; name its mirror image with --as"))?;
        let axis = "xyz".find(axis).unwrap_or_default();
        rig.apply(|scene| {
            let replaced = note_if_replaced(scene, &new_name);
            blame(&rig.file, correctives::mirror(scene, name, &new_name, axis)).map(|()| replaced)
        })?();
        output::print(|stdout| writeln!(stdout, "{}", printable(&new_name)))
    }
}

fn list(file: &Path, as_json: bool) -> Result<()> {
    let scene = input::scene(file)?;
    let all = blame(file, correctives::list(&scene))?;
    if !as_json {
        return output::print(|stdout| {
            all.iter().try_for_each(|own| writeln!(stdout, "{}", printable(&line(&scene, own))))
        });
    }
    let entries = all.iter().map(|Corrective { name, measure, turns, meshes }| {
        let rotate = turns.iter().map(|(node, turn)| (turns::joint_name(&scene, *node), json!(turns::degrees(turn))));
        let meshes = Vec::from_iter(meshes.iter().map(|(mesh, _)| mesh));
        json!({ "name": name, "by": measure.name(), "rotate": serde_json::Map::from_iter(rotate), "meshes": meshes })
    });
    output::print_json(&Vec::from_iter(entries))
}

/// A pose's name, and the options that give it.
pub fn line(scene: &Scene, Corrective { name, measure, turns, .. }: &Corrective) -> String {
    let turns = turns
        .iter()
        .map(|(node, turn)| turns::spelt("rotate", &turns::joint_name(scene, *node), turns::degrees(turn)));
    format!("{name}{} --by {}", String::from_iter(turns), measure.name())
}
