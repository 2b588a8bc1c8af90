//! Grows a symmetry map outwards from one pair of sites, best first.
//!
//! A site's counterpart lies next to those of its neighbours. Topology alone would not do, because exporters cut the
//! quads of the two sides along different diagonals. So the neighbours also predict its position: asymmetry changes
//! little from one vertex to the next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use myoform_core::math::Vec3;

use super::graph::Graph;

/// The cost of a match that no paired neighbour agrees with, beside at most 1 for its distance from the prediction.
/// More follows the triangulation off by a vertex, and less follows noise in the positions.
const DISAGREEMENT: f64 = 0.6;
/// The cost of a match that rests on one neighbour; it halves with two. It makes the front fill its bays first.
const THIN_EVIDENCE: f64 = 0.4;
/// Costs are ordered as whole multiples of this.
const COST_STEP: f64 = 1e-6;

/// A partial pairing of sites.
pub(super) struct Growth<'a> {
    graph: &'a Graph,
    pub pairs: Vec<Option<u32>>,
    /// The sites that the last growth paired.
    pub grown: Vec<u32>,
}

impl<'a> Growth<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, pairs: vec![None; graph.points.len()], grown: Vec::new() }
    }

    /// Pairs up to about `limit` sites, starting with `seed`, and returns the mean cost of the matches.
    pub fn grow(&mut self, seed: [u32; 2], limit: usize) -> f64 {
        self.grown.clear();
        let (mut front, mut total, mut count) = (BinaryHeap::new(), 0.0, 0.0);
        self.join(seed, &mut front);
        while let Some(Reverse((queued, site))) = front.pop().filter(|_| self.grown.len() < limit) {
            let Some((cost, other)) = self.best_match(site) else { continue };
            if rank(cost) > queued {
                front.push(Reverse((rank(cost), site)));
                continue;
            }
            (total, count) = (total + cost, count + 1.0);
            self.join([site, other], &mut front);
        }
        total / f64::max(count, 1.0)
    }

    /// Takes the last growth back.
    pub fn undo(&mut self) {
        self.grown.drain(..).for_each(|site| self.pairs[site as usize] = None);
    }

    /// The share of a paired site's neighbours whose counterparts are neighbours of its own.
    pub fn agreement(&self, site: u32) -> f64 {
        let ring = self.graph.ring(site);
        let Some(theirs) = self.pairs[site as usize].map(|other| self.graph.ring(other)) else { return 0.0 };
        let agreeing =
            ring.iter().filter_map(|&own| self.pairs[own as usize]).filter(|own| theirs.contains(own));
        if ring.is_empty() { 1.0 } else { agreeing.count() as f64 / ring.len() as f64 }
    }

    fn join(&mut self, [site, other]: [u32; 2], front: &mut BinaryHeap<Reverse<(u64, u32)>>) {
        (self.pairs[site as usize], self.pairs[other as usize]) = (Some(other), Some(site));
        self.grown.extend([site, other]);
        for &next in self.graph.ring(site) {
            front.extend(self.best_match(next).map(|(cost, _)| Reverse((rank(cost), next))));
        }
    }

    /// The cheapest free counterpart for a free site, with its cost.
    fn best_match(&self, site: u32) -> Option<(f64, u32)> {
        // The sites of a fan are judged by this many of their neighbours, so that each costs a bounded time.
        const MAX_NEIGHBOURS: usize = 16;
        let graph = self.graph;
        let ring = graph.ring(site).iter().take_while(|_| self.pairs[site as usize].is_none());
        let known: Vec<_> =
            ring.filter_map(|&own| Some([own, self.pairs[own as usize]?])).take(MAX_NEIGHBOURS).collect();
        let (mut asymmetry, mut weights) = (Vec3::zeros(), 0.0);
        for &[own, theirs] in &known {
            let weight = (graph.point(own) - graph.point(site)).norm_squared().recip();
            asymmetry += (graph.point(theirs) - graph.reflect(graph.point(own))) * weight;
            weights += weight;
        }
        let (predicted, spacing) =
            (graph.reflect(graph.point(site)) + asymmetry / weights, graph.spacing(site));
        let candidates =
            known.iter().flat_map(|&[_, theirs]| graph.ring(theirs).iter().take(4 * MAX_NEIGHBOURS));
        let costs = candidates.filter(|&&other| self.pairs[other as usize].is_none()).map(|&other| {
            let miss = (graph.point(other) - predicted).norm();
            let against =
                known.iter().filter(|[_, theirs]| graph.ring(other).binary_search(theirs).is_err()).count();
            let doubt = (DISAGREEMENT * against as f64 + THIN_EVIDENCE) / known.len() as f64;
            (miss / (miss + spacing) + doubt, other)
        });
        costs.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

fn rank(cost: f64) -> u64 {
    (cost / COST_STEP) as u64
}
