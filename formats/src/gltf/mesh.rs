//! The primitives of a node's mesh, each a [`Mesh`] of its own.

use std::collections::BTreeMap;

use myoform_core::math::Affine;
use myoform_core::mesh::{Faces, Uvs};
use myoform_core::scene::{Attachment, Mesh, Skin, SkinJoint};
use myoform_core::shapes::{Shape, Target};
use myoform_core::skin::{Influence, Weights};

use super::accessor::Accessors;
use super::document::FLOAT;
use super::nodes::{affine, name};
use crate::Result;
use crate::json::Json;
use crate::limits::{self, Budget};
use crate::reader::Reader;

pub(super) fn read_instance(
    node: Json,
    index: usize,
    accessors: &Accessors,
    reader: &mut Reader,
) -> Result<Vec<Mesh>> {
    let mesh = node.get("mesh").follow("meshes")?;
    let name = Some(name(mesh)?).filter(|name| !name.is_empty()).map_or_else(|| name(node), Ok)?;
    let mut meshes = Vec::new();
    for (ordinal, json) in mesh.get("primitives").items()?.enumerate() {
        // A compiled mesh and its scratch have a fixed cost too.
        reader.budget.spend::<u8>(4 * size_of::<Mesh>() + name.len(), json)?;
        let Some(positions) = json.get("attributes").get("POSITION").present() else {
            reader.warn(json, "it has no positions, and was left out");
            continue;
        };
        let count = Accessors::count(positions)?;
        limits::check("vertices", count, limits::VERTICES).map_err(|cause| positions.error(cause))?;
        let primitive = Primitive { json, count, accessors, budget: &reader.budget };
        let mut read = primitive.surface()?;
        (read.name, read.gltf_source) = (name.clone(), Some((index, ordinal)));
        read.shapes = primitive.shapes(node, mesh)?;
        // A skinned primitive follows its joints alone; its own node's transform is ignored.
        read.attachment = match (node.get("skin").present(), json.get("attributes").get("JOINTS_0").present())
        {
            (Some(skin), Some(_)) => Attachment::Skin(Box::new(primitive.skin(skin.follow("skins")?)?)),
            _ => Attachment::Node(index),
        };
        let vertices = read.skin().into_iter().flat_map(|skin| skin.weights.vertices()).enumerate();
        let loose: Vec<_> =
            vertices.filter_map(|(vertex, weights)| weights.is_empty().then_some(vertex)).collect();
        if let (count, Some(first)) = (loose.len(), loose.first()) {
            reader.warn(
                json,
                format!("{count} vertices have no weight and will stay at rest; the first is {first}"),
            );
        }
        meshes.push(read);
    }
    Ok(meshes)
}

pub(super) fn target_name(mesh: Json, primitive: Json, ordinal: usize) -> String {
    let mut names =
        [mesh, primitive].into_iter().map(|owner| owner.get("extras").get("targetNames").at(ordinal));
    names.find_map(|name| name.value.as_str()).map_or_else(|| ordinal.to_string(), String::from)
}

struct Primitive<'a> {
    json: Json<'a>,
    /// The number of vertices.
    count: usize,
    accessors: &'a Accessors<'a>,
    budget: &'a Budget,
}

impl Primitive<'_> {
    /// Checks that an accessor has an element for each vertex.
    fn per_vertex<'j>(&self, index: Json<'j>) -> Result<Json<'j>> {
        match Accessors::count(index)? {
            count if count == self.count => Ok(index),
            count => Err(index
                .error(format!("its accessor has {count} elements, but there are {} vertices", self.count))),
        }
    }

    fn attribute<const N: usize>(&self, name: &str) -> Result<Vec<[f32; N]>> {
        let index = self.json.get("attributes").get(name);
        index.or(Vec::new(), |index| self.accessors.floats(self.per_vertex(index)?, self.budget))
    }

    fn surface(&self) -> Result<Mesh> {
        // This charges the budget for the weld map and for the keys that build it.
        self.budget.spend::<[u32; 8]>(self.count, self.json)?;
        let mut mesh = Mesh {
            points: self.attribute("POSITION")?,
            normals: self.attribute("NORMAL")?,
            faces: self.faces()?,
            ..Mesh::default()
        };
        // The specification has tangents ignored where there are no normals.
        if !mesh.normals.is_empty() {
            mesh.tangents = self.attribute("TANGENT")?;
        }
        let [offset, scale] = self.uv_decoding().unwrap_or([[0.0; 2], [1.0; 2]]);
        // glTF's v points down.
        let decode = |[u, v]: [f32; 2]| [u * scale[0] + offset[0], 1.0 - (v * scale[1] + offset[1])];
        let values: Vec<_> = self.attribute("TEXCOORD_0")?.into_iter().map(decode).collect();
        mesh.uvs = (!values.is_empty()).then(|| Uvs { values, corners: mesh.faces.corners.clone() });
        mesh.weld_by_position();
        Ok(mesh)
    }

    /// The offset and the scale of UVs that are stored as integers, which `KHR_mesh_quantization` keeps in the
    /// transform of the material's textures.
    fn uv_decoding(&self) -> Option<[[f32; 2]; 2]> {
        let uvs = self.json.get("attributes").get("TEXCOORD_0").present()?.follow("accessors").ok()?;
        let material =
            self.json.get("material").present().filter(|_| *uvs.get("componentType").value != FLOAT)?;
        let material = material.follow("materials").ok()?;
        let surface = material.get("pbrMetallicRoughness");
        let textures = ["baseColorTexture", "metallicRoughnessTexture"].map(|name| surface.get(name));
        let others = ["normalTexture", "occlusionTexture", "emissiveTexture"].map(|name| material.get(name));
        let on_first_set = |texture: &Json| texture.get("texCoord").value.as_u64().unwrap_or(0) == 0;
        let mut textures = textures.into_iter().chain(others).filter(on_first_set);
        let transform =
            textures.find_map(|texture| texture.get("extensions").get("KHR_texture_transform").present())?;
        let pair = |key, default| transform.get(key).or([default; 2], Json::numbers).ok();
        Some([pair("offset", 0.0)?, pair("scale", 1.0)?].map(|pair| pair.map(|number| number as f32)))
    }

    fn faces(&self) -> Result<Faces> {
        let (source, mode) = (self.json.get("indices"), self.json.get("mode"));
        let indices: Vec<u32> = match source.present() {
            Some(_) => self.accessors.integers::<1>(source, self.budget)?.into_flattened(),
            None => (0..self.count as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= self.count) {
            return Err(source.error(format!("vertex {index} does not exist; there are {}", self.count)));
        }
        let strip =
            |(at, v): (usize, &[u32])| if at % 2 == 0 { [v[0], v[1], v[2]] } else { [v[0], v[2], v[1]] };
        self.budget.spend::<[u32; 4]>(indices.len(), source)?;
        let triangles: Vec<[u32; 3]> = match mode.or(4, Json::count)? {
            // These modes are points and lines, which have no faces.
            0..=3 => Vec::new(),
            4 => indices.as_chunks().0.to_vec(),
            5 => indices.windows(3).enumerate().map(strip).collect(),
            6 => indices.windows(3).map(|v| [v[1], v[2], indices[0]]).collect(),
            other => return Err(mode.error(format!("{other} is not a primitive mode"))),
        };
        Ok(Faces { sizes: vec![3; triangles.len()], corners: triangles.into_flattened() })
    }

    fn shapes(&self, node: Json, mesh: Json) -> Result<Vec<Shape>> {
        let weights = node.get("weights").present().unwrap_or(mesh.get("weights"));
        let mut ordinals = 0..;
        self.json.get("targets").optional_list(|json| {
            let ordinal = ordinals.next().unwrap_or_default();
            let name = target_name(mesh, self.json, ordinal);
            self.budget.spend::<u8>(4 * size_of::<Shape>() + name.len(), json)?;
            Ok(Shape {
                name,
                weight: weights.at(ordinal).or(0.0, Json::number)?,
                targets: vec![self.target(json)?],
            })
        })
    }

    fn target(&self, json: Json) -> Result<Target> {
        let mut deltas = BTreeMap::<u32, [[f32; 3]; 2]>::new();
        for (slot, name) in ["POSITION", "NORMAL"].into_iter().enumerate() {
            let moved = json
                .get(name)
                .or(Vec::new(), |index| self.accessors.nonzero(self.per_vertex(index)?, self.budget))?;
            self.budget.spend::<[f32; 7]>(moved.len(), json)?;
            moved.into_iter().for_each(|(vertex, delta)| deltas.entry(vertex).or_default()[slot] = delta);
        }
        let has_normals = json.get("NORMAL").present().is_some();
        Ok(Target {
            at_weight: 1.0,
            vertices: deltas.keys().copied().collect(),
            point_deltas: deltas.values().map(|delta| delta[0]).collect(),
            normal_deltas: deltas.values().filter(|_| has_normals).map(|delta| delta[1]).collect(),
        })
    }

    fn skin(&self, skin: Json) -> Result<Skin> {
        let nodes = skin.get("joints").list(|joint| joint.index_into("nodes"))?;
        // Each mesh gets its own copy of the joints, and its own tables for them.
        self.budget.spend::<[SkinJoint; 4]>(nodes.len(), skin)?;
        let matrices = skin.get("inverseBindMatrices");
        let inverse_binds = matrices.or(vec![Affine::IDENTITY; nodes.len()], |index| {
            Ok(self
                .accessors
                .floats(index, self.budget)?
                .into_iter()
                .map(|matrix| affine(matrix.map(f64::from)))
                .collect())
        })?;
        if inverse_binds.len() < nodes.len() {
            return Err(matrices.error(format!(
                "there are {} for {} joints",
                inverse_binds.len(),
                nodes.len()
            )));
        }
        Ok(Skin {
            weights: self.weights(nodes.len())?,
            joints: nodes
                .into_iter()
                .zip(inverse_binds)
                .map(|(node, inverse_bind)| SkinJoint { node, inverse_bind })
                .collect(),
            ..Skin::default()
        })
    }

    fn weights(&self, joint_count: usize) -> Result<Weights> {
        let attributes = self.json.get("attributes");
        let mut sets = Vec::new();
        for set in 0.. {
            let names = [format!("JOINTS_{set}"), format!("WEIGHTS_{set}")];
            let [joints, weights] = names.each_ref().map(|name| attributes.get(name));
            if joints.present().is_none() {
                break;
            }
            let indices = self.accessors.integers::<4>(self.per_vertex(joints)?, self.budget)?;
            let weights = self.accessors.floats::<4>(self.per_vertex(weights)?, self.budget)?;
            let pairs = indices.as_flattened().iter().zip(weights.as_flattened()).enumerate();
            let mut used = pairs.filter(|&(_, (_, &weight))| weight != 0.0);
            if let Some((slot, (joint, _))) = used.find(|&(_, (&joint, _))| joint as usize >= joint_count) {
                return Err(joints.error(format!(
                    "vertex {} uses joint {joint}, but the skin has {joint_count}",
                    slot / 4
                )));
            }
            sets.push((indices, weights));
        }
        let influences = |vertex: usize| {
            let pairs = sets
                .iter()
                .flat_map(move |(joints, weights)| joints[vertex].into_iter().zip(weights[vertex]));
            pairs.filter(|&(_, weight)| weight != 0.0).map(|(joint, weight)| Influence { joint, weight })
        };
        Ok((0..self.count).map(influences).collect())
    }
}
