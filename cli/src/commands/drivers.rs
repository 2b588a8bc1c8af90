//! `myoform drivers`: the joints and outputs that weights drive, example poses and twist joints.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use myoform_core::drivers::{Drive, Offset, Twist};
use myoform_core::math::{Quat, Vec3, rotation_vector};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};
use myoform_formats::write_drivers;
use myoform_tools::{correctives, twists};

use super::author::rig_file::{Changed, blame};
use super::corrective::{self, Posed};
use crate::output::{self, printable};
use crate::turns::{self, joint_name, rounded, spelt};
use crate::{input, names, options};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have a slider, a combo, a shape or an example pose move joints or feed named outputs
    Add(Add),
    /// Add an example pose without a sculpt. It adds to the slider or the shapes of its name, and can drive joints
    Pose {
        #[command(flatten)]
        rig: Changed,
        name: String,
        #[command(flatten)]
        pose: Posed,
    },
    /// Give a helper joint a share of another's twist or, with no helper, set up those of a recognised body
    Twist(Twisted),
    /// List all that is driven, as the commands that set it up
    List {
        #[arg(value_name = "RIG")]
        file: PathBuf,
        /// Print the JSON that `compile` takes
        #[arg(long)]
        json: bool,
    },
    /// Remove what a weight drives, or the twists of a helper joint
    Remove(Remove),
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("driven").required(true).multiple(true).args(["rotate", "translate", "scale", "feed"]))]
#[command(mut_arg("rotate", |rotate| rotate.help("At weight 1, turn a joint about its own axes: degrees about x, then y, then z")))]
pub struct Add {
    #[command(flatten)]
    rig: Changed,
    /// The name of the weight
    weight: String,
    #[command(flatten)]
    turns: turns::Args,
    /// At weight 1, move a joint along its parent's axes
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = options::goal)]
    translate: Vec<(String, Vec3)>,
    /// At weight 1, scale a joint by these factors
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = options::goal)]
    scale: Vec<(String, Vec3)>,
    /// Add the weight times GAIN to a named output
    #[arg(long, value_name = "OUTPUT=GAIN", value_parser = options::setting)]
    feed: Vec<(String, f64)>,
    /// Make WEIGHT a new slider, which needs no shape
    #[arg(long)]
    new_slider: bool,
}

#[derive(clap::Args)]
pub struct Twisted {
    #[command(flatten)]
    rig: Changed,
    /// The twist joint
    #[arg(requires_all = ["source", "share"])]
    helper: Option<String>,
    /// The joint whose twist is read
    #[arg(long, value_name = "JOINT", requires = "helper")]
    source: Option<String>,
    /// The fraction of that twist; negative for a helper below the source, which has all of it already
    #[arg(long, value_parser = options::number, allow_negative_numbers = true, requires = "helper")]
    share: Option<f64>,
}

#[derive(clap::Args)]
pub struct Remove {
    #[command(flatten)]
    rig: Changed,
    /// A weight, or else a twist joint. A slider made by --new-slider goes too, with its keys
    name: String,
    /// Remove only what the weight does to this joint
    #[arg(long)]
    joint: Vec<String>,
    /// Remove only what the weight feeds to this output
    #[arg(long, value_name = "OUTPUT")]
    feed: Vec<String>,
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Add(args) => change(&args.rig, |scene| args.apply(scene)),
        Command::Pose { rig, name, pose } => rig.apply(|scene| {
            let pose = pose.named(name, scene).with_context(|| rig.file.display().to_string())?;
            blame(&rig.file, correctives::add(scene, &[pose]))
        }),
        Command::Twist(args) => print(change(&args.rig, |scene| args.apply(scene))?),
        Command::List { file, json } => list(file, *json),
        Command::Remove(args) => change(&args.rig, |scene| args.apply(scene)),
    }
}

/// Changes the drivers, and keeps the correctives hit and the sliders' keys on their sliders.
fn change<T>(rig: &Changed, edit: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
    rig.apply(|scene| {
        let mut edited = scene.clone();
        let outcome = edited.keeping_slider_keys(edit).with_context(|| rig.file.display().to_string())?;
        let replace = |scene: &mut Scene| {
            *scene = edited;
            Ok(outcome)
        };
        blame(&rig.file, correctives::keeping(scene, replace))
    })
}

impl Add {
    fn apply(&self, scene: &mut Scene) -> Result<()> {
        let weight = &self.weight;
        if self.new_slider {
            ensure!(!scene.slider_names().contains(&weight.as_str()), "there is a slider {weight:?} already");
            scene.drivers.sliders.push(weight.clone());
        }
        let index = scene.drivers.drives.iter().position(|drive| drive.weight == *weight);
        let mut drive = index.map_or_else(
            || Drive { weight: weight.clone(), ..Drive::default() },
            |at| scene.drivers.drives[at].clone(),
        );
        for (node, turn) in self.turns.find(scene)? {
            offset_of(&mut drive, node).rotation = rotation_vector(&turn);
        }
        for (joint, by) in &self.translate {
            offset_of(&mut drive, names::joint(scene, joint)?).translation = *by;
        }
        for (joint, factors) in &self.scale {
            offset_of(&mut drive, names::joint(scene, joint)?).scale = factors.add_scalar(-1.0);
        }
        for (name, gain) in &self.feed {
            match drive.outputs.iter_mut().find(|(own, _)| own == name) {
                Some((_, own)) => *own = *gain,
                None => drive.outputs.push((name.clone(), *gain)),
            }
        }
        match index {
            Some(index) => scene.drivers.drives[index] = drive,
            None => scene.drivers.drives.push(drive),
        }
        Ok(())
    }
}

fn offset_of(drive: &mut Drive, node: usize) -> &mut Offset {
    let index = drive.joints.iter().position(|offset| offset.node == node).unwrap_or_else(|| {
        drive.joints.push(Offset { node, ..Offset::default() });
        drive.joints.len() - 1
    });
    &mut drive.joints[index]
}

impl Twisted {
    fn apply(&self, scene: &mut Scene) -> Result<Vec<String>> {
        let added = match (&self.helper, &self.source, self.share) {
            (Some(helper), Some(source), Some(share)) => {
                let (helper, source, skeleton) = (
                    names::joint(scene, helper)?,
                    names::joint(scene, source)?,
                    Skeleton::new(&scene.nodes)?,
                );
                ensure!(helper != source, "a joint cannot take a share of its own twist");
                vec![Twist::new(&scene.nodes, &Anatomy::new(&skeleton), helper, source, share)]
            }
            _ => twists::propose(scene)?,
        };
        ensure!(
            !added.is_empty(),
            "it has no recognised limb with a joint named for twist or roll; name the helper"
        );
        let ends = |twist: &Twist| (twist.node, twist.source.node);
        scene.drivers.twists.retain(|old| added.iter().all(|new| ends(new) != ends(old)));
        scene.drivers.twists.extend(&added);
        Ok(added.iter().map(|twist| twist_line(scene, twist)).collect())
    }
}

impl Remove {
    fn apply(&self, scene: &mut Scene) -> Result<()> {
        let Self { name, joint, feed, .. } = self;
        let before = scene.drivers.clone();
        let joints = joint.iter().map(|text| names::joint(scene, text)).collect::<Result<Vec<_>>>()?;
        let (helper, drivers) = (names::joint(scene, name).ok(), &mut scene.drivers);
        if joint.is_empty() && feed.is_empty() {
            drivers.drives.retain(|drive| drive.weight != *name);
            drivers.sliders.retain(|slider| slider != name);
            if *drivers == before {
                drivers.twists.retain(|twist| Some(twist.node) != helper);
            }
        }
        for drive in drivers.drives.iter_mut().filter(|drive| drive.weight == *name) {
            drive.joints.retain(|offset| !joints.contains(&offset.node));
            drive.outputs.retain(|(output, _)| !feed.contains(output));
        }
        ensure!(*drivers != before, "{name:?} has no such driver; `myoform drivers list` lists them");
        drivers.drives.retain(|drive| !(drive.joints.is_empty() && drive.outputs.is_empty()));
        Ok(())
    }
}

fn twist_line(scene: &Scene, &Twist { node, source, share }: &Twist) -> String {
    format!(
        "twist {} --source {} --share {share:.3}",
        joint_name(scene, node),
        joint_name(scene, source.node)
    )
}

fn drive_line(scene: &Scene, Drive { weight, joints, outputs }: &Drive) -> String {
    let joints = joints.iter().flat_map(|&Offset { node, translation, rotation, scale }| {
        let parts = [
            ("rotate", rotation, turns::degrees(&Quat::from_scaled_axis(rotation))),
            ("translate", translation, rounded(translation)),
            ("scale", scale, rounded(scale.add_scalar(1.0))),
        ];
        let used = parts.into_iter().filter(|(_, part, _)| *part != Vec3::zeros());
        used.map(move |(option, _, numbers)| spelt(option, &joint_name(scene, node), numbers))
    });
    let outputs = outputs.iter().map(|(name, gain)| format!(" --feed {name}={gain}"));
    let slider = if scene.drivers.sliders.contains(weight) { " --new-slider" } else { "" };
    format!("add {weight}{}{slider}", String::from_iter(joints.chain(outputs)))
}

fn list(file: &Path, as_json: bool) -> Result<()> {
    let scene = input::scene(file)?;
    let poses = blame(file, correctives::list(&scene))?;
    if as_json {
        return output::print(|stdout| write_drivers(stdout, &scene.drivers, &scene.nodes));
    }
    let twists = scene.drivers.twists.iter().map(|twist| twist_line(&scene, twist));
    let poses = poses.iter().map(|pose| format!("pose {}", corrective::line(&scene, pose)));
    print(
        twists
            .chain(poses)
            .chain(scene.drivers.drives.iter().map(|drive| drive_line(&scene, drive)))
            .collect(),
    )
}

fn print(lines: Vec<String>) -> Result<()> {
    output::print(|stdout| lines.iter().try_for_each(|line| writeln!(stdout, "{}", printable(line))))
}
