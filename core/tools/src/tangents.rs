//! Tangents by MikkTSpace, which is what normal maps are baked against: Mikkelsen, "Simulation of wrinkled surfaces
//! revisited", 2008.

use std::ops::Range;

use bevy_mikktspace::{Geometry, TangentSpace};
use myoform_core::error::{Error, Result};
use myoform_core::mesh::Uvs;
use myoform_core::scene::Mesh;

/// Replaces the tangents of a mesh that has normals and UVs. Returns how many vertices lie on a seam of the UVs, where
/// their one tangent suits only one side.
pub fn make(mesh: &mut Mesh) -> Result<usize> {
    mesh.check_surface()?;
    let uvs = mesh.uvs.as_ref().filter(|_| !mesh.normals.is_empty());
    let uvs = uvs.ok_or_else(|| Error::new("tangents", "they need normals and UVs"))?;
    let parts = mesh.faces.ranges().flat_map(triangles_and_quads).collect();
    let mut surface = Surface { mesh, uvs, parts, tangents: vec![[0.0; 4]; mesh.faces.corners.len()] };
    bevy_mikktspace::generate_tangents(&mut surface).map_err(|error| Error::new("tangents", error))?;
    let tangents = surface.tangents;
    Ok(mesh.set_tangents_from_corners(tangents.into_iter()))
}

/// The method takes nothing larger, so other polygons become fans. Each part is its first corner and its others.
fn triangles_and_quads(face: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
    let size = if face.len() == 4 { 3 } else { 2 };
    (face.start + 1..=face.end - size).map(move |second| (face.start, second..second + size))
}

struct Surface<'a> {
    mesh: &'a Mesh,
    uvs: &'a Uvs,
    parts: Vec<(usize, Range<usize>)>,
    /// One for each corner.
    tangents: Vec<[f32; 4]>,
}

impl Surface<'_> {
    fn corner(&self, part: usize, ordinal: usize) -> usize {
        let (first, others) = &self.parts[part];
        if ordinal == 0 { *first } else { others.start + ordinal - 1 }
    }

    fn vertex(&self, part: usize, ordinal: usize) -> usize {
        self.mesh.faces.corners[self.corner(part, ordinal)] as usize
    }
}

impl Geometry for Surface<'_> {
    fn num_faces(&self) -> usize {
        self.parts.len()
    }

    fn num_vertices_of_face(&self, part: usize) -> usize {
        1 + self.parts[part].1.len()
    }

    fn position(&self, part: usize, ordinal: usize) -> [f32; 3] {
        self.mesh.points[self.vertex(part, ordinal)]
    }

    fn normal(&self, part: usize, ordinal: usize) -> [f32; 3] {
        self.mesh.normals[self.vertex(part, ordinal)]
    }

    fn tex_coord(&self, part: usize, ordinal: usize) -> [f32; 2] {
        self.uvs.values[self.uvs.corners[self.corner(part, ordinal)] as usize]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, part: usize, ordinal: usize) {
        let corner = self.corner(part, ordinal);
        self.tangents[corner] = space.map_or(self.tangents[corner], |space| space.tangent_encoded());
    }
}
