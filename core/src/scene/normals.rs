//! Normals for meshes and shapes that came without them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Mesh;
use crate::error::Result;
use crate::math::{Vec3, widen};
use crate::shapes::Target;

impl Mesh {
    /// Gives each vertex the mean of the normals at its corners, listed as in [`Faces`](crate::mesh::Faces).
    pub fn set_normals_from_corners(&mut self, normals: impl IntoIterator<Item = [f32; 3]>) {
        let mut sums = vec![Vec3::zeros(); self.points.len()];
        for (&vertex, normal) in self.faces.corners.iter().zip(normals) {
            sums.get_mut(vertex as usize).into_iter().for_each(|sum| *sum += widen(&normal));
        }
        self.normals =
            sums.iter().map(|sum| sum.try_normalize(0.0).unwrap_or_else(Vec3::y).cast().into()).collect();
    }

    /// Gives smooth normals to a mesh that has none, and normal deltas to each target that has none.
    ///
    /// A target's deltas are the change in the smooth normals, so authored normals keep their edges.
    pub fn derive_missing_normals(&mut self) -> Result<()> {
        self.check_surface()?;
        let mut shapes = std::mem::take(&mut self.shapes);
        let surface = Surface::new(self);
        let mut moved: Vec<_> = self.points.iter().map(widen).collect();
        let smooth: Vec<_> = (0..self.points.len()).map(|vertex| surface.normal(vertex, &moved)).collect();
        let mut targets = shapes.iter_mut().flat_map(|shape| &mut shape.targets);
        let outcome = targets.try_for_each(|target| {
            target.check(self.points.len())?;
            if target.normal_deltas.is_empty() {
                surface.add_normal_deltas(target, &smooth, &mut moved);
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

struct Surface<'a> {
    mesh: &'a Mesh,
    /// For each vertex that others are welded to, the corners of the faces around it.
    faces_around: Vec<Vec<Range<usize>>>,
}

impl<'a> Surface<'a> {
    fn new(mesh: &'a Mesh) -> Self {
        let mut surface = Self { mesh, faces_around: vec![Vec::new(); mesh.points.len()] };
        for face in mesh.faces.ranges() {
            for &vertex in &mesh.faces.corners[face.clone()] {
                let welded = surface.welded(vertex as usize);
                surface.faces_around[welded].push(face.clone());
            }
        }
        surface
    }

    fn welded(&self, vertex: usize) -> usize {
        self.mesh.weld.get(vertex).map_or(vertex, |&first| first as usize)
    }

    fn faces(&self, vertex: usize) -> impl Iterator<Item = &[u32]> {
        self.faces_around[self.welded(vertex)].iter().map(|face| &self.mesh.faces.corners[face.clone()])
    }

    /// The area-weighted mean over the faces around `vertex`; +Y where there is none.
    fn normal(&self, vertex: usize, points: &[Vec3]) -> Vec3 {
        let area = |face: &[u32]| -> Vec3 {
            let spoke = |vertex: u32| points[vertex as usize] - points[face[0] as usize];
            face[1..].windows(2).map(|edge| spoke(edge[0]).cross(&spoke(edge[1]))).sum()
        };
        self.faces(vertex).map(area).sum::<Vec3>().try_normalize(0.0).unwrap_or_else(Vec3::y)
    }

    /// `moved` holds the mesh's points, before and after.
    fn add_normal_deltas(&self, target: &mut Target, smooth: &[Vec3], moved: &mut [Vec3]) {
        let mut point_deltas = BTreeMap::<u32, Vec3>::new();
        for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
            moved[vertex as usize] += widen(delta);
            *point_deltas.entry(vertex).or_default() += widen(delta);
        }
        // Normals also turn on the ring of vertices around those that move, and on their copies across seams.
        let ring: Vec<u32> =
            target.vertices.iter().flat_map(|&v| self.faces(v as usize)).flatten().copied().collect();
        for vertex in ring.into_iter().collect::<std::collections::BTreeSet<_>>() {
            let welded = self.welded(vertex as usize);
            for &copy in self.faces(welded).flatten().filter(|&&other| self.welded(other as usize) == welded)
            {
                point_deltas.entry(copy).or_default();
            }
        }
        target.vertices = point_deltas.keys().copied().collect();
        target.point_deltas = point_deltas.values().map(|delta| delta.cast().into()).collect();
        let turn =
            |&vertex: &u32| (self.normal(vertex as usize, moved) - smooth[vertex as usize]).cast().into();
        target.normal_deltas = target.vertices.iter().map(turn).collect();
        for &vertex in &target.vertices {
            moved[vertex as usize] = widen(&self.mesh.points[vertex as usize]);
        }
    }
}
