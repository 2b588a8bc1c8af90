//! Normals for meshes and shapes that came without them, as the area-weighted mean of the faces around each vertex.

use std::borrow::Cow;

use super::{Mesh, Scene};
use crate::error::Result;
use crate::math::{Vec3, widen};
use crate::shapes::Target;

impl Scene {
    /// The scene with [`Mesh::complete_normal_deltas`] done for each mesh. It is copied only if it lacks any.
    pub fn with_normal_deltas(&self) -> Result<Cow<'_, Self>> {
        let mut scene = Cow::Borrowed(self);
        if self.meshes.iter().any(Mesh::lacks_normal_deltas) {
            scene.to_mut().meshes.iter_mut().try_for_each(Mesh::complete_normal_deltas)?;
        }
        Ok(scene)
    }
}

impl Mesh {
    /// Whether it has a surface to shade, and no normals to shade it with.
    pub fn lacks_normals(&self) -> bool {
        self.normals.is_empty() && !self.faces.corners.is_empty()
    }

    /// Whether it has normals, and a target that does not say how they change.
    pub fn lacks_normal_deltas(&self) -> bool {
        let mut targets = self.shapes.iter().flat_map(|shape| &shape.targets);
        !self.normals.is_empty() && targets.any(|target| target.normal_deltas.len() != target.vertices.len())
    }

    /// If the mesh has normals, gives normal deltas to each target that has none.
    pub fn complete_normal_deltas(&mut self) -> Result<()> {
        if self.normals.is_empty() { Ok(()) } else { self.derive_missing_normals() }
    }

    /// Gives smooth normals to a mesh that has none, and normal deltas to each target that has none.
    ///
    /// A target's deltas are the change in the smooth normals, so authored normals keep their edges.
    pub fn derive_missing_normals(&mut self) -> Result<()> {
        self.check_surface()?;
        if !self.normals.is_empty() && !self.lacks_normal_deltas() {
            return Ok(());
        }
        let mut shapes = std::mem::take(&mut self.shapes);
        let mut surface = Surface::new(self);
        let smooth: Vec<_> = (0..self.points.len()).map(|vertex| surface.normal(vertex)).collect();
        let mut targets = shapes.iter_mut().flat_map(|shape| &mut shape.targets);
        let outcome = targets.try_for_each(|target| {
            target.check(self.points.len())?;
            if target.normal_deltas.is_empty() {
                surface.add_normal_deltas(target, &smooth);
            }
            Ok(())
        });
        self.shapes = shapes;
        if self.normals.is_empty() {
            self.normals = smooth.iter().map(|normal| normal.cast().into()).collect();
        }
        outcome
    }
}

/// A mesh's adjacency, with one target at a time applied to it. Vertices that are welded share a *site*, which is
/// numbered as the first of them.
struct Surface<'a> {
    mesh: &'a Mesh,
    faces: Vec<&'a [u32]>,
    /// For each site, the faces around it, and those of its vertices that are on a face.
    faces_around: Vec<Vec<usize>>,
    copies: Vec<Vec<u32>>,
    /// For each vertex, the current target's delta.
    deltas: Vec<Vec3>,
    /// For each face, twice its area, along its normal.
    areas: Vec<Vec3>,
}

impl<'a> Surface<'a> {
    fn new(mesh: &'a Mesh) -> Self {
        let count = mesh.points.len();
        let mut surface = Self {
            mesh,
            faces: mesh.faces.ranges().map(|face| &mesh.faces.corners[face]).collect(),
            faces_around: vec![Vec::new(); count],
            copies: vec![Vec::new(); count],
            deltas: vec![Vec3::zeros(); count],
            areas: Vec::new(),
        };
        let mut is_listed = vec![false; count];
        for face in 0..surface.faces.len() {
            for &vertex in surface.faces[face] {
                let site = surface.site(vertex as usize);
                surface.faces_around[site].push(face);
                if !std::mem::replace(&mut is_listed[vertex as usize], true) {
                    surface.copies[site].push(vertex);
                }
            }
            surface.areas.push(surface.area(face));
        }
        surface
    }

    fn site(&self, vertex: usize) -> usize {
        self.mesh.weld.get(vertex).map_or(vertex, |&first| first as usize)
    }

    fn area(&self, face: usize) -> Vec3 {
        let point = |vertex: u32| widen(&self.mesh.points[vertex as usize]) + self.deltas[vertex as usize];
        let (corners, first) = (self.faces[face], point(self.faces[face][0]));
        corners[1..].windows(2).map(|edge| (point(edge[0]) - first).cross(&(point(edge[1]) - first))).sum()
    }

    /// The area-weighted mean over the faces around `vertex`, or +Y if there is none.
    fn normal(&self, vertex: usize) -> Vec3 {
        let areas = self.faces_around[self.site(vertex)].iter().map(|&face| self.areas[face]);
        areas.sum::<Vec3>().try_normalize(0.0).unwrap_or_else(Vec3::y)
    }

    /// `smooth` has each vertex's normal with no target applied.
    fn add_normal_deltas(&mut self, target: &mut Target, smooth: &[Vec3]) {
        for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
            self.deltas[vertex as usize] += widen(delta);
        }
        // Normals also turn on the ring of vertices around those that move, and on their copies across seams.
        let moved = distinct(target.vertices.iter().map(|&vertex| self.site(vertex as usize)));
        let faces = distinct(moved.iter().flat_map(|&site| &self.faces_around[site]).copied());
        let ring = distinct(
            faces.iter().flat_map(|&face| self.faces[face]).map(|&vertex| self.site(vertex as usize)),
        );
        let vertices =
            distinct(ring.iter().flat_map(|&site| &self.copies[site]).chain(&target.vertices).copied());

        let rest_areas: Vec<_> = faces.iter().map(|&face| self.areas[face]).collect();
        faces.iter().for_each(|&face| self.areas[face] = self.area(face));
        let turn = |&vertex: &u32| (self.normal(vertex as usize) - smooth[vertex as usize]).cast().into();
        target.normal_deltas = vertices.iter().map(turn).collect();
        let take = |&vertex: &u32| std::mem::take(&mut self.deltas[vertex as usize]).cast().into();
        target.point_deltas = vertices.iter().map(take).collect();
        target.vertices = vertices;
        faces.iter().zip(rest_areas).for_each(|(&face, area)| self.areas[face] = area);
    }
}

/// The items in rising order, each once.
fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}
