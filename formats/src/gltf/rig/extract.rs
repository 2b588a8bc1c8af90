//! Takes the rig out of a document, which another tool may have reordered or recompressed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use myoform_core::rig::Rig;
use myoform_core::scene::{Appearance, Scene};
use serde_json::Value;

use crate::gltf::accessor::Accessors;
use crate::gltf::container;
use crate::gltf::document::{index, media_type};
use crate::gltf::extensions::{RIG, RIG_VERSION};
use crate::json::{self, Json};
use crate::reader::Reader;
use crate::{Error, Result, myo};

pub(in crate::gltf) fn extract(root: Json, accessors: &Accessors, reader: &mut Reader) -> Result<Scene> {
    let extension = root.get("extensions").get(RIG);
    let version = extension.get("version");
    match version.count()? {
        RIG_VERSION => {}
        0 => return Err(version.error("there is no version 0")),
        newer => {
            let cause = format!(
                "a newer Myoform wrote it, in version {newer}; this release reads version {RIG_VERSION}"
            );
            return Err(version.error(cause));
        }
    }
    // A tool that does not know the extension renumbers the views without telling it.
    let stated = accessors.view(extension.get("bufferView").count()?);
    let views = stated.into_iter().chain((0..).map_while(|view| accessors.view(view)));
    let bytes = views.into_iter().find_map(myo::leading_file).ok_or_else(|| {
        extension.error("no buffer view holds its rig, so another tool has dropped it; compile the GLB again")
    })?;
    let mut rig = myo::read(bytes, reader).map_err(|error| error.within(extension))?;
    Rig::check(&rig).map_err(|error| Error::from(error).within(extension))?;
    restore_images(root, &mut rig.appearance, accessors, reader)?;
    Ok(rig)
}

/// Each image is found by its bytes, and one that was recompressed by its name or else its place.
fn restore_images(
    root: Json,
    look: &mut Appearance,
    accessors: &Accessors,
    reader: &mut Reader,
) -> Result<()> {
    let checksums = root.get("extensions").get(RIG).get("images");
    let checksums = checksums.optional_list(|sum| sum.present().map(Json::count).transpose())?;
    if checksums.iter().all(Option::is_none) {
        return Ok(());
    }
    let (mut opened, mut by_checksum, mut by_name) = (HashSet::new(), HashMap::new(), HashMap::new());
    let images = root.get("images").optional_list(|image| {
        let bytes: Arc<[u8]> = match image.get("bufferView").present() {
            Some(view) => {
                let bytes = accessors.view(view.index_into("bufferViews")?).unwrap_or_default();
                reader.budget.spend::<u8>(bytes.len(), image)?;
                bytes.into()
            }
            None => {
                container::resource(image.get("uri").text()?, reader, &mut opened).unwrap_or_default().into()
            }
        };
        by_checksum.insert(crc32fast::hash(&bytes) as usize, bytes.clone());
        if let Some(name) = image.get("name").value.as_str() {
            by_name.entry(name).and_modify(|only| *only = None).or_insert(Some(bytes.clone()));
        }
        Ok(bytes)
    })?;

    let (mut document, mut is_changed) = (json::parse(look.gltf.as_bytes(), reader)?, false);
    let entries = document.get_mut("images").and_then(Value::as_array_mut).into_iter().flatten();
    for (at, (entry, checksum)) in entries.zip(checksums).enumerate() {
        let view = index(&entry["bufferView"]).and_then(|view| look.views.get_mut(view));
        let (Some(view), Some(checksum), Some(entry)) = (view, checksum, entry.as_object_mut()) else {
            continue;
        };
        if let Some(same) = by_checksum.get(&checksum) {
            *view = same.clone();
            continue;
        }
        is_changed = true;
        let named = entry.get("name").and_then(Value::as_str).and_then(|name| by_name.get(name)?.as_ref());
        // Any other type needs an extension that the rig's textures do not have.
        let typed = named.or(images.get(at)).and_then(|bytes| Some((bytes, media_type(bytes)?)));
        match typed.filter(|(_, kind)| ["image/png", "image/jpeg"].contains(kind)) {
            Some((bytes, kind)) => {
                *view = bytes.clone();
                entry.insert("mimeType".into(), kind.into());
            }
            None => {
                // glTF has no empty views.
                *view = Arc::from([0; 4]);
                entry.retain(|key, _| key != "bufferView" && key != "mimeType");
                entry.insert("uri".into(), format!("image{at}").into());
                reader.omit(format!("image {at} is left out: another tool has made it neither PNG nor JPEG"));
            }
        }
    }
    if is_changed {
        look.gltf = document.to_string();
    }
    Ok(())
}
