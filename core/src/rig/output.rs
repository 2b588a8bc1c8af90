//! The vertices of a whole mesh.

use myoform_kernels::{Buffer, Vertices};

/// A deformed mesh, in the world.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MeshOutput {
    /// One per vertex.
    pub points: Vec<[f32; 3]>,
    /// One per vertex. If it is left empty, normals are not computed.
    pub normals: Vec<[f32; 3]>,
}

impl MeshOutput {
    /// Buffers that read `input` and write this mesh, with normals if this mesh has them.
    pub(super) fn reading<'a>(&'a mut self, input: &'a Self) -> Vertices<'a> {
        Vertices {
            points: Buffer::new(&input.points, &mut self.points),
            normals: (!self.normals.is_empty()).then(|| Buffer::new(&input.normals, &mut self.normals)),
        }
    }
}
