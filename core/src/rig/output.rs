//! The vertices of a whole mesh.

use myoform_kernels::{Buffer, Vertices};

/// A deformed mesh, in the world.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MeshOutput {
    /// One per vertex.
    pub points: Vec<[f32; 3]>,
    /// One per vertex. If it is left empty, normals are not computed.
    pub normals: Vec<[f32; 3]>,
    /// One per vertex, beside its normal. If it is left empty, tangents are not computed.
    pub tangents: Vec<[f32; 3]>,
}

impl MeshOutput {
    /// Buffers that write this mesh, with normals and tangents if it has them.
    pub(super) fn buffers(&mut self) -> Vertices<'_> {
        let [normals, tangents] = [&mut self.normals, &mut self.tangents].map(|values| optional(values));
        Vertices::new(Buffer::in_place(&mut self.points), normals, tangents)
    }

    /// Its points, normals and tangents from vertex `first` on.
    pub(super) fn starting_at(&self, first: usize) -> [&[[f32; 3]]; 3] {
        [&self.points, &self.normals, &self.tangents].map(|values| values.get(first..).unwrap_or_default())
    }
}

/// A buffer for `values`, unless there are none.
pub(super) fn optional(values: &mut [[f32; 3]]) -> Option<Buffer<'_>> {
    (!values.is_empty()).then(|| Buffer::in_place(values))
}
