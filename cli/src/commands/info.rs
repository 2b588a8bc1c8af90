//! `myoform info`: lists what files hold.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use myoform_core::clip::Clip;
use myoform_core::scene::{Attachment, Axis, Mesh, Scene};
use myoform_core::{simplex, skin};
use myoform_formats::Error;
use myoform_tools::humanoid::{Basis, Recognition, RestPose, recognise};
use serde::Serialize;

use crate::input;
use crate::output::{self, printable};

#[derive(clap::Args)]
pub struct Args {
    /// A rig file, glTF, GLB, FBX, BVH, OBJ, skin.config or simplex JSON
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print a JSON list with an entry for each file that could be read
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary {
    file: String,
    metres_per_unit: Option<f64>,
    up: Option<&'static str>,
    nodes: usize,
    joints: Vec<JointSummary>,
    humanoid: Option<HumanoidSummary>,
    ik_handles: Vec<usize>,
    meshes: Vec<MeshSummary>,
    clips: Vec<ClipSummary>,
    simplex: Option<SimplexSummary>,
    drivers: Option<DriversSummary>,
    levels: Vec<String>,
}

#[derive(Serialize)]
struct DriversSummary {
    twists: usize,
    drives: usize,
    sliders: Vec<String>,
    poses: Vec<String>,
    outputs: Vec<String>,
}

#[derive(Serialize)]
struct JointSummary {
    name: String,
    parent: i64,
}

#[derive(Serialize)]
struct HumanoidSummary {
    basis: Basis,
    rest_pose: RestPose,
    up: [f64; 3],
    /// For each part, the name of its node, or its index if it has none.
    parts: serde_json::Map<String, serde_json::Value>,
    copies: usize,
}

#[derive(Serialize)]
struct MeshSummary {
    name: String,
    vertices: usize,
    faces: usize,
    skin: Option<SkinSummary>,
    shapes: Vec<String>,
}

#[derive(Serialize)]
struct SkinSummary {
    method: &'static str,
    joints: usize,
    most_influences: usize,
}

#[derive(Serialize)]
struct ClipSummary {
    name: String,
    start: f64,
    end: f64,
    frames: usize,
    frames_per_second: f64,
}

#[derive(Serialize)]
struct SimplexSummary {
    mode: String,
    sliders: Vec<String>,
    shapes: usize,
    combos: usize,
    floaters: usize,
    traversals: usize,
}

pub fn run(args: &Args) -> Result<()> {
    if let [file] = &args.files[..] {
        return print(&[summarise(file)?], args.json);
    }
    let summaries: Vec<_> =
        args.files.iter().filter_map(|file| summarise(file).inspect_err(output::error).ok()).collect();
    print(&summaries, args.json)?;
    let failed = args.files.len() - summaries.len();
    ensure!(failed == 0, "{failed} of {} files could not be read", args.files.len());
    Ok(())
}

fn print(summaries: &[Summary], json: bool) -> Result<()> {
    if json {
        return output::print_json(&summaries);
    }
    output::print(|stdout| summaries.iter().try_for_each(|summary| summary.write(stdout)))
}

fn summarise(file: &Path) -> Result<Summary> {
    let scene = input::scene(file)?;
    input::warn_about(file, input::compile(&scene, file)?.warnings());
    let humanoid = recognise(&scene).map_err(|error| Error::from_core(file, error))?;
    Ok(Summary::new(file, &scene, humanoid))
}

impl Summary {
    fn new(file: &Path, scene: &Scene, humanoid: Option<Recognition>) -> Self {
        let (joints, parents) = (scene.joints(), scene.joint_parents());
        let joint = |&node: &usize| JointSummary {
            name: scene.nodes[node].name.clone(),
            parent: parents[node].map_or(-1, |parent| parent as i64),
        };
        Self {
            file: file.display().to_string(),
            metres_per_unit: scene.metres_per_unit,
            up: scene.up.map(|axis| match axis {
                Axis::X => "+X",
                Axis::Y => "+Y",
                Axis::Z => "+Z",
                Axis::NegativeX => "-X",
                Axis::NegativeY => "-Y",
                Axis::NegativeZ => "-Z",
            }),
            nodes: scene.nodes.len(),
            joints: joints.iter().map(joint).collect(),
            humanoid: humanoid.map(|humanoid| HumanoidSummary::new(humanoid, scene)),
            ik_handles: scene
                .ik
                .handles
                .iter()
                .filter_map(|handle| joints.binary_search(&handle.node).ok())
                .collect(),
            meshes: scene.meshes.iter().map(MeshSummary::new).collect(),
            clips: scene.clips.iter().map(ClipSummary::new).collect(),
            simplex: scene.simplex.as_ref().map(SimplexSummary::new),
            drivers: Some(&scene.drivers).filter(|drivers| !drivers.is_empty()).map(|drivers| {
                DriversSummary {
                    twists: drivers.twists.len(),
                    drives: drivers.drives.len(),
                    sliders: drivers.sliders.clone(),
                    poses: drivers.examples().map(|example| example.name.clone()).collect(),
                    outputs: drivers.outputs().into_iter().map(String::from).collect(),
                }
            }),
            levels: scene.levels.iter().map(|level| level.name.clone()).collect(),
        }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", printable(&self.file))?;
        if let Some((metres, up)) = self.metres_per_unit.zip(self.up) {
            writeln!(out, "  unit: {metres} m, up: {up}")?;
        }
        if !self.joints.is_empty() {
            writeln!(out, "  joints: {}", self.joints.len())?;
            write_names(out, self.joints.iter().map(|joint| &joint.name))?;
        }
        match &self.humanoid {
            Some(humanoid) => humanoid.write(out)?,
            None if !self.joints.is_empty() => writeln!(out, "  humanoid: no")?,
            None => {}
        }
        if !self.ik_handles.is_empty() {
            writeln!(out, "  IK handles on joints {:?}", self.ik_handles)?;
        }
        for (index, MeshSummary { name, vertices, faces, skin, shapes }) in self.meshes.iter().enumerate() {
            write!(out, "  mesh {index} {name:?}: vertices: {vertices}, faces: {faces}")?;
            if let Some(SkinSummary { method, joints, most_influences }) = skin {
                write!(out, ", skin: {method}, joints: {joints} (up to {most_influences} a vertex)")?;
            }
            writeln!(out, ", shapes: {}", shapes.len())?;
            write_names(out, shapes)?;
        }
        for (index, ClipSummary { name, start, end, frames, frames_per_second }) in
            self.clips.iter().enumerate()
        {
            writeln!(
                out,
                "  clip {index} {name:?}: {start:.3} to {end:.3} s, frames: {frames} at {frames_per_second:.2} a second"
            )?;
        }
        if let Some(SimplexSummary { mode, sliders, shapes, combos, floaters, traversals }) = &self.simplex {
            writeln!(
                out,
                "  simplex: mode: {mode}, shapes: {shapes}, combos: {combos}, floaters: {floaters}, traversals: {traversals}"
            )?;
            writeln!(out, "  sliders: {}", sliders.len())?;
            write_names(out, sliders)?;
        }
        if let Some(DriversSummary { twists, drives, sliders, poses, outputs }) = &self.drivers {
            writeln!(out, "  drivers: twists: {twists}, drives: {drives}")?;
            let lists = [("sliders of the drivers", sliders), ("example poses", poses), ("outputs", outputs)];
            for (kind, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
                writeln!(out, "  {kind}: {}", names.len())?;
                write_names(out, names)?;
            }
        }
        if !self.levels.is_empty() {
            writeln!(out, "  levels of detail: {}", self.levels.len())?;
            write_names(out, &self.levels)?;
        }
        Ok(())
    }
}

/// Lists the names that are not empty, on indented lines of about a hundred columns.
fn write_names<'a>(out: &mut dyn Write, names: impl IntoIterator<Item = &'a String>) -> io::Result<()> {
    let mut line = String::new();
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        if !line.is_empty() && line.len() + name.len() > 94 {
            writeln!(out, "    {},", std::mem::take(&mut line))?;
        }
        line += if line.is_empty() { "" } else { ", " };
        line += &printable(name);
    }
    if line.is_empty() { Ok(()) } else { writeln!(out, "    {line}") }
}

impl HumanoidSummary {
    fn new(Recognition { basis, rest_pose, up, parts, copies, .. }: Recognition, scene: &Scene) -> Self {
        let name = |node: usize| match scene.nodes[node].name.as_str() {
            "" => node.into(),
            name => name.into(),
        };
        let parts = parts.into_iter().map(|(part, node)| (part, name(node))).collect();
        Self { basis, rest_pose, up, parts, copies: copies.len() }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "  humanoid: {}", self.basis.describe())?;
        let pose = match self.rest_pose {
            RestPose::Stored => "in its stored pose",
            RestPose::Bind => "in its bind pose",
            RestPose::Frame => "only in its clip",
            _ => "in no pose",
        };
        writeln!(out, "    it stands {pose}, with up along {:?}", self.up)?;
        if self.copies > 0 {
            writeln!(out, "    {} other joints are copies of the body's, and follow them", self.copies)?;
        }
        write_names(out, &self.parts.iter().map(|(part, node)| format!("{part}: {node}")).collect::<Vec<_>>())
    }
}

impl MeshSummary {
    fn new(mesh: &Mesh) -> Self {
        let skin = match &mesh.attachment {
            Attachment::Skin(skin) => Some(SkinSummary {
                method: match skin.options.method {
                    skin::Method::Linear => "lbs",
                    skin::Method::DualQuaternion => "dqs",
                    _ => "blended",
                },
                joints: skin.joints.len(),
                most_influences: skin.weights.vertices().map(<[_]>::len).max().unwrap_or(0),
            }),
            _ => None,
        };
        let shapes = mesh.shapes.iter().map(|shape| shape.name.clone()).collect();
        Self {
            name: mesh.name.clone(),
            vertices: mesh.points.len(),
            faces: mesh.faces.sizes.len(),
            skin,
            shapes,
        }
    }
}

impl ClipSummary {
    fn new(clip: &Clip) -> Self {
        let (frames, frames_per_second) = (clip.frame_count(), clip.seconds_per_frame().recip());
        Self { name: clip.name.clone(), start: clip.start, end: clip.end, frames, frames_per_second }
    }
}

impl SimplexSummary {
    fn new(definition: &simplex::Definition) -> Self {
        let floaters = definition.combos.iter().filter(|combo| combo.is_floater()).count();
        Self {
            mode: format!("{:?}", definition.mode).to_lowercase(),
            sliders: definition.sliders.iter().map(|slider| slider.name.clone()).collect(),
            shapes: definition.shapes.len(),
            combos: definition.combos.len() - floaters,
            floaters,
            traversals: definition.traversals.len(),
        }
    }
}
