//! Builds a scene from a document.

use myoform_core::scene::{Axis, Scene};
use myoform_core::skeleton::NodeKind;

use super::accessor::Accessors;
use super::nodes::{nodes, shown_nodes};
use super::{animation, container, mesh, vrm};
use crate::Result;
use crate::error::quote;
use crate::json::{self, Json};
use crate::reader::Reader;

/// Prefixes of the extensions that are understood, or that do not affect geometry.
const HARMLESS_EXTENSIONS: &[&str] = &[
    "KHR_mesh_quantization",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "MSFT_texture_",
    "KHR_lights_",
    "EXT_lights_",
    "KHR_techniques_",
    "KHR_xmp",
    "VRM",
];

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Scene> {
    let (text, binary) = container::split(bytes)?;
    let document = json::parse(text, reader)?;
    let root = Json::new(&document);
    check_version_and_extensions(root, reader)?;
    let nodes = nodes(root)?;
    let shown = shown_nodes(root, &nodes)?;
    let buffers = container::buffers(root, binary, reader)?;
    let accessors = Accessors::new(root, &buffers, &reader.budget)?;

    let mut scene = Scene { metres_per_unit: Some(1.0), up: Some(Axis::Y), ..Scene::default() };
    let mut meshes_of_node = vec![0..0; nodes.len()];
    for (index, shown) in shown.into_iter().enumerate() {
        let node = root.get("nodes").at(index);
        if node.get("mesh").present().is_none() {
            continue;
        }
        if !shown {
            reader.warn(node, "its mesh was left out, because the node is not in the default scene");
            continue;
        }
        let first = scene.meshes.len();
        scene.meshes.extend(mesh::read_instance(node, index, &accessors, reader)?);
        meshes_of_node[index] = first..scene.meshes.len();
    }
    if scene.meshes.is_empty() && root.get("meshes").at(0).present().is_some() {
        reader.warn("meshes", "none is used by a node of the default scene");
    }
    scene.nodes = nodes;
    scene.human_bones = vrm::human_bones(root)?;
    // A VRM animation has no skin to say which nodes are joints.
    scene.human_bones.iter().for_each(|&(_, node)| scene.nodes[node].kind = NodeKind::Joint);
    scene.clips = root
        .get("animations")
        .optional_list(|json| animation::read(json, &scene, &meshes_of_node, &accessors, reader))?;
    Ok(scene)
}

fn check_version_and_extensions(root: Json, reader: &mut Reader) -> Result<()> {
    root.object()?;
    let version = root.get("asset").get("version");
    if !version.text()?.starts_with("2.") {
        return Err(
            version.error(format!("this is glTF {}; only version 2 can be read", quote(version.text()?)))
        );
    }
    root.get("extensionsRequired").optional_list(|extension| match extension.text()? {
        name if HARMLESS_EXTENSIONS.iter().any(|known| name.starts_with(known)) => Ok(()),
        name => Err(extension
            .error(format!("the file requires {}, which is not supported; export it without", quote(name)))),
    })?;
    if root.get("extensionsUsed").optional_list(Json::text)?.contains(&"EXT_mesh_gpu_instancing") {
        reader
            .warn("extensionsUsed", "EXT_mesh_gpu_instancing is not supported; each such mesh appears once");
    }
    Ok(())
}
