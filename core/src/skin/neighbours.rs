//! Finds the few vertices whose quaternion signs must be checked one by one.
//!
//! `q` and `−q` are one rotation but blend differently, so hosts choose a sign for every influence of
//! every vertex. If no two joints of a vertex have quaternions more than 90° apart, each host's rule
//! leaves all signs alone. So each frame the signs are made to agree along a spanning tree of the joints
//! that share vertices, and the rule is run only on vertices with a pair that is still opposed.

use std::collections::{BinaryHeap, HashMap};
use std::iter::repeat;

use myoform_kernels::Row;
use myoform_kernels::skin::{DUAL, Influence, OPPOSITION, REAL, Tables};

/// A vertex with more influences always gets the rule, as the number of its pairs grows quadratically.
const MAX_PAIRED_INFLUENCES: usize = 32;

/// Collects how much weight each pair of joints shares.
#[derive(Default)]
pub(super) struct PairCounter {
    shared: HashMap<[u16; 2], f32>,
    crowded: Vec<[u16; 2]>,
}

impl PairCounter {
    pub fn count(&mut self, influences: &[Influence]) {
        if influences.len() > MAX_PAIRED_INFLUENCES {
            return self.crowded.push([influences[0].0, influences[1].0]);
        }
        for (index, &(a, weight)) in influences.iter().enumerate() {
            for &(b, other) in &influences[..index] {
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
    /// Aligns the quaternions in `tables`, and flags the pairs that stay opposed. Returns whether any do.
    pub fn align(&self, tables: &mut Tables) -> bool {
        let opposed = |rigid: &[Row], [a, b]: [u16; 2]| {
            quaternion_dot(&rigid[usize::from(a)], &rigid[usize::from(b)]) < 0.0
        };
        for &pair in &self.tree {
            if opposed(&tables.rigid, pair) {
                let joint = usize::from(pair[1]);
                let signed = tables.rigid[joint].0[REAL.start..DUAL.end].iter_mut();
                signed.chain(&mut tables.dual_gradients[joint].0).for_each(|number| *number = -*number);
            }
        }
        let mut any_opposed = false;
        for (&pair, always) in
            self.others.iter().zip(repeat(false)).chain(self.crowded.iter().zip(repeat(true)))
        {
            if always || opposed(&tables.rigid, pair) {
                any_opposed = true;
                for (joint, column) in pair.into_iter().zip(OPPOSITION) {
                    // Each joint's flag differs, so that a negative weight does not cancel a positive one.
                    tables.rigid[usize::from(joint)].0[column] = (f32::from(joint) + 2.0).sqrt();
                }
            }
        }
        any_opposed
    }
}

fn quaternion_dot(a: &Row, b: &Row) -> f32 {
    a.0[REAL].iter().zip(&b.0[REAL]).map(|(a, b)| a * b).sum()
}
