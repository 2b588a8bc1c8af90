//! `myoform level`: lists and changes a rig's levels of detail.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use myoform_core::scene::{self, Level, Scene};
use myoform_core::skeleton::{Anatomy, Skeleton};
use serde_json::json;

use super::author::rig_file::Changed;
use crate::output::{note, print, print_json, printable};
use crate::{input, names};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a level. A `*` in a name stands for any letters
    Add(AddArgs),
    /// Print what each level keeps
    List {
        /// A rig file
        file: PathBuf,
        /// Print a JSON list, with the names
        #[arg(long)]
        json: bool,
    },
    /// Remove a level
    Remove {
        #[command(flatten)]
        rig: Changed,
        #[arg(value_name = "NAME|INDEX")]
        level: String,
    },
}

#[derive(clap::Args)]
pub struct AddArgs {
    #[command(flatten)]
    rig: Changed,
    name: String,
    /// Keep this mesh [default: all]
    #[arg(long, value_name = "NAME|INDEX")]
    mesh: Vec<String>,
    /// Leave this mesh out
    #[arg(long, value_name = "NAME|INDEX")]
    without_mesh: Vec<String>,
    /// Keep this joint, and those above it [default: all]
    #[arg(long, value_name = "NAME|INDEX")]
    joint: Vec<String>,
    /// Leave out this joint, and those below it. Their weights go to its parent
    #[arg(long, value_name = "NAME|INDEX")]
    without_joint: Vec<String>,
    /// Keep this shape [default: all]
    #[arg(long, value_name = "NAME")]
    shape: Vec<String>,
    /// Leave this shape out
    #[arg(long, value_name = "NAME")]
    without_shape: Vec<String>,
    /// Stages that do not run
    #[arg(long, value_name = "STAGE", value_delimiter = ',', ignore_case = true)]
    skip: Vec<Stage>,
    /// Replace the level that has this name
    #[arg(long)]
    replace: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    Ik,
    Fk,
    Simplex,
    Shapes,
    Skin,
    Mush,
}

impl From<Stage> for scene::Stage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Ik => Self::Ik,
            Stage::Fk => Self::Fk,
            Stage::Simplex => Self::Simplex,
            Stage::Shapes => Self::Shapes,
            Stage::Skin => Self::Skin,
            Stage::Mush => Self::Mush,
        }
    }
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Add(args) => {
            args.rig.apply(|scene| add(scene, args).with_context(|| args.rig.file.display().to_string()))
        }
        Command::List { file, json } => list(&input::scene(file)?, *json),
        Command::Remove { rig, level } => rig.apply(|scene| {
            let level = names::level(scene, level).with_context(|| rig.file.display().to_string())?;
            scene.levels.remove(level);
            Ok(())
        }),
    }
}

fn add(scene: &mut Scene, args: &AddArgs) -> Result<()> {
    let mut shapes: Vec<_> =
        scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|own| own.name.as_str()).collect();
    shapes
        .extend(scene.simplex.iter().flat_map(|own| own.shapes.iter().skip(1)).map(|own| own.name.as_str()));
    shapes.sort_unstable();
    shapes.dedup();
    let kept_shapes = kept(shapes.len(), [&args.shape, &args.without_shape], |texts| {
        names::matching("shape", &shapes, texts)
    })?;
    let level = Level {
        name: args.name.clone(),
        meshes: kept(scene.meshes.len(), [&args.mesh, &args.without_mesh], |texts| {
            names::meshes(scene, texts)
        })?,
        nodes: kept_nodes(scene, args)?,
        shapes: kept_shapes.map(|kept| kept.into_iter().map(|shape| shapes[shape].into()).collect()),
        skipped: args.skip.iter().map(|&stage| stage.into()).collect(),
    };
    if let Some(remark) = myoform_tools::levels::kept_for_ik(scene, &level)? {
        note(format!("{remark}; `--skip ik` lets them go"));
    }
    match scene.levels.iter_mut().find(|own| own.name == args.name) {
        Some(own) => {
            ensure!(args.replace, "there is a level named {:?} already; --replace replaces it", args.name);
            *own = level;
        }
        None => scene.levels.push(level),
    }
    Ok(())
}

/// Which of `count` things are `wanted` and not `unwanted`, or `None` if there is nothing to choose by.
fn kept(
    count: usize,
    [wanted, unwanted]: [&[String]; 2],
    find: impl Fn(&[String]) -> Result<Vec<usize>>,
) -> Result<Option<Vec<usize>>> {
    let [wanted, unwanted] = [find(wanted)?, find(unwanted)?];
    let is_kept = |place: &usize| (wanted.is_empty() || wanted.contains(place)) && !unwanted.contains(place);
    Ok((wanted.len() + unwanted.len() > 0).then(|| (0..count).filter(is_kept).collect()))
}

fn kept_nodes(scene: &Scene, args: &AddArgs) -> Result<Option<Vec<usize>>> {
    let (joints, skeleton) = (scene.joints(), Skeleton::new(&scene.nodes)?);
    let all: Vec<_> = joints.iter().map(|&node| scene.nodes[node].name.as_str()).collect();
    let nodes = |texts| -> Result<Vec<_>> {
        Ok(names::matching("joint", &all, texts)?.iter().map(|&at| joints[at]).collect())
    };
    let (wanted, unwanted, anatomy) =
        (nodes(&args.joint)?, nodes(&args.without_joint)?, Anatomy::new(&skeleton));
    let is_kept = |node: &usize| {
        (wanted.is_empty() || wanted.contains(node))
            && !anatomy.path_to_root(*node).any(|own| unwanted.contains(&own))
    };
    Ok((wanted.len() + unwanted.len() > 0).then(|| (0..scene.nodes.len()).filter(is_kept).collect()))
}

fn list(scene: &Scene, as_json: bool) -> Result<()> {
    let skipped =
        |level: &Level| Vec::from_iter(level.skipped.iter().map(|stage| stage.name().to_lowercase()));
    if as_json {
        return print_json(&Vec::from_iter(scene.levels.iter().map(|level| {
            let meshes = level.meshes.as_ref().map(|all| Vec::from_iter(all.iter().map(|&at| scene.meshes.get(at).map(|own| &own.name))));
            let nodes = level.nodes.as_ref().map(|all| Vec::from_iter(all.iter().map(|&at| scene.nodes.get(at).map(|own| &own.name))));
            json!({ "name": level.name, "meshes": meshes, "nodes": nodes, "shapes": level.shapes, "skipped": skipped(level) })
        })));
    }
    print(|out| {
        scene.levels.iter().enumerate().try_for_each(|(index, level)| {
            let counts = [
                level.meshes.as_ref().map(Vec::len),
                level.nodes.as_ref().map(Vec::len),
                level.shapes.as_ref().map(Vec::len),
            ];
            let [meshes, nodes, shapes] =
                counts.map(|count| count.map_or("all".into(), |count| count.to_string()));
            let skips = if level.skipped.is_empty() { "nothing".into() } else { skipped(level).join(", ") };
            writeln!(
                out,
                "{index} {}: meshes: {meshes}, nodes: {nodes}, shapes: {shapes}; skips {skips}",
                printable(&level.name)
            )
        })
    })
}
