//! The frames that the result is fitted to, and those that it is then tried on.

use std::collections::HashSet;
use std::f64::consts::{FRAC_PI_2, FRAC_PI_3, FRAC_PI_6, TAU};

use fastrand::Rng;
use myoform_core::error::Result;
use myoform_core::ik::{Joint, Limits};
use myoform_core::math::{Quat, Vec3, quat_from_matrix};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton, Transform};

use crate::author::pose_of;
use crate::ik_setup;

/// How many poses are made up, and the most that are taken from clips.
const GENERATED: usize = 240;
const FROM_CLIPS: usize = 160;
/// The size of each set that is not fitted.
const TRIED: usize = 64;
/// This share of each clip, at its end, is not fitted.
const HELD_OUT: f64 = 0.2;
/// On a body with limits, a joint without them is a finger's or a face's, and turns by this much.
const MINOR_TURN: f64 = FRAC_PI_6 / 2.0;

pub(super) struct Frame {
    pub name: String,
    pub pose: Pose,
}

/// A frame in which one shape shows in full.
pub(super) struct ShapeFrame {
    /// The name of a shape of the definition, or of a slider of the drivers'.
    pub name: String,
    pub sliders: Vec<f64>,
}

pub(super) fn shapes(scene: &Scene) -> Vec<ShapeFrame> {
    let on_meshes: HashSet<_> =
        scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|own| &own.name).collect();
    let (names, mut frames) = (scene.slider_names(), Vec::new());
    if let Some(definition) = &scene.simplex {
        for shape in definition.shapes.iter().skip(1).filter(|shape| on_meshes.contains(&shape.name)) {
            let Ok(mut sliders) = pose_of(definition, &shape.name) else { continue };
            sliders.resize(names.len(), 0.0);
            frames.push(ShapeFrame { name: shape.name.clone(), sliders });
        }
    }
    let defined = scene.simplex.as_ref().map_or(0, |definition| definition.sliders.len());
    for (slider, name) in names.iter().map(|&name| name.to_owned()).enumerate().skip(defined) {
        let sliders = (0..names.len()).map(|other| f64::from(other == slider)).collect();
        frames.extend(on_meshes.contains(&name).then_some(ShapeFrame { name, sliders }));
    }
    frames
}

impl ShapeFrame {
    pub fn in_pose(&self, pose: &Pose) -> Frame {
        let mut pose = pose.clone();
        pose.sliders.clone_from(&self.sliders);
        Frame { name: self.name.clone(), pose }
    }
}

/// Two to four shapes at once, each part of the way.
pub(super) fn mixes(shapes: &[ShapeFrame], rig: &Rig) -> Vec<Frame> {
    let mut rng = Rng::with_seed(1);
    let mix = |_| {
        let (mut pose, mut names) = (rig.pose(), Vec::new());
        for _ in 0..rng.u32(2..=4) {
            let (shape, share) = (&shapes[rng.u32(..shapes.len() as u32) as usize], 0.3 + 0.7 * rng.f64());
            let set = pose.sliders.iter_mut().zip(&shape.sliders).filter(|(_, value)| **value != 0.0);
            set.for_each(|(slider, value)| *slider = share * value);
            names.push(format!("{}={share:.2}", shape.name));
        }
        Frame { name: names.join(" "), pose }
    };
    (0..if shapes.is_empty() { 0 } else { TRIED }).map(mix).collect()
}

/// Poses of the skeleton.
pub(super) struct Poses {
    pub fitted: Vec<Frame>,
    pub others: Vec<Frame>,
    pub ends_of_clips: Vec<Frame>,
}

pub(super) fn poses(scene: &Scene, rig: &Rig) -> Result<Poses> {
    let blends = |skin: &&myoform_core::scene::Skin| skin.joints.len() > 1;
    let skins = scene.meshes.iter().filter_map(|mesh| mesh.skin()).filter(blends);
    let bones: Vec<_> = skins.flat_map(|skin| &skin.joints).map(|joint| joint.node).collect();
    let ends_of_clips = from_clips(scene, rig, [1.0 - HELD_OUT, 1.0], TRIED)?;
    if bones.is_empty() {
        return Ok(Poses { fitted: Vec::new(), others: Vec::new(), ends_of_clips });
    }
    let (generator, mut rng) = (Generator::new(scene, &bones)?, Rng::with_seed(2));
    let mut generate = |index: usize| {
        let mut pose = rig.pose();
        generator.pose(&mut pose.nodes, &mut rng);
        Frame { name: format!("generated pose {index}"), pose }
    };
    let mut fitted: Vec<_> = (0..GENERATED).map(&mut generate).collect();
    let others = (GENERATED..GENERATED + TRIED).map(&mut generate).collect();
    fitted.extend(from_clips(scene, rig, [0.0, 1.0 - HELD_OUT], FROM_CLIPS)?);
    for interpolator in &scene.drivers.interpolators {
        for (example, share) in interpolator.examples.iter().flat_map(|own| [(own, 0.5), (own, 1.0)]) {
            let mut pose = rig.pose();
            for (input, turn) in interpolator.inputs.iter().zip(&example.turns) {
                scene.nodes[input.node].turn(&mut pose.nodes[input.node], &turn.powf(share));
            }
            fitted.push(Frame { name: format!("pose {:?} at {share}", example.name), pose });
        }
    }
    Ok(Poses { fitted, others, ends_of_clips })
}

/// About `count` frames, spread evenly over the clips and over this part of each.
fn from_clips(scene: &Scene, rig: &Rig, [from, to]: [f64; 2], count: usize) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    for (index, clip) in scene.clips.iter().enumerate().step_by(scene.clips.len().div_ceil(count).max(1)) {
        let [first, end] = [from, to].map(|share| (share * clip.frame_count() as f64).ceil() as usize);
        let step = (end - first).div_ceil(count.div_ceil(scene.clips.len())).max(1);
        for frame in (first..end).step_by(step) {
            let mut pose = rig.pose();
            rig.sample(index, clip.time_of_frame(frame), &mut pose)?;
            frames.push(Frame { name: format!("clip {:?}, frame {frame}", clip.name), pose });
        }
    }
    Ok(frames)
}

/// Turns each joint by itself, so that the fit can tell which joint does what.
struct Generator {
    /// Each joint that turns, and its limits if it has any.
    joints: Vec<(usize, Option<Joint>)>,
    free_turn: f64,
}

impl Generator {
    fn new(scene: &Scene, bones: &[usize]) -> Result<Self> {
        let proposed = || ik_setup::without_spheres(scene).map(|(proposal, _)| proposal.setup.joints);
        let mut limited = if scene.ik.joints.is_empty() { proposed()? } else { scene.ik.joints.clone() };
        limited.retain(|joint| joint.limits != Limits::Free);
        let skeleton = Skeleton::new(&scene.nodes)?;
        let anatomy = Anatomy::new(&skeleton);
        let mut turns = anatomy.with_ancestors(bones.iter().copied());
        let offsets = scene.drivers.drives.iter().flat_map(|drive| &drive.joints).map(|offset| offset.node);
        offsets
            .chain(scene.drivers.twists.iter().map(|twist| twist.node))
            .for_each(|node| turns[node] = false);
        let joints = scene.joints().into_iter().filter(|&node| turns[node]);
        let joints = joints.map(|node| (node, limited.iter().find(|joint| joint.node == node).cloned()));
        Ok(Self {
            joints: joints.collect(),
            free_turn: if limited.is_empty() { FRAC_PI_2 } else { MINOR_TURN },
        })
    }

    fn pose(&self, locals: &mut [Transform], rng: &mut Rng) {
        for (node, joint) in &self.joints {
            let (rotation, share) = (&mut locals[*node].rotation, rng.f64());
            let stored = rotation.quaternion();
            let mut within = |[low, high]: [f64; 2]| low + (high - low) * rng.f64();
            let turn = match joint.as_ref().map_or(Limits::Free, |joint| joint.limits) {
                Limits::Free => {
                    let (z, around) = (within([-1.0, 1.0]), within([0.0, TAU]));
                    let across = (1.0 - z * z).sqrt();
                    let axis = Vec3::new(across * around.cos(), across * around.sin(), z);
                    Quat::from_scaled_axis(axis * self.free_turn)
                }
                Limits::Euler { order, x, y, z } => {
                    let angles = [x, y, z].map(|range| within(range.unwrap_or([-FRAC_PI_3, FRAC_PI_3])));
                    quat_from_matrix(&order.matrix(&angles.into()))
                }
                Limits::SwingTwist { twist, swing_y, swing_z } => {
                    let around = within([0.0, TAU]);
                    let reach = |range: [f64; 2], part: f64| range[usize::from(part > 0.0)] * part.abs();
                    let swing = Vec3::new(0.0, reach(swing_y, around.cos()), reach(swing_z, around.sin()));
                    Quat::from_scaled_axis(swing) * Quat::from_scaled_axis(Vec3::x() * within(twist))
                }
            };
            let far =
                joint.as_ref().map_or(stored * turn, |own| own.rest * own.axes * turn * own.axes.inverse());
            rotation.set(stored.try_slerp(&far, share, 1e-12).unwrap_or(stored));
        }
    }
}
