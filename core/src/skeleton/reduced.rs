//! Forward kinematics for a level of detail: some nodes are posed, and the rest follow their parents rigidly.

use super::node::Transform;
use super::tree::{Skeleton, WorldPose};
use crate::error::{Result, check_index};
use crate::math::Affine;

#[derive(Debug, Clone)]
pub(crate) struct Reduced {
    is_posed: Vec<bool>,
    /// The nodes that are posed, parents first.
    posed: Vec<usize>,
    /// The other nodes, parents first, each with its stored matrix in its parent's frame.
    followers: Vec<(usize, Affine)>,
}

impl Reduced {
    /// Poses `nodes` and their ancestors.
    pub fn new(skeleton: &Skeleton, nodes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut is_posed = vec![false; skeleton.node_count()];
        for node in nodes {
            check_index("node", node, is_posed.len())?;
            let mut next = Some(node);
            while let Some(node) = next.filter(|&node| !std::mem::replace(&mut is_posed[node], true)) {
                next = skeleton.parent(node);
            }
        }
        let (posed, followers): (Vec<_>, Vec<_>) =
            skeleton.parents_first().iter().partition(|&&node| is_posed[node]);
        let stored = skeleton.world_pose().matrices;
        let in_parent = |node: usize| {
            let to_parent = skeleton.parent(node).and_then(|parent| stored[parent].inverse());
            let own = || skeleton.stored_local_matrix(node);
            (node, to_parent.map_or_else(own, |to_parent| to_parent * stored[node]))
        };
        Ok(Self { is_posed, posed, followers: followers.into_iter().map(in_parent).collect() })
    }

    pub fn poses(&self, node: usize) -> bool {
        self.is_posed[node]
    }

    /// `locals` and `world` must be of the skeleton that this was made for.
    pub fn forward(&self, skeleton: &Skeleton, locals: &[Transform], world: &mut WorldPose) -> Result<()> {
        self.posed.iter().try_for_each(|&node| locals[node].check(node))?;
        skeleton.place(&self.posed, locals, world);
        for &(node, local) in &self.followers {
            world.matrices[node] =
                skeleton.parent(node).map_or(local, |parent| world.matrices[parent] * local);
        }
        Ok(())
    }
}
