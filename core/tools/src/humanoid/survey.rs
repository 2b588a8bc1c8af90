//! A skeleton with what recognition reads from it: names, hierarchy, the stored pose, and where the skin is.

use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Matrix, Node, NodeKind, Skeleton, Transform};

use super::names::{self, Name};
use super::poses::Sampled;
use super::skin;

/// The scene's nodes at their own indices, followed by any that were added to mend the hierarchy.
#[derive(Debug, Clone)]
pub(crate) struct Survey {
    pub nodes: Vec<Node>,
    pub names: Vec<Name>,
    pub children: Vec<Vec<usize>>,
    /// The world matrices of the stored pose.
    pub stored: Vec<Affine>,
    /// For each node, the fraction of all vertices that it or a node below it carries.
    pub load: Vec<f64>,
    /// The nodes that have been given another parent.
    pub tied: Vec<usize>,
    /// How many nodes the scene itself has.
    pub own_count: usize,
    /// Whether the skins leave out the legs, so that their bind pose is not one of the whole body.
    pub is_partly_skinned: bool,
}

impl Survey {
    /// With those nodes for joints that the file marks as such. [`Self::new`] adds the others.
    pub(super) fn as_marked(scene: &Scene, skeleton: &Skeleton) -> Self {
        let mut nodes = scene.nodes.clone();
        // glTF marks joints only through a skin, which a file of motion alone does not have.
        if nodes.iter().all(|node| node.kind != NodeKind::Joint) {
            nodes.iter_mut().for_each(|node| node.kind = NodeKind::Joint);
        }
        for (_, node) in &scene.human_bones {
            nodes.get_mut(*node).into_iter().for_each(|node| node.kind = NodeKind::Joint);
        }
        let (mut children, mut load) = (vec![Vec::new(); nodes.len()], skin::loads(scene));
        for &node in skeleton.parents_first().iter().rev() {
            if let Some(parent) = nodes[node].parent {
                children[parent].push(node);
                load[parent] += load[node];
            }
        }
        children.iter_mut().for_each(|children| children.sort_unstable());
        let (names, stored) = (names::read(&nodes), skeleton.world_pose().matrices().to_vec());
        let (own_count, tied) = (nodes.len(), Vec::new());
        Self { own_count, nodes, names, children, stored, load, tied, is_partly_skinned: false }
    }

    pub fn is_joint(&self, node: usize) -> bool {
        self.nodes[node].kind == NodeKind::Joint
    }

    /// Whether the node is a joint or the tip of a last bone.
    pub fn is_bone(&self, node: usize) -> bool {
        self.nodes[node].kind != NodeKind::Other
    }

    pub fn joints(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.is_joint(node))
    }

    pub fn position(&self, node: usize) -> Vec3 {
        self.stored[node].translation
    }

    pub fn distance(&self, a: usize, b: usize) -> f64 {
        (self.position(a) - self.position(b)).norm()
    }

    /// The node's parent, that one's, and so on.
    pub fn ancestors(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[node].parent, |&node| self.nodes[node].parent)
    }

    pub fn joints_above(&self, node: usize) -> impl Iterator<Item = usize> {
        self.ancestors(node).filter(|&node| self.is_joint(node))
    }

    /// Whether `node` is `top` or lies below it.
    pub fn is_within(&self, node: usize, top: usize) -> bool {
        node == top || self.ancestors(node).any(|above| above == top)
    }

    /// The lowest node that has both within it.
    pub fn common_ancestor(&self, a: usize, b: usize) -> Option<usize> {
        let [a, b] = [a, b].map(|node| [node].into_iter().chain(self.ancestors(node)).collect::<Vec<_>>());
        a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).last().map(|(node, _)| *node)
    }

    /// The joints from just below `top` down to `node`.
    pub fn chain(&self, top: usize, node: usize) -> Vec<usize> {
        let upwards = [node].into_iter().chain(self.ancestors(node)).take_while(|&node| node != top);
        let mut chain: Vec<_> = upwards.filter(|&node| self.is_joint(node)).collect();
        chain.reverse();
        chain
    }

    /// `top` and every node below it, breadth first.
    pub fn subtree(&self, top: usize) -> Vec<usize> {
        let (mut found, mut next) = (vec![top], 0);
        while let Some(&node) = found.get(next) {
            found.extend(&self.children[node]);
            next += 1;
        }
        found
    }

    /// The nearest joints below a node, past any groups.
    pub fn child_joints(&self, node: usize) -> Vec<usize> {
        let (mut joints, mut open) = (Vec::new(), self.children[node].clone());
        while let Some(node) = open.pop() {
            if self.is_joint(node) { joints.push(node) } else { open.extend(&self.children[node]) }
        }
        joints.sort_unstable();
        joints
    }

    /// Adds a node that `parent` carries rigidly, and that has this world matrix in the stored pose.
    pub fn add(&mut self, parent: usize, kind: NodeKind, world: Affine) -> Option<usize> {
        let matrix = Some(Matrix::Local(self.stored[parent].inverse()? * world));
        let transform = Transform { matrix, ..Transform::default() };
        let (node, index) =
            (Node { parent: Some(parent), kind, transform, ..Node::default() }, self.nodes.len());
        self.names.extend(names::read(std::slice::from_ref(&node)));
        self.nodes.push(node);
        self.children.push(Vec::new());
        self.children[parent].push(index);
        self.stored.push(world);
        self.load.push(0.0);
        Some(index)
    }

    /// Makes `node` a descendant of `leader`, without changing its stored transform or its place in the world.
    pub fn tie(&mut self, node: usize, leader: usize) {
        let former = self.nodes[node].parent;
        if self.is_within(leader, node) || self.nodes[node].transform.matrix.is_some() {
            return;
        }
        let world = former.map_or(Affine::IDENTITY, |former| self.stored[former]);
        let Some(group) = self.add(leader, NodeKind::Other, world) else { return };
        former.into_iter().for_each(|former| self.children[former].retain(|&child| child != node));
        self.children[group].push(node);
        self.nodes[node].parent = Some(group);
        self.tied.push(node);
    }

    /// Appends the added nodes' world matrices to those of the scene's own nodes.
    pub fn extend(&self, world: &mut Vec<Affine>) {
        for node in &self.nodes[world.len()..] {
            if let (Some(parent), Some(Matrix::Local(local))) = (node.parent, node.transform.matrix) {
                world.push(world[parent] * local);
            }
        }
    }

    /// A pose for measuring, from the world matrices of the scene's own nodes.
    pub fn pose(&self, mut world: Vec<Affine>) -> Sampled {
        self.extend(&mut world);
        Sampled { locals: Vec::new(), world }
    }
}
