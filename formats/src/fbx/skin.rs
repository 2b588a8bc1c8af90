//! Skin deformers and their clusters.

use myoform_core::math::Affine;
use myoform_core::scene::{Placement, Skin, SkinJoint};
use myoform_core::skin::{Convention, Influence, Method};

use super::nodes::Nodes;
use super::values::{affine, place};
use crate::reader::Reader;
use crate::{Error, Result};

/// The skin of the instance of `mesh` on `node`, whose points are in the frame of `carrier`.
pub(super) fn read(
    mesh: &ufbx::Mesh,
    node: &ufbx::Node,
    carrier: usize,
    nodes: &Nodes,
    reader: &mut Reader,
) -> Result<Option<Skin>> {
    let place = place("mesh", &node.element);
    let mut deformers = mesh.skin_deformers.into_iter().filter(|deformer| !deformer.clusters.is_empty());
    let Some(deformer) = deformers.next() else { return Ok(None) };
    if deformers.next().is_some() {
        reader.warn(&place, "it has several skins; only the first was read");
    }
    reader.budget.spend::<[SkinJoint; 4]>(deformer.clusters.len(), &place)?;
    reader.budget.spend::<[Influence; 2]>(deformer.weights.len() + mesh.vertices.len(), &place)?;

    let mut skin = Skin::default();
    let mut mesh_at_bind = None;
    for cluster in &deformer.clusters {
        let bone = cluster.bone_node.as_deref().and_then(|bone| Some((bone, nodes.index(bone)?)));
        let (bone, joint) = bone.ok_or_else(|| Error::at(&place, "it is skinned to the scene's root"))?;
        let (bone_at_bind, inverse_bind) = bind_matrices(cluster).unwrap_or_else(|| {
            if cluster.num_weights > 0 {
                let joint = super::values::place("joint", &bone.element);
                reader.warn(&place, format!("{joint} has no bind matrix; the stored pose is used"));
            }
            let bone = affine(&bone.node_to_world);
            (bone, bone.inverse().unwrap_or_default() * affine(&node.geometry_to_world))
        });
        if cluster.num_weights > 0 {
            mesh_at_bind.get_or_insert(bone_at_bind * inverse_bind);
        }
        skin.joints.push(SkinJoint { node: joint, inverse_bind });
    }
    let mut weighted = deformer.clusters.into_iter().flat_map(|cluster| &cluster.vertices);
    if weighted.any(|&vertex| vertex as usize >= mesh.vertices.len()) {
        reader.warn(&place, "its skin weights vertices that it lacks; those were left out");
    }
    skin.options.method = match deformer.skinning_method {
        ufbx::SkinningMethod::Linear | ufbx::SkinningMethod::Rigid => Method::Linear,
        ufbx::SkinningMethod::DualQuaternion => Method::DualQuaternion,
        ufbx::SkinningMethod::BlendedDqLinear => Method::Blended,
    };

    let metadata = &mesh.element.scene.metadata;
    if matches!(metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii) {
        skin.options.convention = Convention::Blender;
    }
    if is_from_maya(metadata) {
        // The bind pose holds this matrix too, but only for one instance, and many files have none.
        let inverse_bind = mesh_at_bind.unwrap_or_default().inverse();
        let inverse_bind =
            inverse_bind.ok_or_else(|| Error::at(&place, "it was bound with a scale of zero"))?;
        skin.placement = Some(Placement { node: carrier, inverse_bind });
        add_weights(&mut skin, deformer, mesh.vertices.len(), None);
    } else {
        // Elsewhere a skinned mesh's own node moves only the vertices that have no weight.
        let unweighted = Influence { joint: skin.joints.len() as u32, weight: 1.0 };
        if add_weights(&mut skin, deformer, mesh.vertices.len(), Some(unweighted)) {
            skin.joints.push(SkinJoint { node: carrier, inverse_bind: Affine::IDENTITY });
        }
    }
    Ok(Some(skin))
}

fn is_from_maya(metadata: &ufbx::Metadata) -> bool {
    let mut names = [&metadata.latest_application, &metadata.original_application]
        .into_iter()
        .map(|program| &program.name);
    names.find(|name| !name.is_empty()).is_some_and(|name| name.to_lowercase().contains("maya"))
}

/// From the joint to the world and from the mesh's points to the joint, at the time of binding.
fn bind_matrices(cluster: &ufbx::SkinCluster) -> Option<(Affine, Affine)> {
    let inverse_bind = affine(&cluster.geometry_to_bone);
    // ufbx leaves a missing matrix zero.
    (inverse_bind.linear.amax() != 0.0).then(|| (affine(&cluster.bind_to_world), inverse_bind))
}

/// Returns whether any vertex has no weight; those get `unweighted`.
fn add_weights(
    skin: &mut Skin,
    deformer: &ufbx::SkinDeformer,
    vertex_count: usize,
    unweighted: Option<Influence>,
) -> bool {
    let mut any_unweighted = false;
    for vertex in (0..vertex_count).map(|vertex| deformer.vertices.get(vertex).copied().unwrap_or_default()) {
        let weights =
            deformer.weights.iter().skip(vertex.weight_begin as usize).take(vertex.num_weights as usize);
        let influences = weights
            .map(|weight| Influence { joint: weight.cluster_index, weight: weight.weight as f32 })
            .filter(|influence| influence.weight != 0.0);
        let is_unweighted = influences.clone().next().is_none();
        any_unweighted |= is_unweighted;
        skin.weights.push(influences.chain(unweighted.filter(|_| is_unweighted)));
        if skin.options.method == Method::Blended {
            skin.weights.dqs_shares.push(vertex.dq_weight as f32);
        }
    }
    any_unweighted
}
