//! Gives each part of the character the attitude of the motion's, and its hips the motion's path.

use std::collections::{BTreeMap, HashMap};

use myoform_core::error::{Error, Result, label};
use myoform_core::math::{Affine, Quat, Vec3, rotation_between};
use myoform_core::scene::Axis;
use myoform_core::skeleton::{Anatomy, Skeleton};

use super::Retargeter;
use super::feet::Gait;
use super::pairing::{self, Map};
use super::source::Source;
use super::track::{Frame, Track};

/// Two of the motion's nodes, and how far the character's lies from the first to the second.
pub(super) type Between = ([usize; 2], f64);

pub(super) struct Link {
    pub between: Between,
    /// Of the motion's two nodes.
    pub fits: [Quat; 2],
    pub own_fit: Quat,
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
    /// From the motion's world to the character's.
    pub turn: Quat,
    pub scale: f64,
    /// The nodes that get keys.
    pub keyed: Vec<usize>,
    pub twins: Vec<(usize, usize, Affine)>,
    pub gait: Option<Gait>,
}

impl Transfer {
    pub fn new(character: &Retargeter, anatomy: &Anatomy, source: &Source, map: &Map) -> Result<Self> {
        let (nodes, other_anatomy) = (&character.scene.nodes[..], Anatomy::new(&source.skeleton));
        pairing::check(map, nodes, &source.scene.nodes)?;
        let sides = [(nodes, anatomy), (&source.scene.nodes[..], &other_anatomy)];
        let mut transfer = match pairing::bodies(sides[0], sides[1], map) {
            Some(bodies) => Self::humanoid(character, source, [anatomy, &other_anatomy], bodies, map)?,
            None => Self::plain(character, source, anatomy, &pairing::namesakes(sides[0], sides[1], map)?),
        };
        // Clean-up may turn whatever lies between two joints that move.
        let above = anatomy.with_ancestors(transfer.links.keys().copied());
        let is_inside = |node: usize| anatomy.lineage(node).any(|node| transfer.links.contains_key(&node));
        transfer.keyed = (0..nodes.len()).filter(|&node| above[node] && is_inside(node)).collect();
        transfer.keyed.extend(
            transfer.paths.iter().map(|path| path.node).chain(transfer.twins.iter().map(|twin| twin.0)),
        );
        transfer.keyed.sort_unstable();
        transfer.keyed.dedup();
        if transfer.links.is_empty() {
            return Err(Error::new("map", "it leaves no joint of the character to move"));
        }
        match transfer.keyed.iter().find(|&&node| nodes[node].transform.matrix.is_some()) {
            Some(&node) => Err(Error::new(
                label("node", node, &nodes[node].name),
                "it has a matrix, so it cannot be keyed",
            )),
            None => Ok(transfer),
        }
    }

    /// Each joint turns from the stored pose as its counterpart does.
    fn plain(character: &Retargeter, source: &Source, anatomy: &Anatomy, pairs: &[[usize; 2]]) -> Self {
        let (own, other) = (anatomy.matrices(), source.stored().world);
        let ups = [source.scene.up, character.scene.up].map(|up| up.map(Axis::direction));
        let turn = ups[0].zip(ups[1]).map_or_else(Quat::identity, |(from, to)| rotation_between(&from, &to));
        let counterparts: HashMap<_, _> = pairs.iter().map(|&[node, source]| (node, source)).collect();
        let (mut lengths, mut paths, mut links) = ([0.0; 2], Vec::new(), BTreeMap::new());
        for &[node, from] in pairs {
            let fit = (turn * other[from].orientation()).inverse();
            links.insert(
                node,
                Link {
                    between: ([from; 2], 0.0),
                    fits: [fit; 2],
                    own_fit: own[node].orientation().inverse(),
                },
            );
            match anatomy.lineage(node).skip(1).find_map(|above| Some((above, *counterparts.get(&above)?))) {
                Some((above, other_above)) => {
                    lengths[0] += (own[node].translation - own[above].translation).norm();
                    lengths[1] += (other[from].translation - other[other_above].translation).norm();
                }
                None => paths.push(Path { node, own: [node; 2], other: [from; 2], offset: Vec3::zeros() }),
            }
        }
        let scale = Some(lengths[0] / lengths[1]).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        Self { links, paths, turn, scale, keyed: Vec::new(), twins: Vec::new(), gait: None }
    }

    pub fn map(&self) -> Vec<[usize; 2]> {
        let nearest = |Link { between: (nodes, share), .. }: &Link| nodes[usize::from(*share > 0.5)];
        self.links.iter().map(|(&node, link)| [node, nearest(link)]).collect()
    }

    pub fn run(&self, skeleton: &Skeleton, source: &Source) -> Result<Track> {
        let count = source.frame_count();
        let mut track = Track::new(skeleton, self.keyed.clone(), count, source.clip.seconds_per_frame());
        track.twins.clone_from(&self.twins);
        let (mut frame, mut index) = (Frame::new(skeleton), 0);
        source.each(0..count, |pose| {
            for &node in skeleton.parents_first() {
                skeleton.place(&[node], &frame.locals, &mut frame.world);
                let Some(Link { between: (nodes, share), fits, own_fit }) = self.links.get(&node) else {
                    continue;
                };
                let attitude = |end: usize| pose.world[nodes[end]].orientation() * fits[end];
                let mixed =
                    if *share > 0.0 { attitude(0).try_slerp(&attitude(1), *share, 1e-9) } else { None };
                frame.turn_to(node, &(self.turn * mixed.unwrap_or_else(|| attitude(0)) * own_fit.inverse()));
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
