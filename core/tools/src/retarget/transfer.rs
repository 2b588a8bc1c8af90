//! Gives each part of the character the canonical frame of the motion's, and its hips the motion's path.
//!
//! ```text
//! character's orientation = world turn · motion's orientation · motion's offset · (character's offset)⁻¹
//! ```

use std::collections::BTreeMap;

use myoform_core::error::{Error, Result, label};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Anatomy, Node, Skeleton};

use super::feet::Gait;
use super::source::Source;
use super::track::{Frame, Track};

/// Two of the motion's nodes, and how far the character's lies from the first to the second.
pub(super) type Between = ([usize; 2], f64);

/// How one node of the character follows the motion.
pub(super) struct Link {
    pub between: Between,
    /// The rotation offsets of the motion's two nodes, and of the character's.
    pub offsets: [Quat; 2],
    pub own_offset: Quat,
}

/// Moves `node` so that the mean of two of the character's nodes follows that of two of the motion's.
pub(super) struct Path {
    pub node: usize,
    pub own: [usize; 2],
    pub other: [usize; 2],
    pub offset: Vec3,
}

pub(super) struct Transfer {
    pub links: BTreeMap<usize, Link>,
    pub paths: Vec<Path>,
    /// The rotation from the motion's world to the character's.
    pub turn: Quat,
    pub scale: f64,
    /// The nodes that get keys.
    pub keyed: Vec<usize>,
    /// Nodes that follow another rigidly: each with that one, and its matrix in that one's frame.
    pub followers: Vec<(usize, usize, Affine)>,
    pub gait: Option<Gait>,
}

impl Transfer {
    /// Fills in [`Self::keyed`], and checks that those nodes can take keys.
    pub fn with_keyed_nodes(mut self, nodes: &[Node], anatomy: &Anatomy) -> Result<Self> {
        // Clean-up may turn whatever lies between two joints that move.
        let above = anatomy.with_ancestors(self.links.keys().copied());
        let is_inside = |node: usize| anatomy.path_to_root(node).any(|node| self.links.contains_key(&node));
        self.keyed = (0..nodes.len()).filter(|&node| above[node] && is_inside(node)).collect();
        self.keyed.extend(
            self.paths.iter().map(|path| path.node).chain(self.followers.iter().map(|follower| follower.0)),
        );
        self.keyed.sort_unstable();
        self.keyed.dedup();
        if self.links.is_empty() {
            return Err(Error::new("map", "it leaves no joint of the character to move"));
        }
        match self.keyed.iter().find(|&&node| nodes[node].transform.matrix.is_some()) {
            Some(&node) => Err(Error::new(
                label("node", node, &nodes[node].name),
                "it has a matrix, so it cannot be keyed",
            )),
            None => Ok(self),
        }
    }

    pub fn map(&self) -> Vec<[usize; 2]> {
        let nearest = |Link { between: (nodes, fraction), .. }: &Link| nodes[usize::from(*fraction > 0.5)];
        self.links.iter().map(|(&node, link)| [node, nearest(link)]).collect()
    }

    pub fn run(&self, skeleton: &Skeleton, source: &Source) -> Result<Track> {
        let count = source.frame_count();
        let mut track = Track::new(skeleton, self.keyed.clone(), count, source.clip.seconds_per_frame());
        track.followers.clone_from(&self.followers);
        let (mut frame, mut index) = (Frame::new(skeleton), 0);
        source.each(0..count, |pose| {
            for &node in skeleton.parents_first() {
                skeleton.place(&[node], &frame.locals, &mut frame.world);
                let Some(Link { between: (nodes, fraction), offsets, own_offset }) = self.links.get(&node)
                else {
                    continue;
                };
                let canonical = |end: usize| pose.world[nodes[end]].orientation() * offsets[end];
                let mixed = if *fraction > 0.0 {
                    canonical(0).try_slerp(&canonical(1), *fraction, 1e-9)
                } else {
                    None
                };
                frame.turn_to(
                    node,
                    &(self.turn * mixed.unwrap_or_else(|| canonical(0)) * own_offset.inverse()),
                );
            }
            for Path { node, own, other, offset } in &self.paths {
                let mean = |world: &[Affine], [a, b]: [usize; 2]| {
                    (world[a].translation + world[b].translation) / 2.0
                };
                let wanted = self.turn * mean(&pose.world, *other) * self.scale + offset;
                frame.shift(*node, &(wanted - mean(frame.world.matrices(), *own)));
            }
            track.store(index, &mut frame);
            index += 1;
        })?;
        Ok(track)
    }
}
