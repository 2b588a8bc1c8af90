//! Quaternion signs.
//!
//! `q` and `−q` are one rotation but blend differently, so hosts choose a sign for every influence of
//! every vertex. If no two joints of a vertex have quaternions more than 90° apart, each host's rule
//! leaves all signs alone. So each frame the signs are made to agree along a spanning tree of the joints
//! that share vertices, and the rule is run only on vertices with a pair that is still opposed.

use std::collections::{BinaryHeap, HashMap};

use super::Convention;
use super::packed::{GroupWeights, Pull};
use super::tables::{DUAL, REAL, STRETCH, Tables};
use crate::simd::{BLOCK, Row};

/// A vertex with more influences always gets the rule, as the number of its pairs grows quadratically.
const MOST_PAIRED_INFLUENCES: usize = 32;
/// Flags are two halves: an opposed pair sets the same bit, low for one joint and high for the other.
const HALF: u32 = u64::BITS / 2;

/// Collects how much weight each pair of joints shares.
#[derive(Default)]
pub(super) struct PairCounter {
    shared: HashMap<[u16; 2], f32>,
    crowded: Vec<[u16; 2]>,
}

impl PairCounter {
    pub fn count(&mut self, pulls: &[Pull]) {
        if pulls.len() > MOST_PAIRED_INFLUENCES {
            return self.crowded.push([pulls[0].0, pulls[1].0]);
        }
        for (index, &(a, weight)) in pulls.iter().enumerate() {
            for &(b, other) in &pulls[..index] {
                *self.shared.entry([a.min(b), a.max(b)]).or_default() += (weight * other).abs();
            }
        }
    }

    /// Grows the tree along the heaviest pairs (Prim), which mostly retraces the skeleton.
    pub fn finish(mut self, joint_count: usize) -> Neighbours {
        let mut adjacent = vec![Vec::new(); joint_count];
        for (&[a, b], weight) in &self.shared {
            // The bits of positive floats sort as their values do.
            adjacent[usize::from(a)].push((weight.to_bits(), a, b));
            adjacent[usize::from(b)].push((weight.to_bits(), b, a));
        }
        let mut tree = Vec::new();
        let mut in_tree = vec![false; joint_count];
        let mut frontier = BinaryHeap::new();
        for root in 0..joint_count {
            in_tree[root] = true;
            frontier.extend(adjacent[root].drain(..));
            while let Some((_, from, to)) = frontier.pop() {
                if !std::mem::replace(&mut in_tree[usize::from(to)], true) {
                    tree.push([from, to]);
                    self.shared.remove(&[from.min(to), from.max(to)]);
                    frontier.extend(adjacent[usize::from(to)].drain(..));
                }
            }
        }
        let mut others: Vec<_> = self.shared.into_keys().collect();
        others.sort_unstable();
        self.crowded.sort_unstable();
        self.crowded.dedup();
        self.crowded.shrink_to_fit();
        Neighbours { tree, others, crowded: self.crowded }
    }
}

/// The pairs of joints that share a vertex.
#[derive(Debug, Clone)]
pub(super) struct Neighbours {
    /// Each second joint takes its sign from the first, which has its own by then.
    tree: Vec<[u16; 2]>,
    others: Vec<[u16; 2]>,
    /// Two joints of each vertex whose pairs were not counted.
    crowded: Vec<[u16; 2]>,
}

impl Neighbours {
    /// Aligns the quaternions in `tables`, and flags the pairs that stay opposed.
    pub fn align(&self, tables: &mut Tables) {
        let opposed =
            |rigid: &[Row], [a, b]: [u16; 2]| overlap(&rigid[usize::from(a)], &rigid[usize::from(b)]) < 0.0;
        for &pair in &self.tree {
            if opposed(&tables.rigid, pair) {
                let joint = usize::from(pair[1]);
                let signed = tables.rigid[joint].0[REAL.start..DUAL.end].iter_mut();
                signed.chain(&mut tables.drift[joint].0).for_each(|number| *number = -*number);
            }
        }
        tables.opposition.fill(0);
        tables.any_opposed = false;
        let pairs = self.others.iter().filter(|&&pair| opposed(&tables.rigid, pair)).chain(&self.crowded);
        for (&[a, b], bit) in pairs.zip((0..HALF).cycle()) {
            tables.opposition[usize::from(a)] |= 1 << bit;
            tables.opposition[usize::from(b)] |= 1 << (HALF + bit);
            tables.any_opposed = true;
        }
    }
}

#[inline(always)]
fn overlap(a: &Row, b: &Row) -> f32 {
    a.0[REAL].iter().zip(&b.0[REAL]).map(|(a, b)| a * b).sum()
}

/// Whether the signs of some vertex in the group may need the host's rule.
#[inline(always)]
pub(super) fn is_contested(weights: GroupWeights, tables: &Tables) -> bool {
    tables.any_opposed && weights.any_flags(&tables.opposition, |flags| flags & (flags >> HALF) != 0)
}

/// The weighted sums of the `rigid` and `drift` tables, a row for each vertex.
#[derive(Default)]
pub(super) struct SignedSums {
    pub rigid: [Row; BLOCK],
    pub drift: [Row; BLOCK],
}

/// Blends `count` vertices one by one, choosing each influence's sign as the host does.
#[inline(always)]
pub(super) fn blend_by_rule(weights: GroupWeights, count: usize, tables: &Tables) -> SignedSums {
    let mut sums = SignedSums::default();
    for offset in 0..count {
        let pulls = weights.pulls(offset);
        let heaviest = pulls.clone().reduce(|best, pull| if pull.1 > best.1 { pull } else { best });
        let heaviest = &tables.rigid[heaviest.map_or(0, |pull| pull.0.into())];
        let (mut rigid, mut drift) = (Row::default(), Row::default());
        for (joint, weight) in pulls {
            let (joint_rigid, joint_drift) =
                (&tables.rigid[usize::from(joint)], &tables.drift[usize::from(joint)]);
            let agreement = match tables.convention {
                Convention::Maya => overlap(joint_rigid, heaviest),
                Convention::Blender => overlap(joint_rigid, &rigid),
            };
            let signed = if agreement < 0.0 { -weight } else { weight };
            for column in 0..BLOCK {
                rigid.0[column] +=
                    joint_rigid.0[column] * if column < STRETCH.start { signed } else { weight };
                drift.0[column] += joint_drift.0[column] * signed;
            }
        }
        (sums.rigid[offset], sums.drift[offset]) = (rigid, drift);
    }
    sums
}
