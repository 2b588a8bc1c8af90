//! Pairs the vertices of a symmetrical mesh, by matching the mesh to its mirror image as [`crate::join`] matches
//! copies.

use myoform_core::error::{Error, Result, check_index};
use myoform_core::math::{Bounds, widen};
use myoform_core::scene::Mesh;

use crate::join::{Matcher, TOLERANCE};

/// Each vertex's counterpart across the plane through the middle of the mesh's bounds. Axis 0 is x.
///
/// If a seam splits the counterpart into several vertices, the one on the same side of the seam is chosen, or else
/// the first.
pub fn counterparts(mesh: &Mesh, axis: usize) -> Result<Vec<u32>> {
    check_index("axis", axis, 3)?;
    mesh.check_surface()?;
    let bounds = Bounds::of(mesh.points.iter().map(widen));
    let (name, middle) = (["x", "y", "z"][axis], bounds.middle()[axis]);
    let mut mirrored: Vec<_> = mesh.points.iter().map(widen).collect();
    mirrored.iter_mut().for_each(|point| point[axis] = 2.0 * middle - point[axis]);
    let matcher = Matcher::new(&mirrored, &mesh.faces, TOLERANCE * bounds.diagonal());
    let candidates = matcher.candidates(mesh)?;

    if let Some(vertex) = candidates.iter().position(Vec::is_empty) {
        let count = candidates.iter().filter(|candidates| candidates.is_empty()).count();
        let cause = format!(
            "the mesh is not symmetrical about {name} = {}: this is the first of {count} vertices with no \
             counterpart",
            middle as f32
        );
        return Err(Error::new(format!("vertex {vertex}"), cause));
    }
    let welded = |vertex: u32| mesh.weld.get(vertex as usize).copied().unwrap_or(vertex);
    let choose = |(vertex, candidates): (usize, &Vec<u32>)| {
        let first = candidates[0];
        match candidates.iter().find(|&&other| welded(other) != welded(first)) {
            None => Ok(first),
            Some(other) => Err(Error::new(
                format!("vertex {vertex}"),
                format!(
                    "its counterpart could be vertex {first} or {other}, which coincide, and the faces around \
                     them do not say which"
                ),
            )),
        }
    };
    candidates.iter().enumerate().map(choose).collect()
}
