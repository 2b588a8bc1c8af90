//! One mesh as a primitive.

use std::collections::{BTreeMap, HashMap};

use myoform_core::math::Vec3;
use myoform_core::scene::{Attachment, Mesh};
use myoform_core::shapes::Target;
use myoform_core::skin::{Influence, Weights};
use serde_json::{Value, json};

use super::document::{Document, Use};
use crate::gltf::looks::Surface;

/// A mesh with its vertices split along UV seams, because glTF has one UV for each vertex. The mesh's vertices keep
/// their indices, and a copy is appended for each further UV.
struct Split {
    /// For each glTF vertex, the mesh's vertex that it copies.
    origins: Vec<usize>,
    uvs: Vec<f32>,
    corners: Vec<u32>,
}

impl Split {
    fn new(mesh: &Mesh) -> Self {
        let (origins, corners) = ((0..mesh.points.len()).collect(), mesh.faces.corners.clone());
        let mut split = Self { origins, uvs: Vec::new(), corners };
        let Some(uvs) = &mesh.uvs else { return split };
        let (mut chosen, mut copies) = (vec![None; mesh.points.len()], HashMap::new());
        for (vertex, &uv) in split.corners.iter_mut().zip(&uvs.corners) {
            let uv = uvs.values[uv as usize];
            if *chosen[*vertex as usize].get_or_insert(uv) != uv {
                *vertex = *copies.entry((*vertex, uv.map(f32::to_bits))).or_insert_with(|| {
                    split.origins.push(*vertex as usize);
                    chosen.push(Some(uv));
                    chosen.len() as u32 - 1
                });
            }
        }
        split.uvs =
            chosen.into_iter().map(Option::unwrap_or_default).flat_map(|[u, v]| [u, 1.0 - v]).collect();
        split
    }

    fn spread(&self, numbers: &[f32], width: usize) -> Vec<f32> {
        self.origins.iter().flat_map(|&origin| &numbers[origin * width..][..width]).copied().collect()
    }
}

/// A vertex without weight gets the joint after the skin's own.
pub(super) fn write(document: &mut Document, mesh: &Mesh, surface: Option<&Surface>) -> Value {
    let (split, mut attributes) = (Split::new(mesh), json!({}));
    let unit =
        |normal: &[f32; 3]| Vec3::from(normal.map(f64::from)).try_normalize(0.0).unwrap_or_else(Vec3::y);
    let normals: Vec<f32> =
        mesh.normals.iter().flat_map(|normal| <[f32; 3]>::from(unit(normal).cast())).collect();
    let own = [("POSITION", 3, mesh.points.as_flattened()), ("NORMAL", 3, &normals)];
    let kept = surface
        .iter()
        .flat_map(|surface| &surface.attributes)
        .map(|(name, width, numbers)| (&**name, *width, &numbers[..]));
    for (name, width, numbers) in
        own.into_iter().chain(kept).filter(|(_, width, numbers)| numbers.len() == width * mesh.points.len())
    {
        attributes[name] = document.floats(&split.spread(numbers, width), width, Some(Use::Vertices)).into();
    }
    if !split.uvs.is_empty() && attributes.get("TEXCOORD_0").is_none() {
        attributes["TEXCOORD_0"] = document.floats(&split.uvs, 2, Some(Use::Vertices)).into();
    }
    if let Attachment::Skin(skin) = &mesh.attachment {
        write_weights(document, &mut attributes, &skin.weights, skin.joints.len() as u16, &split);
    }

    let mut primitive = json!({ "attributes": attributes });
    let mut triangles = Vec::new();
    crate::triangulate::for_each_triangle(mesh, |_, corners| {
        triangles.push(corners.map(|at| split.corners[at]))
    });
    match triangles.is_empty() {
        true => primitive["mode"] = 0.into(),
        false => primitive["indices"] = document.indices(triangles.as_flattened()).into(),
    }
    let mut copies = HashMap::<usize, Vec<u32>>::new();
    (0..)
        .zip(&split.origins)
        .skip(mesh.points.len())
        .for_each(|(copy, &origin)| copies.entry(origin).or_default().push(copy));
    let targets = mesh.shapes.iter().flat_map(|shape| &shape.targets);
    let targets: Vec<_> =
        targets.map(|target| write_target(document, target, !normals.is_empty(), &split, &copies)).collect();
    if !targets.is_empty() {
        primitive["targets"] = targets.into();
    }
    surface
        .and_then(|surface| surface.material)
        .into_iter()
        .for_each(|material| primitive["material"] = material.into());
    primitive
}

fn write_target(
    document: &mut Document,
    target: &Target,
    has_normals: bool,
    split: &Split,
    copies: &HashMap<usize, Vec<u32>>,
) -> Value {
    let mut written = json!({});
    for (name, deltas) in [("POSITION", &target.point_deltas), ("NORMAL", &target.normal_deltas)]
        .into_iter()
        .take(1 + usize::from(has_normals))
    {
        let mut sums = BTreeMap::<u32, [f32; 3]>::new();
        for (vertex, delta) in target.vertices.iter().zip(deltas).filter(|(_, delta)| **delta != [0.0; 3]) {
            for &vertex in copies.get(&(*vertex as usize)).into_iter().flatten().chain([vertex]) {
                sums.entry(vertex).or_default().iter_mut().zip(delta).for_each(|(sum, delta)| *sum += delta);
            }
        }
        let (indices, vectors): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        written[name] = document.sparse(split.origins.len(), &indices, &vectors).into();
    }
    written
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

fn write_weights(
    document: &mut Document,
    attributes: &mut Value,
    weights: &Weights,
    fixed_joint: u16,
    split: &Split,
) {
    let or_fixed =
        |influences: Vec<_>| if influences.is_empty() { vec![(fixed_joint, 1.0)] } else { influences };
    let influences: Vec<_> = weights.vertices().map(normalized).map(or_fixed).collect();
    for set in 0..influences.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
        let four = |&origin: &usize| {
            [0, 1, 2, 3].map(|at| influences[origin].get(4 * set + at).copied().unwrap_or_default())
        };
        let fours: Vec<_> = split.origins.iter().map(four).collect();
        let joints: Vec<_> = fours.iter().map(|four| four.map(|influence| influence.0)).collect();
        let weights: Vec<_> = fours.as_flattened().iter().map(|influence| influence.1).collect();
        attributes[format!("JOINTS_{set}")] = document.joints(&joints).into();
        attributes[format!("WEIGHTS_{set}")] = document.floats(&weights, 4, Some(Use::Vertices)).into();
    }
}
