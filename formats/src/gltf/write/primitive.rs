//! One mesh as primitives: one for each of its materials.

use std::collections::{BTreeMap, HashMap};

use myoform_core::math::{Vec3, widen};
use myoform_core::scene::{Mesh, Skin};
use myoform_core::shapes::Target;
use myoform_core::skin::Influence;
use serde_json::{Value, json};

use crate::error::quote;
use crate::gltf::document::{Document, Object, object};
use crate::triangulate::for_each_triangle;

/// The vertices of one primitive. glTF has one UV and one colour for each, so those on seams are repeated.
#[derive(Default)]
struct Split {
    /// For each, the mesh's vertex that it copies, and one of the corners that it serves.
    vertices: Vec<(usize, Option<usize>)>,
    indices: Vec<u32>,
}

impl Split {
    /// With `keeps_all`, the mesh's vertices keep their indices, and the copies follow them.
    fn new(mesh: &Mesh, corners: &[usize], keeps_all: bool) -> Self {
        let (mut split, mut copies) = (Self::default(), HashMap::new());
        split.vertices.extend((0..mesh.points.len()).filter(|_| keeps_all).map(|vertex| (vertex, None)));
        for &corner in corners {
            let vertex = mesh.faces.corners[corner] as usize;
            let is_first = keeps_all && {
                let first = *split.vertices[vertex].1.get_or_insert(corner);
                corner_bits(mesh, first).eq(corner_bits(mesh, corner))
            };
            split.indices.push(match is_first {
                true => vertex as u32,
                false => {
                    *copies.entry((vertex, Vec::from_iter(corner_bits(mesh, corner)))).or_insert_with(|| {
                        split.vertices.push((vertex, Some(corner)));
                        split.vertices.len() as u32 - 1
                    })
                }
            });
        }
        split
    }

    fn of_vertices<T>(&self, value: impl Fn(usize) -> T) -> impl Iterator<Item = T> {
        self.vertices.iter().map(move |&(vertex, _)| value(vertex))
    }

    fn of_corners<T: Default>(&self, value: impl Fn(usize) -> T) -> impl Iterator<Item = T> {
        self.vertices.iter().map(move |&(_, corner)| corner.map(&value).unwrap_or_default())
    }
}

/// All that may differ between the corners of one vertex.
fn corner_bits(mesh: &Mesh, corner: usize) -> impl Iterator<Item = u32> {
    let first = mesh.uvs.iter().flat_map(move |uvs| uvs.values[uvs.corners[corner] as usize]);
    let uvs = mesh.shading.uv_sets.iter().flat_map(move |set| set[corner]);
    first.chain(uvs).chain(mesh.shading.colour_sets.iter().flat_map(move |set| set[corner])).map(f32::to_bits)
}

/// `carried` is what a glTF input had for the mesh. A vertex without weight gets the joint after the skin's own.
pub(super) fn write(
    document: &mut Document,
    mesh: &Mesh,
    carried: &Value,
    is_flipped: bool,
    has_new_normals: bool,
    warnings: &mut Vec<String>,
) -> Vec<Value> {
    let mut parts = BTreeMap::<_, Vec<usize>>::new();
    for_each_triangle(mesh, |face, [a, b, c]| {
        let material = mesh.shading.materials.get(face).copied().flatten();
        parts.entry(material).or_default().extend(if is_flipped { [a, c, b] } else { [a, b, c] });
    });
    if parts.is_empty() {
        parts.insert(None, Vec::new());
    }
    let (is_one, influences) = (parts.len() == 1, mesh.skin().map(influences));
    let mut primitives = Vec::new();
    for (material, corners) in parts {
        let (split, mut primitive) = (Split::new(mesh, &corners, is_one), object(carried));
        let mut attributes = object(&carried["attributes"]);
        let fits =
            attributes.values().all(|at| document.follow("accessors", at)["count"] == split.vertices.len());
        if !fits {
            warnings.push(format!(
                "mesh {} has other vertices than its input, and loses their attributes",
                quote(&mesh.name)
            ));
            attributes.clear();
        }
        write_surface(document, &mut attributes, mesh, &split);
        influences.iter().for_each(|influences| write_weights(document, &mut attributes, influences, &split));
        primitive.insert("attributes".into(), attributes.into());
        match split.indices.is_empty() {
            true => _ = primitive.entry("mode").or_insert(0.into()),
            false => _ = primitive.insert("indices".into(), document.indices(&split.indices).into()),
        }
        let material = material.filter(|&material| (material as usize) < document.list("materials").len());
        primitive.extend(material.map(|material| ("material".into(), material.into())));
        let carried_targets = if fits { &carried["targets"] } else { &Value::Null };
        let targets = write_targets(document, mesh, &split, carried_targets, has_new_normals);
        primitive.shift_remove("targets");
        primitive.extend((!targets.is_empty()).then(|| ("targets".into(), targets.into())));
        primitives.push(primitive.into());
    }
    primitives
}

fn write_surface(document: &mut Document, attributes: &mut Object, mesh: &Mesh, split: &Split) {
    attributes.insert("POSITION".into(), document.attribute(split.of_vertices(|vertex| mesh.points[vertex])));
    if !mesh.normals.is_empty() {
        let unit = |vertex: usize| widen(&mesh.normals[vertex]).try_normalize(0.0).unwrap_or_else(Vec3::y);
        let normals = split.of_vertices(|vertex| <[f32; 3]>::from(unit(vertex).cast()));
        attributes.insert("NORMAL".into(), document.attribute(normals));
    }
    // glTF's v points down.
    let flip = |[u, v]: [f32; 2]| [u, 1.0 - v];
    if let Some(uvs) = mesh.uvs.as_ref().filter(|_| !attributes.contains_key("TEXCOORD_0")) {
        let first = split.of_corners(|corner| flip(uvs.values[uvs.corners[corner] as usize]));
        attributes.insert("TEXCOORD_0".into(), document.attribute(first));
        for (number, set) in (1..).zip(&mesh.shading.uv_sets) {
            attributes.insert(
                format!("TEXCOORD_{number}"),
                document.attribute(split.of_corners(|corner| flip(set[corner]))),
            );
        }
    }
    for (number, set) in mesh.shading.colour_sets.iter().enumerate() {
        let colours = split.of_corners(|corner| set[corner].map(|channel| channel.clamp(0.0, 1.0)));
        attributes.insert(format!("COLOR_{number}"), document.attribute(colours));
    }
}

fn write_targets(
    document: &mut Document,
    mesh: &Mesh,
    split: &Split,
    carried: &Value,
    has_new_normals: bool,
) -> Vec<Object> {
    let mut copies = HashMap::<u32, Vec<u32>>::new();
    for (copy, &(vertex, _)) in (0..).zip(&split.vertices).filter(|_| !mesh.shapes.is_empty()) {
        copies.entry(vertex as u32).or_default().push(copy);
    }
    let mut sparse = |target: &Target, deltas: &[[f32; 3]]| {
        let mut sums = BTreeMap::<u32, [f32; 3]>::new();
        for (vertex, delta) in target.vertices.iter().zip(deltas).filter(|(_, delta)| **delta != [0.0; 3]) {
            for &copy in copies.get(vertex).into_iter().flatten() {
                sums.entry(copy).or_default().iter_mut().zip(delta).for_each(|(sum, delta)| *sum += delta);
            }
        }
        let (indices, vectors): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        json!(document.sparse(split.vertices.len(), &indices, &vectors))
    };
    let targets =
        mesh.shapes.iter().flat_map(|shape| shape.targets.iter().map(|target| (&shape.name, target)));
    let written = targets.enumerate().map(|(ordinal, (name, target))| {
        let is_carried = carried[ordinal]["name"] == **name;
        let mut written = if is_carried { object(&carried[ordinal]) } else { Object::new() };
        written.shift_remove("name");
        // A target of a glTF input that left the normals alone still does, though the rig has derived deltas for it.
        let turns_normals = written.shift_remove("NORMAL").is_some() || !is_carried || has_new_normals;
        written.insert("POSITION".into(), sparse(target, &target.point_deltas));
        if turns_normals && !mesh.normals.is_empty() {
            written.insert("NORMAL".into(), sparse(target, &target.normal_deltas));
        }
        written
    });
    written.collect()
}

/// A vertex's influences as glTF needs them: largest first, each joint once, none negative, and summing to 1.
pub(super) fn normalized(influences: &[Influence]) -> Vec<(u16, f32)> {
    let mut sums = BTreeMap::<u16, f32>::new();
    influences
        .iter()
        .for_each(|influence| *sums.entry(influence.joint as u16).or_default() += influence.weight);
    let mut influences: Vec<_> = sums.into_iter().filter(|influence| influence.1 > 0.0).collect();
    influences.sort_by(|a, b| b.1.total_cmp(&a.1));
    let total: f64 = influences.iter().map(|influence| f64::from(influence.1)).sum();
    influences.into_iter().map(|(joint, weight)| (joint, (f64::from(weight) / total) as f32)).collect()
}

fn influences(skin: &Skin) -> Vec<Vec<(u16, f32)>> {
    let fixed = vec![(skin.joints.len() as u16, 1.0)];
    let or_fixed = |influences: Vec<_>| if influences.is_empty() { fixed.clone() } else { influences };
    skin.weights.vertices().map(normalized).map(or_fixed).collect()
}

fn write_weights(
    document: &mut Document,
    attributes: &mut Object,
    influences: &[Vec<(u16, f32)>],
    split: &Split,
) {
    for set in 0..split.of_vertices(|vertex| influences[vertex].len()).max().unwrap_or(0).div_ceil(4) {
        let four = |vertex: usize| {
            [0, 1, 2, 3].map(|at| influences[vertex].get(4 * set + at).copied().unwrap_or_default())
        };
        let joints: Vec<_> = split.of_vertices(|vertex| four(vertex).map(|influence| influence.0)).collect();
        attributes.insert(format!("JOINTS_{set}"), document.joints(&joints).into());
        let weights = split.of_vertices(|vertex| four(vertex).map(|influence| influence.1));
        attributes.insert(format!("WEIGHTS_{set}"), document.attribute(weights));
    }
}
