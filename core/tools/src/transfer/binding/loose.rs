//! The target's loose parts. Teeth and eyeballs go rigidly with the source's. Lashes, brows and beards follow the
//! surface at their roots, whatever their tips hang over.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use myoform_core::math::Vec3;

use super::anchor::{Anchor, Lever};
use crate::transfer::geometry::{Hit, Laplacian, Surface, Tree};
use crate::transfer::source::Source;

/// A part's kind is voted on by about this many of its sites.
const VOTERS: usize = 48;
/// The distance, in radii of the source, that a difference of 1 between normals counts as.
const BIAS: f64 = 0.04;
/// A part follows the source's rigid parts, or else its other loose ones, if the former, or else both kinds
/// together, get this share of the votes.
const MAJORITY: [f64; 2] = [0.65, 0.6];
/// The lining of a mouth or an eye counts as this many radii farther, since nothing grows on it.
const LINING: f64 = 0.15;
/// Two rigid parts are the same thing if their bounds differ by less than this fraction of their size.
const SAME_BOUNDS: f64 = 0.25;
/// A part lies along the surface if its normals agree with it this well on average, either way round.
const PARALLEL: f64 = 0.7;
/// What rises from the surface more steeply than this follows its root.
const SLOPE: f64 = 0.3;
/// A part that is smaller than this many radii, and hangs from one lip over the other, has one root.
const STRAND: f64 = 0.5;

pub struct Loose<'a> {
    source: &'a Source,
    target: &'a Surface,
    /// The source's rigid parts, its other loose parts, and its skin.
    rigid: Tree<'a>,
    soft: Tree<'a>,
    skin: &'a Tree<'a>,
    edges: Laplacian,
}

impl<'a> Loose<'a> {
    pub fn new(source: &'a Source, target: &'a Surface, skin: &'a Tree<'a>) -> Self {
        let fitted = skin.surface;
        let of_kind = |is_rigid: bool| {
            Tree::new(fitted, &|site| {
                !source.is_skin[site] && source.is_rigid[fitted.part_of[site] as usize] == is_rigid
            })
        };
        let edges = Laplacian::new(target.points.len(), &target.links(&vec![true; target.points.len()]));
        Self { source, target, rigid: of_kind(true), soft: of_kind(false), skin, edges }
    }

    /// Returns the tree that a part follows and the bias of its normals, or else anchors it to a rigid part.
    pub fn choose(&self, sites: &[u32], anchors: &mut [Anchor]) -> Option<(&Tree<'a>, f64)> {
        let (Self { source, target, .. }, fitted) = (self, self.skin.surface);
        let voters = || sites.iter().step_by(sites.len().div_ceil(VOTERS)).map(|&site| site as usize);
        let (count, bias) = (voters().count() as f64, BIAS * source.radius);
        let is_on =
            |tree: &Tree| voters().all(|site| tree.closest(&target.points[site], source.noise()).is_some());
        if let Some(tree) = [&self.soft, self.skin].into_iter().find(|tree| is_on(tree)) {
            return Some((tree, 0.0));
        }
        let (mut rigid, mut soft) = (Vec::new(), 0.0);
        for site in voters() {
            let point = target.points[site];
            let [on_rigid, on_soft, on_skin] =
                [&self.rigid, &self.soft, self.skin].map(|tree| tree.closest(&point, f64::INFINITY));
            let distance = |hit: Option<Hit>| hit.map_or(f64::INFINITY, |hit| hit.squared.sqrt());
            // Skin that faces the other way than a rigid part is its lining: the inside of a lip, or a socket.
            let normal = |hit: Hit| hit.blend(&fitted.normals);
            let is_lining = on_rigid.zip(on_skin).is_some_and(|(a, b)| normal(a).dot(&normal(b)) < 0.0);
            let to_skin = distance(on_skin) + if is_lining { LINING * source.radius } else { 0.0 };
            if distance(on_rigid) < to_skin.min(distance(on_soft) + bias) {
                rigid.extend(on_rigid);
            } else if distance(on_soft) < to_skin {
                soft += 1.0;
            }
        }
        if rigid.len() as f64 >= MAJORITY[0] * count {
            self.anchor_rigidly(sites, &rigid, anchors);
            return None;
        }
        let tree = if soft + rigid.len() as f64 >= MAJORITY[1] * count { &self.soft } else { self.skin };
        let agreement = |site: usize| {
            let hit = tree.closest(&target.points[site], f64::INFINITY);
            hit.map_or(0.0, |hit| hit.blend(&fitted.normals).dot(&target.normals[site]))
        };
        let agreement = voters().map(agreement).sum::<f64>() / count;
        Some((tree, if agreement > PARALLEL { bias } else { 0.0 }))
    }

    fn anchor_rigidly(&self, sites: &[u32], votes: &[Hit], anchors: &mut [Anchor]) {
        let (fitted, signatures) = (self.skin.surface, &self.source.signatures);
        // A row of teeth votes for many teeth, most of them in its own jaw. The medoid is one of those.
        let mut voted = BTreeMap::new();
        for hit in votes {
            let apart = votes.iter().map(|other| (signatures[hit.site()] - signatures[other.site()]).norm());
            let entry =
                voted.entry(fitted.part_of[hit.site()]).or_insert((apart.sum::<f64>(), Reverse(0), *hit));
            entry.1.0 += 1;
        }
        let best = voted.into_iter().min_by(|(_, a), (_, b)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let Some((part, (.., hit))) = best else { return };
        // An eyeball must turn about its own centre, not about the source's.
        let (own, theirs) = (self.target.bounds_of(sites), fitted.bounds_of(&fitted.parts[part as usize]));
        let is_same =
            (own.low - theirs.low).norm().max((own.high - theirs.high).norm()) < SAME_BOUNDS * own.diagonal();
        let shift = if is_same { theirs.middle() - own.middle() } else { Vec3::zeros() };
        for site in sites.iter().map(|&site| site as usize) {
            anchors[site] = Anchor { hit, lever: Lever::Rigid(part, self.target.points[site] + shift) };
        }
    }

    /// Gives each site of a part the match of its root, by Dijkstra's algorithm, and its offset from there.
    /// `tear` is how far the signatures of the two lips are apart.
    pub fn root(&self, sites: &[u32], tear: f64, anchors: &mut [Anchor]) {
        let (points, signatures) = (&self.target.points, &self.source.signatures);
        let signature = |site: u32| anchors[site as usize].hit.blend(signatures);
        let size = self.target.bounds_of(sites).diagonal();
        let is_torn = |&site: &u32| (signature(site) - signature(sites[0])).norm() > tear / 2.0;
        let slope = if size < STRAND * self.source.radius && sites.iter().any(is_torn) { 0.0 } else { SLOPE };
        // The bits of numbers from 0 up are in the numbers' order.
        let start = |&site: &u32| Reverse((anchors[site as usize].hit.squared.sqrt().to_bits(), site, site));
        let (mut queue, mut roots) = (BinaryHeap::from_iter(sites.iter().map(start)), BTreeMap::new());
        while let Some(Reverse((cost, site, root))) = queue.pop() {
            if roots.contains_key(&site) {
                continue;
            }
            roots.insert(site, anchors[root as usize].hit);
            for &(other, _) in self.edges.around(site as usize) {
                let cost =
                    f64::from_bits(cost) + slope * (points[other as usize] - points[site as usize]).norm();
                if cost * cost < anchors[other as usize].hit.squared && !roots.contains_key(&other) {
                    queue.push(Reverse((cost.to_bits(), other, root)));
                }
            }
        }
        for (site, hit) in roots {
            let offset = points[site as usize] - hit.blend(&self.skin.surface.points);
            let lever = if offset.norm() > self.source.noise() { Lever::Offset(offset) } else { Lever::None };
            anchors[site as usize] = Anchor { hit, lever };
        }
    }
}
