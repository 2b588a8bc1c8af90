//! Twist joints, which spread a joint's twist along a limb.

use super::interpolator::TWIST_FADE;
use super::joint::{Input, Reading, incoming_bone};
use crate::error::{Error, Result, check_finite, check_index};
use crate::math::{Affine, Quat, Vec3};
use crate::skeleton::{Anatomy, Matrix, Node, Transform};

/// A helper that the pose has turned by more than this many radians is animated. It allows for rounded keys.
const ANIMATED: f64 = 1e-3;

/// Turns a helper about the bone by a share of a joint's twist, which flips only at half a turn.
///
/// A helper that the pose itself has turned from its stored rotation is left as it is. If the limb goes on from the
/// helper, it is turned back, so that only the helper's own skin moves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Twist {
    /// The helper.
    pub node: usize,
    /// The joint whose twist is read.
    pub source: Input,
    /// The fraction of that twist. It is negative for a helper below the source, which has all of the twist already.
    pub share: f64,
}

impl Twist {
    /// With the axis of the bone that the helper lies on: the source's own, or else the one that ends at the source.
    pub fn new(nodes: &[Node], anatomy: &Anatomy, node: usize, source: usize, share: f64) -> Self {
        let source = match anatomy.is_above(source, node) {
            true => Input::new(nodes, anatomy, source),
            false => Input::along(nodes, anatomy, source, incoming_bone(anatomy, source)),
        };
        Self { node, source, share }
    }
}

/// A [`Twist`], compiled.
#[derive(Debug, Clone)]
pub(crate) struct Twister {
    pub index: usize,
    node: Node,
    pub source: Reading,
    source_axis: Vec3,
    /// The share times the same direction in the helper's frame.
    axis: Vec3,
    /// The children that stay where they are.
    held: Vec<(usize, Node)>,
}

impl Twister {
    /// `all` has `twist` among the scene's others.
    pub fn new(twist: &Twist, all: &[Twist], nodes: &[Node], anatomy: &Anatomy) -> Result<Self> {
        let &Twist { node, ref source, share } = twist;
        check_index("node", node, nodes.len())?;
        check_finite("share", &[share], 1)?;
        let (reading, source_axis) = (Reading::new(source, nodes)?, source.axis.normalize());
        let to_helper =
            anatomy.matrix(node).inverse().unwrap_or_default().linear * anatomy.matrix(source.node).linear;
        // An axis of rotation changes its sign in a mirror.
        let axis = (to_helper * source_axis * to_helper.determinant().signum()).try_normalize(0.0);
        let axis = axis.ok_or_else(|| Error::new("source", "its stored scale is 0"))?;
        let goes_on = |child: usize| {
            !anatomy.child_joints[child].is_empty()
                || all.iter().any(|other| other.node == child || other.source.node == child)
        };
        let held = (0..nodes.len()).filter(|&child| nodes[child].parent == Some(node) && goes_on(child));
        Ok(Self {
            index: node,
            node: nodes[node].clone(),
            source: reading,
            source_axis,
            axis: axis * share,
            held: held.map(|child| (child, nodes[child].clone())).collect(),
        })
    }

    /// Reads `solved`, the pose after IK, and changes `locals`. `given` is the pose before IK.
    pub fn apply(
        &self,
        given: &[Transform],
        solved: &[Transform],
        world: &[Affine],
        locals: &mut [Transform],
    ) {
        let (own, stored) = (&given[self.index], &self.node.transform);
        let is_turned = || own.rotation.quaternion().angle_to(&stored.rotation.quaternion()) > ANIMATED;
        if own.matrix != stored.matrix || own.rotation != stored.rotation && is_turned() {
            return;
        }
        let read = self.source.turn(solved, world);
        let (cos, sin) = (read.w.abs(), read.imag().dot(&self.source_axis) * read.w.signum());
        let angle = 2.0 * sin.atan2(cos) * ((cos * cos + sin * sin) / TWIST_FADE).min(1.0);
        if angle == 0.0 {
            return;
        }
        let turn = Quat::from_scaled_axis(self.axis * angle);
        self.node.turn(&mut locals[self.index], &turn);
        self.held.iter().for_each(|(child, node)| turn_in_parent(node, &mut locals[*child], &turn.inverse()));
    }
}

/// Turns a node about the origin and the axes of its parent.
fn turn_in_parent(node: &Node, local: &mut Transform, turn: &Quat) {
    match &mut local.matrix {
        Some(Matrix::World(_)) => {}
        Some(Matrix::Local(matrix)) => {
            *matrix = Affine { linear: turn.to_rotation_matrix().into_inner(), ..Affine::IDENTITY } * *matrix;
        }
        None => {
            let pivot = node.pivots.rotation_offset + node.pivots.rotation_pivot;
            local.translation = turn * (local.translation + pivot) - pivot;
            local
                .rotation
                .set(node.pre_rotation.inverse() * turn * node.pre_rotation * local.rotation.quaternion());
        }
    }
}
