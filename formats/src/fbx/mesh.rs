//! One instance of a mesh. Its vertices are the file's control points.

use myoform_core::mesh::Uvs;
use myoform_core::scene::{Attachment, Mesh};

use super::nodes::Nodes;
use super::values::{place, point};
use super::{shapes, skin};
use crate::reader::Reader;
use crate::{Error, Result, limits};

pub(super) fn read_instance(
    source: &ufbx::Mesh,
    node: &ufbx::Node,
    nodes: &mut Nodes,
    reader: &mut Reader,
) -> Result<Mesh> {
    let place = place("mesh", &node.element);
    limits::check("vertices", source.vertices.len(), limits::VERTICES)
        .map_err(|cause| Error::at(&place, cause))?;
    // Any number of nodes can instance one mesh, so each copy is charged to the memory budget.
    let bytes = 48 * source.vertices.len() + 16 * source.num_indices + 8 * source.vertex_uv.values.len();
    reader.budget.spend::<u8>(4 * size_of::<Mesh>() + node.element.name.len() + bytes, &place)?;

    let mut mesh =
        surface(source).ok_or_else(|| Error::at(&place, "a face uses data that the mesh lacks"))?;
    mesh.name = node.element.name.to_string();
    mesh.shapes = shapes::read(source, reader)?;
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
    }
    Some(mesh)
}
