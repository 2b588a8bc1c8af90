//! Pairs the vertices of an exactly symmetrical mesh, by matching the mesh to its mirror image as [`crate::join`] matches
//! copies.

use myoform_core::math::{Bounds, widen};
use myoform_core::scene::Mesh;

use crate::join::{Matcher, TOLERANCE};

/// Each vertex's counterpart across the plane through the middle of the mesh's bounds, if each has exactly one.
///
/// If a seam splits the counterpart into several vertices, the one on the same side of the seam is chosen, or else
/// the first.
pub(super) fn counterparts(mesh: &Mesh, axis: usize) -> Option<Vec<u32>> {
    let bounds = Bounds::of(mesh.points.iter().map(widen));
    let mut mirrored: Vec<_> = mesh.points.iter().map(widen).collect();
    mirrored.iter_mut().for_each(|point| point[axis] = 2.0 * bounds.middle()[axis] - point[axis]);
    let candidates =
        Matcher::new(&mirrored, &mesh.faces, TOLERANCE * bounds.diagonal()).candidates(mesh).ok()?;
    let welded = |vertex: u32| mesh.weld.get(vertex as usize).copied().unwrap_or(vertex);
    let only = |candidates: &Vec<u32>| {
        candidates
            .first()
            .copied()
            .filter(|&first| candidates.iter().all(|&other| welded(other) == welded(first)))
    };
    candidates.iter().map(only).collect()
}
