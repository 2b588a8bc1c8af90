//! Finds the vertices of a source surface that each vertex of a mesh may correspond to.
//!
//! The candidates are those at its position. Where several coincide, as on closed lips, constraint propagation over
//! the neighbouring vertices narrows them down.

use std::ops::Range;

use myoform_core::error::{Error, Result};
use myoform_core::math::{Vec3, widen};
use myoform_core::mesh::Faces;
use myoform_core::scene::Mesh;

use super::points::Points;

/// More vertices than this at one position are refused, because telling them apart takes time in the cube of their
/// number.
const MAX_COINCIDENT: usize = 256;

/// A source surface that has been aligned with the meshes.
pub(crate) struct Matcher<'a> {
    positions: &'a [Vec3],
    points: Points,
    rings: Rings<'a>,
    tolerance: f64,
}

impl<'a> Matcher<'a> {
    pub fn new(positions: &'a [Vec3], faces: &'a Faces, tolerance: f64) -> Self {
        let points = Points::new(positions.iter().copied());
        Self { positions, points, rings: Rings::new(faces, positions.len()), tolerance }
    }

    /// Each vertex as its own only candidate, if `mesh` has the source's vertices and polygons in their order.
    pub fn same_order(&self, mesh: &Mesh) -> Option<Vec<Vec<u32>>> {
        let (ours, theirs) = (self.rings.faces, &mesh.faces);
        let is_near = |(point, position): (_, Vec3)| (widen(point) - position).norm() <= self.tolerance;
        let is_same = mesh.points.len() == self.positions.len()
            && ours.sizes == theirs.sizes
            && mesh.points.iter().zip(self.positions.iter().copied()).all(is_near)
            && ours.ranges().all(|face| set(&ours.corners[face.clone()]) == set(&theirs.corners[face]));
        is_same.then(|| (0..mesh.points.len() as u32).map(|vertex| vec![vertex]).collect())
    }

    /// For each vertex of `mesh`, in ascending order, the source's vertices at its position that its neighbours
    /// do not rule out.
    pub fn candidates(&self, mesh: &Mesh) -> Result<Vec<Vec<u32>>> {
        let at_position = mesh.points.iter().enumerate().map(|(vertex, point)| {
            let near: Vec<_> =
                self.points.within(&widen(point), self.tolerance).take(MAX_COINCIDENT + 1).collect();
            if near.len() > MAX_COINCIDENT {
                let cause = format!("more than {MAX_COINCIDENT} vertices are at its position");
                return Err(Error::new(format!("vertex {vertex}"), cause));
            }
            Ok(set(&near))
        });
        let mut candidates = at_position.collect::<Result<Vec<_>>>()?;
        let mut pending: Vec<_> =
            (0..candidates.len() as u32).filter(|&vertex| candidates[vertex as usize].len() > 1).collect();
        if pending.is_empty() {
            return Ok(candidates);
        }
        // Where two coincident sheets part, the vertices have one candidate. Narrowing spreads from those to their
        // neighbours.
        let rings = Rings::new(&mesh.faces, mesh.points.len());
        while let Some(vertex) = pending.pop() {
            let ring = rings.around(vertex);
            let kept = self.narrowed(&candidates[vertex as usize], &ring, &candidates);
            if kept.len() < candidates[vertex as usize].len() {
                candidates[vertex as usize] = kept;
                pending.extend(ring.into_iter().filter(|&other| candidates[other as usize].len() > 1));
            }
        }
        Ok(candidates)
    }

    /// Drops each of a vertex's `own` candidates for which another explains the same neighbours and more.
    ///
    /// Counting neighbours would not do: a vertex that was merged from both lips must keep both.
    fn narrowed(&self, own: &[u32], ring: &[u32], candidates: &[Vec<u32>]) -> Vec<u32> {
        let explained_by = |&candidate: &u32| -> Vec<bool> {
            let source_ring = self.rings.around(candidate);
            let is_in_ring = |other: &u32| source_ring.binary_search(other).is_ok();
            ring.iter().map(|&neighbour| candidates[neighbour as usize].iter().any(is_in_ring)).collect()
        };
        let explained: Vec<_> = own.iter().map(explained_by).collect();
        let is_outdone = |ours: &Vec<bool>| {
            explained.iter().any(|theirs| theirs != ours && theirs.iter().zip(ours).all(|(a, b)| a >= b))
        };
        own.iter().zip(&explained).filter(|(_, ours)| !is_outdone(ours)).map(|(&vertex, _)| vertex).collect()
    }
}

/// Neighbours are the vertices that share a polygon, which triangulation changes less than it does edges.
struct Rings<'a> {
    faces: &'a Faces,
    polygons_at: Vec<Vec<Range<usize>>>,
}

impl<'a> Rings<'a> {
    fn new(faces: &'a Faces, vertex_count: usize) -> Self {
        let mut polygons_at = vec![Vec::new(); vertex_count];
        for polygon in faces.ranges() {
            for &vertex in &faces.corners[polygon.clone()] {
                polygons_at[vertex as usize].push(polygon.clone());
            }
        }
        Self { faces, polygons_at }
    }

    /// The neighbours of a vertex, in ascending order.
    fn around(&self, vertex: u32) -> Vec<u32> {
        let polygons = self.polygons_at[vertex as usize].iter();
        set(polygons
            .flat_map(|polygon| &self.faces.corners[polygon.clone()])
            .filter(|&&other| other != vertex))
    }
}

fn set<'a>(vertices: impl IntoIterator<Item = &'a u32>) -> Vec<u32> {
    let mut sorted: Vec<_> = vertices.into_iter().copied().collect();
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}
