//! What a glTF file has beside its rig, kept so that a bake looks like its input.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::accessor::Accessors;
use super::container;
use crate::Result;
use crate::json::{self, Json};
use crate::reader::Reader;

/// Prefixes of the extensions that live inside materials and textures.
const EXTENSIONS: [&str; 4] = ["KHR_materials_", "KHR_texture_", "EXT_texture_", "MSFT_texture_"];

/// The materials, textures and vertex attributes of a glTF file.
#[derive(Debug, Clone, Default)]
pub struct Looks {
    /// Top-level lists that are copied as they are.
    pub(super) lists: Map<String, Value>,
    pub(super) images: Vec<Image>,
    /// Keyed by the indices of the node and the primitive.
    pub(super) primitives: HashMap<(usize, usize), Surface>,
}

/// An image's JSON entry, and its bytes unless they could not be read.
type Image = (Map<String, Value>, Option<Vec<u8>>);

#[derive(Debug, Clone, Default)]
pub(super) struct Surface {
    pub material: Option<usize>,
    /// Each vertex attribute's name, its numbers per vertex, and its values.
    pub attributes: Vec<(String, usize, Vec<f32>)>,
}

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Looks> {
    let (text, binary) = container::split(bytes)?;
    let document = json::parse(text, reader)?;
    let root = Json::new(&document);
    let buffers = container::buffers(root, binary, reader)?;
    let accessors = Accessors::new(root, &buffers, &reader.budget)?;
    let mut looks = Looks::default();
    for list in ["materials", "textures", "samplers"] {
        looks.keep(list, root.get(list).optional_list(|entry| Ok(entry.value.clone()))?);
    }
    for list in ["extensionsUsed", "extensionsRequired"] {
        let is_kept = |name: &&str| {
            EXTENSIONS.iter().any(|start| name.starts_with(start)) && !name.ends_with("_variants")
        };
        looks.keep(
            list,
            root.get(list).optional_list(Json::text)?.into_iter().filter(is_kept).map(Value::from).collect(),
        );
    }
    let mut opened = HashSet::new();
    looks.images = root.get("images").optional_list(|image| {
        let content = match image.get("bufferView").present() {
            Some(view) => {
                let bytes = accessors.view(view)?;
                reader.budget.spend::<u8>(bytes.len(), view).map(|()| bytes.to_vec())
            }
            None => container::resource(image.get("uri"), reader, &mut opened),
        };
        let content = content
            .map_err(|error| reader.warn(error.place, format!("{}; the bake only names it", error.cause)));
        Ok((image.object()?.clone(), content.ok()))
    })?;
    for (index, node) in root.get("nodes").optional_list(Ok)?.into_iter().enumerate() {
        let Some(mesh) = node.get("mesh").present() else { continue };
        for (ordinal, primitive) in mesh.follow("meshes")?.get("primitives").items()?.enumerate() {
            reader.budget.spend::<Surface>(2, primitive)?;
            looks.primitives.insert((index, ordinal), surface(primitive, &accessors, reader)?);
        }
    }
    Ok(looks)
}

impl Looks {
    fn keep(&mut self, list: &str, entries: Vec<Value>) {
        self.lists.extend((!entries.is_empty()).then(|| (list.into(), entries.into())));
    }
}

fn surface(primitive: Json, accessors: &Accessors, reader: &Reader) -> Result<Surface> {
    let (all, mut attributes) = (primitive.get("attributes"), Vec::new());
    let is_kept =
        |name: &&String| ["TEXCOORD_", "COLOR_", "TANGENT"].iter().any(|start| name.starts_with(start));
    for name in all.object()?.keys().filter(is_kept) {
        let (index, budget) = (all.get(name), &reader.budget);
        let width =
            index.follow("accessors")?.get("type").keyword(&[("VEC2", 2), ("VEC3", 3), ("VEC4", 4)])?;
        let numbers = match width {
            2 => accessors.floats::<2>(index, budget)?.into_flattened(),
            3 => accessors.floats::<3>(index, budget)?.into_flattened(),
            _ => accessors.floats::<4>(index, budget)?.into_flattened(),
        };
        attributes.push((name.clone(), width, numbers));
    }
    let material =
        primitive.get("material").present().map(|index| index.index_into("materials")).transpose()?;
    Ok(Surface { material, attributes })
}
