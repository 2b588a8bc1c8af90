//! Checks of the buffers that a host hands to a deformer.

use myoform_kernels::Vertices;

use crate::error::{Error, Result, check_count};

/// Checks that every buffer has `expected` values.
pub(crate) fn check_len(vertices: &Vertices, expected: usize) -> Result<()> {
    if vertices.tangents.is_some() && vertices.normals.is_none() {
        return Err(Error::new("tangents", "they need normals"));
    }
    let names = [
        ["input points", "output points"],
        ["input normals", "output normals"],
        ["input tangents", "output tangents"],
    ];
    vertices.buffers().zip(names).try_for_each(|(buffer, [input, output])| {
        check_count(input, buffer.input_len(), expected)
            .and_then(|()| check_count(output, buffer.output_len(), expected))
    })
}

/// Checks that these can be the vertices from `first` on, of a mesh that has `count`.
pub(crate) fn check_range(vertices: &Vertices, first: usize, count: usize) -> Result<()> {
    let len = vertices.points.output_len();
    if first.checked_add(len).is_none_or(|end| end > count) {
        return Err(Error::new("points", format!("{len} from vertex {first} on, but the mesh has {count}")));
    }
    check_len(vertices, len)
}
