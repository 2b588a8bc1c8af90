//! The parts of a humanoid: its limbs by name, and the rest by where they hang.

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Anatomy, Node};

use crate::humanoid::poses::Sampled;
use crate::humanoid::{Humanoid, parse};

const FINGERS: [&[&str]; 5] = [&["thumb"], &["index"], &["middle", "mid"], &["ring"], &["pinky", "little"]];
/// Bones inside the hand, which many skeletons lack.
const PALM: [&str; 3] = ["inhand", "metacarpal", "palm"];
const TOES: [&str; 2] = ["toe", "ball"];

/// Left comes before right.
pub(super) struct Body {
    pub limbs: Humanoid,
    /// From the hips to the chest, which carries the arms.
    pub spine: Vec<usize>,
    /// From the chest to the head.
    pub neck: Vec<usize>,
    pub clavicles: [Option<usize>; 2],
    pub toes: [Option<usize>; 2],
    /// From the thumb on, each with its three joints, if it has them all.
    pub fingers: [[Option<[usize; 3]>; 5]; 2],
}

impl Body {
    /// `None` unless the limbs hang from one trunk.
    pub fn new(limbs: Humanoid, nodes: &[Node], anatomy: &Anatomy) -> Option<Self> {
        let Humanoid { arms, legs, head } = limbs;
        let is_above = |upper: usize, node: usize| anatomy.lineage(node).skip(1).any(|other| other == upper);
        let chest = anatomy.fork(arms[0][0], arms[1][0])?;
        let hips = anatomy.fork(chest, anatomy.fork(legs[0][0], legs[1][0])?)?;
        let hangs = |&[upper, middle, end]: &[usize; 3]| {
            is_above(hips, upper) && is_above(upper, middle) && is_above(middle, end)
        };
        if !arms.iter().chain(&legs).all(hangs) {
            return None;
        }
        let chain = |top: usize, end: usize| -> Vec<_> {
            [top].into_iter().chain(anatomy.below(top, end).into_iter().rev()).collect()
        };
        let named_below = |top: usize, wanted: &[&str], unwanted: &[&str]| {
            let (mut found, mut next) = (Vec::new(), 0);
            let mut queue = anatomy.child_joints[top].clone();
            while let Some(&node) = queue.get(next) {
                let name = parse(&nodes[node].name).1;
                let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
                // Each one found must carry the next.
                if has(wanted) && !has(unwanted) && found.last().is_none_or(|&last| is_above(last, node)) {
                    found.push(node);
                }
                queue.extend(&anatomy.child_joints[node]);
                next += 1;
            }
            found
        };
        Some(Self {
            limbs,
            spine: chain(hips, chest),
            neck: chain(chest, head.filter(|&head| is_above(chest, head)).unwrap_or(chest)),
            clavicles: arms.map(|arm| anatomy.below(chest, arm[0]).get(1..).and_then(<[_]>::last).copied()),
            toes: legs.map(|leg| named_below(leg[2], &TOES, &[]).first().copied()),
            fingers: arms
                .map(|arm| FINGERS.map(|names| named_below(arm[2], names, &PALM).first_chunk().copied())),
        })
    }

    /// Halfway between the tops of two limbs.
    pub fn between(limbs: &[[usize; 3]; 2], pose: &Sampled) -> Vec3 {
        (pose.world[limbs[0][0]].translation + pose.world[limbs[1][0]].translation) / 2.0
    }

    /// From the hips to the shoulders.
    pub fn trunk(&self, pose: &Sampled) -> Vec3 {
        Self::between(&self.limbs.arms, pose) - Self::between(&self.limbs.legs, pose)
    }

    /// Its length.
    pub fn leg(&self, side: usize, pose: &Sampled) -> f64 {
        let [hip, knee, ankle] = self.limbs.legs[side].map(|node| pose.world[node].translation);
        (hip - knee).norm() + (knee - ankle).norm()
    }

    pub fn mean_leg(&self, pose: &Sampled) -> f64 {
        (self.leg(0, pose) + self.leg(1, pose)) / 2.0
    }
}
