//! The options that pose a character by IK.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use myoform_core::ik::{self, Collider, Goal, Handle, Method, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::{Instance, Pose};
use myoform_core::scene::Scene;
use myoform_tools::prepare::AutomaticIk;

use crate::files::Inputs;
use crate::options::{self, IkMethod};
use crate::output::warn;
use crate::{input, names};

#[derive(clap::Args)]
pub struct Search {
    /// Go on restarting, for a pose nearer to the input
    #[arg(long)]
    quality: bool,
    /// Solve as in a host: without history or restarts, falling short rather than jumping
    #[arg(long, conflicts_with = "quality")]
    live: bool,
}

impl Search {
    pub fn mode(&self) -> ik::Mode {
        match self {
            Self { quality: true, .. } => ik::Mode::Quality,
            Self { live: true, .. } => ik::Mode::Live,
            _ => ik::Mode::Cold,
        }
    }
}

#[derive(clap::Args)]
#[group(id = "ik_options")]
#[command(next_help_heading = "Inverse kinematics")]
pub struct Args {
    /// Move a joint, given by name or index, to a point in the world
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = options::goal)]
    goal: Vec<(String, Vec3)>,
    /// Turn a joint to an orientation in the world: degrees about x, then y, then z
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = options::goal)]
    orient: Vec<(String, Vec3)>,
    /// Point the elbow or knee above a joint at a point in the world
    #[arg(long, value_name = "JOINT=X,Y,Z", value_parser = options::goal)]
    pole: Vec<(String, Vec3)>,
    /// Blend a joint's goal in, from 0 to 1 [default: 1]
    #[arg(long, value_name = "JOINT=VALUE", value_parser = blend)]
    blend: Vec<(String, f64)>,
    /// Weigh a joint's goal against others of its priority [default: 1]
    #[arg(long, value_name = "JOINT=VALUE", value_parser = weight)]
    weight: Vec<(String, f64)>,
    /// Have a joint's goal win over those of lower priority [default: 0]
    #[arg(long, value_name = "JOINT=N", value_parser = priority)]
    priority: Vec<(String, i32)>,
    /// How goals are solved [default: the set-up's, or constrained]
    #[arg(long, ignore_case = true)]
    ik: Option<IkMethod>,
    /// Limits and spheres: a file from `ik setup`, `auto` for what that would write, or `none`
    /// [default: the rig's own, or `auto` for a skinned humanoid]
    #[arg(long, value_name = "SETUP.json|auto|none")]
    ik_setup: Option<PathBuf>,
    /// Restore limits and clear overlaps even without a goal
    #[arg(long)]
    push_out: bool,
    #[command(flatten)]
    search: Search,
}

fn blend(text: &str) -> Result<(String, f64), String> {
    let (joint, blend) = options::setting(text)?;
    if (0.0..=1.0).contains(&blend) { Ok((joint, blend)) } else { Err("a blend is from 0 to 1".into()) }
}

fn weight(text: &str) -> Result<(String, f64), String> {
    let (joint, weight) = options::setting(text)?;
    if weight >= 0.0 { Ok((joint, weight)) } else { Err("a weight is 0 or more".into()) }
}

fn priority(text: &str) -> Result<(String, i32), &'static str> {
    let (joint, level) = text.rsplit_once('=').ok_or("expected JOINT=N")?;
    Ok((joint.into(), level.trim().parse().map_err(|_| "a priority is a whole number")?))
}

impl Args {
    fn moved_joints(&self) -> impl Iterator<Item = &String> {
        self.goal.iter().chain(&self.orient).chain(&self.pole).map(|(joint, _)| joint)
    }

    pub fn is_asked(&self) -> bool {
        self.push_out || self.moved_joints().next().is_some()
    }

    /// Gives the scene, which was read from `file`, the set-up that `--ik-setup` names. Returns when it should get a
    /// proposed one instead.
    pub fn set_up(&self, scene: &mut Scene, file: &Path) -> Result<AutomaticIk> {
        match &self.ik_setup {
            Some(word) if word.as_os_str() == "auto" => return Ok(AutomaticIk::Always),
            Some(word) if word.as_os_str() == "none" => scene.ik = ik::Setup::default(),
            Some(path) => {
                scene.ik = input::show_warnings(myoform_formats::load_ik_setup(path, &Inputs, &scene.nodes)?);
                input::check_ik(scene, file, path)?;
            }
            None if self.is_asked() => return Ok(input::automatic_ik(file)),
            None => {}
        }
        Ok(AutomaticIk::Never)
    }

    pub fn method(&self) -> Option<Method> {
        self.ik.map(Into::into)
    }

    /// Leaves the scene a handle for each joint that is moved: the set-up's own, if it has one there.
    pub fn choose_handles(&self, scene: &mut Scene) -> Result<()> {
        // Damping and tolerances depend on all the handles, so the rig's own are kept, to give the result that a host
        // gets.
        let mut handles = if self.ik.is_none() { scene.ik.handles.clone() } else { Vec::new() };
        for joint in self.moved_joints() {
            let node = names::joint(scene, joint)?;
            if handles.iter().all(|handle| handle.node != node) {
                handles.push(
                    scene.ik.handles.iter().copied().find(|own| own.node == node).unwrap_or(Handle::at(node)),
                );
            }
        }
        scene.ik.handles = handles;
        if self.push_out && scene.ik.spheres.is_empty() {
            warn("--push-out has no spheres to keep apart; see --ik-setup");
        }
        Ok(())
    }

    pub fn apply(&self, scene: &Scene, pose: &mut Pose) -> Result<()> {
        let degrees = |angles: Vec3| {
            Quat::from_euler_angles(angles.x.to_radians(), angles.y.to_radians(), angles.z.to_radians())
        };
        let goals = &mut pose.goals;
        let moved: Vec<_> =
            self.moved_joints().map(|joint| names::joint(scene, joint)).collect::<Result<_>>()?;
        let scene = (scene, &moved[..]);
        assign(scene, goals, "--goal", &self.goal, |goal, at| goal.position = Some(at))?;
        assign(scene, goals, "--orient", &self.orient, |goal, angles| {
            goal.orientation = Some(degrees(angles))
        })?;
        assign(scene, goals, "--pole", &self.pole, |goal, at| goal.pole = Some(at))?;
        assign(scene, goals, "--blend", &self.blend, |goal, blend| goal.blend = blend)?;
        assign(scene, goals, "--weight", &self.weight, |goal, weight| goal.weight = weight)?;
        assign(scene, goals, "--priority", &self.priority, |goal, priority| goal.priority = priority)?;
        (pose.ik_mode, pose.push_out) = (self.search.mode(), self.push_out);
        Ok(())
    }
}

fn assign<T: Copy>(
    (scene, moved): (&Scene, &[usize]),
    goals: &mut [Goal],
    option: &str,
    values: &[(String, T)],
    set: impl Fn(&mut Goal, T),
) -> Result<()> {
    let mut seen = Vec::new();
    for (joint, value) in values {
        let node = names::joint(scene, joint)?;
        ensure!(!seen.contains(&node), "{option} is given twice for joint {joint:?}");
        seen.push(node);
        let handle = scene.ik.handles.iter().position(|handle| handle.node == node);
        let Some(handle) = handle.filter(|_| moved.contains(&node)) else {
            anyhow::bail!("{option} names joint {joint:?}, which has no goal");
        };
        set(&mut goals[handle], *value);
    }
    Ok(())
}

/// Warns of the goals at full blend that were missed, and of an overlap that is left.
pub fn warn_of_unmet_goals(scene: &Scene, pose: &Pose, instance: &Instance, file: &Path) {
    let (file, status) = (file.display(), instance.ik_outcome().status);
    let joint = |node: usize| match scene.nodes[node].name.as_str() {
        "" => format!("joint {}", scene.joints().partition_point(|&joint| joint < node)),
        name => format!("joint {name:?}"),
    };
    let goals = scene.ik.handles.iter().zip(&pose.goals).zip(instance.ik_residuals());
    for ((handle, _), residual) in
        goals.filter(|((_, goal), _)| goal.blend == 1.0 && status != Status::Reached)
    {
        if residual.distance >= 5e-5 {
            warn(format!("{file}: {} stays {:.4} from its goal", joint(handle.node), residual.distance));
        }
        if residual.angle.to_degrees() >= 0.05 {
            warn(format!(
                "{file}: {} stays {:.1}° from its orientation",
                joint(handle.node),
                residual.angle.to_degrees()
            ));
        }
    }
    if let Status::Overlapping { node, other, depth } = status {
        let other = match other {
            Collider::Node(node) => joint(node),
            Collider::Obstacle(index) => format!("obstacle {index}"),
        };
        warn(format!("{file}: {} overlaps {other} by {depth:.4}", joint(node)));
    }
}
