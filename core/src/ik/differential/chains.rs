//! Which joints a set of handles can turn, and how readily.

use crate::ik::Handle;
use crate::skeleton::{Anatomy, Skeleton};

#[derive(Debug, Clone)]
pub(super) struct Chains {
    /// The handles and all their ancestors, parents first.
    pub nodes: Vec<usize>,
    /// The joints above a handle, parents first.
    pub joints: Vec<ChainJoint>,
    /// For each handle, the indices into `joints` that move it.
    pub above_handle: Vec<Vec<usize>>,
    /// The length of the longest chain in the stored pose: the scale of every tolerance.
    pub length: f64,
}

#[derive(Debug, Clone)]
pub(super) struct ChainJoint {
    pub node: usize,
    /// Scales the joint's Jacobian columns, so that a joint which carries much of the body turns little.
    pub column_scale: f64,
    /// For the joint at which the skeleton first branches, and those above it, the first joint of each branch.
    /// Such a joint holds still unless each has a goal, or reaching with a hand would swing the legs.
    pub branches: Vec<usize>,
}

impl Chains {
    pub fn new(skeleton: &Skeleton, handles: &[Handle]) -> Self {
        let anatomy = Anatomy::new(skeleton);
        let length = anatomy.longest_chain(handles.iter().map(|handle| (handle.node, handle.offset)));
        // A joint cannot move its own origin.
        let moving_nodes = |handle: &Handle| {
            anatomy.path_to_root(handle.node).skip(usize::from(handle.offset.amax() == 0.0))
        };
        let moves_a_handle =
            anatomy.with_ancestors(handles.iter().filter_map(|handle| moving_nodes(handle).next()));
        let placed = anatomy.with_ancestors(handles.iter().map(|handle| handle.node));
        let first_branchings = anatomy.first_branchings();

        let order = skeleton.parents_first().iter().copied();
        let mut joint_index = vec![None; skeleton.node_count()];
        let mut joints: Vec<ChainJoint> = Vec::new();
        for node in order.clone().filter(|&node| moves_a_handle[node] && anatomy.is_joint(node)) {
            joint_index[node] = Some(joints.len());
            let column_scale = anatomy.stiffness(node, length).sqrt().recip();
            joints.push(ChainJoint { node, column_scale, branches: Vec::new() });
            if first_branchings[node] {
                for trunk in anatomy.path_to_root(node).filter_map(|node| joint_index[node]) {
                    joints[trunk].branches.clone_from(&anatomy.child_joints[node]);
                }
            }
        }
        let above = |handle| moving_nodes(handle).filter_map(|node| joint_index[node]).collect();
        let above_handle = handles.iter().map(above).collect();
        Self { nodes: order.filter(|&node| placed[node]).collect(), joints, above_handle, length }
    }
}
