//! A scene's skeleton and skins, compiled for playing.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use myoform_kernels::pose::{Bound, Link, Matrix as Rows, Pose};

use super::plain::{fold_pose, is_fixed, narrow};
use crate::error::Result;
use crate::math::{Affine, Bounds, Mat3, Vec3, polar_rotation, widen};
use crate::scene::{Attachment, Mesh, Scene};
use crate::skeleton::{Inherit, Matrix, Node, Skeleton};

/// Each node counts as carrying skin at least this fraction of the character's size away, so that its rotation matters
/// to a clip's error even if no vertex follows it.
const MIN_RADIUS: f64 = 0.02;

/// What poses need of a [`Scene`]. Immutable: any number of threads can share it.
#[derive(Debug, Clone)]
pub struct Player {
    /// Tells this player's animations and masks from others'.
    pub(super) identity: u64,
    pub(super) nodes: Vec<Node>,
    pub(super) skeleton: Skeleton,
    /// The stored pose in the character's space.
    pub(super) stored_model: Vec<Affine>,
    /// The rotation of each of those.
    pub(super) stored_axes: Vec<Mat3>,
    /// Its values are the sliders, and then each mesh's shape weights.
    pub(super) stored: Pose,
    /// Every node, depth first.
    pub(super) links: Vec<Link>,
    /// The same by depth, so that no step waits for the one before.
    pub(super) by_depth: Vec<Link>,
    /// For each node, the part of `links` that is itself and its descendants.
    pub(super) subtrees: Vec<Range<usize>>,
    /// The nodes that cannot be posed, with their matrices.
    pub(super) fixed: Vec<(usize, Rows)>,
    pub(super) compensation: Option<Compensation>,
    /// For each node, the axis that the IK set-up has it bend about, in its own frame.
    pub(super) hinges: Vec<Option<Vec3>>,
    /// For each node, how far its skin reaches, in its own frame.
    pub(super) radii: Vec<f64>,
    /// The diagonal of the box around the stored joints. Other nodes, such as cameras, may be far away.
    pub(super) size: f64,
    pub(super) sliders: Vec<String>,
    /// Whether the scene has drivers, which only an instance runs.
    pub(super) is_driven: bool,
    pub(super) meshes: Vec<Skinned>,
    /// Each node with the identity, so that model matrices are written as skin matrices are.
    pub(super) every_node: Vec<Bound>,
    pub(super) up: Option<Vec3>,
    pub(super) metres_per_unit: Option<f64>,
}

/// For a skeleton in which some node does not inherit the whole of its parent's scale.
#[derive(Debug, Clone)]
pub(super) struct Compensation {
    /// The parents of such nodes. While none of them is scaled, plain products of matrices are right.
    pub parents: Vec<usize>,
    /// The skeleton with nothing left to fold, for the other poses.
    pub skeleton: Skeleton,
}

#[derive(Debug, Clone)]
pub(super) struct Skinned {
    pub name: String,
    pub shapes: Vec<String>,
    /// Where its shapes' weights start among a pose's values.
    pub first_value: usize,
    /// Each joint's node and inverse bind matrix.
    pub joints: Vec<Bound>,
    pub placement: Option<Bound>,
    /// The largest number in any of those matrices.
    pub magnitude: f32,
}

impl Player {
    /// The scene must have passed [`Rig::check`](crate::rig::Rig::check).
    pub fn new(scene: &Scene) -> Result<Self> {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);

        let (nodes, skeleton) = (scene.nodes.clone(), Skeleton::new(&scene.nodes)?);
        let stored_model = skeleton.world_pose().matrices().to_vec();
        let sliders: Vec<_> = scene.sliders().cloned().collect();
        let (mut values, mut meshes) = (vec![0.0; sliders.len()], Vec::new());
        for mesh in &scene.meshes {
            meshes.push(Skinned::new(mesh, values.len()));
            values.extend(mesh.shapes.iter().map(|shape| shape.weight as f32));
        }
        let mut hinges = vec![None; nodes.len()];
        for joint in &scene.ik.joints {
            hinges[joint.node] = joint.hinge().map(|hinge| nodes[joint.node].post_rotation.inverse() * hinge);
        }
        let fixed = (0..nodes.len()).filter(|&node| is_fixed(&nodes[node]));
        let (links, by_depth, subtrees) = order(&nodes, &skeleton);
        let size =
            Bounds::of(scene.joints().into_iter().map(|node| stored_model[node].translation)).diagonal();
        let drivers = &scene.drivers;
        let size = if size.is_normal() { size } else { 1.0 / scene.metres_per_unit.unwrap_or(1.0) };
        Ok(Self {
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            stored: fold_pose(&skeleton, &nodes, skeleton.stored_pose(), &values),
            fixed: fixed
                .map(|node| (node, narrow(&skeleton.local_matrix(node, &nodes[node].transform))))
                .collect(),
            stored_axes: stored_model.iter().map(|matrix| polar_rotation(&matrix.linear)).collect(),
            compensation: Compensation::new(&nodes)?,
            radii: radii(scene, &stored_model, size),
            every_node: (0..nodes.len()).map(|node| bound(node, &Affine::IDENTITY)).collect(),
            is_driven: !(drivers.twists.is_empty()
                && drivers.interpolators.is_empty()
                && drivers.drives.is_empty()),
            up: scene.up.map(|up| up.direction()),
            metres_per_unit: scene.metres_per_unit,
            nodes,
            skeleton,
            stored_model,
            links,
            by_depth,
            subtrees,
            hinges,
            size,
            sliders,
            meshes,
        })
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The number of sliders.
    pub fn slider_count(&self) -> usize {
        self.sliders.len()
    }

    #[inline]
    pub(super) fn value_count(&self) -> usize {
        self.meshes.last().map_or(self.sliders.len(), |mesh| mesh.first_value + mesh.shapes.len())
    }

    /// Whether `node` moves with `ancestor`, which it does with itself.
    pub(super) fn follows(&self, node: usize, ancestor: usize) -> bool {
        self.subtrees[ancestor].contains(&self.subtrees[node].start)
    }
}

impl Skinned {
    fn new(mesh: &Mesh, first_value: usize) -> Self {
        let joints = mesh.skin().into_iter().flat_map(|skin| &skin.joints);
        let joints: Vec<_> = joints.map(|joint| bound(joint.node, &joint.inverse_bind)).collect();
        let placement = mesh
            .skin()
            .and_then(|skin| skin.placement)
            .map(|placed| bound(placed.node, &placed.inverse_bind));
        let numbers = joints.iter().chain(&placement).flat_map(|bound| bound.inner.as_flattened());
        Self {
            name: mesh.name.clone(),
            shapes: mesh.shapes.iter().map(|shape| shape.name.clone()).collect(),
            first_value,
            magnitude: numbers.fold(0.0, |largest, number| number.abs().max(largest)),
            joints,
            placement,
        }
    }
}

impl Compensation {
    fn new(nodes: &[Node]) -> Result<Option<Self>> {
        // A matrix is inherited whole, and inherits the whole.
        let is_matrix = |node: &Node| node.transform.matrix.is_some();
        let inherit = |node: &Node| match node.parent {
            Some(parent) if !is_matrix(node) && !is_matrix(&nodes[parent]) => node.inherit,
            _ => Inherit::Full,
        };
        let mut parents: Vec<_> = nodes
            .iter()
            .filter(|node| inherit(node) != Inherit::Full)
            .filter_map(|node| node.parent)
            .collect();
        parents.sort_unstable();
        parents.dedup();
        if parents.is_empty() {
            return Ok(None);
        }
        let plain = |node: &Node| Node {
            parent: node.parent,
            inherit: inherit(node),
            transform: node.transform,
            ..Node::default()
        };
        Ok(Some(Self { parents, skeleton: Skeleton::new(&nodes.iter().map(plain).collect::<Vec<_>>())? }))
    }
}

fn bound(joint: usize, inner: &Affine) -> Bound {
    Bound { inner: narrow(inner), joint }
}

/// The links depth first and by depth, and each node's subtree in the first.
fn order(nodes: &[Node], skeleton: &Skeleton) -> (Vec<Link>, Vec<Link>, Vec<Range<usize>>) {
    let count = nodes.len();
    let parent = |node: usize| match nodes[node].transform.matrix {
        Some(Matrix::World(_)) => count,
        _ => nodes[node].parent.unwrap_or(count),
    };
    let mut sizes = vec![1; count + 1];
    skeleton.parents_first().iter().rev().for_each(|&node| sizes[parent(node)] += sizes[node]);
    let (mut subtrees, mut next_child, mut depths) =
        (vec![0..0; count], vec![0; count + 1], vec![0; count + 1]);
    for &node in skeleton.parents_first() {
        let start = next_child[parent(node)];
        next_child[parent(node)] += sizes[node];
        (subtrees[node], next_child[node], depths[node]) =
            (start..start + sizes[node], start + 1, depths[parent(node)] + 1);
    }
    let sorted = |key: &dyn Fn(usize) -> usize| {
        let mut links = Vec::from_iter((0..count).map(|node| Link::new(node, parent(node))));
        links.sort_by_key(|link| key(link.joint()));
        links
    };
    (sorted(&|node| subtrees[node].start), sorted(&|node| depths[node]), subtrees)
}

/// A vertex counts for the joint that has most of its weight.
fn radii(scene: &Scene, stored_model: &[Affine], size: f64) -> Vec<f64> {
    let least = |matrix: &Affine| {
        Some(MIN_RADIUS * size * 3_f64.sqrt() / matrix.linear.norm()).filter(|radius| radius.is_finite())
    };
    let mut radii: Vec<_> =
        stored_model.iter().map(|matrix| least(matrix).unwrap_or(MIN_RADIUS * size)).collect();
    let mut cover = |node: usize, point: Vec3| radii[node] = point.norm().max(radii[node]);
    for mesh in &scene.meshes {
        match &mesh.attachment {
            Attachment::World => {}
            Attachment::Node(node) => mesh.points.iter().for_each(|point| cover(*node, widen(point))),
            Attachment::Skin(skin) => {
                for (point, influences) in mesh.points.iter().zip(skin.weights.vertices()) {
                    let heaviest = influences.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
                    let joint = heaviest.map(|influence| &skin.joints[influence.joint as usize]);
                    joint
                        .into_iter()
                        .for_each(|joint| cover(joint.node, joint.inverse_bind.apply(&widen(point))));
                }
            }
        }
    }
    radii
}
