//! The commands that take sculpts: new ones, changed ones, and a changed neutral.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use myoform_core::scene::Scene;
use myoform_tools::author::{self, Sculpted, Sculpting};

use super::rig_file::{Changed, MeshChoice, blame, with_hint};
use super::sculpts::{self, listed, shape_name};
use crate::input;
use crate::output::{self, note, printable};

#[derive(clap::Args)]
struct Reach {
    #[command(flatten)]
    mesh: MeshChoice,
    /// Leave the other meshes as they are. By default those that ride on this one, as lashes do, move with it
    #[arg(long)]
    alone: bool,
}

#[derive(clap::Args)]
pub struct Sculpt {
    #[command(flatten)]
    rig: Changed,
    /// Each is named after its shape, and is the whole mesh, or all the face's meshes, at that shape's pose
    #[arg(required = true, value_name = "SHAPE.obj")]
    sculpts: Vec<PathBuf>,
    /// The combos above a sculpt take its change too. By default they keep their own sculpts
    #[arg(long)]
    carry_through: bool,
    /// Only say what else the sculpts would affect
    #[arg(long, conflicts_with = "output")]
    dry_run: bool,
    #[command(flatten)]
    reach: Reach,
}

impl Sculpt {
    pub fn run(&self) -> Result<()> {
        self.run_after(|_| Ok(()))
    }

    /// `prepare` is a part of the same edit.
    fn run_after<T>(&self, prepare: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
        let (file, options) =
            (&self.rig.file, Sculpting { carry_through: self.carry_through, alone: self.reach.alone });
        let edit = |scene: &mut Scene| {
            let (prepared, mesh) = (prepare(scene)?, self.reach.mesh.named(scene, file)?);
            let sculpts = sculpts::read(&self.sculpts, (scene, file), mesh, |path| Some(shape_name(path)))?;
            Ok((prepared, blame(file, author::sculpt(scene, &sculpts, options))?))
        };
        let (prepared, done) =
            if self.dry_run { edit(&mut input::scene(file)?) } else { self.rig.apply(edit) }?;
        match listed(&done.affected) {
            names if names.is_empty() => {}
            names if self.carry_through => note(format!("these shapes take the change too: {names}")),
            names => note(format!(
                "these shapes keep their sculpts, and hide the change at their poses; --carry-through gives it to them too: {names}"
            )),
        }
        tell(&done);
        Ok(prepared)
    }
}

fn tell(done: &Sculpted) {
    if !done.followers.is_empty() {
        note(format!(
            "these meshes follow the skin under them, unless you give --alone: {}",
            listed(&done.followers)
        ));
    }
    sculpts::warn_of(&done.indistinct);
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    sculpt: Sculpt,
    /// Declare that this is the name of a slider, to settle an unclear name
    #[arg(long, value_name = "NAME")]
    slider: Vec<String>,
}

impl Add {
    pub fn run(&self) -> Result<()> {
        let (file, names) =
            (&self.sculpt.rig.file, Vec::from_iter(self.sculpt.sculpts.iter().map(|path| shape_name(path))));
        let [names, sliders] =
            [&names, &self.slider].map(|list| Vec::from_iter(list.iter().map(String::as_str)));
        let lines = self.sculpt.run_after(|scene| {
            ensure!(
                scene.simplex.is_some() || scene.meshes.iter().all(|mesh| mesh.shapes.is_empty()),
                "{}: its shapes have no sliders yet; `myoform simplex build` makes them",
                file.display()
            );
            with_hint(file, author::add_shapes(scene, &names, &sliders))?;
            let line = |name: &&str| {
                let pose =
                    scene.simplex.iter().map(|definition| blame(file, author::pose_of(definition, name)));
                let pose = scene.slider_names().into_iter().zip(pose.collect::<Result<Vec<_>>>()?.concat());
                let set = pose
                    .filter(|&(_, value)| value != 0.0)
                    .map(|(slider, value)| format!("{slider}={value}"));
                Ok(format!("{name}: {}", set.collect::<Vec<_>>().join(", ")))
            };
            names.iter().map(line).collect::<Result<Vec<_>>>()
        })?;
        output::print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))
    }
}

#[derive(clap::Args)]
pub struct Neutral {
    #[command(flatten)]
    rig: Changed,
    /// The changed neutral of one mesh, or of all the face's meshes, with the same vertices
    #[arg(value_name = "REST.obj")]
    rest: PathBuf,
    #[command(flatten)]
    reach: Reach,
}

impl Neutral {
    pub fn run(&self) -> Result<()> {
        let file = &self.rig.file;
        tell(&self.rig.apply(|scene| {
            let mesh = self.reach.mesh.named(scene, file)?;
            let sculpts = sculpts::read(std::slice::from_ref(&self.rest), (scene, file), mesh, |_| None)?;
            blame(file, author::set_neutral(scene, &sculpts, self.reach.alone))
        })?);
        Ok(())
    }
}
