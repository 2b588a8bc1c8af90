//! The commands that change a rig's definition.

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use myoform_core::scene::Scene;
use myoform_formats::load_numbers;
use myoform_tools::author::{self, Falloff, Kind, Mirrored};

use super::rig_file::{Changed, MeshChoice, blame};
use super::sculpts::listed;
use crate::files::Inputs;
use crate::output::{self, note, printable, warn};
use crate::{input, names, options};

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

impl From<Side> for author::Side {
    fn from(side: Side) -> Self {
        match side {
            Side::Left => Self::Left,
            Side::Right => Self::Right,
            Side::Up => Self::Up,
            Side::Down => Self::Down,
            Side::Front => Self::Front,
            Side::Back => Self::Back,
        }
    }
}

#[derive(clap::Args)]
pub struct Mirror {
    #[command(flatten)]
    rig: Changed,
    /// The side that is kept, whose names have its initial as a word
    #[arg(long, ignore_case = true, default_value = "left")]
    from: Side,
    /// Only say which shapes it would write, and which of those it would overwrite
    #[arg(long, conflicts_with = "output")]
    dry_run: bool,
    #[command(flatten)]
    mesh: MeshChoice,
}

impl Mirror {
    pub fn run(&self) -> Result<()> {
        let (file, side) = (&self.rig.file, self.from.into());
        let mirror = |scene: &mut Scene| {
            let meshes = Vec::from_iter(self.mesh.named(scene, file)?);
            let mirrored = blame(file, author::mirror_face(scene, &meshes, side))?;
            ensure!(
                !mirrored.shapes.is_empty(),
                "{}: no sculpted shape has that side's initial as a word, as smile_L has",
                file.display()
            );
            if !mirrored.overwritten.is_empty() {
                let verb = if self.dry_run { "would be" } else { "are" };
                note(format!("these shapes {verb} overwritten: {}", listed(&mirrored.overwritten)));
            }
            Ok(mirrored)
        };
        let Mirrored { shapes, guessed, .. } =
            if self.dry_run { mirror(&mut input::scene(file)?) } else { self.rig.apply(mirror) }?;
        if guessed > 0 {
            warn(format!(
                "{}: {guessed} vertices have no counterpart, and move as the nearest one does",
                file.display()
            ));
        }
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

#[derive(Clone, Copy, ValueEnum)]
enum Item {
    Slider,
    Combo,
    Traversal,
    /// One shape, such as an in-between
    Shape,
    Group,
}

impl From<Item> for Kind {
    fn from(item: Item) -> Self {
        match item {
            Item::Slider => Self::Slider,
            Item::Combo => Self::Combo,
            Item::Traversal => Self::Traversal,
            Item::Shape => Self::Shape,
            Item::Group => Self::Group,
        }
    }
}

/// In the order in which a name is looked for.
const KINDS: [Kind; 5] = [Kind::Slider, Kind::Combo, Kind::Traversal, Kind::Shape, Kind::Group];

#[derive(clap::Args)]
struct Named {
    #[command(flatten)]
    rig: Changed,
    /// What the name is of [default: a slider, combo or traversal if there is one, and else a shape or a group]
    #[arg(long, ignore_case = true)]
    kind: Option<Item>,
}

impl Named {
    /// Makes an edit of each name. Returns the shapes' names before and after.
    fn apply(
        &self,
        names: &[String],
        edit: impl Fn(&mut Scene, Kind, &str) -> myoform_core::Result<()>,
    ) -> Result<[Vec<String>; 2]> {
        let file = &self.rig.file;
        self.rig.apply(|scene| {
            let former = KINDS.map(|kind| (kind, author::names(scene, kind)));
            let shapes = author::names(scene, Kind::Shape);
            for name in names {
                let has = |kind: &Kind| former.iter().any(|(own, names)| own == kind && names.contains(name));
                let Some(kind) = self.kind.map(Kind::from).or(KINDS.into_iter().find(has)) else {
                    bail!(
                        "{}: {}",
                        file.display(),
                        names::unknown(
                            "slider, combo or shape",
                            &former
                                .iter()
                                .flat_map(|(_, names)| names)
                                .map(String::as_str)
                                .collect::<Vec<_>>(),
                            name
                        )
                    );
                };
                // An earlier edit may have taken it along.
                if !has(&kind) || author::names(scene, kind).contains(name) {
                    blame(file, edit(scene, kind, name))?;
                }
            }
            Ok([shapes, author::names(scene, Kind::Shape)])
        })
    }
}

#[derive(clap::Args)]
pub struct Rename {
    #[command(flatten)]
    named: Named,
    /// Its present name
    name: String,
    /// The name that it gets. Shapes and combos that have a slider's name as a word are renamed with it
    new_name: String,
}

impl Rename {
    pub fn run(&self) -> Result<()> {
        let rename = |scene: &mut Scene, kind, name: &str| author::rename(scene, kind, name, &self.new_name);
        let [before, after] = self.named.apply(std::slice::from_ref(&self.name), rename)?;
        let mut renamed = before.iter().zip(&after).filter(|(old, new)| old != new);
        output::print(|out| {
            renamed.try_for_each(|(old, new)| writeln!(out, "{}", printable(&format!("{old} → {new}"))))
        })
    }
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    named: Named,
    /// A slider takes its in-betweens, combos and traversals along. The shapes that are gone are printed
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,
}

impl Delete {
    pub fn run(&self) -> Result<()> {
        let [before, after] = self.named.apply(&self.names, author::delete)?;
        let mut gone = before.iter().filter(|name| !after.contains(name));
        output::print(|out| gone.try_for_each(|name| writeln!(out, "{}", printable(name))))
    }
}
