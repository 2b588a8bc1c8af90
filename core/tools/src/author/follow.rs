//! Finds the meshes that ride on a sculpted one, as lashes and brows do, and carries a change over to them.
//!
//! Each vertex is anchored to the nearby vertices of the skin that move most like it under the sliders, so that an
//! upper lash never takes the lower lid. A loose part rides if its anchors explain what the sliders do to it. Teeth
//! behind moving lips do not.

use myoform_core::error::Result;
use myoform_core::math::{Affine, Mat3, Vec3, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Target;

use super::items::{Items, Kind, definition_of};
use super::meshes::placements;
use super::sculpts::{deltas_of, mesh_of, tolerance};
use super::solve::dense;
use crate::islands::islands;
use crate::join::Points;

/// The vertices of the skin that each vertex may be anchored to. More reach across a fold, and take longer.
const ANCHORS: usize = 12;
/// A part rides if its anchors miss no more than this share of its squared motion, in the mean over the shapes. Lashes
/// turn as well as move, so less would leave them behind; more would let lips drag teeth.
const MAX_UNEXPLAINED: f64 = 0.35;
/// A shape counts in that mean if its squared motion there is this share of the largest. Less counts scanning noise.
const MIN_MOTION: f64 = 0.02;

type Anchors = [(u32, f64); ANCHORS];

/// A mesh of which some vertices ride on the sculpted one.
pub(super) struct Follower {
    pub mesh: usize,
    /// Each vertex that rides, with vertices of the skin and their weights.
    riders: Vec<(u32, Anchors)>,
    skin_vertex_count: usize,
    /// Takes a motion of the skin into this mesh's space.
    from_skin: Mat3,
}

/// Those of the `wanted` meshes with shapes that ride on the mesh `skin`.
pub(super) fn followers(scene: &Scene, skin: usize, wanted: impl Fn(usize) -> bool) -> Result<Vec<Follower>> {
    // A mesh whose shapes have in-betweens of their own cannot be sculpted.
    let takes_sculpts = |mesh: &Mesh| {
        !mesh.shapes.is_empty() && scene.simplex.as_ref().is_some_and(|own| deltas_of(mesh, own).is_ok())
    };
    let is_candidate = |&mesh: &usize| mesh != skin && wanted(mesh) && takes_sculpts(&scene.meshes[mesh]);
    let candidates: Vec<_> = (0..scene.meshes.len()).filter(is_candidate).collect();
    if candidates.is_empty() || mesh_of(scene, skin)?.points.is_empty() {
        return Ok(Vec::new());
    }
    let points = Points::new(scene.meshes[skin].points.iter().map(widen));
    let placed = candidates.iter().zip(placements(scene, &candidates, skin)?);
    let found = placed.map(|(&mesh, to_skin)| Follower::new(scene, [skin, mesh], &to_skin, &points));
    Ok(found
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .filter(|follower| !follower.riders.is_empty())
        .collect())
}

impl Follower {
    fn new(scene: &Scene, [skin, mesh]: [usize; 2], to_skin: &Affine, points: &Points) -> Result<Self> {
        let (definition, leader, own) = (definition_of(scene)?, &scene.meshes[skin], mesh_of(scene, mesh)?);
        let (theirs, ours) = (deltas_of(leader, definition)?, deltas_of(own, definition)?);
        let primaries =
            (0..definition.sliders.len()).flat_map(|slider| definition.shapes_of((Kind::Slider, slider)));
        // For each shape of a slider, the motion of the skin and that of this mesh, in the skin's space.
        let motions = primaries.map(|shape| {
            let ours = dense(ours[shape], own.points.len()).into_iter().map(|delta| to_skin.linear * delta);
            (dense(theirs[shape], leader.points.len()), Vec::from_iter(ours))
        });

        // The second of each pair is first a squared distance, in space and in motion, and then a weight.
        let nearest = |point| {
            let point = to_skin.apply(&widen(point));
            let mut near = points.by_distance(&point).take(ANCHORS).collect::<Vec<_>>().into_iter().cycle();
            std::array::from_fn(|_| near.next().unwrap_or_default())
        };
        let mut anchors: Vec<Anchors> = own.points.iter().map(nearest).collect();
        for (theirs, ours) in motions.clone() {
            for (anchors, ours) in anchors.iter_mut().zip(ours) {
                anchors
                    .iter_mut()
                    .for_each(|(anchor, gap)| *gap += (theirs[*anchor as usize] - ours).norm_squared());
            }
        }
        // A vertex on a seam with the skin must follow whatever its part does, or the seam would open.
        let same = (10.0 * tolerance(leader)).powi(2).max(f64::from(f32::MIN_POSITIVE));
        let mut rides: Vec<_> =
            anchors.iter().map(|anchors| anchors.iter().any(|anchor| anchor.1 <= same)).collect();
        for anchors in &mut anchors {
            anchors.iter_mut().for_each(|(_, weight)| *weight = weight.max(same).powi(-2));
            let sum: f64 = anchors.iter().map(|(_, weight)| weight).sum();
            anchors.iter_mut().for_each(|(_, weight)| *weight /= sum);
        }

        let islands = islands(own);
        let mut misses = vec![Vec::new(); islands.len()];
        for (theirs, ours) in motions {
            for (island, misses) in islands.iter().zip(&mut misses) {
                let pairs =
                    island.iter().map(|&at| (ours[at as usize], carried(&anchors[at as usize], &theirs)));
                misses.push(pairs.fold([0.0; 2], |[miss, size], (ours, theirs)| {
                    [
                        miss + (ours - theirs).norm_squared(),
                        size + ours.norm_squared().max(theirs.norm_squared()),
                    ]
                }));
            }
        }
        for (island, _) in islands.iter().zip(&misses).filter(|(_, misses)| is_explained(misses)) {
            island.iter().for_each(|&vertex| rides[vertex as usize] = true);
        }
        Ok(Self {
            mesh,
            riders: (0..).zip(anchors).filter(|&(vertex, _)| rides[vertex as usize]).collect(),
            skin_vertex_count: leader.points.len(),
            from_skin: to_skin.linear.try_inverse().unwrap_or_default(),
        })
    }

    /// How this mesh moves when the skin moves by `change`. Deltas shorter than `tolerance` are left out.
    pub fn carry(&self, change: &Target, tolerance: f64) -> Target {
        let change = dense(Some(change), self.skin_vertex_count);
        let moves =
            self.riders.iter().map(|(vertex, anchors)| (*vertex, self.from_skin * carried(anchors, &change)));
        let moves = moves.filter(|(_, delta)| delta.norm() > tolerance);
        let (vertices, point_deltas) =
            moves.map(|(vertex, delta)| (vertex, <[f32; 3]>::from(delta.cast()))).unzip();
        Target { at_weight: 1.0, vertices, point_deltas, normal_deltas: Vec::new() }
    }
}

/// `misses` has, for each shape, the squared error of the anchors on a part and the squared size of the motion.
fn is_explained(misses: &[[f64; 2]]) -> bool {
    let largest = misses.iter().map(|[_, size]| *size).fold(0.0, f64::max);
    let counted = misses.iter().filter(|[_, size]| *size > MIN_MOTION * largest);
    largest > 0.0 && counted.map(|[miss, size]| miss / size - MAX_UNEXPLAINED).sum::<f64>() <= 0.0
}

fn carried(anchors: &Anchors, motion: &[Vec3]) -> Vec3 {
    anchors.iter().map(|&(anchor, weight)| motion[anchor as usize] * weight).sum()
}
