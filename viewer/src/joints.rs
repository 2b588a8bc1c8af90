//! The joints that are drawn and listed.

use myoform_core::scene::Scene;
use myoform_core::skeleton::NodeKind;
use serde::Serialize;

#[derive(Serialize)]
pub struct Joint {
    pub name: String,
    #[serde(skip)]
    pub node: usize,
    /// The nearest joint above, in the same list.
    pub parent: Option<usize>,
    /// Whether it is an End Site. These come last, so that a joint's index is the one that the command line uses.
    pub tip: bool,
}

pub fn list(scene: &Scene) -> Vec<Joint> {
    let tips = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].kind == NodeKind::EndSite);
    let parents = scene.joint_parents();
    let joint = |node: usize| {
        let own = &scene.nodes[node];
        Joint { name: own.name.clone(), node, parent: parents[node], tip: own.kind == NodeKind::EndSite }
    };
    scene.joints().into_iter().chain(tips).map(joint).collect()
}

/// The joint that carries the body: the first with several children, in the largest tree. A joint above it may stay
/// at the origin while the body travels.
pub fn root(joints: &[Joint]) -> Option<usize> {
    let mut children = vec![Vec::new(); joints.len()];
    for (index, joint) in joints.iter().enumerate() {
        joint.parent.into_iter().for_each(|parent| children[parent].push(index));
    }
    let tree_size = |&top: &usize| {
        let mut pending = vec![top];
        std::iter::from_fn(|| pending.pop().map(|joint| pending.extend(&children[joint]))).count()
    };
    let top =
        (0..joints.len()).rev().filter(|&joint| joints[joint].parent.is_none()).max_by_key(tree_size)?;
    let mut trunk = std::iter::successors(Some(top), |&joint| children[joint].first().copied());
    Some(trunk.find(|&joint| children[joint].len() > 1).unwrap_or(top))
}
