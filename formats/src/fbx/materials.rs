//! Materials and their textures, as glTF's. ufbx maps every kind of shader to one physically based model first.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::PathBuf;

use myoform_core::scene::Appearance;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ufbx::{MaterialMap, Texture};

use super::values::place;
use crate::Result;
use crate::error::quote;
use crate::files::describe;
use crate::gltf::document::{Document, media_type, object};
use crate::reader::Reader;

const IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');
const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;
const TRANSFORM: &str = "KHR_texture_transform";

#[derive(Default)]
pub(super) struct Materials {
    document: Document,
    /// glTF's indices, by ufbx's. An image that glTF cannot hold has none.
    materials: HashMap<u32, u32>,
    images: HashMap<u32, Option<usize>>,
    opened: HashSet<PathBuf>,
}

fn factor(map: &MaterialMap, default: f64) -> f64 {
    let value = Some(map.value_vec4.x).filter(|value| map.has_value && value.is_finite());
    value.unwrap_or(default).clamp(0.0, 1.0)
}

fn colour(map: &MaterialMap, default: f64) -> [f64; 3] {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    [x, y, z]
        .map(|channel| if map.has_value && channel.is_finite() { channel.clamp(0.0, 1.0) } else { default })
}

/// The picture of a map. That of a layered texture is its first.
fn picture(map: &MaterialMap) -> Option<&Texture> {
    map.texture.as_ref().filter(|_| map.texture_enabled)?.file_textures.first().map(|texture| &**texture)
}

fn opacity(material: &ufbx::Material) -> f64 {
    let (pbr, fbx) = (&material.pbr, &material.fbx);
    // Exporters disagree on the transparency's factor and colour, but most also write what the two come to.
    match ufbx::find_prop(&material.element.props, "Opacity").map(|property| property.value_vec4.x) {
        _ if pbr.opacity.has_value => factor(&pbr.opacity, 1.0),
        Some(opacity) if opacity.is_finite() => opacity.clamp(0.0, 1.0),
        _ => {
            1.0 - factor(&fbx.transparency_factor, 0.0)
                * colour(&fbx.transparency_color, 1.0).iter().sum::<f64>()
                / 3.0
        }
    }
}

impl Materials {
    pub fn into_appearance(self) -> Appearance {
        self.document.into_appearance()
    }

    /// The index of a material. `mesh` is the first to use it, and names its sets of UVs.
    pub fn index(
        &mut self,
        material: &ufbx::Material,
        mesh: &ufbx::Mesh,
        reader: &mut Reader,
    ) -> Result<u32> {
        if let Some(&index) = self.materials.get(&material.element.typed_id) {
            return Ok(index);
        }
        let (pbr, mut used) = (&material.pbr, HashSet::new());
        let mut entry = json!({ "name": &*material.element.name, "pbrMetallicRoughness": {} });
        let [base, emission, normal, occlusion] =
            [&pbr.base_color, &pbr.emission_color, &pbr.normal_map, &pbr.ambient_occlusion];
        for (map, key) in
            [(base, "baseColor"), (emission, "emissive"), (normal, "normal"), (occlusion, "occlusion")]
        {
            let Some(texture) = picture(map) else { continue };
            used.insert(texture.file_index);
            let Some(reference) = self.reference(texture, mesh, reader)? else { continue };
            let owner = if key == "baseColor" { &mut entry["pbrMetallicRoughness"] } else { &mut entry };
            owner[format!("{key}Texture")] = reference;
        }
        // A texture takes the place of its colour, where glTF multiplies the two.
        let tint = |map, strength, default, texture: Option<&Value>| {
            texture.map_or(colour(map, default), |_| [1.0; 3]).map(|channel| channel * factor(strength, 1.0))
        };
        let [red, green, blue] =
            tint(base, &pbr.base_factor, 1.0, entry["pbrMetallicRoughness"].get("baseColorTexture"));
        entry["emissiveFactor"] =
            tint(emission, &pbr.emission_factor, 0.0, entry.get("emissiveTexture")).into();
        let masks = [&pbr.opacity, &material.fbx.transparency_color, &material.fbx.transparency_factor];
        let has_alpha = picture(base).is_some_and(|base| {
            masks.into_iter().filter_map(picture).any(|mask| mask.file_index == base.file_index)
        });
        let alpha = if has_alpha { 1.0 } else { opacity(material) };
        if has_alpha || alpha < 1.0 {
            entry["alphaMode"] = "BLEND".into();
        }
        let surface = &mut entry["pbrMetallicRoughness"];
        surface["baseColorFactor"] = [red, green, blue, alpha].into();
        surface["metallicFactor"] = factor(&pbr.metalness, 0.0).into();
        surface["roughnessFactor"] = factor(&pbr.roughness, 1.0).into();
        for texture in material.textures.iter().flat_map(|slot| &slot.texture.file_textures) {
            if used.insert(texture.file_index) {
                let (owner, name) = (place("material", &material.element), quote(file_name(texture)));
                reader.omit(format!(
                    "{owner}: texture {name} is left out, because glTF has no such use for it"
                ));
            }
        }
        let index = self.document.add("materials", entry) as u32;
        Ok(*self.materials.entry(material.element.typed_id).or_insert(index))
    }

    fn reference(
        &mut self,
        texture: &Texture,
        mesh: &ufbx::Mesh,
        reader: &mut Reader,
    ) -> Result<Option<Value>> {
        let image = match self.images.get(&texture.file_index) {
            Some(&image) => image,
            None => self.image(texture, reader)?,
        };
        self.images.insert(texture.file_index, image);
        let Some(image) = image.filter(|_| !mesh.uv_sets.is_empty()) else { return Ok(None) };
        let wrap = |mode| if mode == ufbx::WrapMode::Clamp { CLAMP_TO_EDGE } else { REPEAT };
        let sampler = self
            .document
            .add("samplers", json!({ "wrapS": wrap(texture.wrap_u), "wrapT": wrap(texture.wrap_v) }));
        let index = self.document.add("textures", json!({ "source": image, "sampler": sampler }));
        let set = mesh.uv_sets.iter().position(|set| *set.name == *texture.uv_set).unwrap_or(0);
        let mut reference = json!({ "index": index, "texCoord": set });
        if texture.has_uv_transform {
            let ufbx::Transform { translation: offset, scale, rotation } = texture.uv_transform;
            // glTF's v points down.
            let transform =
                json!({ "offset": [offset.x, 1.0 - scale.y - offset.y], "scale": [scale.x, scale.y] });
            reference["extensions"] = json!({ TRANSFORM: transform });
            self.document.set("extensionsUsed", vec![TRANSFORM]);
            if rotation.w.abs() < 1.0 {
                reader.omit(format!("the rotation of texture {} is left out", quote(file_name(texture))));
            }
        }
        Ok(Some(reference))
    }

    fn image(&mut self, texture: &Texture, reader: &mut Reader) -> Result<Option<usize>> {
        let name = file_name(texture);
        let uri = utf8_percent_encode(name, IN_URI).to_string();
        let mut image = object(&json!({ "name": name, "uri": uri }));
        let bytes = match find(texture, reader) {
            Ok(file) => reader.charge(file, &mut self.opened)?,
            Err(error) => {
                let sentence = format!(
                    "texture {} cannot be read: {}; only its name is kept",
                    quote(name),
                    describe(&error)
                );
                match error.kind() {
                    io::ErrorKind::PermissionDenied => reader.warn("", sentence),
                    _ => reader.omit(sentence),
                }
                return Ok((!name.is_empty()).then(|| self.document.add("images", image)));
            }
        };
        if !matches!(media_type(&bytes), Some("image/png" | "image/jpeg")) {
            reader.omit(format!("texture {} is left out, because glTF takes only PNG and JPEG", quote(name)));
            return Ok(None);
        }
        Ok(self.document.embed(&mut image, bytes).then(|| self.document.add("images", image)))
    }
}

fn file_name(texture: &Texture) -> &str {
    let path = if texture.relative_filename.is_empty() {
        &texture.absolute_filename
    } else {
        &texture.relative_filename
    };
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The embedded bytes, or else the file where the FBX says it is, or else the one of its name beside the FBX.
fn find(texture: &Texture, reader: &Reader) -> io::Result<(PathBuf, Vec<u8>)> {
    if !texture.content.is_empty() {
        return Ok((PathBuf::new(), texture.content.to_vec()));
    }
    let beside = || reader.open(file_name(texture));
    match &*texture.relative_filename {
        "" => beside(),
        path => reader.open(path).or_else(|error| beside().map_err(|_| error)),
    }
}
