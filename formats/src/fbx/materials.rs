//! Materials and their textures, as glTF's. ufbx maps every kind of shader to one physically based model first.

use std::collections::{HashMap, HashSet};

use myoform_core::scene::Appearance;
use serde_json::{Value, json};
use ufbx::{MaterialMap, ShaderType, Texture};

use super::textures::{COLOUR, Ingredient, Textures, file_name};
use super::values::place;
use crate::Result;
use crate::error::quote;
use crate::gltf::document::Document;
use crate::reader::Reader;

const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;
const OPACITY: &str = "opacity";
const TRANSFORM: &str = "KHR_texture_transform";

#[derive(Default)]
pub(super) struct Materials {
    document: Document,
    textures: Textures,
    /// glTF's index, by ufbx's and by the set of UVs that each texture has on the mesh.
    materials: HashMap<(u32, Vec<Option<usize>>), u32>,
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

/// A studio's own shader has no standard maps, so its picture is that of the first input named with one of `words`.
fn picture_by_name<'a>(material: &'a ufbx::Material, words: &[&str]) -> Option<&'a Texture> {
    let is_named = |slot: &&ufbx::MaterialTexture| {
        let name = slot.material_prop.to_lowercase();
        material.shader_type == ShaderType::Unknown && words.iter().any(|word| name.contains(word))
    };
    material.textures.iter().find(is_named)?.texture.file_textures.first().map(|texture| &**texture)
}

/// Maya and 3ds Max take normal maps and height maps on the same bump input, and only the file's name tells which.
fn normal_map_on_bump(material: &ufbx::Material) -> Option<&Texture> {
    let is_bump = |slot: &&ufbx::MaterialTexture| {
        let name = slot.material_prop.to_lowercase();
        name.contains("bump") && !name.contains("coat")
    };
    let is_normal_map = |texture: &&Texture| {
        let name = file_name(texture).to_lowercase();
        let mut words = name.split(|letter: char| !letter.is_alphabetic());
        words.any(|word| word.contains("normal") || ["n", "nm", "nor", "norm", "nrm", "nrml"].contains(&word))
    };
    let textures = material.textures.iter().filter(is_bump).flat_map(|slot| &slot.texture.file_textures);
    textures.into_iter().find(is_normal_map)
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

/// The index of the texture's set of UVs on this mesh, if that has any.
fn uv_set(texture: &Texture, mesh: &ufbx::Mesh) -> Option<usize> {
    let named = mesh.uv_sets.iter().position(|set| *set.name == *texture.uv_set);
    named.or((!mesh.uv_sets.is_empty()).then_some(0))
}

/// The offset and the scale of its UVs in glTF, whose v points down.
fn placement(texture: &Texture) -> [[f64; 2]; 2] {
    let ufbx::Transform { translation: offset, scale, .. } = texture.uv_transform;
    [[offset.x, 1.0 - scale.y - offset.y], [scale.x, scale.y]]
}

/// What each of glTF's textures is made of.
fn recipes(material: &ufbx::Material) -> [(&'static str, Vec<Ingredient<'_>>); 5] {
    let (pbr, fbx) = (&material.pbr, &material.fbx);
    let mask =
        [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor].into_iter().find_map(picture);
    // ufbx turns Phong's shininess into a roughness, but not its map.
    let roughness = if material.shader_type == ShaderType::FbxPhong { "glossiness" } else { "roughness" };
    let roughness = [(roughness, &pbr.roughness), ("glossiness", &pbr.glossiness)];
    let ingredient = |(role, map)| Some((role, picture(map)?));
    let whole = |map, words: &[&str]| {
        Vec::from_iter(
            picture(map).or_else(|| picture_by_name(material, words)).map(|texture| (COLOUR, texture)),
        )
    };
    let base = whole(&pbr.base_color, &["diffuse", "albedo", "basecolor"]);
    let mut normal = whole(&pbr.normal_map, &["normal"]);
    if normal.is_empty() {
        normal.extend(normal_map_on_bump(material).map(|texture| (COLOUR, texture)));
    }
    let surface = [roughness.into_iter().find_map(ingredient), ingredient(("metalness", &pbr.metalness))];
    [
        ("baseColorTexture", base.into_iter().chain(mask.map(|mask| (OPACITY, mask))).collect()),
        ("metallicRoughnessTexture", surface.into_iter().flatten().collect()),
        ("emissiveTexture", whole(&pbr.emission_color, &["emissi"])),
        ("normalTexture", normal),
        ("occlusionTexture", whole(&pbr.ambient_occlusion, &[])),
    ]
}

impl Materials {
    pub fn into_appearance(mut self, nodes: Vec<Value>) -> Appearance {
        self.document.set("nodes", nodes);
        let mut appearance = self.document.into_appearance();
        appearance.views.extend(self.textures.sources);
        appearance
    }

    /// The index of a material as `mesh` uses it.
    pub fn index(
        &mut self,
        material: &ufbx::Material,
        mesh: &ufbx::Mesh,
        reader: &mut Reader,
    ) -> Result<u32> {
        let (pbr, recipes, owner) = (&material.pbr, recipes(material), place("material", &material.element));
        let textures = recipes.iter().flat_map(|(_, ingredients)| ingredients).map(|(_, texture)| *texture);
        let key = (
            material.element.typed_id,
            Vec::from_iter(textures.clone().map(|texture| uv_set(texture, mesh))),
        );
        if let Some(&index) = self.materials.get(&key) {
            return Ok(index);
        }
        let mut used: HashSet<_> = textures.map(|texture| texture.file_index).collect();
        let leave_out = |texture: &Texture, cause: &str, reader: &mut Reader| {
            reader
                .omit(format!("{owner}: texture {} is left out, because {cause}", quote(file_name(texture))));
        };
        for texture in material.textures.iter().flat_map(|slot| &slot.texture.file_textures) {
            if used.insert(texture.file_index) {
                leave_out(texture, "glTF's basic material has no such map", reader);
            }
        }
        // The programs that write FBX draw both sides of a face, and hair and cloth rely on that.
        let mut entry =
            json!({ "name": &*material.element.name, "doubleSided": true, "pbrMetallicRoughness": {} });
        let mut mapped = HashSet::new();
        for (slot, mut ingredients) in recipes {
            self.textures.sift(&mut ingredients, reader)?;
            let Some(&(_, first)) = ingredients.first() else { continue };
            let Some(set) = uv_set(first, mesh) else {
                leave_out(first, "its mesh has no UVs", reader);
                continue;
            };
            let is_apart = |(_, other): &mut Ingredient| {
                (uv_set(other, mesh), placement(other)) != (Some(set), placement(first))
            };
            for (_, other) in ingredients.extract_if(1.., is_apart) {
                leave_out(other, "it has other UVs than the map that it would share an image with", reader);
            }
            mapped.extend(ingredients.iter().map(|(role, _)| (slot, *role)));
            // A colour that is its own mask has its alpha already.
            if matches!(ingredients[..], [(COLOUR, a), (OPACITY, b)] if a.file_index == b.file_index) {
                ingredients.pop();
            }
            let is_on_top = !["baseColorTexture", "metallicRoughnessTexture"].contains(&slot);
            let holder = if is_on_top { &mut entry } else { &mut entry["pbrMetallicRoughness"] };
            holder[slot] = self.reference(&ingredients, set, reader);
        }
        // A texture takes the place of its value, where glTF multiplies the two.
        let tint = |map, strength, default, slot| {
            let colour = if mapped.contains(&(slot, COLOUR)) { [1.0; 3] } else { colour(map, default) };
            colour.map(|channel| channel * factor(strength, 1.0))
        };
        let has = |roles: &[&str]| mapped.iter().any(|(_, role)| roles.contains(role));
        let [red, green, blue] = tint(&pbr.base_color, &pbr.base_factor, 1.0, "baseColorTexture");
        entry["emissiveFactor"] =
            tint(&pbr.emission_color, &pbr.emission_factor, 0.0, "emissiveTexture").into();
        let alpha = if has(&[OPACITY]) { 1.0 } else { opacity(material) };
        if has(&[OPACITY]) || alpha < 1.0 {
            entry["alphaMode"] = "BLEND".into();
        }
        let unless_mapped = |roles, value| if has(roles) { 1.0 } else { value };
        let surface = &mut entry["pbrMetallicRoughness"];
        surface["baseColorFactor"] = [red, green, blue, alpha].into();
        surface["metallicFactor"] = unless_mapped(&["metalness"], factor(&pbr.metalness, 0.0)).into();
        surface["roughnessFactor"] =
            unless_mapped(&["roughness", "glossiness"], factor(&pbr.roughness, 1.0)).into();
        let index = self.document.add("materials", entry) as u32;
        Ok(*self.materials.entry(key).or_insert(index))
    }

    fn reference(&mut self, ingredients: &[Ingredient], set: usize, reader: &mut Reader) -> Value {
        let (image, texture) = (self.textures.image(ingredients, &mut self.document), ingredients[0].1);
        let wrap = |mode| if mode == ufbx::WrapMode::Clamp { CLAMP_TO_EDGE } else { REPEAT };
        let sampler = self
            .document
            .add("samplers", json!({ "wrapS": wrap(texture.wrap_u), "wrapT": wrap(texture.wrap_v) }));
        let index = self.document.add("textures", json!({ "source": image, "sampler": sampler }));
        let mut reference = json!({ "index": index, "texCoord": set });
        if texture.has_uv_transform {
            let [offset, scale] = placement(texture);
            reference["extensions"] = json!({ TRANSFORM: { "offset": offset, "scale": scale } });
            self.document.set("extensionsUsed", vec![TRANSFORM]);
            if texture.uv_transform.rotation.w.abs() < 1.0 {
                reader.omit(format!("the rotation of texture {} is left out", quote(file_name(texture))));
            }
        }
        reference
    }
}
