//! Gives the target's meshes a skin on the source's joints.

use std::collections::HashMap;

use myoform_core::error::{Error, Result};
use myoform_core::math::Affine;
use myoform_core::mush::Mush;
use myoform_core::scene::{Attachment, Placement, Scene, Skin, SkinJoint};
use myoform_core::skin::{Influence, Method, Weights};

use super::geometry::{Hit, Tree};
use super::inpaint::{Inpainter, Origin};
use super::options::Report;
use super::relation::Relation;
use super::source::Source;
use super::world::World;

/// The joints that are solved for together.
const LANES: usize = 12;
/// Smaller weights are dropped.
const NEGLIGIBLE: f32 = 1e-4;
/// Two meshes share a joint if their inverse bind matrices differ by less than this fraction.
const SAME_BIND: f64 = 1e-5;

/// All the source's meshes as one skin. One that a node carries has that node's full weight.
pub struct Binding {
    /// Their inverse bind matrices start from the world.
    joints: Vec<SkinJoint>,
    /// Normalised.
    weights: Weights,
    /// For each vertex, its share of dual quaternions and the weight of its mush.
    masks: Vec<[f32; 2]>,
}

impl Binding {
    pub fn new(world: &World) -> Self {
        let mut binding = Self { joints: Vec::new(), weights: Weights::default(), masks: Vec::new() };
        let mut known: HashMap<usize, Vec<u32>> = HashMap::new();
        for (mesh, matrix) in world.scene.meshes.iter().zip(&world.matrices) {
            let mut index_of = |joint: &SkinJoint| {
                let inverse_bind = joint.inverse_bind * matrix.inverse().unwrap_or_default();
                let is_same = |&index: &u32| {
                    let other = &binding.joints[index as usize].inverse_bind;
                    let slack = SAME_BIND * other.linear.amax();
                    (other.linear - inverse_bind.linear).amax() <= slack
                        && (other.translation - inverse_bind.translation).amax()
                            <= slack + SAME_BIND * other.translation.amax()
                };
                let own = known.entry(joint.node).or_default();
                own.iter().copied().find(is_same).unwrap_or_else(|| {
                    own.push(binding.joints.len() as u32);
                    binding.joints.push(SkinJoint { node: joint.node, inverse_bind });
                    own[own.len() - 1]
                })
            };
            match &mesh.attachment {
                Attachment::World => mesh.points.iter().for_each(|_| binding.weights.push([])),
                &Attachment::Node(node) => {
                    let joint = index_of(&SkinJoint { node, inverse_bind: Affine::IDENTITY });
                    mesh.points.iter().for_each(|_| binding.weights.push([Influence { joint, weight: 1.0 }]));
                }
                Attachment::Skin(skin) => {
                    let joints: Vec<_> = skin.joints.iter().map(index_of).collect();
                    for own in skin.weights.vertices() {
                        let sum: f32 = own.iter().map(|influence| influence.weight).sum();
                        let used = own.iter().filter(|influence| influence.weight != 0.0 && sum.is_normal());
                        binding.weights.push(used.map(|own| Influence {
                            joint: joints[own.joint as usize],
                            weight: own.weight / sum,
                        }));
                    }
                }
            }
            let dqs =
                |vertex: usize| match mesh.skin().map(|skin| (skin.options.method, &skin.weights.dqs_shares))
                {
                    Some((Method::Blended, shares)) => shares.get(vertex).copied().unwrap_or(0.0),
                    method => f32::from(matches!(method, Some((Method::DualQuaternion, _)))),
                };
            let mush = |vertex: usize| {
                mesh.mush.as_ref().map_or(0.0, |mush| mush.mask.get(vertex).copied().unwrap_or(1.0))
            };
            binding.masks.extend((0..mesh.points.len()).map(|vertex| [dqs(vertex), mush(vertex)]));
        }
        binding
    }

    fn of(&self, vertex: u32) -> &[Influence] {
        let ends = &self.weights.ends;
        &self.weights.influences
            [vertex.checked_sub(1).map_or(0, |before| ends[before as usize])..ends[vertex as usize]]
    }
}

pub struct Skinner<'a> {
    pub source: &'a Source,
    /// The source's and the target's.
    pub worlds: [&'a World<'a>; 2],
    pub relation: &'a Relation,
    /// What the skeleton was moved by.
    pub moved: Affine,
}

impl Skinner<'_> {
    /// `scene` has the source's nodes and the target's meshes. Returns the vertices with no match, and their distances.
    pub fn write(
        &self,
        scene: &mut Scene,
        limit: Option<usize>,
        report: &mut Report,
    ) -> Result<Vec<(usize, f64)>> {
        let (Self { source, relation, .. }, binding) = (self, Binding::new(self.worlds[0]));
        let most = binding.weights.vertices().map(<[_]>::len).max().unwrap_or(0);
        let limit = limit.unwrap_or(most).min(binding.joints.len()).max(1);
        let (surface, mut solved, mut poor) = (relation.surface(source), None, Vec::new());
        if let Some(target) = relation.target.as_ref().map(|unmatched| &unmatched.surface) {
            let tree = Tree::new(surface, &|site| !binding.of(surface.vertex_of[site]).is_empty());
            if tree.closest(&target.points[0], f64::INFINITY).is_none() {
                return Err(Error::new("the source", "none of its polygons has skin weights"));
            }
            let is_given = |site: usize| relation.counterparts[target.vertex_of[site] as usize].is_some();
            let inpainter = Inpainter::new(&tree, source.size, target, &is_given)?;
            let corners = |hit: &Hit| {
                surface.corners[hit.triangle as usize].into_iter().zip(hit.shares.map(|share| share as f32))
            };
            let needs_masks = binding.masks.iter().any(|masks| *masks != binding.masks[0]);
            let masks = needs_masks.then(|| {
                inpainter.solve(&|hit| {
                    [0, 1].map(|mask| {
                        corners(hit).map(|(vertex, share)| binding.masks[vertex as usize][mask] * share).sum()
                    })
                })
            });
            poor.extend(
                inpainter.unmatched.iter().map(|&(site, gap)| (target.vertex_of[site] as usize, gap)),
            );
            solved =
                Some((target, largest(&binding, &inpainter, &surface.corners, limit + 1), masks, inpainter));
        }
        let mut row = Vec::new();
        for (mesh, range) in self.worlds[1].ranges.iter().enumerate() {
            let (mut weights, mut masks) = (Weights::default(), Vec::new());
            for vertex in range.clone() {
                row.clear();
                let is_copied = match (relation.counterparts[vertex], &solved) {
                    (None, Some((target, largest, own, inpainter))) => {
                        let site = target.site_of[vertex] as usize;
                        row.extend(
                            largest[site * (limit + 1)..][..=limit]
                                .iter()
                                .filter(|own| own.weight > NEGLIGIBLE),
                        );
                        masks.push(own.as_ref().map_or(binding.masks[0], |own| own[site]));
                        matches!(inpainter.origins[site], Origin::Copied(_))
                    }
                    (own, _) => {
                        row.extend(binding.of(own.unwrap_or(0)));
                        masks.push(binding.masks[own.unwrap_or(0) as usize]);
                        true
                    }
                };
                report.meshes[mesh].copied += usize::from(is_copied);
                report.meshes[mesh].inpainted += usize::from(!is_copied);
                weights.push(limited(&mut row, limit));
            }
            self.attach(scene, mesh, &binding, weights, &masks);
        }
        Ok(poor)
    }

    /// Takes the method and the mush from the source's largest skin.
    fn attach(
        &self,
        scene: &mut Scene,
        mesh: usize,
        binding: &Binding,
        mut weights: Weights,
        masks: &[[f32; 2]],
    ) {
        let meshes = &self.worlds[0].scene.meshes;
        let skins = meshes.iter().filter_map(|mesh| Some((mesh.points.len(), mesh.skin()?)));
        let Some((_, model)) = skins.max_by_key(|&(count, _)| count) else { return };
        let is_even = |mask: usize, value: f32| masks.iter().all(|masks| (masks[mask] - value).abs() < 1e-3);
        let values = |mask: usize| masks.iter().map(|masks| masks[mask].clamp(0.0, 1.0)).collect();
        let mut options = model.options;
        options.method = match (is_even(0, 0.0), is_even(0, 1.0)) {
            (true, _) => Method::Linear,
            (_, true) => Method::DualQuaternion,
            _ => Method::Blended,
        };
        if options.method == Method::Blended {
            weights.dqs_shares = values(0);
        }
        let back = self.moved.inverse().unwrap_or_default();
        let to_source = back * self.worlds[1].matrices[mesh];
        let joints = binding
            .joints
            .iter()
            .map(|joint| SkinJoint { inverse_bind: joint.inverse_bind * to_source, ..*joint });
        let placement = model.placement.map(|own| Placement { inverse_bind: own.inverse_bind * back, ..own });
        let own = &mut scene.meshes[mesh];
        own.attachment =
            Attachment::Skin(Box::new(Skin { joints: joints.collect(), weights, options, placement }));
        if let Some(mush) = meshes.iter().find_map(|mesh| mesh.mush.as_ref()).filter(|_| !is_even(1, 0.0)) {
            own.mush = Some(Mush { mask: if is_even(1, 1.0) { Vec::new() } else { values(1) }, ..*mush });
        }
    }
}

/// For each site, its `count` largest influences in falling order, padded with zeros.
fn largest(binding: &Binding, inpainter: &Inpainter, corners: &[[u32; 3]], count: usize) -> Vec<Influence> {
    let (mut lanes, mut joints) = (vec![usize::MAX; binding.joints.len()], Vec::new());
    for origin in &inpainter.origins {
        let (Origin::Copied(hit) | Origin::Drawn(hit, _)) = origin else { continue };
        for influence in corners[hit.triangle as usize].iter().flat_map(|&vertex| binding.of(vertex)) {
            if lanes[influence.joint as usize] == usize::MAX {
                lanes[influence.joint as usize] = joints.len();
                joints.push(influence.joint);
            }
        }
    }
    let mut largest = vec![Influence { joint: 0, weight: 0.0 }; inpainter.origins.len() * count];
    for (batch, joints) in joints.chunks(LANES).enumerate() {
        let rows = inpainter.solve(&|hit| {
            let mut row = [0.0; LANES];
            for (&vertex, share) in corners[hit.triangle as usize].iter().zip(hit.shares) {
                for influence in binding.of(vertex) {
                    if let Some(sum) =
                        row.get_mut(lanes[influence.joint as usize].wrapping_sub(batch * LANES))
                    {
                        *sum += influence.weight * share as f32;
                    }
                }
            }
            row
        });
        for (row, kept) in rows.iter().zip(largest.chunks_exact_mut(count)) {
            for (&joint, &weight) in joints.iter().zip(row).filter(|&(_, &weight)| weight > NEGLIGIBLE) {
                if let Some(place) = kept.iter().position(|other| other.weight < weight) {
                    kept.copy_within(place..count - 1, place + 1);
                    kept[place] = Influence { joint, weight };
                }
            }
        }
    }
    largest
}

/// At most `limit` influences that sum to 1. Those that stay give up the weight of the largest that does not, so
/// that a joint leaves at weight 0 and the skin has no step where another takes its place.
fn limited(row: &mut Vec<Influence>, limit: usize) -> impl Iterator<Item = Influence> {
    if row.len() > limit {
        row.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let floor = if row[0].weight - row[limit].weight > NEGLIGIBLE { row[limit].weight } else { 0.0 };
        row.truncate(limit);
        row.iter_mut().for_each(|influence| influence.weight -= floor);
        row.retain(|influence| influence.weight > 0.0);
    }
    let sum: f32 = row.iter().map(|influence| influence.weight).sum();
    row.iter().map(move |own| Influence { weight: own.weight / sum, ..*own })
}
