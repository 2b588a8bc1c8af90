//! What the meshes say about a skeleton: which joint carries each vertex, and how the joints stood when bound.

use std::collections::HashMap;

use myoform_core::Backend;
use myoform_core::error::Result;
use myoform_core::math::{Affine, Vec3, widen};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::skeleton::{Skeleton, Transform};

/// For each vertex, the node with the most influence on it. A hidden mesh is no part of the body.
pub(crate) fn carriers(mesh: &Mesh) -> Vec<Option<usize>> {
    match &mesh.attachment {
        _ if mesh.is_hidden => vec![None; mesh.points.len()],
        Attachment::World => vec![None; mesh.points.len()],
        Attachment::Node(node) => vec![Some(*node); mesh.points.len()],
        Attachment::Skin(skin) => (skin.weights.vertices())
            .map(|influences| influences.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)))
            .map(|strongest| strongest.filter(|influence| influence.weight > 0.0))
            .map(|strongest| Some(skin.joints.get(strongest?.joint as usize)?.node))
            .collect(),
    }
}

/// For each node, the fraction of all vertices that it carries.
pub(super) fn loads(scene: &Scene) -> Vec<f64> {
    let share = (scene.meshes.iter().map(|mesh| mesh.points.len()).sum::<usize>() as f64).recip();
    let mut loads = vec![0.0; scene.nodes.len()];
    for node in scene.meshes.iter().flat_map(carriers).flatten() {
        loads.get_mut(node).into_iter().for_each(|load| *load += share);
    }
    loads
}

/// The points that `nodes` carry, each moved rigidly with its carrier to the pose of these world matrices.
pub(super) fn carried_points(scene: &Scene, nodes: &[usize], world: &[Affine]) -> Vec<Vec3> {
    let mut points = Vec::new();
    for mesh in &scene.meshes {
        let mut matrices: HashMap<_, _> = nodes.iter().map(|&node| (node, world[node])).collect();
        for joint in mesh.skin().iter().flat_map(|skin| &skin.joints) {
            matrices.entry(joint.node).and_modify(|matrix| *matrix = world[joint.node] * joint.inverse_bind);
        }
        let placed = |(node, point): (Option<usize>, _)| Some(matrices.get(&node?)?.apply(&widen(point)));
        points.extend(carriers(mesh).into_iter().zip(&mesh.points).filter_map(placed));
    }
    points
}

/// The points of each mesh in a pose, without its shapes.
pub(crate) fn posed_points(scene: &Scene, locals: &[Transform]) -> Result<Vec<Vec<Vec3>>> {
    let plain = |mesh: &Mesh| Mesh {
        name: mesh.name.clone(),
        points: mesh.points.clone(),
        attachment: mesh.attachment.clone(),
        ..Mesh::default()
    };
    let meshes = scene.meshes.iter().map(plain).collect();
    let rig = Rig::new(&Scene { nodes: scene.nodes.clone(), meshes, ..Scene::default() })?;
    let (mut pose, mut outputs) = (rig.pose(), rig.outputs());
    pose.nodes.copy_from_slice(locals);
    rig.evaluate(&pose, &mut rig.instance(), &mut outputs, &Backend::default())?;
    Ok(outputs.iter().map(|output| output.points.iter().map(widen).collect()).collect())
}

/// Every node's matrix in the bind pose, in the space of the largest skin's points. That space need not be the
/// world's: an exporter may convert the skeleton to Y-up and leave the points Z-up.
pub(crate) fn bind_pose(scene: &Scene, skeleton: &Skeleton) -> Option<Vec<Affine>> {
    let stored = skeleton.world_pose();
    let stored = stored.matrices();
    let skins = scene.meshes.iter().filter_map(|mesh| match &mesh.attachment {
        Attachment::Skin(skin) => Some(&skin.joints),
        _ => None,
    });
    let mut skins: Vec<_> = skins.collect();
    skins.sort_by_key(|joints| std::cmp::Reverse(joints.len()));

    // For each node, the map from its stored place to its bound one.
    let mut moves: Vec<Option<Affine>> = vec![None; stored.len()];
    for (index, joints) in skins.iter().enumerate() {
        let own = joints.iter().filter_map(|joint| {
            Some((joint.node, (*stored.get(joint.node)? * joint.inverse_bind).inverse()?))
        });
        let own: Vec<_> = own.collect();
        // Each skin has a space of its own, and a joint that two of them share relates the two.
        let shared = own.iter().find_map(|(node, own)| Some(moves[*node]? * own.inverse()?));
        let Some(to_first) = shared.or((index == 0).then_some(Affine::IDENTITY)) else { continue };
        own.into_iter().for_each(|(node, own)| _ = moves[node].get_or_insert(to_first * own));
    }
    // A node that no skin has moves with its parent, or else with a child.
    let inherit = |moves: &mut [Option<Affine>]| {
        for &node in skeleton.parents_first() {
            moves[node] = moves[node].or(skeleton.parent(node).and_then(|parent| moves[parent]));
        }
    };
    inherit(&mut moves);
    for &node in skeleton.parents_first().iter().rev() {
        skeleton.parent(node).into_iter().for_each(|parent| moves[parent] = moves[parent].or(moves[node]));
    }
    inherit(&mut moves);
    let bound = moves.iter().zip(stored).map(|(by, stored)| by.unwrap_or_default() * *stored);
    moves.iter().any(Option::is_some).then(|| bound.collect())
}
