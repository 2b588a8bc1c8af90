//! Checks of the buffers that a host hands to a deformer.

use myoform_kernels::Vertices;

use crate::error::{Error, Result, check_count};

/// Checks that every buffer has `expected` values.
pub(crate) fn check_len(vertices: &Vertices, expected: usize) -> Result<()> {
    check_count("input points", vertices.points.source().len(), expected)?;
    check_count("output points", vertices.points.output_len(), expected)?;
    let Some(normals) = &vertices.normals else { return Ok(()) };
    check_count("input normals", normals.source().len(), expected)?;
    check_count("output normals", normals.output_len(), expected)
}

/// Checks that these can be the vertices from `first` on, of a mesh that has `count`.
pub(crate) fn check_range(vertices: &Vertices, first: usize, count: usize) -> Result<()> {
    let len = vertices.points.output_len();
    if first.checked_add(len).is_none_or(|end| end > count) {
        return Err(Error::new("points", format!("{len} from vertex {first} on, but the mesh has {count}")));
    }
    check_len(vertices, len)
}
