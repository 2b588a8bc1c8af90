//! Weights packed in blocks of sixteen vertices, and the weighted sums over them.
//!
//! Neighbouring vertices mostly share their joints, so a *dense* block lists each joint once, with a row
//! of sixteen weights. Where they share too few, a *sparse* block lists each vertex's own joints.

#![expect(unsafe_code, reason = "the innermost loops look joints up without a bounds check")]

use fearless_simd::prelude::*;

use super::Influence;
use crate::simd::{BLOCK, Lanes, Row};

/// Below this sum a vertex counts as having no weight.
const LEAST_TOTAL_WEIGHT: f64 = 1e-12;

#[derive(Debug, Clone)]
pub(super) struct PackedWeights {
    blocks: Vec<Header>,
    /// Dense: a row per joint. Sparse: row `k` holds each vertex's `k`-th weight.
    weights: Vec<Row>,
    /// Dense: one per row. Sparse: sixteen per row. None exceeds `rest_joint`.
    joints: Vec<u16>,
    /// Dense only: entry `k` holds the row of each vertex's `k`-th influence, on which signs can depend.
    host_order: Vec<[u8; BLOCK]>,
    /// An extra joint that never moves, for vertices without weight and for padding.
    rest_joint: u16,
}

#[derive(Debug, Clone, Copy)]
struct Header {
    first_row: u32,
    first_joint: u32,
    first_order: u32,
    rows: u16,
    /// Zero marks a sparse block.
    orders: u16,
}

/// A joint and its normalised weight.
pub(super) type Pull = (u16, f32);

/// Merges repeated joints, drops zeros and normalises. `places` is all `None`, one for each joint.
pub(super) fn normalise(influences: &[Influence], places: &mut [Option<u16>], pulls: &mut Vec<Pull>) {
    pulls.clear();
    let total: f64 = influences.iter().map(|influence| f64::from(influence.weight)).sum();
    if total < LEAST_TOTAL_WEIGHT {
        return;
    }
    for influence in influences.iter().filter(|influence| influence.weight != 0.0) {
        let place = *places[influence.joint as usize].get_or_insert_with(|| {
            pulls.push((influence.joint as u16, 0.0));
            (pulls.len() - 1) as u16
        });
        pulls[usize::from(place)].1 += (f64::from(influence.weight) / total) as f32;
    }
    pulls.iter().for_each(|&(joint, _)| places[usize::from(joint)] = None);
}

impl PackedWeights {
    pub fn new(joint_count: u16) -> Self {
        let (blocks, weights, joints, host_order) = Default::default();
        Self { blocks, weights, joints, host_order, rest_joint: joint_count }
    }

    /// Adds a block. Returns `None` if the skin has outgrown the headers' 32-bit offsets.
    pub fn push(&mut self, vertices: &[Vec<Pull>; BLOCK]) -> Option<()> {
        let at_rest = [(self.rest_joint, 1.0)];
        let vertices = vertices.each_ref().map(|pulls| if pulls.is_empty() { &at_rest[..] } else { pulls });
        let slots = vertices.iter().map(|pulls| pulls.len()).max()?;
        let mut joints: Vec<u16> =
            vertices.iter().flat_map(|pulls| pulls.iter().map(|pull| pull.0)).collect();
        joints.sort_unstable();
        joints.dedup();
        assert!(joints.last() <= Some(&self.rest_joint), "the kernels rely on this");

        // Dense is faster well beyond this, but the limit keeps four influences within 48 bytes a vertex.
        let dense = joints.len() <= (slots.max(4) * 9 / 4).min(usize::from(u8::MAX));
        let rows = if dense { joints.len() } else { slots };
        let (first_row, first_joint, first_order) =
            (self.weights.len(), self.joints.len(), self.host_order.len());
        self.blocks.push(Header {
            first_row: first_row.try_into().ok()?,
            first_joint: first_joint.try_into().ok()?,
            first_order: first_order.try_into().ok()?,
            rows: rows as u16,
            orders: if dense { slots as u16 } else { 0 },
        });
        self.weights.resize(first_row + rows, Row::default());
        if dense {
            self.joints.extend(&joints);
            self.host_order.resize(first_order + slots, [u8::MAX; BLOCK]);
        } else {
            self.joints.resize(first_joint + slots * BLOCK, self.rest_joint);
        }
        for (lane, pulls) in vertices.iter().enumerate() {
            for (slot, &(joint, weight)) in pulls.iter().enumerate() {
                if dense {
                    let row = joints.partition_point(|&other| other < joint);
                    self.weights[first_row + row].0[lane] = weight;
                    self.host_order[first_order + slot][lane] = row as u8;
                } else {
                    self.weights[first_row + slot].0[lane] = weight;
                    self.joints[first_joint + slot * BLOCK + lane] = joint;
                }
            }
        }
        Some(())
    }

    pub fn shrink_to_fit(&mut self) {
        self.blocks.shrink_to_fit();
        self.weights.shrink_to_fit();
        self.joints.shrink_to_fit();
        self.host_order.shrink_to_fit();
    }

    /// The weights of one register of vertices, from `first` on.
    #[inline(always)]
    pub fn group(&self, first: usize) -> GroupWeights<'_> {
        let header = self.blocks[first / BLOCK];
        let rows = usize::from(header.rows);
        let joints = if header.orders > 0 { rows } else { rows * BLOCK };
        GroupWeights {
            packed: self,
            header,
            first_lane: first % BLOCK,
            weights: &self.weights[header.first_row as usize..header.first_row as usize + rows],
            joints: &self.joints[header.first_joint as usize..header.first_joint as usize + joints],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct GroupWeights<'a> {
    packed: &'a PackedWeights,
    header: Header,
    first_lane: usize,
    weights: &'a [Row],
    joints: &'a [u16],
}

impl<'a> GroupWeights<'a> {
    /// For each vertex, the weighted sum of the first `N` numbers in its joints' rows of `table`.
    #[inline(always)]
    pub fn blend<S: Lanes, const N: usize>(self, simd: S, table: &[Row]) -> [S::f32s; N] {
        assert!(usize::from(self.packed.rest_joint) < table.len());
        // SAFETY: `push` admits no joint above `rest_joint`, for which the table has a row.
        let entry = |joint: u16| unsafe { &table.get_unchecked(usize::from(joint)).0 };
        // Already a multiple of the width; saying so removes the bounds checks below.
        let first_lane = self.first_lane % BLOCK / S::WIDTH * S::WIDTH;

        let mut sums = [simd.splat(0.0); N];
        if self.header.orders > 0 {
            for (row, &joint) in self.weights.iter().zip(self.joints) {
                let weights = simd.load(&row.0[first_lane..]);
                for (sum, &number) in sums.iter_mut().zip(entry(joint)) {
                    *sum = weights.mul_add(number, *sum);
                }
            }
            return sums;
        }
        for part in 0..N.div_ceil(S::WIDTH) {
            let column = part * S::WIDTH;
            let mut by_vertex = [simd.splat(0.0); BLOCK];
            for (row, joints) in self.weights.iter().zip(self.joints.as_chunks::<BLOCK>().0) {
                for (offset, sum) in by_vertex[..S::WIDTH].iter_mut().enumerate() {
                    let lane = first_lane + offset;
                    *sum = simd.load(&entry(joints[lane])[column..]).mul_add(row.0[lane], *sum);
                }
            }
            let count = S::WIDTH.min(N - column);
            sums[column..column + count].copy_from_slice(&simd.transpose(by_vertex)[..count]);
        }
        sums
    }

    /// Whether `test` passes the union of the `flags` of any one vertex's joints. May err towards yes.
    #[inline(always)]
    pub fn any_flags(self, flags: &[u64], test: impl Fn(u64) -> bool) -> bool {
        let union = |union: u64, &joint: &u16| union | flags[usize::from(joint)];
        test(self.joints.iter().fold(0, union))
            && (self.header.orders > 0
                || (0..BLOCK).any(|lane| test(self.joints[lane..].iter().step_by(BLOCK).fold(0, union))))
    }

    /// The joints and weights of the group's vertex `offset`, in the host's order.
    #[inline(always)]
    pub fn pulls(self, offset: usize) -> impl Iterator<Item = Pull> + Clone + use<'a> {
        let lane = self.first_lane + offset;
        let order = &self.packed.host_order[self.header.first_order as usize..][..self.header.orders.into()];
        let slots = if order.is_empty() { self.weights.len() } else { order.len() };
        (0..slots).map_while(move |slot| match order.get(slot) {
            Some(rows) => {
                let row = usize::from(rows[lane]);
                Some((*self.joints.get(row)?, self.weights[row].0[lane]))
            }
            None => Some((self.joints[slot * BLOCK + lane], self.weights[slot].0[lane])),
        })
    }
}
