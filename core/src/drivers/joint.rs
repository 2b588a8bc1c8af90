//! How far a joint has turned from its rest, and how a joint is turned further.

use super::relative_rotation;
use crate::error::{Error, Result, check_index};
use crate::math::{Affine, Quat, Vec3};
use crate::skeleton::{Anatomy, Matrix, Node, NodeKind, Transform};

/// A bone shorter than this fraction of the bones around it has no direction of its own.
const MIN_BONE: f64 = 1e-3;

/// A joint that is read. Its *turn* is its rotation from `rest`, about its own axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Input {
    /// The joint.
    pub node: usize,
    /// The direction of the bone, in the joint's frame. Twist is about it.
    pub axis: Vec3,
    /// The joint's orientation in its parent's frame, where it has not turned.
    pub rest: Quat,
}

impl Input {
    /// At rest in the stored pose, with the bone towards the child that carries most, or else away from the parent.
    /// `anatomy` is that of `nodes`.
    pub fn new(nodes: &[Node], anatomy: &Anatomy, node: usize) -> Self {
        let bone = |child: usize| anatomy.matrix(child).translation - anatomy.matrix(node).translation;
        let reach = |child: &usize| bone(*child).norm() + anatomy.subtree_lengths[*child];
        let main_child = |&parent: &usize| {
            let is_bone =
                |&child: &usize| nodes[child].parent == Some(parent) && nodes[child].kind != NodeKind::Other;
            (0..nodes.len()).filter(is_bone).max_by(|a, b| reach(a).total_cmp(&reach(b)))
        };
        let mut bones = std::iter::successors(main_child(&node), main_child).map(bone);
        let direction = bones.find(|bone| bone.norm() > MIN_BONE * anatomy.subtree_lengths[node]);
        Self::along(nodes, anatomy, node, direction.unwrap_or_else(|| incoming_bone(anatomy, node)))
    }

    /// The same, with the bone along a direction of the world.
    pub(super) fn along(nodes: &[Node], anatomy: &Anatomy, node: usize, direction: Vec3) -> Self {
        let axis = anatomy
            .matrix(node)
            .inverse()
            .and_then(|inverse| (inverse.linear * direction).try_normalize(0.0));
        let rest = orientation(&nodes[node], &nodes[node].transform, anatomy.matrices());
        Self { node, axis: axis.unwrap_or_else(Vec3::x), rest }
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.axis.norm().is_normal() && self.rest.coords.norm().is_normal() {
            true => Ok(()),
            false => Err(Error::new("axis and rest", "each must have a direction")),
        }
    }
}

/// From the nearest ancestor that lies elsewhere to the node, in the world.
pub(super) fn incoming_bone(anatomy: &Anatomy, node: usize) -> Vec3 {
    let bone = |above: usize| anatomy.matrix(node).translation - anatomy.matrix(above).translation;
    let longest = anatomy.path_to_root(node).map(|above| bone(above).norm()).fold(0.0, f64::max);
    anatomy.path_to_root(node).map(bone).find(|bone| bone.norm() > MIN_BONE * longest).unwrap_or_default()
}

/// A node's orientation in its parent's frame. `world` is read only if `local` is a world matrix.
fn orientation(node: &Node, local: &Transform, world: &[Affine]) -> Quat {
    match &local.matrix {
        None => node.pre_rotation * local.rotation.quaternion() * node.post_rotation,
        Some(Matrix::Local(matrix)) => matrix.orientation(),
        Some(Matrix::World(matrix)) => {
            relative_rotation(matrix, node.parent.map_or(&Affine::IDENTITY, |parent| &world[parent]))
        }
    }
}

/// An [`Input`], compiled.
#[derive(Debug, Clone)]
pub(crate) struct Reading {
    pub index: usize,
    node: Node,
    from_rest: Quat,
}

impl Reading {
    pub fn new(input: &Input, nodes: &[Node]) -> Result<Self> {
        check_index("node", input.node, nodes.len())?;
        input.check()?;
        let from_rest = Quat::new_normalize(*input.rest).inverse();
        Ok(Self { index: input.node, node: nodes[input.node].clone(), from_rest })
    }

    /// `world` must be placed if the joint is given by a world matrix.
    pub fn turn(&self, locals: &[Transform], world: &[Affine]) -> Quat {
        self.from_rest * orientation(&self.node, &locals[self.index], world)
    }
}

impl Node {
    /// Turns `local`, a transform of this node, about the node's own axes.
    pub fn turn(&self, local: &mut Transform, turn: &Quat) {
        match &mut local.matrix {
            Some(Matrix::Local(matrix) | Matrix::World(matrix)) => {
                matrix.linear *= turn.to_rotation_matrix().into_inner();
            }
            None => {
                let turn = self.post_rotation * turn * self.post_rotation.inverse();
                local.rotation.set(local.rotation.quaternion() * turn);
            }
        }
    }
}
