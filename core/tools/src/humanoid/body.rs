//! The parts of a humanoid: its limbs by name, and the rest by where they hang.

use std::collections::VecDeque;

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Anatomy, Node};

use super::fingers;
use super::limbs::Humanoid;
use super::names::parse;
use super::poses::Sampled;

const TOES: [&str; 2] = ["toe", "ball"];

/// The nodes of a humanoid's parts. In each pair, left comes before right.
pub(crate) struct Body {
    pub limbs: Humanoid,
    /// The joints from the hips to the chest, which carries the arms.
    pub spine: Vec<usize>,
    /// The joints from the chest to the head.
    pub neck: Vec<usize>,
    pub clavicles: [Option<usize>; 2],
    pub toes: [Option<usize>; 2],
    /// The three joints of each finger, thumb first. A finger with fewer joints is `None`.
    pub fingers: [[Option<[usize; 3]>; 5]; 2],
}

impl Body {
    /// `None` unless the limbs hang from one trunk.
    pub fn new(limbs: Humanoid, nodes: &[Node], anatomy: &Anatomy) -> Option<Self> {
        let Humanoid { arms, legs, head } = limbs;
        let chest = anatomy.common_ancestor(arms[0][0], arms[1][0])?;
        let hips = anatomy.common_ancestor(chest, anatomy.common_ancestor(legs[0][0], legs[1][0])?)?;
        let hangs = |&[upper, middle, end]: &[usize; 3]| {
            anatomy.is_above(hips, upper) && anatomy.is_above(upper, middle) && anatomy.is_above(middle, end)
        };
        if !arms.iter().chain(&legs).all(hangs) {
            return None;
        }
        let chain = |top: usize, end: usize| -> Vec<_> {
            [top].into_iter().chain(anatomy.below(top, end).into_iter().rev()).collect()
        };
        // The search is breadth first, so it finds the toe's base and not its tip.
        let toe = |ankle: usize| {
            let mut queue = VecDeque::from(anatomy.child_joints[ankle].clone());
            while let Some(node) = queue.pop_front() {
                if TOES.iter().any(|word| parse(&nodes[node].name).1.contains(word)) {
                    return Some(node);
                }
                queue.extend(&anatomy.child_joints[node]);
            }
            None
        };
        Some(Self {
            limbs,
            spine: chain(hips, chest),
            neck: chain(chest, head.filter(|&head| anatomy.is_above(chest, head)).unwrap_or(chest)),
            clavicles: arms.map(|arm| anatomy.below(chest, arm[0]).get(1..).and_then(<[_]>::last).copied()),
            toes: legs.map(|leg| toe(leg[2])),
            fingers: arms.map(|arm| fingers::on_wrist(arm[2], nodes, anatomy)),
        })
    }

    /// The point halfway between the two shoulders or the two hips.
    pub fn between(limbs: &[[usize; 3]; 2], pose: &Sampled) -> Vec3 {
        (pose.world[limbs[0][0]].translation + pose.world[limbs[1][0]].translation) / 2.0
    }

    /// The vector from the hips to the shoulders.
    pub fn trunk(&self, pose: &Sampled) -> Vec3 {
        Self::between(&self.limbs.arms, pose) - Self::between(&self.limbs.legs, pose)
    }

    /// The length of a leg.
    pub fn leg(&self, side: usize, pose: &Sampled) -> f64 {
        let [hip, knee, ankle] = self.limbs.legs[side].map(|node| pose.world[node].translation);
        (hip - knee).norm() + (knee - ankle).norm()
    }

    pub fn mean_leg(&self, pose: &Sampled) -> f64 {
        (self.leg(0, pose) + self.leg(1, pose)) / 2.0
    }
}
