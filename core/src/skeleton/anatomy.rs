//! Queries on a skeleton's hierarchy and bone lengths.

use super::{NodeKind, Skeleton, WorldPose};
use crate::math::{Affine, Vec3};

/// The default stiffness of a joint with no bones below it. With less, the last joint of a chain does most of the
/// turning.
const MIN_STIFFNESS: f64 = 0.05;

/// The hierarchy of a skeleton, measured in its stored pose.
#[derive(Debug)]
pub struct Anatomy<'a> {
    skeleton: &'a Skeleton,
    world: WorldPose,
    /// For each node, the summed length of all bones below it.
    pub subtree_lengths: Vec<f64>,
    /// For each joint, the joints among its children.
    pub child_joints: Vec<Vec<usize>>,
}

impl<'a> Anatomy<'a> {
    /// Measures `skeleton`.
    pub fn new(skeleton: &'a Skeleton) -> Self {
        let count = skeleton.node_count();
        let (subtree_lengths, child_joints) = (vec![0.0; count], vec![Vec::new(); count]);
        let mut anatomy = Self { skeleton, world: skeleton.world_pose(), subtree_lengths, child_joints };
        for &node in skeleton.parents_first().iter().rev() {
            let Some(parent) = skeleton.parent(node) else { continue };
            anatomy.subtree_lengths[parent] +=
                anatomy.subtree_lengths[node] + anatomy.bone_length(node, parent);
            if anatomy.is_joint(node) && anatomy.is_joint(parent) {
                anatomy.child_joints[parent].push(node);
            }
        }
        anatomy
    }

    /// Whether the node is a joint, rather than a group or a prop.
    pub fn is_joint(&self, node: usize) -> bool {
        self.skeleton.kind(node) == NodeKind::Joint
    }

    /// The node, its parent, and so on.
    pub fn path_to_root(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.skeleton.parent(node))
    }

    /// Whether `upper` is an ancestor of `node`. No node is above itself.
    pub fn is_above(&self, upper: usize, node: usize) -> bool {
        self.path_to_root(node).skip(1).any(|above| above == upper)
    }

    /// The lowest node that has both below it, or is one of them.
    pub fn common_ancestor(&self, a: usize, b: usize) -> Option<usize> {
        let above: std::collections::HashSet<_> = self.path_to_root(b).collect();
        self.path_to_root(a).find(|node| above.contains(node))
    }

    /// The joints from `node` up to just below `top`.
    pub fn below(&self, top: usize, node: usize) -> Vec<usize> {
        self.path_to_root(node).take_while(|&node| node != top).filter(|&node| self.is_joint(node)).collect()
    }

    /// Marks `nodes` and all their ancestors.
    pub fn with_ancestors(&self, nodes: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut marked = vec![false; self.subtree_lengths.len()];
        nodes.for_each(|node| marked[node] = true);
        for &node in self.skeleton.parents_first().iter().rev() {
            if let Some(parent) = self.skeleton.parent(node) {
                marked[parent] |= marked[node];
            }
        }
        marked
    }

    /// Marks the joints at which a tree first branches.
    pub fn first_branchings(&self) -> Vec<bool> {
        let mut below = vec![false; self.child_joints.len()];
        let branches = |node: usize| self.child_joints[node].len() > 1;
        for &node in self.skeleton.parents_first() {
            below[node] = self.skeleton.parent(node).is_some_and(|parent| below[parent] || branches(parent));
        }
        (0..below.len()).map(|node| branches(node) && !below[node]).collect()
    }

    /// The length of the longest chain of joints that ends in one of `tips`, each a node and a point in
    /// its frame. This is the scale of every tolerance, so it is never zero.
    pub fn longest_chain(&self, tips: impl Iterator<Item = (usize, Vec3)>) -> f64 {
        let mut chain = vec![0.0; self.subtree_lengths.len()];
        for &node in self.skeleton.parents_first() {
            let Some(parent) = self.skeleton.parent(node) else { continue };
            let bone = if self.is_joint(parent) { self.bone_length(node, parent) } else { 0.0 };
            chain[node] = chain[parent] + bone;
        }
        let lengths =
            tips.map(|(node, offset)| chain[node] + (self.world.matrices()[node].linear * offset).norm());
        Some(lengths.fold(0.0, f64::max)).filter(|length| length.is_normal()).unwrap_or(1.0)
    }

    /// A default IK stiffness. It grows with the length of the bones below the joint, so that the trunk turns less
    /// than the limbs.
    pub fn stiffness(&self, node: usize, chain_length: f64) -> f64 {
        self.subtree_lengths[node] / chain_length + MIN_STIFFNESS
    }

    /// A node's world matrix in the stored pose.
    pub fn matrix(&self, node: usize) -> &Affine {
        &self.world.matrices()[node]
    }

    /// Every node's world matrix in the stored pose.
    pub fn matrices(&self) -> &[Affine] {
        self.world.matrices()
    }

    fn bone_length(&self, node: usize, parent: usize) -> f64 {
        (self.world.matrices()[node].translation - self.world.matrices()[parent].translation).norm()
    }
}
