//! The commands that change a rig.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use myoform_formats::load_numbers;
use myoform_tools::author::{self, Falloff};

use super::rig_file::{Changed, MeshChoice, blame};
use super::sculpts;
use crate::files::Inputs;
use crate::output::{self, printable};
use crate::{input, options};

#[derive(clap::Args)]
pub struct Sculpt {
    #[command(flatten)]
    rig: Changed,
    /// Each is named after its shape, and is the whole mesh at that shape's pose
    #[arg(required = true, value_name = "SHAPE.obj")]
    sculpts: Vec<PathBuf>,
    #[command(flatten)]
    mesh: MeshChoice,
}

impl Sculpt {
    pub fn run(&self) -> Result<()> {
        let indistinct = self.rig.apply(|scene| {
            let mesh = self.mesh.find(scene, &self.rig.file)?;
            let sculpts = sculpts::read(&self.sculpts, &scene.meshes[mesh])?;
            blame(&self.rig.file, author::set_sculpts(scene, mesh, &sculpts))
        })?;
        sculpts::warn_of(&indistinct);
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Split {
    #[command(flatten)]
    rig: Changed,
    /// First add a falloff that eases from the second side at FROM to the first at TO, such as x=-0.01:0.01
    #[arg(long, value_name = "AXIS=FROM:TO", value_parser = planar)]
    planar: Vec<(usize, Falloff)>,
    /// First add a painted falloff: a JSON list with each vertex's share of the first side
    #[arg(long, value_name = "AXIS=WEIGHTS.json", value_parser = on_axis)]
    painted: Vec<(usize, String)>,
    #[command(flatten)]
    mesh: MeshChoice,
}

const AXES: [&str; 3] = ["X", "Y", "Z"];

fn on_axis(text: &str) -> Result<(usize, String), String> {
    let (axis, value) = text.split_once('=').unwrap_or_default();
    let axis = AXES
        .iter()
        .position(|name| name.eq_ignore_ascii_case(axis))
        .ok_or("it must start with x=, y= or z=")?;
    Ok((axis, value.into()))
}

fn planar(text: &str) -> Result<(usize, Falloff), String> {
    let (axis, range) = on_axis(text)?;
    let (from, to) = range.split_once(':').ok_or("expected AXIS=FROM:TO")?;
    let handles = Falloff::DEFAULT_HANDLES;
    Ok((axis, Falloff::Planar { from: options::number(from)?, to: options::number(to)?, handles }))
}

impl Split {
    pub fn run(&self) -> Result<()> {
        let file = &self.rig.file;
        let count = self.rig.apply(|scene| {
            for (axis, falloff) in &self.planar {
                blame(file, author::add_falloff(scene, &format!("planar{}", AXES[*axis]), *axis, falloff))?;
            }
            for (axis, path) in &self.painted {
                let weights = input::show_warnings(load_numbers(path.as_ref(), &Inputs)?)
                    .into_iter()
                    .map(|weight| weight as f32)
                    .collect();
                let falloff = Falloff::Painted { mesh: self.mesh.find(scene, file)?, weights };
                blame(
                    path.as_ref(),
                    author::add_falloff(scene, &format!("painted{}", AXES[*axis]), *axis, &falloff),
                )?;
            }
            let count = blame(file, author::split(scene))?;
            let needs =
                "a slider needs the word X, V or Z in its name, and a falloff such as --planar x=-1:1";
            ensure!(count > 0, "{}: there is nothing to split: {needs}", file.display());
            Ok(count)
        })?;
        output::print(|out| writeln!(out, "controllers split: {count}"))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    Left,
    Right,
    Up,
    Down,
    Front,
    Back,
}

#[derive(clap::Args)]
pub struct Mirror {
    #[command(flatten)]
    rig: Changed,
    /// The side that is kept, whose names have its initial as a word
    #[arg(long, ignore_case = true, default_value = "left")]
    from: Side,
    #[command(flatten)]
    mesh: MeshChoice,
}

impl Mirror {
    pub fn run(&self) -> Result<()> {
        use author::Side::{Back, Down, Front, Left, Right, Up};
        let (file, side) = (&self.rig.file, [Left, Right, Up, Down, Front, Back][self.from as usize]);
        let shapes = self.rig.apply(|scene| {
            let mesh = self.mesh.find(scene, file)?;
            let opposites =
                blame(file, myoform_tools::symmetry::counterparts(&scene.meshes[mesh], side.axis()))?;
            let shapes = blame(file, author::mirror(scene, mesh, side, &opposites))?;
            ensure!(
                !shapes.is_empty(),
                "{}: no sculpted shape has that side's initial as a word, as smile_L has",
                file.display()
            );
            Ok(shapes)
        })?;
        output::print(|out| shapes.iter().try_for_each(|shape| writeln!(out, "{}", printable(shape))))
    }
}

#[derive(clap::Args)]
pub struct SetMode {
    #[command(flatten)]
    rig: Changed,
    /// How plain `min` combos are solved
    #[arg(ignore_case = true)]
    mode: options::Mode,
    /// Keep the deltas instead. The sculpts of in-betweens, floaters and traversals may then be missed
    #[arg(long)]
    keep_deltas: bool,
}

impl SetMode {
    pub fn run(&self) -> Result<()> {
        self.rig.apply(|scene| {
            blame(&self.rig.file, author::set_mode(scene, self.mode.into(), !self.keep_deltas))
        })
    }
}
