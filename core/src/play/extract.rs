//! Takes the root motion out of a clip.

use std::f64::consts::TAU;

use super::binding::Binding;
use super::plain::Plain;
use super::player::Player;
use super::root::{Motion, RootMotion};
use crate::error::{Error, Result, check_index};
use crate::math::{Affine, Bounds, Quat, Vec3};
use crate::skeleton::{NodeKind, Transform, WorldPose};

/// The joints below a root span at least this fraction of the skeleton's height and size. With less, a spine or a head
/// would pass for it.
const MIN_SPAN: f64 = 0.6;
/// The heading is measured this many times a second, and at most this many times in all.
const HEADING_RATE: f64 = 30.0;
const MAX_HEADINGS: usize = 100_000;
/// It is averaged over this many measurements to either side, which covers a step's sway.
const HEADING_WINDOW: usize = 30;
/// A root that has tilted by more than a right angle has no heading to speak of. This is the squared cosine of half of
/// that.
const MIN_UPRIGHT: f64 = 0.5;

pub(super) struct Root {
    pub node: usize,
    pub up: Vec3,
    parts: RootMotion,
    /// The root, and the other nodes that travel by themselves, as the feet of an IK rig do.
    carried: Vec<usize>,
    first_height: f64,
    /// At even times from the clip's start to its end.
    headings: Vec<f64>,
}

impl Root {
    /// `None` if nothing is asked for, or if the clip does not move the character.
    pub fn new(
        player: &Player,
        binding: &mut Binding,
        parts: RootMotion,
        chosen: Option<usize>,
    ) -> Result<Option<Self>> {
        chosen.map(|node| check_index("root node", node, player.nodes.len())).transpose()?;
        if parts == RootMotion::default() {
            return Ok(None);
        }
        let up =
            player.up.ok_or_else(|| Error::new("root motion", "the rig does not say which way is up"))?;
        let mut moving =
            Vec::from_iter(binding.nodes.iter().map(|bound| (bound.own, bound.moves, bound.turns)));
        moving.sort_by_key(|&(node, ..)| player.subtrees[node].start);
        let candidates = moving.iter().filter(|&&(_, moves, turns)| moves || turns && parts.heading);
        let found = || candidates.map(|&(node, ..)| node).find(|&node| carries_the_body(player, node, &up));
        let Some(node) = chosen.or_else(found) else { return Ok(None) };
        let mut carried = vec![node];
        for &(other, ..) in moving.iter().filter(|(_, moves, _)| *moves) {
            let is_carried = player.follows(other, node) || player.follows(other, carried[carried.len() - 1]);
            carried.extend((!is_carried && !player.follows(node, other)).then_some(other));
        }

        let (clip, mut world) = (binding.clip, player.skeleton.world_pose());
        let mut at = |fraction: f64| {
            let (locals, _) = binding.sample(clip.start + (clip.end - clip.start) * fraction);
            player.skeleton.place(player.skeleton.parents_first(), &locals, &mut world);
            world.matrices()[node]
        };
        let (first, steps) =
            (at(0.0), (((clip.end - clip.start) * HEADING_RATE).ceil() as usize).clamp(1, MAX_HEADINGS));
        let from_stored = player.stored_model[node].orientation().inverse();
        let turns = (0..=steps).map(|step| at(step as f64 / steps as f64).orientation() * from_stored);
        let headings = if parts.heading { smooth(&unwrap_headings(turns, &up)) } else { vec![0.0; 2] };
        Ok(Some(Self { node, up, parts, carried, first_height: first.translation.dot(&up), headings }))
    }

    /// Takes the motion at a fraction of the clip out of placed `locals`. Returns it, and the matrices that should be left.
    pub fn take_out(
        &self,
        player: &Player,
        fraction: f64,
        locals: &mut [Transform],
        world: &WorldPose,
    ) -> (Motion, Vec<Affine>) {
        let (Player { skeleton, nodes, .. }, mut model) = (player, world.matrices().to_vec());
        let motion = self.motion(player, fraction, &model[self.node].translation);
        let back = motion.inverse(&self.up);
        let back = Affine {
            linear: back.rotation(&self.up).to_rotation_matrix().into_inner(),
            translation: back.translation,
        };
        for &node in &self.carried {
            // In the parent's frame, which may scale or mirror.
            let parent = nodes[node].parent.map(|parent| model[parent]).unwrap_or_default();
            let own = parent.inverse().map_or(back, |inverse| inverse * back * parent);
            let mut plain = Plain::fold(skeleton, node, &nodes[node], &locals[node]);
            (plain.translation, plain.rotation) =
                (own.apply(&plain.translation), own.orientation() * plain.rotation);
            locals[node] = plain.unfold(skeleton, node, &nodes[node]);
            player.links[player.subtrees[node].clone()]
                .iter()
                .for_each(|link| model[link.joint()] = back * model[link.joint()]);
        }
        (motion, model)
    }

    fn motion(&self, player: &Player, fraction: f64, place: &Vec3) -> Motion {
        let Self { parts, up, headings, .. } = self;
        let position = fraction.clamp(0.0, 1.0) * (headings.len() - 1) as f64;
        let step = (position as usize).min(headings.len() - 2);
        let turn = headings[step] + (headings[step + 1] - headings[step]) * (position - step as f64);
        let on_ground = |point: &Vec3| point - up * point.dot(up);
        let (home, turned) =
            (on_ground(&player.stored_model[self.node].translation), Motion { turn, ..Motion::default() });
        let rise = if parts.height { up * (place.dot(up) - self.first_height) } else { Vec3::zeros() };
        Motion {
            translation: if parts.travel { on_ground(place) } else { home } - turned.rotation(up) * home
                + rise,
            turn,
        }
    }
}

fn carries_the_body(player: &Player, node: usize, up: &Vec3) -> bool {
    let has_joints = player.nodes.iter().any(|node| node.kind == NodeKind::Joint);
    let span = |links: std::ops::Range<usize>| {
        let nodes = player.links[links].iter().map(|link| link.joint());
        let joints = nodes.filter(|&node| !has_joints || player.nodes[node].kind == NodeKind::Joint);
        let Bounds { low, high } = Bounds::of(joints.map(|node| player.stored_model[node].translation));
        high - low
    };
    let (own, whole) = (span(player.subtrees[node].clone()), span(0..player.links.len()));
    own.norm() >= MIN_SPAN * whole.norm() && own.dot(up).abs() >= MIN_SPAN * whole.dot(up).abs()
}

/// The twist of each rotation about `up`, without jumps. It holds while the root is upside down.
fn unwrap_headings(turns: impl Iterator<Item = Quat>, up: &Vec3) -> Vec<f64> {
    let (mut last, mut total) = (None, 0.0);
    let each = turns.map(|turn| {
        let (sin, cos) = (turn.imag().dot(up), turn.w);
        if sin * sin + cos * cos >= MIN_UPRIGHT {
            let angle = 2.0 * sin.atan2(cos);
            let change = angle - last.replace(angle).unwrap_or(angle);
            total += change - TAU * (change / TAU).round();
        }
        total
    });
    each.collect()
}

/// Keeps the whole turn, and averages what an even turn leaves over, as if the clip looped. The first stays 0.
fn smooth(headings: &[f64]) -> Vec<f64> {
    let steps = headings.len() - 1;
    let even = |step: usize| headings[steps] * step as f64 / steps as f64;
    let mean = |step: usize| {
        let around = (1..2 * HEADING_WINDOW).map(|offset| {
            let other = (step + offset + (steps - 1) * HEADING_WINDOW) % steps;
            (HEADING_WINDOW - offset.abs_diff(HEADING_WINDOW)) as f64 * (headings[other] - even(other))
        });
        around.sum::<f64>() / HEADING_WINDOW.pow(2) as f64
    };
    let first = mean(0);
    (0..=steps).map(|step| even(step) + mean(step) - first).collect()
}
