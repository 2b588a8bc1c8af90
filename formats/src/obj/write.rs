use std::io::{self, Write};

use myoform_core::rig::MeshOutput;
use myoform_core::scene::Mesh;

/// Writes each mesh, as deformed in its output, as one OBJ object. Numbers read back exactly.
pub fn write_obj(file: &mut dyn Write, meshes: &[Mesh], outputs: &[MeshOutput]) -> io::Result<()> {
    // OBJ counts from 1, through the whole file.
    let (mut first_vertex, mut first_uv, mut first_normal) = (1, 1, 1);
    for (ordinal, (mesh, output)) in meshes.iter().zip(outputs).enumerate() {
        // A line break or a final backslash would turn the rest of a name into statements.
        match mesh.name.trim().replace(|c: char| c.is_control() || c == '\\', "_").as_str() {
            "" => writeln!(file, "o mesh{ordinal}")?,
            name => writeln!(file, "o {name}")?,
        }
        for [x, y, z] in &output.points {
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
            for corner in face {
                let vertex = *mesh.faces.corners.get(corner).ok_or(io::ErrorKind::InvalidInput)? as usize;
                let uv =
                    mesh.uvs.as_ref().and_then(|uvs| Some(first_uv + *uvs.corners.get(corner)? as usize));
                write!(file, " {}", first_vertex + vertex)?;
                match (uv, output.normals.is_empty()) {
                    (None, true) => {}
                    (Some(uv), true) => write!(file, "/{uv}")?,
                    (None, false) => write!(file, "//{}", first_normal + vertex)?,
                    (Some(uv), false) => write!(file, "/{uv}/{}", first_normal + vertex)?,
                }
            }
            writeln!(file)?;
        }
        first_vertex += output.points.len();
        first_uv += uvs.len();
        first_normal += output.normals.len();
    }
    Ok(())
}
