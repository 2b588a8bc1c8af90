//! A body's travel along the floor: finds it, takes it out, and gives it to a root joint.

use std::collections::HashSet;

use myoform_core::error::{Error, Result, label};
use myoform_core::math::Vec3;
use myoform_core::scene::{Attachment, Scene, SkinJoint};
use myoform_core::skeleton::{Anatomy, Node, Skeleton};

use super::frames::Frames;
use super::names::unused_name;
use crate::humanoid::skin::bind_pose;
use crate::humanoid::{Figure, up_direction};

/// The path is averaged over this many seconds to either side, so that the hips keep the sway of each step.
const SMOOTHING: f64 = 0.5;
/// The name of a root joint that is added.
const ROOT: &str = "root";

pub(super) struct Body {
    /// A humanoid's hips, or else the joint at which the skeleton first branches.
    pub hips: usize,
    pub root: Option<usize>,
    pub up: Vec3,
}

impl Body {
    pub fn find(scene: &Scene) -> Result<Self> {
        let skeleton = Skeleton::new(&scene.nodes)?;
        let (anatomy, figure) = (Anatomy::new(&skeleton), Figure::find(scene)?);
        let up = up_direction(scene, vec![anatomy.matrices().to_vec()])?;
        if let Some(Figure { body, .. }) = figure {
            // Where the hips are stored at the origin, as in a BVH, only its name tells a root.
            let is_named = |&node: &usize| scene.nodes[node].name.to_lowercase().starts_with(ROOT);
            let named =
                anatomy.path_to_root(body.hips).skip(1).filter(|&own| anatomy.is_joint(own)).find(is_named);
            return Ok(Self { hips: body.hips, root: body.root.or(named), up });
        }
        let (branches, lengths) = (anatomy.first_branchings(), &anatomy.subtree_lengths);
        let joints = scene.joints().into_iter().rev();
        let hips =
            joints.max_by(|&a, &b| branches[a].cmp(&branches[b]).then(lengths[a].total_cmp(&lengths[b])));
        let hips = hips.ok_or_else(|| Error::new("the rig", "it has no joints"))?;
        Ok(Self {
            hips,
            root: anatomy.path_to_root(hips).skip(1).filter(|&own| anatomy.is_joint(own)).last(),
            up,
        })
    }

    /// The part of a vector that lies along the floor.
    pub fn level(&self, vector: Vec3) -> Vec3 {
        vector - self.up * self.up.dot(&vector)
    }

    /// The hips, and the nodes beside them that travel by their own keys, as the feet of an IK rig do. Parents come
    /// first.
    pub fn carried(&self, frames: &Frames) -> Vec<usize> {
        let (anatomy, mut carried) = (Anatomy::new(&frames.skeleton), Vec::new());
        for &node in frames.skeleton.parents_first() {
            let is_beside = !anatomy.is_above(node, self.hips) && !anatomy.is_above(self.hips, node);
            let is_new = !carried.iter().any(|&other| anatomy.is_above(other, node));
            carried
                .extend((node == self.hips || is_beside && is_new && frames.is_moved(node)).then_some(node));
        }
        carried
    }

    /// Puts the body on the spot where it is stored. If there is a `root`, that then carries it along its path.
    pub fn take_out_travel(&self, frames: &mut Frames, frame_time: f64, root: Option<usize>) {
        let home = frames.skeleton.world_pose().matrices()[self.hips].translation;
        let path: Vec<_> =
            frames.path(self.hips).iter().map(|own| self.level(own.translation - home)).collect();
        let path = smooth(&path, (SMOOTHING / frame_time).round() as usize);
        let (carried, anatomy) = (self.carried(frames), Anatomy::new(&frames.skeleton));
        let above: Vec<_> = anatomy.path_to_root(self.hips).skip(1).collect();
        for (frame, spot) in path.iter().enumerate() {
            let mut locals = std::mem::take(&mut frames.poses[frame].nodes);
            let before = frames.place(&locals);
            above
                .iter()
                .for_each(|&node| locals[node].translation = frames.skeleton.stored_pose()[node].translation);
            let travel = root.map_or(Vec3::zeros(), |_| spot - path[0]);
            if let Some(root) = root {
                let mut world = frames.place(&locals);
                frames.skeleton.shift(root, &travel, &mut locals, &mut world);
            }
            let mut world = frames.place(&locals);
            for &node in &carried {
                let by =
                    before.matrices()[node].translation - spot + travel - world.matrices()[node].translation;
                frames.skeleton.shift(node, &by, &mut locals, &mut world);
            }
            frames.poses[frame].nodes = locals;
        }
    }

    /// The `chosen` node or the body's own root. A skeleton that has none gets one, and a note says so.
    pub fn root(&self, scene: &mut Scene, chosen: Option<usize>, notes: &mut Vec<String>) -> Result<usize> {
        let skeleton = Skeleton::new(&scene.nodes)?;
        if let Some(root) = chosen.or(self.root) {
            let hips = label("node", self.hips, &scene.nodes[self.hips].name);
            return match Anatomy::new(&skeleton).is_above(root, self.hips) {
                true => Ok(root),
                false => Err(Error::new("the root", format!("it must be above {hips}"))),
            };
        }
        let names: HashSet<_> = scene.nodes.iter().map(|node| node.name.clone()).collect();
        let joints = scene.joints();
        let anatomy = Anatomy::new(&skeleton);
        let top =
            anatomy.path_to_root(self.hips).filter(|node| joints.contains(node)).last().unwrap_or(self.hips);
        let (root, name, parent) = (scene.nodes.len(), unused_name(ROOT, &names), scene.nodes[top].parent);
        let bound = bind_pose(scene, &skeleton).unwrap_or_default();
        notes.push(format!("the skeleton has no root joint, so it gets one, named {name:?}"));
        scene.nodes.push(Node::joint(name, parent, Vec3::zeros()));
        scene.nodes[top].parent = Some(root);
        // Importers make a skeleton only of the joints that a skin lists.
        for mesh in &mut scene.meshes {
            let Attachment::Skin(skin) = &mut mesh.attachment else { continue };
            let Some(first) =
                skin.joints.iter().find(|own| own.node == top || anatomy.is_above(top, own.node))
            else {
                continue;
            };
            let to_top = bound[top].inverse().unwrap_or_default() * bound[first.node] * first.inverse_bind;
            let inverse_bind = skeleton.local_matrix(top, &scene.nodes[top].transform) * to_top;
            skin.joints.push(SkinJoint { node: root, inverse_bind });
        }
        Ok(root)
    }
}

/// Averages what an even motion leaves over, as if the clip looped. A loop then still closes.
fn smooth(path: &[Vec3], reach: usize) -> Vec<Vec3> {
    let steps = (path.len() - 1).max(1);
    let even = |frame: usize| path[0].lerp(&path[path.len() - 1], frame as f64 / steps as f64);
    // Beyond its ends the path goes on as its own point reflection, so the ends stay where they are.
    let rest = |frame: usize| match frame % (2 * steps) {
        own if own < steps => path[own] - even(own),
        own => even(2 * steps - own) - path[(2 * steps - own).min(path.len() - 1)],
    };
    let reach = reach.min(steps);
    let mean = |frame: usize| {
        (frame + 2 * steps - reach..=frame + 2 * steps + reach).map(rest).sum::<Vec3>()
            / (2 * reach + 1) as f64
    };
    (0..path.len()).map(|frame| even(frame) + mean(frame)).collect()
}
