//! Copies what a glTF file has beside its rig, so that a bake can put it back.
//!
//! The copy is the file's own document without what the scene describes. Every list keeps its indices, so extensions
//! still refer to the right entries. The exceptions are accessors and buffer views, of which only those still in use
//! are kept, decompressed. Two keys are not glTF's: a morph target's `name` and an animation's `end`, by which the
//! writer knows that they still belong to a shape or a clip.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use myoform_core::scene::{Appearance, Mesh, Scene};
use serde_json::Value;

use super::accessor::Accessors;
use super::document::{Document, Object, Use, index};
use super::mesh::target_name;
use super::{animation, container, extensions};
use crate::Result;
use crate::json::Json;
use crate::reader::Reader;

/// Top-level entries that are copied as they are.
const WHOLE: [&str; 9] =
    ["asset", "scene", "scenes", "cameras", "materials", "textures", "samplers", "extensions", "extras"];
/// What these compress is stored plain, or has a plain copy beside it.
const COMPRESSIONS: [&str; 3] =
    ["EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_draco_mesh_compression"];
const INSTANCING: &str = "EXT_mesh_gpu_instancing";

pub(super) fn read(
    root: Json,
    scene: &Scene,
    accessors: &Accessors,
    reader: &mut Reader,
) -> Result<Appearance> {
    let nodes = root.get("nodes");
    let used_by = |key, meshes: &mut dyn Iterator<Item = &Mesh>| -> HashSet<_> {
        meshes.filter_map(|mesh| nodes.at(mesh.gltf_source?.0).get(key).count().ok()).collect()
    };
    let meshes = used_by("mesh", &mut scene.meshes.iter());
    let skins = used_by("skin", &mut scene.meshes.iter().filter(|mesh| mesh.skin().is_some()));
    let shown: HashSet<_> = scene.meshes.iter().filter_map(|mesh| Some(mesh.gltf_source?.0)).collect();

    let mut copier = Copier {
        document: Document::default(),
        accessors,
        reader,
        copied: HashMap::new(),
        opened: HashSet::new(),
    };
    for key in WHOLE {
        copier.document.root.extend(root.get(key).present().map(|json| (key.into(), json.value.clone())));
    }
    for list in ["extensionsUsed", "extensionsRequired"] {
        let mut names = root.get(list).optional_list(Json::text)?;
        names.retain(|name| !COMPRESSIONS.contains(name));
        copier.document.set(list, names);
    }
    copier.list(root, "images", Copier::image)?;
    copier.list(root, "nodes", |copier, _, node| copier.node(node))?;
    copier.list(root, "meshes", |copier, index, mesh| copier.mesh(mesh, meshes.contains(&index)))?;
    copier.list(root, "skins", |copier, index, skin| copier.skin(skin, skins.contains(&index)))?;
    copier.list(root, "animations", |copier, index, json| {
        copier.animation(json, scene.clips[index].end, &shown)
    })?;
    for key in ["extensions", "materials", "textures", "nodes", "meshes"] {
        let Some(mut value) = copier.document.root.swap_remove(key) else { continue };
        copier.extension_views(&mut value, key == "extensions")?;
        copier.document.root.insert(key.into(), value);
    }
    copier.note_unknown_accessors(root);
    Ok(copier.document.into_appearance())
}

fn fields_but(json: Json, left_out: &[&str]) -> Result<Object> {
    Ok(json.other_fields(left_out)?.map(|(key, value)| (key.clone(), value.clone())).collect())
}

struct Copier<'a, 'r> {
    document: Document,
    accessors: &'a Accessors<'a>,
    reader: &'a mut Reader<'r>,
    /// The copy of each accessor, for each use.
    copied: HashMap<(usize, Use), usize>,
    opened: HashSet<PathBuf>,
}

impl Copier<'_, '_> {
    fn list(
        &mut self,
        root: Json,
        list: &str,
        copy: impl Fn(&mut Self, usize, Json) -> Result<Object>,
    ) -> Result<()> {
        let entries = root.get(list).optional_list(Ok)?.into_iter().enumerate();
        let entries = entries.map(|(index, json)| copy(self, index, json)).collect::<Result<Vec<_>>>()?;
        self.document.set(list, entries);
        Ok(())
    }

    /// The stride of [`Use::Vertices`] is filled in here.
    fn accessor(&mut self, index: Json, usage: Use) -> Result<Value> {
        let key = (index.count()?, usage);
        if let Some(&copy) = self.copied.get(&key) {
            return Ok(copy.into());
        }
        let is_vertices = matches!(usage, Use::Vertices(_));
        let (bytes, stride) =
            self.accessors.bytes(index, if is_vertices { 4 } else { 1 }, &self.reader.budget)?;
        let mut accessor = fields_but(index.follow("accessors")?, &["bufferView", "byteOffset", "sparse"])?;
        let view = self.document.view(bytes, if is_vertices { Use::Vertices(stride) } else { usage });
        accessor.insert("bufferView".into(), view.into());
        Ok((*self.copied.entry(key).or_insert(self.document.accessor(accessor.into()))).into())
    }

    fn attributes(&mut self, json: Json, usage: Use, is_kept: impl Fn(&str) -> bool) -> Result<Object> {
        let names = json.object()?.keys().filter(|name| is_kept(&name.to_ascii_uppercase()));
        names.map(|name| Ok((name.clone(), self.accessor(json.get(name), usage)?))).collect()
    }

    fn image(&mut self, index: usize, json: Json) -> Result<Object> {
        let mut image = fields_but(json, &["bufferView"])?;
        let bytes = match json.get("bufferView").present() {
            Some(view) => Ok(self.view_bytes(view.index_into("bufferViews")?)?),
            None => container::resource(json.get("uri").text()?, self.reader, &mut self.opened),
        };
        let cause = match bytes.map(|bytes| self.document.embed(&mut image, bytes)) {
            Ok(true) => return Ok(image),
            Ok(false) => "it is no image of a type that glTF holds".into(),
            Err(cause) => cause,
        };
        self.reader.warn(json, format!("{cause}; only its name is kept"));
        image.entry("uri").or_insert_with(|| format!("image{index}").into());
        Ok(image)
    }

    fn view_bytes(&self, view: usize) -> Result<Vec<u8>> {
        let bytes = self.accessors.view(view).unwrap_or_default();
        self.reader
            .budget
            .spend::<u8>(bytes.len(), format_args!("bufferViews[{view}]"))
            .map(|()| bytes.to_vec())
    }

    fn node(&mut self, json: Json) -> Result<Object> {
        let mut node = fields_but(json, &["name", "matrix", "translation", "rotation", "scale"])?;
        if let Some(attributes) = json.get("extensions").get(INSTANCING).get("attributes").present() {
            let attributes = self.attributes(attributes, Use::Other, |_| true)?;
            let slot =
                node.get_mut("extensions").and_then(|all| all.get_mut(INSTANCING)?.get_mut("attributes"));
            slot.into_iter().for_each(|slot| *slot = attributes.clone().into());
        }
        Ok(node)
    }

    fn mesh(&mut self, json: Json, is_read: bool) -> Result<Object> {
        let mut mesh = fields_but(json, &["primitives"])?;
        let primitives = json.get("primitives").list(|primitive| self.primitive(json, primitive, is_read))?;
        mesh.insert("primitives".into(), primitives.into());
        Ok(mesh)
    }

    fn primitive(&mut self, mesh: Json, json: Json, is_read: bool) -> Result<Object> {
        let is_kept = |name: &str| {
            !is_read || !["POSITION", "NORMAL", "JOINTS_", "WEIGHTS_"].iter().any(|own| name.starts_with(own))
        };
        let mut primitive = fields_but(json, &["attributes", "indices", "mode", "targets"])?;
        if let Some(Value::Object(extensions)) = primitive.get_mut("extensions") {
            extensions.retain(|name, _| !COMPRESSIONS.contains(&name.as_str()));
        }
        primitive.insert(
            "attributes".into(),
            self.attributes(json.get("attributes"), Use::Vertices(0), is_kept)?.into(),
        );
        // The scene has the triangles, but no points or lines.
        if let (mode @ 0..4, _) | (mode, false) = (json.get("mode").or(4, Json::count)?, is_read) {
            primitive.insert("mode".into(), mode.into());
            if let Some(indices) = json.get("indices").present() {
                primitive.insert("indices".into(), self.accessor(indices, Use::Indices)?);
            }
        }
        let mut targets = Vec::new();
        for (ordinal, source) in json.get("targets").optional_list(Ok)?.into_iter().enumerate() {
            let mut target = self.attributes(source, Use::Vertices(0), is_kept)?;
            if is_read {
                target.insert("name".into(), target_name(mesh, json, ordinal).into());
                target.extend(source.get("NORMAL").present().map(|_| ("NORMAL".into(), Value::Null)));
            }
            targets.push(target);
        }
        primitive.extend((!targets.is_empty()).then(|| ("targets".into(), targets.into())));
        Ok(primitive)
    }

    fn skin(&mut self, json: Json, is_read: bool) -> Result<Object> {
        let mut skin = fields_but(json, &["inverseBindMatrices"])?;
        if let Some(matrices) = json.get("inverseBindMatrices").present().filter(|_| !is_read) {
            skin.insert("inverseBindMatrices".into(), self.accessor(matrices, Use::Other)?);
        }
        Ok(skin)
    }

    /// Keeps the channels that no clip holds, each with a sampler of its own. `shown` are the nodes whose meshes were
    /// read.
    fn animation(&mut self, json: Json, end: f64, shown: &HashSet<usize>) -> Result<Object> {
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for source in json.get("channels").items()? {
            if animation::posed(source)?
                .is_some_and(|(node, path, _)| path != "weights" || shown.contains(&node))
            {
                continue;
            }
            let keys = json.get("samplers").at(source.get("sampler").count()?);
            let (mut channel, mut sampler) =
                (fields_but(source, &["sampler"])?, fields_but(keys, &["input", "output"])?);
            channel.insert("sampler".into(), samplers.len().into());
            sampler.insert("input".into(), self.accessor(keys.get("input"), Use::Times)?);
            sampler.insert("output".into(), self.accessor(keys.get("output"), Use::Keys(""))?);
            channels.push(channel);
            samplers.push(sampler);
        }
        let mut animation = fields_but(json, &["channels", "samplers"])?;
        animation.extend([("channels".into(), channels.into()), ("samplers".into(), samplers.into())]);
        animation.insert("end".into(), end.into());
        Ok(animation)
    }

    /// Copies the data of extensions that hold their own, such as sounds, under the usual key.
    fn extension_views(&mut self, value: &mut Value, is_extension: bool) -> Result<()> {
        match value {
            Value::Array(items) => {
                items.iter_mut().try_for_each(|item| self.extension_views(item, is_extension))
            }
            Value::Object(fields) => {
                fields.iter_mut().try_for_each(|(key, field)| match (key.as_str(), index(field)) {
                    ("bufferView", Some(view)) if is_extension && self.accessors.view(view).is_some() => {
                        *field = self.document.view(self.view_bytes(view)?, Use::Other).into();
                        Ok(())
                    }
                    ("extras", _) => Ok(()),
                    _ => self.extension_views(field, is_extension || key == "extensions"),
                })
            }
            _ => Ok(()),
        }
    }

    /// An extension may refer to an accessor under any key, and nothing tells such a number from another.
    fn note_unknown_accessors(&mut self, root: Json) {
        let names = self.document.list("extensionsUsed").iter().filter_map(Value::as_str);
        let unknown: Vec<_> =
            names.filter(|name| !extensions::is_harmless(name) && *name != INSTANCING).collect();
        let count = root.get("accessors").value.as_array().map_or(0, Vec::len);
        let is_used = |index| self.accessors.was_read(index);
        if !unknown.is_empty() && !(0..count).all(is_used) {
            let names = unknown.join(" or ");
            self.reader.omit(format!(
                "accessors that glTF itself does not use are left out, and {names} may need them"
            ));
        }
    }
}
