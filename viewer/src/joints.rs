//! The joints that are drawn and listed.

use myoform_core::scene::Scene;
use myoform_core::skeleton::NodeKind;
use myoform_tools::humanoid::recognise;
use serde::Serialize;

#[derive(Serialize)]
pub struct Joint {
    pub name: String,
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

/// The joint that carries the body: a humanoid's hips, or else the first with several children, in the largest tree. A
/// joint above it may stay at the origin while the body travels.
pub fn root(scene: &Scene, joints: &[Joint]) -> Option<usize> {
    let parts = recognise(scene).ok().flatten().map(|body| body.parts).unwrap_or_default();
    let hips = parts.iter().find(|part| part.0 == "hips");
    hips.and_then(|hips| joints.iter().position(|joint| joint.node == hips.1)).or_else(|| first_fork(joints))
}

/// The nodes of the joints that are not above the root, and so travel with the body.
pub fn body_nodes(scene: &Scene, joints: &[Joint]) -> Vec<usize> {
    let parent = |&joint: &usize| joints[joint].parent;
    let above: Vec<_> = std::iter::successors(root(scene, joints), parent).skip(1).collect();
    (0..joints.len()).filter(|joint| !above.contains(joint)).map(|joint| joints[joint].node).collect()
}

fn first_fork(joints: &[Joint]) -> Option<usize> {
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

#[cfg(test)]
mod tests {
    use myoform_core::math::Vec3;
    use myoform_core::skeleton::Node;

    use super::*;

    #[test]
    fn the_hips_carry_a_body_whose_root_bone_also_has_ik_bones() {
        let mut nodes = vec![
            Node::joint("root", None, Vec3::zeros()),
            Node::joint("ik_foot_root", Some(0), Vec3::zeros()),
            Node::joint("pelvis", Some(0), Vec3::y()),
            Node::joint("spine", Some(2), Vec3::y() * 0.5),
        ];
        for (side, x) in [("l", 0.2), ("r", -0.2)] {
            for (top, names) in [(3, ["upperarm", "lowerarm", "hand"]), (2, ["thigh", "calf", "foot"])] {
                for (at, name) in names.into_iter().enumerate() {
                    let (parent, offset) =
                        if at == 0 { (top, Vec3::x() * x) } else { (nodes.len() - 1, Vec3::y() * -0.4) };
                    nodes.push(Node::joint(format!("{name}_{side}"), Some(parent), offset));
                }
            }
        }
        let scene = Scene { nodes, ..Scene::default() };
        assert_eq!(root(&scene, &list(&scene)), Some(2));
    }
}
