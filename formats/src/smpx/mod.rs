//! `.smpx`, Blur Studio's container for a simplex rig: an Alembic archive of one transform above one mesh.
//!
//! The transform carries the definition. The mesh has a sample for each of the definition's shapes, which is the
//! rest shape plus that shape's own delta.

mod read;
mod write;

pub(crate) use read::read;
pub use write::write_smpx;

use myoform_core::scene::Faces;

/// Alembic's polygons are clockwise, so a list with an entry for each corner turns round on the way in and out.
fn rewound(faces: &Faces, corners: &[u32]) -> Vec<u32> {
    faces.ranges().flat_map(|face| corners[face].iter().rev()).copied().collect()
}
