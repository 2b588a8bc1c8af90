//! Writes deformed meshes as an OBJ file.

use std::borrow::Cow;
use std::io::{self, Write};

use myoform_core::math::Affine;
use myoform_core::rig::MeshOutput;
use myoform_core::scene::Mesh;

/// Writes each mesh, as deformed in its output, as one OBJ object. Numbers read back exactly.
///
/// Hard edges are kept if the outputs are of [`Mesh::with_hard_edges`]. `world` has the matrices that deformed the
/// meshes, if any did, so that mirrored ones still face outwards.
pub fn write_obj(
    file: &mut dyn Write,
    meshes: &[Mesh],
    outputs: &[MeshOutput],
    world: &[Affine],
) -> io::Result<()> {
    // OBJ counts from 1, through the whole file.
    let (mut first_vertex, mut first_uv, mut first_normal) = (1, 1, 1);
    for (ordinal, (mesh, output)) in meshes.iter().zip(outputs).enumerate() {
        // A line break or a final backslash would turn the rest of a name into statements.
        match mesh.name.trim().replace(|c: char| c.is_control() || c == '\\', "_").as_str() {
            "" => writeln!(file, "o mesh{ordinal}")?,
            name => writeln!(file, "o {name}")?,
        }
        let points = output.points.get(..mesh.points.len()).unwrap_or(&output.points);
        let is_mirrored = !world.is_empty() && mesh.is_mirrored(world);
        let normals = if output.normals.len() > points.len() {
            mesh.split_corners()
        } else {
            Cow::from(&mesh.faces.corners)
        };
        for [x, y, z] in points {
            writeln!(file, "v {x} {y} {z}")?;
        }
        let uvs = mesh.uvs.as_ref().map_or(&[][..], |uvs| &uvs.values);
        for [u, v] in uvs {
            writeln!(file, "vt {u} {v}")?;
        }
        for [x, y, z] in &output.normals {
            writeln!(file, "vn {x} {y} {z}")?;
        }
        for face in mesh.faces.ranges() {
            write!(file, "f")?;
            for step in 0..face.len() {
                let corner = if is_mirrored { face.end - 1 - step } else { face.start + step };
                let vertex = *mesh.faces.corners.get(corner).ok_or(io::ErrorKind::InvalidInput)? as usize;
                let uv =
                    mesh.uvs.as_ref().and_then(|uvs| Some(first_uv + *uvs.corners.get(corner)? as usize));
                let normal = first_normal + normals[corner] as usize;
                write!(file, " {}", first_vertex + vertex)?;
                match (uv, output.normals.is_empty()) {
                    (None, true) => {}
                    (Some(uv), true) => write!(file, "/{uv}")?,
                    (None, false) => write!(file, "//{normal}")?,
                    (Some(uv), false) => write!(file, "/{uv}/{normal}")?,
                }
            }
            writeln!(file)?;
        }
        first_vertex += points.len();
        first_uv += uvs.len();
        first_normal += output.normals.len();
    }
    Ok(())
}
