//! Builds a scene from a document.

use myoform_core::scene::{Axis, Scene};
use myoform_core::skeleton::NodeKind;

use super::accessor::Accessors;
use super::nodes::{hidden_nodes, nodes, shown_nodes};
use super::{animation, appearance, container, extensions, mesh, rig, vrm};
use crate::Result;
use crate::json::{self, Json};
use crate::reader::Reader;

pub(crate) fn has_rig(bytes: &[u8], reader: &mut Reader) -> Result<bool> {
    let document = json::parse(container::split(bytes)?.0, reader)?;
    Ok(extensions::rig(Json::new(&document)).is_some())
}

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let (text, binary) = container::split(bytes)?;
    let document = json::parse(text, reader)?;
    let root = Json::new(&document);
    extensions::check(root, reader)?;
    let nodes = nodes(root)?;
    let shown = shown_nodes(root, &nodes)?;
    let hidden = hidden_nodes(root, &nodes)?;
    let buffers = container::buffers(root, binary, reader)?;
    let accessors = Accessors::new(root, &buffers, &reader.budget)?;

    let rig = extensions::rig(root).map(|_| rig::extract::extract(root, &accessors, reader)).transpose()?;
    let is_draco = root.get("extensionsRequired").optional_list(Json::text)?.contains(&extensions::DRACO);
    let rig = match rig {
        Some(rig) if is_draco => {
            reader
                .warn("meshes", "Draco cannot be decoded, so it is not known whether they still fit the rig");
            return Ok(rig);
        }
        rig => rig,
    };

    let mut scene = Scene { metres_per_unit: Some(1.0), up: Some(Axis::Y), ..Scene::default() };
    let mut meshes_of_node = vec![0..0; nodes.len()];
    for (index, shown) in shown.into_iter().enumerate() {
        let node = root.get("nodes").at(index);
        if node.get("mesh").present().is_none() {
            continue;
        }
        if !shown {
            reader.warn(
                node,
                "its mesh is left out of all but a GLB, because the node is not in the default scene",
            );
            continue;
        }
        let first = scene.meshes.len();
        scene.meshes.extend(mesh::read_instance(node, index, &accessors, reader)?);
        scene.meshes[first..].iter_mut().for_each(|mesh| mesh.is_hidden = hidden[index]);
        meshes_of_node[index] = first..scene.meshes.len();
    }
    if scene.meshes.is_empty() && root.get("meshes").at(0).present().is_some() {
        reader.warn("meshes", "none is used by a node of the default scene");
    }
    scene.nodes = nodes;
    if let Some(rig) = rig {
        return rig::fit::check(root, &scene, &meshes_of_node, &rig, reader).map(|()| rig);
    }
    scene.human_bones = vrm::human_bones(root)?;
    // A VRM animation has no skin to say which nodes are joints.
    scene.human_bones.iter().for_each(|&(_, node)| scene.nodes[node].kind = NodeKind::Joint);
    scene.clips = root
        .get("animations")
        .optional_list(|json| animation::read(json, &scene, &meshes_of_node, &accessors, reader))?;
    match appearance::read(root, &scene, &accessors, reader) {
        Ok(appearance) => scene.appearance = appearance,
        Err(error) => {
            reader.warn(
                error.place,
                format!("{}; materials and all else beside the rig are left out", error.cause),
            );
        }
    }
    Ok(scene)
}
