//! Puts a rig into the document that shows it.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use myoform_core::math::Quat;
use myoform_core::scene::Scene;
use serde_json::{Value, json};

use crate::gltf::document::{Document, Object, Use, index, object};
use crate::gltf::extensions::{RIG, RIG_VERSION};
use crate::myo::write_myo;

/// Where the writer has put the rig's parts. Its nodes keep their indices.
pub(in crate::gltf) struct Places {
    /// For each of the rig's nodes, its leaf or else itself.
    pub scaled: Vec<usize>,
    /// The nodes that repeat another's transform.
    pub copies: HashMap<usize, Vec<usize>>,
    /// Each node that shows meshes of the rig, with those.
    pub meshes: Vec<(usize, Vec<usize>)>,
    /// The scale and the rotation from the rig's units and axes to glTF's.
    pub conversion: (f64, Quat),
}

pub(in crate::gltf) fn embed(document: &mut Document, rig: &Scene, places: &Places) -> io::Result<()> {
    let (rig, checksums) = without_images(rig)?;
    let mut bytes = Vec::new();
    write_myo(&mut bytes, &rig)?;
    let (metres, turn) = places.conversion;
    let mut fields = object(&json!({
        "version": RIG_VERSION,
        "bufferView": document.view(bytes, Use::Other),
        "scale": metres,
        "rotation": turn.coords.as_slice(),
        "meshes": Vec::from_iter(places.meshes.iter().flat_map(|(_, meshes)| meshes)),
    }));
    fields.extend((!checksums.is_empty()).then(|| ("images".into(), checksums.into())));
    extend(&mut document.root, fields);
    if !document.list("extensionsUsed").contains(&RIG.into()) {
        document.add("extensionsUsed", RIG);
    }

    let mut nodes = Vec::from_iter(document.take("nodes").iter().map(object));
    let mut tags = vec![Object::new(); nodes.len()];
    for (node, &scaled) in places.scaled.iter().enumerate() {
        for (key, own) in [("node", node)].into_iter().chain((scaled != node).then_some(("scaleOf", scaled)))
        {
            for &place in places.copies.get(&own).into_iter().flatten().chain([&own]) {
                tags[place].insert(key.into(), node.into());
            }
        }
    }
    for (node, meshes) in &places.meshes {
        tags[*node].insert("meshes".into(), meshes.clone().into());
    }
    nodes.iter_mut().zip(tags).filter(|(_, tag)| !tag.is_empty()).for_each(|(node, tag)| extend(node, tag));
    document.set("nodes", nodes);
    Ok(())
}

fn extend(owner: &mut Object, fields: Object) {
    let mut extensions = owner.get("extensions").map(object).unwrap_or_default();
    extensions.insert(RIG.into(), fields.into());
    owner.insert("extensions".into(), extensions.into());
}

/// The GLB has the images already, and they are most of a character's bytes. Also returns each one's checksum, or null
/// for one that has no bytes of its own.
fn without_images(rig: &Scene) -> io::Result<(Scene, Vec<Value>)> {
    let (mut lean, (document, _)) = (rig.clone(), Document::from_appearance(&rig.appearance)?);
    let take_out = |image: &Value| {
        let view = index(&image["bufferView"]).filter(|&view| view < document.list("bufferViews").len())?;
        lean.appearance.views[view] = Arc::default();
        Some(crc32fast::hash(&rig.appearance.views[view]))
    };
    let checksums = document.list("images").iter().map(take_out).map(Value::from).collect();
    Ok((lean, checksums))
}
