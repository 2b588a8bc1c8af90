//! Which joints a set of handles can turn, and how readily.

use crate::skeleton::{NodeKind, Skeleton};

#[derive(Debug, Clone)]
pub(super) struct Chains {
    /// The handles and all their ancestors, parents first.
    pub nodes: Vec<usize>,
    /// The joints above a handle, parents first.
    pub joints: Vec<ChainJoint>,
    /// For each handle, the indices into `joints` of its ancestors.
    pub above_handle: Vec<Vec<usize>>,
    /// The length of the longest chain in the stored pose: the scale of every tolerance.
    pub length: f64,
}

#[derive(Debug, Clone)]
pub(super) struct ChainJoint {
    pub node: usize,
    /// Scales the joint's Jacobian columns, so that one which carries much of the body turns little.
    pub mobility: f64,
    /// Set on the joint at which the skeleton first branches, and on those above it: the branches.
    /// Such a joint holds still unless each has a goal, or reaching with a hand would swing the legs.
    pub branches: Vec<usize>,
}

impl Chains {
    pub fn new(skeleton: &Skeleton, handles: &[usize]) -> Self {
        let order = skeleton.parents_first();
        let world = skeleton.world_pose();
        let is_joint = |node: usize| skeleton.kind(node) == NodeKind::Joint;
        let bone_length = |node: usize, parent: usize| {
            (world.matrices()[node].translation - world.matrices()[parent].translation).norm()
        };
        let ancestors = |node: usize| std::iter::successors(skeleton.parent(node), |&n| skeleton.parent(n));

        let mut carried = vec![0.0; order.len()];
        let mut limbs = vec![Vec::new(); order.len()];
        let mut above_a_handle = vec![false; order.len()];
        let mut is_handle = vec![false; order.len()];
        handles.iter().for_each(|&handle| is_handle[handle] = true);
        for &node in order.iter().rev() {
            let Some(parent) = skeleton.parent(node) else { continue };
            above_a_handle[parent] |= above_a_handle[node] || is_handle[node];
            carried[parent] += carried[node] + bone_length(node, parent);
            if is_joint(node) && is_joint(parent) {
                limbs[parent].push(node);
            }
        }

        let chain_length = |&handle: &usize| -> f64 {
            let bones = std::iter::once(handle).chain(ancestors(handle)).zip(ancestors(handle));
            bones
                .filter(|&(_, parent)| is_joint(parent))
                .map(|(node, parent)| bone_length(node, parent))
                .sum()
        };
        let length = handles.iter().map(chain_length).fold(0.0, f64::max);
        let length = if length > 0.0 { length } else { 1.0 };

        let mut below_a_branching = vec![false; order.len()];
        let mut joint_index = vec![None; order.len()];
        let mut joints: Vec<ChainJoint> = Vec::new();
        for &node in order.iter().filter(|&&node| above_a_handle[node]) {
            below_a_branching[node] = skeleton
                .parent(node)
                .is_some_and(|parent| below_a_branching[parent] || limbs[parent].len() > 1);
            if !is_joint(node) {
                continue;
            }
            joint_index[node] = Some(joints.len());
            let mobility = (length / (carried[node] + 0.05 * length)).sqrt();
            joints.push(ChainJoint { node, mobility, branches: Vec::new() });
            if limbs[node].len() > 1 && !below_a_branching[node] {
                for trunk in std::iter::once(node).chain(ancestors(node)).filter_map(|n| joint_index[n]) {
                    joints[trunk].branches.clone_from(&limbs[node]);
                }
            }
        }
        Self {
            nodes: order.iter().copied().filter(|&node| above_a_handle[node] || is_handle[node]).collect(),
            joints,
            above_handle: handles
                .iter()
                .map(|&handle| ancestors(handle).filter_map(|node| joint_index[node]).collect())
                .collect(),
            length,
        }
    }
}
