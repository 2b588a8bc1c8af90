//! A scene's materials by themselves, as a GLB. That is the form in which a host's own glTF code makes and reads them.

use std::io::{self, Write};

use myoform_core::scene::{Appearance, Mesh};
use serde_json::json;

use super::document::{Document, index};
use super::pictures;

/// The top-level entries that materials need. Accessors stay, because buffer views keep their indices.
const KEPT: [&str; 9] = [
    "asset",
    "materials",
    "textures",
    "samplers",
    "images",
    "accessors",
    "bufferViews",
    "extensionsUsed",
    "extensionsRequired",
];

fn document(appearance: &Appearance) -> io::Result<Document> {
    let (mut document, ingredients) = Document::from_appearance(appearance)?;
    pictures::compose_all(&mut document, ingredients)?;
    document.root.retain(|key, _| KEPT.contains(&key.as_str()));
    Ok(document)
}

/// The materials with their textures, and nothing else of the file that they came from.
pub fn only_materials(appearance: &Appearance) -> io::Result<Appearance> {
    document(appearance).map(Document::into_appearance)
}

/// Writes a GLB in which mesh i is a triangle with material i, because importers skip a material that nothing uses.
pub fn write_materials(out: &mut dyn Write, appearance: &Appearance) -> io::Result<()> {
    let mut document = document(appearance)?;
    let count = document.list("materials").len();
    let points = document.attribute([[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].into_iter());
    let accessor = &mut document.root["accessors"][index(&points).unwrap_or(0)];
    (accessor["min"], accessor["max"]) = (json!([0, 0, 0]), json!([1, 1, 0]));
    for material in 0..count {
        let primitive = json!({ "attributes": { "POSITION": points }, "material": material });
        let mesh = document.add("meshes", json!({ "primitives": [primitive] }));
        document.add("nodes", json!({ "name": material.to_string(), "mesh": mesh }));
    }
    document.set("scenes", Vec::from_iter((count > 0).then(|| json!({ "nodes": Vec::from_iter(0..count) }))));
    document.root.insert("asset".into(), json!({ "version": "2.0", "generator": "Myoform" }));
    document.write(out)
}

/// The material of each face, or nothing if it has none. A mesh from glTF has that of its primitive.
pub fn face_materials(mesh: &Mesh, appearance: &Appearance) -> io::Result<Vec<Option<u32>>> {
    let Some((node, primitive)) = mesh.gltf_source.filter(|_| mesh.shading.materials.is_empty()) else {
        return Ok(mesh.shading.materials.clone());
    };
    let (document, _) = Document::from_appearance(appearance)?;
    let source = document.follow("meshes", &document.follow("nodes", &node.into())["mesh"]);
    let material = index(&source["primitives"][primitive]["material"]).and_then(|own| own.try_into().ok());
    Ok(material.map_or(Vec::new(), |material| vec![Some(material); mesh.faces.sizes.len()]))
}
