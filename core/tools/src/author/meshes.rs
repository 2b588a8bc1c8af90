//! The meshes of a face, and where each lies beside the others.

use myoform_core::error::{Error, Result, check_index};
use myoform_core::math::Affine;
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::skeleton::Skeleton;

use crate::islands::moved_vertices;

/// The meshes that have shapes, or else all.
pub fn face_meshes(scene: &Scene) -> Vec<usize> {
    let has_any = scene.meshes.iter().any(|mesh| !mesh.shapes.is_empty());
    (0..scene.meshes.len()).filter(|&mesh| !has_any || !scene.meshes[mesh].shapes.is_empty()).collect()
}

/// For each of `meshes`, the matrix from its points to those of the mesh `main`, in the stored pose.
pub(super) fn placements(scene: &Scene, meshes: &[usize], main: usize) -> Result<Vec<Affine>> {
    let world = Skeleton::new(&scene.nodes)?.world_pose();
    let place = |mesh: usize| placement(&scene.meshes[mesh], world.matrices());
    let flat = || Error::new(format!("mesh {:?}", scene.meshes[main].name), "its node scales it to nothing");
    let from_world = place(main)?.inverse().ok_or_else(flat)?;
    meshes
        .iter()
        .map(|&mesh| Ok(if mesh == main { Affine::IDENTITY } else { from_world * place(mesh)? }))
        .collect()
}

/// A skinned mesh goes by the joint that carries most of what its shapes move, which for a face is the head.
fn placement(mesh: &Mesh, world: &[Affine]) -> Result<Affine> {
    let at = |node: usize| check_index("node", node, world.len()).map(|()| world[node]);
    let skin = match &mesh.attachment {
        Attachment::World => return Ok(Affine::IDENTITY),
        Attachment::Node(node) => return at(*node),
        Attachment::Skin(skin) => skin,
    };
    let (mut loads, is_moved) = (vec![0.0_f32; skin.joints.len()], moved_vertices(mesh));
    skin.weights.check(skin.joints.len())?;
    for (influences, _) in skin.weights.vertices().zip(is_moved).filter(|&(_, is_moved)| is_moved) {
        for influence in influences {
            loads[influence.joint as usize] += influence.weight;
        }
    }
    let Some((joint, _)) = skin.joints.iter().zip(loads).max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return Ok(Affine::IDENTITY);
    };
    let moved = skin
        .placement
        .map_or(Ok(Affine::IDENTITY), |own| at(own.node).map(|node| node * own.inverse_bind))?;
    Ok(moved * at(joint.node)? * joint.inverse_bind)
}
