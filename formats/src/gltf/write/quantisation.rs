//! Whether a document still needs `KHR_mesh_quantization`, once its positions and normals are written as floats.

use serde_json::Value;

use crate::gltf::document::{Document, FLOAT};

const EXTENSION: &str = "KHR_mesh_quantization";
const UNSIGNED_BYTE_AND_SHORT: [u32; 2] = [5121, 5123];

/// An importer that lacks a required extension refuses the whole file, as Godot does for this one.
pub(super) fn declare_only_if_used(document: &mut Document) {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let is_used = document
        .list("meshes")
        .iter()
        .flat_map(|mesh| items(&mesh["primitives"]))
        .flat_map(|primitive| items(&primitive["targets"]).chain([&primitive["attributes"]]))
        .filter_map(Value::as_object)
        .flatten()
        .any(|(name, at)| is_quantised(name, document.follow("accessors", at)));
    for list in ["extensionsUsed", "extensionsRequired"] {
        if !is_used && document.list(list).contains(&EXTENSION.into()) {
            let mut names = document.take(list);
            names.retain(|name| name != EXTENSION);
            document.set(list, names);
        }
    }
}

/// glTF itself allows floats, and for UVs also normalised unsigned integers.
fn is_quantised(attribute: &str, accessor: &Value) -> bool {
    let kind = &accessor["componentType"];
    let is_fraction =
        accessor["normalized"] == true && UNSIGNED_BYTE_AND_SHORT.iter().any(|&own| *kind == own);
    *kind != FLOAT
        && (["POSITION", "NORMAL", "TANGENT"].contains(&attribute)
            || attribute.starts_with("TEXCOORD_") && !is_fraction)
}
