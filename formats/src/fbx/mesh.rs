//! One instance of a mesh. Its vertices are the file's control points.

use myoform_core::math::widen;
use myoform_core::mesh::Uvs;
use myoform_core::scene::{Attachment, Mesh};

use super::materials::Materials;
use super::nodes::Nodes;
use super::values::{place, point};
use super::{shapes, skin};
use crate::reader::Reader;
use crate::{Error, Result, limits};

pub(super) fn read_instance(
    source: &ufbx::Mesh,
    node: &ufbx::Node,
    nodes: &mut Nodes,
    materials: &mut Materials,
    reader: &mut Reader,
) -> Result<Mesh> {
    let place = place("mesh", &node.element);
    limits::check("vertices", source.vertices.len(), limits::VERTICES)
        .map_err(|cause| Error::at(&place, cause))?;
    // Any number of nodes can instance one mesh, so each copy is charged to the memory budget.
    let per_corner = 32 + 8 * source.uv_sets.len() + 16 * source.color_sets.len();
    let bytes =
        48 * source.vertices.len() + per_corner * source.num_indices + 8 * source.vertex_uv.values.len();
    reader.budget.spend::<u8>(4 * size_of::<Mesh>() + node.element.name.len() + bytes, &place)?;

    let mut mesh =
        surface(source).ok_or_else(|| Error::at(&place, "a face uses data that the mesh lacks"))?;
    mesh.name = node.element.name.to_string();
    mesh.shapes = shapes::read(source, reader)?;
    if !node.materials.is_empty() {
        let slots = node.materials.iter().map(|material| materials.index(material, source, reader));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let polygons = (0..source.faces.len()).filter(|&face| source.faces[face].num_indices >= 3);
        let slot = |face| slots.get(source.face_material.get(face).map_or(0, |&slot| slot as usize)).copied();
        mesh.shading.materials = polygons.map(slot).collect();
    }
    if !source.vertex_normal.exists
        && source.edge_smoothing.is_empty()
        && source.face_smoothing.contains(&true)
    {
        reader.omit(format!(
            "{place}: it has no normals, and its smoothing groups count as one; export it with normals"
        ));
    }
    if mesh.faces.sizes.len() < source.faces.len() {
        reader.omit(format!("{place}: its lines and points are left out"));
    }
    let carrier = nodes.add_carrier(node);
    mesh.attachment = match skin::read(source, node, carrier, nodes, reader)? {
        Some(skin) => Attachment::Skin(Box::new(skin)),
        None => Attachment::Node(carrier),
    };
    Ok(mesh)
}

/// `None` if an index is out of range.
fn surface(source: &ufbx::Mesh) -> Option<Mesh> {
    // Points and lines are faces too in FBX.
    let polygons = source.faces.iter().filter(|face| face.num_indices >= 3);
    let at_corners = |indices: &[u32], count: usize| -> Option<Vec<u32>> {
        let corners = polygons.clone().flat_map(|face| face.index_begin..face.index_begin + face.num_indices);
        corners
            .map(|corner| indices.get(corner as usize).copied().filter(|&index| (index as usize) < count))
            .collect()
    };
    let mut mesh = Mesh { points: source.vertices.iter().map(point).collect(), ..Mesh::default() };
    mesh.faces.sizes = polygons.clone().map(|face| face.num_indices).collect();
    mesh.faces.corners = at_corners(&source.vertex_indices, mesh.points.len())?;

    let (uvs, normals) = (&source.vertex_uv, &source.vertex_normal);
    mesh.uvs = at_corners(&uvs.indices, uvs.values.len()).filter(|_| uvs.exists).map(|corners| Uvs {
        values: uvs.values.iter().map(|uv| [uv.x as f32, uv.y as f32]).collect(),
        corners,
    });
    if let Some(corners) = at_corners(&normals.indices, normals.values.len()).filter(|_| normals.exists) {
        mesh.set_normals_from_corners(corners.iter().map(|&index| point(&normals.values[index as usize])));
    } else if !source.edge_smoothing.is_empty() {
        let (mut edges, mut fans) =
            (vec![ufbx::TopoEdge::default(); source.num_indices], vec![0; source.num_indices]);
        ufbx::compute_topology(source, &mut edges);
        let count = ufbx::generate_normal_mapping(source, &edges, &mut fans, false);
        mesh.set_normals_from_groups(&Vec::from_iter(at_corners(&fans, count)?.into_iter().map(Some)));
    } else if !source.face_smoothing.is_empty() {
        // ufbx tells only whether a face is in any smoothing group.
        let faces = source.faces.iter().zip(&source.face_smoothing).filter(|(face, _)| face.num_indices >= 3);
        let groups =
            faces.flat_map(|(face, is_smooth)| (0..face.num_indices).map(|_| is_smooth.then_some(0)));
        mesh.set_normals_from_groups(&Vec::from_iter(groups));
    }
    if source.vertex_tangent.exists && source.vertex_bitangent.exists && normals.exists {
        let [normals, tangents, bitangents] = [normals, &source.vertex_tangent, &source.vertex_bitangent]
            .map(|given| {
                let corners = at_corners(&given.indices, given.values.len()).unwrap_or_default();
                corners.into_iter().map(|index| widen(&point(&given.values[index as usize])))
            });
        let signed = normals.zip(tangents).zip(bitangents).map(|((normal, tangent), bitangent)| {
            tangent.push(1_f64.copysign(normal.cross(&tangent).dot(&bitangent))).cast().into()
        });
        if signed.len() > 0 {
            mesh.set_tangents_from_corners(signed);
        }
    }
    for ufbx::VertexVec2 { values, indices, .. } in source.uv_sets.iter().skip(1).map(|set| &set.vertex_uv) {
        let uv = |index: u32| [values[index as usize].x as f32, values[index as usize].y as f32];
        mesh.shading
            .uv_sets
            .extend(at_corners(indices, values.len()).map(|set| set.into_iter().map(uv).collect()));
    }
    for ufbx::VertexVec4 { values, indices, .. } in source.color_sets.iter().map(|set| &set.vertex_color) {
        let colour = |index: u32| linear_colour(values[index as usize]);
        mesh.shading
            .colour_sets
            .extend(at_corners(indices, values.len()).map(|set| set.into_iter().map(colour).collect()));
    }
    Some(mesh)
}

/// FBX's vertex colours are sRGB by custom, as Blender and three.js read them.
fn linear_colour(ufbx::Vec4 { x, y, z, w }: ufbx::Vec4) -> [f32; 4] {
    let decode =
        |value: f64| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    [decode(x), decode(y), decode(z), w].map(|channel| channel as f32)
}
