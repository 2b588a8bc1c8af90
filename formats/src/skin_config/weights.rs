//! The file of skin weights.

use myoform_core::skin::{Influence, Weights};

use crate::Result;
use crate::reader::Reader;
use crate::text::Cursor;

/// A sparse matrix: its rows and columns, then `vertex joint weight` to the end of the file.
pub(super) fn read(
    bytes: &[u8],
    reader: &mut Reader,
    vertex_count: usize,
    joint_count: usize,
) -> Result<Weights> {
    let text = reader.decode(bytes)?;
    let mut cursor = Cursor::new(&text);
    for (what, count, owner) in [("vertices", vertex_count, "mesh"), ("joints", joint_count, "hierarchy")] {
        cursor.skip_space_and_comments();
        let declared = cursor.count(&format!("the number of {what}"))?;
        if declared != count {
            return Err(
                cursor.error(format!("the weights are for {declared} {what}, but the {owner} has {count}"))
            );
        }
    }
    let index = |cursor: &mut Cursor, kind: &str, count: usize| {
        cursor.skip_space_and_comments();
        match cursor.count(kind)? {
            index if index < count => Ok(index),
            index => {
                Err(cursor.error(format!("{kind} {index} does not exist; there are {count}, counted from 0")))
            }
        }
    };
    let mut vertices = vec![Vec::new(); vertex_count];
    while cursor.skip_space_and_comments().is_some() {
        let vertex = index(&mut cursor, "vertex", vertex_count)?;
        let joint = index(&mut cursor, "joint", joint_count)? as u32;
        cursor.skip_space_and_comments();
        vertices[vertex].push(Influence { joint, weight: cursor.number()? as f32 });
    }
    // The file states no number of entries, so this is the only sign that it was cut off.
    if let Some(first) = vertices.iter().position(Vec::is_empty) {
        let count = vertices.iter().filter(|influences| influences.is_empty()).count();
        reader
            .warn("", format!("{count} vertices have no weight and will stay at rest; the first is {first}"));
    }
    Ok(vertices.into_iter().collect())
}
