//! Gives each part of the character the canonical frame of the motion's, and its hips the motion's path.
//!
//! ```text
//! character's orientation = world turn · motion's orientation · motion's offset · (character's offset)⁻¹
//! ```

use std::collections::{BTreeMap, HashSet};

use myoform_core::error::{Error, Result, label};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Skeleton, Transform};

use super::source::{Source, is_even};
use super::track::{Frame, Track};
use crate::humanoid::poses::Sampled;
use crate::humanoid::survey::Survey;

/// A keyed scale or translation within this fraction of the one at rest is rounding.
const ROUNDING: f64 = 1e-4;

/// Two of the motion's nodes, and how far the character's lies from the first to the second.
pub(super) type Between = ([usize; 2], f64);

/// How one node of the character follows the motion.
pub(super) struct Link {
    pub between: Between,
    /// The rotation offsets of the motion's two nodes, and of the character's.
    pub offsets: [Quat; 2],
    pub own_offset: Quat,
    /// The ends of the motion's bone, along which the canonical x must point even if position keys move them.
    pub aim: Option<[usize; 2]>,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub(super) enum Position {
    /// The node stays where its parent holds it.
    Fixed,
    /// It moves from there as the motion's does from its stored place, which is `at` in the frame of the node `above`.
    Slides { above: usize, at: Vec3 },
    /// It follows the motion's path in the world, with this offset.
    Travels(Vec3),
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
    pub path: Option<Path>,
    /// The rotation from the motion's world to the character's.
    pub turn: Quat,
    pub scale: f64,
    /// For each of the motion's nodes, the scale that leaves the character's as it is.
    pub unit_scales: Vec<Vec3>,
}

impl Position {
    /// Follows the motion's node `from` as it moves on the node `above`.
    pub fn sliding(motion: &Survey, from: usize, above: Option<usize>) -> Self {
        let on = |above: usize| {
            Some(Self::Slides { above, at: motion.stored[above].inverse()?.apply(&motion.position(from)) })
        };
        above.and_then(on).unwrap_or(Self::Fixed)
    }
}

impl Link {
    pub fn new(from: usize, offset: Quat, own_offset: Quat, position: Position) -> Self {
        Self { between: ([from; 2], 0.0), offsets: [offset; 2], own_offset, aim: None, position }
    }

    /// The place in `between` of the node that it follows most.
    fn nearest(&self) -> usize {
        usize::from(self.between.1 > 0.5)
    }

    fn canonical(&self, pose: &Sampled) -> Quat {
        let (nodes, fraction) = self.between;
        let of = |end: usize| pose.world[nodes[end]].orientation() * self.offsets[end];
        let mixed = (fraction > 0.0)
            .then(|| of(0).try_slerp(&of(1), fraction, 1e-9))
            .flatten()
            .unwrap_or_else(|| of(0));
        let swing = self.aim.and_then(|[from, to]| {
            Quat::rotation_between(&(mixed * Vec3::x()), &(pose.position(to) - pose.position(from)))
        });
        swing.unwrap_or_default() * mixed
    }
}

impl Transfer {
    /// The nodes that get keys: the linked ones, those between them, those in `also`, and those that `rest` turns.
    pub fn keyed(&self, survey: &Survey, rest: &[Transform], also: &[usize]) -> Result<Vec<usize>> {
        if self.links.is_empty() {
            return Err(Error::new("map", "it leaves no joint of the character to move"));
        }
        let moved = || self.links.keys().copied().chain(self.path.iter().map(|path| path.node));
        let has_matrix = |node: &usize| survey.nodes[*node].transform.matrix.is_some();
        if let Some(node) = moved().find(has_matrix) {
            return Err(Error::new(
                label("node", node, &survey.nodes[node].name),
                "it has a matrix, so it cannot be keyed",
            ));
        }
        let between = |node: usize| {
            let count = survey.ancestors(node).position(|above| self.links.contains_key(&above));
            survey.ancestors(node).take(count.unwrap_or(0))
        };
        let is_turned = |&node: &usize| {
            rest[node].rotation.quaternion().angle_to(&survey.nodes[node].transform.rotation.quaternion())
                > ROUNDING
        };
        let all = moved()
            .chain(moved().flat_map(between))
            .chain(also.iter().copied())
            .chain((0..rest.len()).filter(is_turned));
        let mut keyed: Vec<_> = all.filter(|node| !has_matrix(node)).collect();
        keyed.sort_unstable();
        keyed.dedup();
        Ok(keyed)
    }

    pub fn map(&self) -> Vec<[usize; 2]> {
        self.links.iter().map(|(&node, link)| [node, link.between.0[link.nearest()]]).collect()
    }

    pub fn run(
        &self,
        skeleton: &Skeleton,
        rest: &[Transform],
        keyed: Vec<usize>,
        source: &Source,
    ) -> Result<Track> {
        let mut track = Track { frame_time: source.frame_time, nodes: keyed, keys: Vec::new() };
        let mut frame = Frame::new(skeleton, rest);
        // Several joints of a spine may follow one, whose scale must not be applied by each of them.
        let mut taken = HashSet::new();
        let takes_scale = |node: &&usize| {
            self.links.get(node).is_some_and(|link| taken.insert(link.between.0[link.nearest()]))
        };
        let scaled: HashSet<_> = skeleton.parents_first().iter().filter(takes_scale).collect();
        source.each(0..source.frame_count(), |pose| {
            frame.locals.copy_from_slice(rest);
            // An uneven scale waits until the joints below it are turned, as it does in `pose`.
            let mut uneven = Vec::new();
            for &node in skeleton.parents_first() {
                frame.place(&[node]);
                let Some(link) = self.links.get(&node) else { continue };
                match self.scale_ratio(link, pose).filter(|_| scaled.contains(&node)) {
                    Some(ratio) if is_even(&ratio) => frame.locals[node].scale.component_mul_assign(&ratio),
                    ratio => uneven.extend(ratio.map(|ratio| (node, ratio))),
                }
                frame.turn_to(node, &(self.turn * link.canonical(pose) * link.own_offset.inverse()));
                let from = link.between.0[0];
                match link.position {
                    Position::Fixed => {}
                    Position::Slides { above, at } => {
                        let moved = pose.position(from) - pose.world[above].apply(&at);
                        if moved.norm() > ROUNDING * (pose.world[above].linear * at).norm() {
                            frame.shift(node, &(self.turn * moved * self.scale));
                        }
                    }
                    Position::Travels(offset) => {
                        frame.shift(
                            node,
                            &(self.turn * pose.position(from) * self.scale + offset - frame.position(node)),
                        );
                    }
                }
            }
            uneven.iter().for_each(|(node, ratio)| frame.locals[*node].scale.component_mul_assign(ratio));
            if let Some(Path { node, own, other, offset }) = &self.path {
                if !uneven.is_empty() {
                    frame.place_all();
                }
                let mean = |world: &[Affine], [a, b]: [usize; 2]| {
                    (world[a].translation + world[b].translation) / 2.0
                };
                let wanted = self.turn * mean(&pose.world, *other) * self.scale + offset;
                frame.shift(*node, &(wanted - mean(frame.world.matrices(), *own)));
            }
            track.push(&frame.locals);
        })?;
        Ok(track)
    }

    /// By how much the motion scales a link's node, along the axes of the character's, if it does.
    fn scale_ratio(&self, link: &Link, pose: &Sampled) -> Option<Vec3> {
        let from = link.between.0[link.nearest()];
        let ratio = pose.locals.get(from)?.scale.component_div(&self.unit_scales[from]);
        let is_scaled = ratio.add_scalar(-1.0).amax() > ROUNDING && ratio.sum().is_finite();
        is_scaled.then(|| {
            let axes =
                (link.own_offset * link.offsets[link.nearest()].inverse()).to_rotation_matrix().into_inner();
            axes.component_mul(&axes) * ratio
        })
    }
}
