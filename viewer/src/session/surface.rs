//! A mesh as the page draws it: triangles by material, and a copy of a vertex for each further UV or colour.

use std::collections::HashMap;

use anyhow::Result;
use bytemuck::cast_slice;
use myoform_core::scene::{Appearance, Mesh};
use serde_json::{Value, json};

/// The two sets of texture coordinates, with v pointing down as in glTF, and a linear RGBA colour.
type Paint = [f32; 8];
const PLAIN: Paint = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];

/// The description of `drawn`, which is `mesh` with its hard edges split. `gltf` is the appearance's document.
///
/// Appends its triangles to `payload` and, if it is painted, the vertex that each copy stands for and every vertex's
/// [`Paint`].
pub fn describe(
    [mesh, drawn]: [&Mesh; 2],
    (appearance, gltf): (&Appearance, &Value),
    payload: &mut Vec<u8>,
) -> Result<Value> {
    let materials = myoform_formats::face_materials(mesh, appearance)?;
    let mut triangles = Vec::new();
    myoform_formats::for_each_triangle(drawn, |face, corners| {
        triangles.push((materials.get(face).copied().flatten(), corners));
    });
    triangles.sort_by_key(|&(material, _)| material);
    let groups: Vec<_> = triangles.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run.len())).collect();

    let (mut paints, mut copies, mut vertices) = (Vec::new(), Vec::new(), drawn.faces.corners.clone());
    let has_colours = !mesh.shading.colour_sets.is_empty() || !accessor(mesh, gltf, "COLOR_0").is_null();
    if has_colours || !materials.is_empty() {
        let (mut firsts, mut known) = (vec![None; drawn.points.len()], HashMap::new());
        for (vertex, paint) in vertices.iter_mut().zip(corner_paints(mesh, appearance, gltf)) {
            let bits = paint.map(f32::to_bits);
            if firsts[*vertex as usize].get_or_insert(paint).map(f32::to_bits) != bits {
                *vertex = *known.entry((*vertex, bits)).or_insert_with(|| {
                    copies.push(*vertex);
                    firsts.push(Some(paint));
                    firsts.len() as u32 - 1
                });
            }
        }
        paints = firsts.into_iter().map(|paint| paint.unwrap_or(PLAIN)).collect();
    }
    let indices: Vec<_> =
        triangles.iter().map(|(_, corners)| corners.map(|corner| vertices[corner])).collect();
    payload.extend([cast_slice::<_, u8>(&indices), cast_slice(&copies), cast_slice(&paints)].concat());
    Ok(json!({
        "vertices": drawn.points.len(),
        "triangles": indices.len(),
        "groups": groups,
        "copies": copies.len(),
        "painted": !paints.is_empty(),
        "coloured": has_colours,
    }))
}

fn corner_paints(mesh: &Mesh, appearance: &Appearance, gltf: &Value) -> Vec<Paint> {
    let mut paints = vec![PLAIN; mesh.faces.corners.len()];
    for (corner, paint) in paints.iter_mut().enumerate() {
        let first = mesh.uvs.as_ref().map(|uvs| uvs.values[uvs.corners[corner] as usize]);
        let [[u, v], [s, t]] =
            [first, mesh.shading.uv_sets.first().map(|set| set[corner])].map(Option::unwrap_or_default);
        paint[..4].copy_from_slice(&[u, 1.0 - v, s, 1.0 - t]);
        mesh.shading.colour_sets.iter().take(1).for_each(|set| paint[4..].copy_from_slice(&set[corner]));
    }
    // A glTF's attributes stay in its appearance, in the units that its materials' texture transforms expect.
    for (name, places) in [("TEXCOORD_0", 0..2), ("TEXCOORD_1", 2..4), ("COLOR_0", 4..8)] {
        let Some(number) = reader(accessor(mesh, gltf, name), mesh, appearance, gltf) else { continue };
        for (paint, &vertex) in paints.iter_mut().zip(&mesh.faces.corners) {
            for (component, own) in paint[places.clone()].iter_mut().enumerate() {
                *own = number(vertex as usize, component).unwrap_or(*own);
            }
        }
    }
    paints
}

fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn accessor<'a>(mesh: &Mesh, gltf: &'a Value, attribute: &str) -> &'a Value {
    let found = mesh.gltf_source.and_then(|(node, primitive)| {
        let primitive = &gltf["meshes"][index(&gltf["nodes"][node]["mesh"])?]["primitives"][primitive];
        Some(&gltf["accessors"][index(&primitive["attributes"][attribute])?])
    });
    found.unwrap_or(&Value::Null)
}

/// Gives a component of a vertex. An appearance's accessors are plain, and each has a view to itself.
fn reader<'a>(
    accessor: &Value,
    mesh: &Mesh,
    appearance: &'a Appearance,
    gltf: &Value,
) -> Option<impl Fn(usize, usize) -> Option<f32> + use<'a>> {
    let view = index(&accessor["bufferView"]).filter(|_| accessor["count"] == mesh.points.len())?;
    let width: usize = accessor["type"].as_str()?.strip_prefix("VEC")?.parse::<u8>().ok()?.into();
    let (size, most, decode): (_, _, fn(&[u8]) -> f32) = match accessor["componentType"].as_u64()? {
        5120 => (1, 127.0, |bytes| bytes[0].cast_signed().into()),
        5121 => (1, 255.0, |bytes| bytes[0].into()),
        5122 => (2, 32767.0, |bytes| i16::from_le_bytes([bytes[0], bytes[1]]).into()),
        5123 => (2, 65535.0, |bytes| u16::from_le_bytes([bytes[0], bytes[1]]).into()),
        5126 => (4, 1.0, bytemuck::pod_read_unaligned),
        _ => return None,
    };
    let (bytes, unit) =
        (appearance.views.get(view)?, if accessor["normalized"] == true { most } else { 1.0 });
    let stride = index(&gltf["bufferViews"][view]["byteStride"]).unwrap_or(width * size);
    Some(move |vertex: usize, component: usize| {
        let element = bytes.get(vertex.checked_mul(stride)?..)?.get(..width * size)?;
        Some(decode(element.chunks(size).nth(component)?) / unit)
    })
}
