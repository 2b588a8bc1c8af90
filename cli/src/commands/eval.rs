//! `myoform eval`: poses a character once.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use myoform_core::Backend;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::skeleton::NodeKind;
use myoform_formats::write_obj;
use serde::Serialize;

use crate::files;
use crate::output::{self, warn};
use crate::{goals, motion, names, options, rigging};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("result").required(true).args(["json", "output"]))]
pub struct Args {
    /// A rig file, a glTF, GLB, FBX, BVH or OBJ file, or a skin.config
    file: PathBuf,
    /// The clip to take the pose from [default: the first]
    #[arg(long, value_name = "NAME|INDEX")]
    clip: Option<String>,
    /// The time in the clip. With neither time nor frame, the pose stored in the file is used, or a motion's first frame
    #[arg(long, value_name = "SECONDS", value_parser = options::number, allow_negative_numbers = true)]
    time: Option<f64>,
    /// The frame of the clip, counted from 0
    #[arg(long, value_name = "N", conflicts_with = "time")]
    frame: Option<usize>,
    /// Set a slider, or a shape on every mesh that has it
    #[arg(long, value_name = "NAME=VALUE", value_parser = options::setting)]
    set: Vec<(String, f64)>,
    #[command(flatten)]
    turns: crate::turns::Args,
    #[command(flatten)]
    rigging: rigging::Args,
    /// The level of detail, of a rig file that has them [default: the whole rig]
    #[arg(long, value_name = "NAME|INDEX")]
    level: Option<String>,
    /// Threads for large meshes; 0 for one per core. The result does not depend on it
    #[arg(long, value_name = "N", default_value_t = 0)]
    threads: usize,
    /// Print the world positions of joints and vertices, and the named outputs
    #[arg(long)]
    json: bool,
    /// Write the deformed meshes
    #[arg(short, long, value_name = "OUT.obj", value_parser = options::path_ending_in(".obj"))]
    output: Option<PathBuf>,
    #[command(flatten)]
    motion: motion::Args,
    #[command(flatten)]
    ik: goals::Args,
}

pub fn run(args: &Args) -> Result<()> {
    let mut scene = args.rigging.scene(&args.file, &args.ik, !args.json)?;
    let file = || args.file.display().to_string();
    ensure!(
        args.json || scene.meshes.iter().any(|mesh| !mesh.points.is_empty()),
        "{}: it has no mesh to write; --json gives its joints",
        file()
    );
    let clip = args.motion.choose_clip(&mut scene, &args.file, args.clip.as_deref())?;
    let rig = args.rigging.compile(&*scene.with_hard_edges().with_context(file)?, &args.file)?;
    let pose = pose(&scene, &rig, clip, args).with_context(file)?;

    let (mut instance, mut meshes) = (rig.instance(), rig.outputs());
    rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::with_threads(args.threads)?)
        .with_context(file)?;
    goals::warn_of_unmet_goals(&scene, &pose, &instance, &args.file);
    for (index, (mesh, output)) in scene.meshes.iter_mut().zip(&mut meshes).enumerate() {
        // A mesh that the level leaves out keeps its place in the list, with no vertices.
        let is_hidden = mesh.is_hidden && !args.json;
        if is_hidden {
            warn(format!("{}: mesh {:?} is hidden, and is left out", file(), mesh.name));
        }
        if is_hidden || rig.posed_mesh(index, &mut instance, &Backend::default())?.is_none() {
            (mesh.faces, mesh.uvs, *output) = Default::default();
        }
    }
    match &args.output {
        Some(path) => {
            files::write(path, |file| write_obj(file, &scene.meshes, &meshes, instance.world_matrices()))
        }
        None => output::print_json(&report(&scene, &instance, &meshes).with_context(file)?),
    }
}

fn pose(scene: &Scene, rig: &Rig, clip: Option<usize>, args: &Args) -> Result<Pose> {
    let mut pose = rig.pose();
    pose.level = args.level.as_ref().map(|text| names::level(scene, text)).transpose()?;
    if args.time.is_some() || args.frame.is_some() || args.motion.is_given() {
        let index = clip.context("it has no clip to take a time or a frame from")?;
        let clip = &scene.clips[index];
        let (frame, frames) = (args.frame.unwrap_or(0), clip.frame_count());
        ensure!(frame < frames, "there is no frame {frame}; the clip has {frames}, counted from 0");
        let time = args.time.unwrap_or(clip.time_of_frame(frame));
        let slack = clip.seconds_per_frame() / 2.0;
        if time < clip.start - slack || time > clip.end + slack {
            warn(format!(
                "{time} s is outside the clip, which runs from {:.4} to {:.4} s",
                clip.start, clip.end
            ));
        }
        rig.sample(index, time, &mut pose)?;
    } else if args.clip.is_some() {
        warn("--clip has no effect without --time or --frame; this is the pose stored in the file");
    }
    for (name, value) in &args.set {
        names::set(scene, &mut pose, name, *value)?;
    }
    crate::turns::apply(&args.turns.find(scene)?, scene, &mut pose);
    args.ik.apply(scene, &mut pose)?;
    Ok(pose)
}

#[derive(Serialize)]
struct Report<'a> {
    joints: Vec<JointReport<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    end_sites: Vec<JointReport<'a>>,
    meshes: Vec<MeshReport<'a>>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    outputs: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize)]
struct JointReport<'a> {
    name: &'a str,
    parent: i64,
    position: [f64; 3],
}

#[derive(Serialize)]
struct MeshReport<'a> {
    name: &'a str,
    node: usize,
    primitive: usize,
    positions: &'a [[f32; 3]],
}

fn report<'a>(scene: &'a Scene, instance: &Instance, outputs: &'a [MeshOutput]) -> Result<Report<'a>> {
    let (parents, world) = (scene.joint_parents(), instance.world_matrices());
    let list = |kind: NodeKind| -> Result<Vec<_>> {
        let nodes = scene.nodes.iter().enumerate().filter(|(_, node)| node.kind == kind);
        let entries = nodes.map(|(index, node)| {
            ensure!(world[index].is_finite(), "node {index} {:?}: its world matrix overflows", node.name);
            let parent = parents[index].map_or(-1, |parent| parent as i64);
            Ok(JointReport { name: &node.name, parent, position: world[index].translation.into() })
        });
        entries.collect()
    };
    let meshes = scene.meshes.iter().zip(outputs).enumerate().map(|(ordinal, (mesh, output))| {
        let (node, primitive) = mesh.gltf_source.unwrap_or((ordinal, 0));
        MeshReport { name: &mesh.name, node, primitive, positions: &output.points }
    });
    let named = scene.drivers.outputs().into_iter().zip(instance.outputs());
    Ok(Report {
        joints: list(NodeKind::Joint)?,
        end_sites: list(NodeKind::EndSite)?,
        meshes: meshes.collect(),
        outputs: named.map(|(name, &value)| (name.into(), value.into())).collect(),
    })
}
