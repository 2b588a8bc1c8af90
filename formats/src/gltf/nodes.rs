//! The node hierarchy, and the names and matrices that other entries have too.

use myoform_core::math::{Affine, Vec3, quat_from_xyzw};
use myoform_core::skeleton::{Node, NodeKind, Rotation, Skeleton, Transform};

use crate::json::Json;
use crate::{Result, limits};

pub(super) fn name(json: Json) -> Result<String> {
    json.get("name").or("", Json::text).map(String::from)
}

/// glTF stores a 4×4 matrix column by column.
pub(super) fn affine(numbers: [f64; 16]) -> Affine {
    Affine::from_rows(std::array::from_fn(|row| std::array::from_fn(|column| numbers[4 * column + row])))
}

pub(super) fn nodes(root: Json) -> Result<Vec<Node>> {
    let list = root.get("nodes");
    let count = list.or(0, |list| Ok(list.items()?.len()))?;
    limits::check("nodes", count, limits::NODES).map_err(|cause| list.error(cause))?;
    let mut nodes = list.optional_list(|json| {
        json.object()?;
        let transform = match json.get("matrix").present() {
            Some(matrix) => Transform::from_matrix(affine(matrix.numbers()?)),
            None => Transform {
                translation: Vec3::from(json.get("translation").or([0.0; 3], Json::numbers)?),
                rotation: Rotation::Quaternion(quat_from_xyzw(
                    json.get("rotation").or([0.0; 4], Json::numbers)?,
                )),
                scale: Vec3::from(json.get("scale").or([1.0; 3], Json::numbers)?),
                matrix: None,
            },
        };
        Ok(Node { name: name(json)?, kind: NodeKind::Other, transform, ..Node::default() })
    })?;
    for parent in 0..count {
        list.at(parent).get("children").optional_list(|json| {
            let child = json.index_into("nodes")?;
            match nodes[child].parent.replace(parent) {
                Some(other) if other != parent => {
                    Err(json.error(format!("node {child} is already a child of node {other}")))
                }
                _ => Ok(()),
            }
        })?;
    }
    root.get("skins").optional_list(|skin| {
        skin.get("joints")
            .list(|joint| joint.index_into("nodes").map(|joint| nodes[joint].kind = NodeKind::Joint))
    })?;
    // A cycle would otherwise just drop out of the scene.
    Skeleton::new(&nodes)?;
    Ok(nodes)
}

/// Whether each node is in the default scene. Without scenes, all are.
pub(super) fn shown_nodes(root: Json, nodes: &[Node]) -> Result<Vec<bool>> {
    let Some(scene) =
        root.get("scene").or(root.get("scenes").at(0), |scene| scene.follow("scenes"))?.present()
    else {
        return Ok(vec![true; nodes.len()]);
    };
    let mut shown = vec![false; nodes.len()];
    let mut pending = scene.get("nodes").optional_list(|node| node.index_into("nodes"))?;
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut shown[node], true) {
            pending.extend(root.get("nodes").at(node).get("children").optional_list(Json::count)?);
        }
    }
    Ok(shown)
}

/// Whether `KHR_node_visibility` hides each node, or one above it.
pub(super) fn hidden_nodes(root: Json, nodes: &[Node]) -> Result<Vec<bool>> {
    let mut hidden = vec![false; nodes.len()];
    for &node in Skeleton::new(nodes)?.parents_first() {
        let visible = root.get("nodes").at(node).get("extensions").get("KHR_node_visibility").get("visible");
        hidden[node] =
            !visible.or(true, Json::flag)? || nodes[node].parent.is_some_and(|parent| hidden[parent]);
    }
    Ok(hidden)
}
