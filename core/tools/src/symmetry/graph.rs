//! A mesh as a graph of *sites*: its vertices, with those at one position counted as one.

use myoform_core::math::{Bounds, Vec3, widen};
use myoform_core::scene::Mesh;

use crate::islands::islands;

/// A larger polygon joins only the vertices next to each other, so that the graph stays linear in the mesh.
const MAX_POLYGON: usize = 4;

/// A site is numbered as the first of its vertices.
pub(super) struct Graph {
    /// For each vertex, its site.
    pub sites: Vec<u32>,
    pub points: Vec<Vec3>,
    /// For each site, in rising order, those that share a polygon with it.
    pub rings: Vec<Vec<u32>>,
    /// The sites of each loose part.
    pub islands: Vec<Vec<u32>>,
    pub size: f64,
    /// For each vertex, the sites that share a polygon with that very vertex.
    own_rings: Vec<Vec<u32>>,
    axis: usize,
    middle: f64,
}

impl Graph {
    pub fn new(mesh: &Mesh, axis: usize) -> Self {
        let (count, mut welded) = (
            mesh.points.len(),
            Mesh { points: mesh.points.clone(), faces: mesh.faces.clone(), ..Mesh::default() },
        );
        welded.weld_by_position();
        let sites = if welded.weld.is_empty() { (0..count as u32).collect() } else { welded.weld.clone() };
        let (mut own_rings, mut rings) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for polygon in mesh.faces.ranges().map(|face| &mesh.faces.corners[face]) {
            let size = polygon.len();
            let steps = if size <= MAX_POLYGON { Vec::from_iter(1..size) } else { vec![1, size - 1] };
            for (corner, &vertex) in polygon.iter().enumerate() {
                let others = steps.iter().map(|step| sites[polygon[(corner + step) % size] as usize]);
                own_rings[vertex as usize].extend(others.filter(|&other| other != sites[vertex as usize]));
            }
        }
        sites.iter().zip(&own_rings).for_each(|(&site, own)| rings[site as usize].extend(own));
        for ring in rings.iter_mut().chain(&mut own_rings) {
            ring.sort_unstable();
            ring.dedup();
        }
        let mut islands = islands(&welded);
        islands.iter_mut().for_each(|island| island.retain(|&vertex| sites[vertex as usize] == vertex));
        let points: Vec<_> = mesh.points.iter().map(widen).collect();
        let bounds = Bounds::of(points.iter().copied());
        Self {
            sites,
            points,
            rings,
            islands,
            size: bounds.diagonal(),
            own_rings,
            axis,
            middle: bounds.middle()[axis],
        }
    }

    pub fn point(&self, site: u32) -> Vec3 {
        self.points[site as usize]
    }

    pub fn ring(&self, site: u32) -> &[u32] {
        &self.rings[site as usize]
    }

    pub fn reflect(&self, mut point: Vec3) -> Vec3 {
        point[self.axis] = 2.0 * self.middle - point[self.axis];
        point
    }

    /// The distance to a site's nearest neighbour.
    pub fn spacing(&self, site: u32) -> f64 {
        let distances = self.ring(site).iter().map(|&other| (self.point(other) - self.point(site)).norm());
        distances.fold(self.size, f64::min)
    }

    /// From each site's counterpart to each vertex's: of the vertices there, the one on the same side of the seam.
    pub fn vertices_opposite(&self, counterparts: &[u32]) -> Vec<u32> {
        let mut copies = vec![Vec::new(); self.sites.len()];
        (0_u32..).zip(&self.sites).for_each(|(vertex, &site)| copies[site as usize].push(vertex));
        let opposite = |(&site, ring): (&u32, &Vec<u32>)| {
            let shared = |&&copy: &&u32| {
                let theirs = &self.own_rings[copy as usize];
                ring.iter()
                    .filter(|&&other| theirs.binary_search(&counterparts[other as usize]).is_ok())
                    .count()
            };
            let counterpart = counterparts[site as usize];
            // The search stops early on a pile of coincident vertices, which tells nothing.
            copies[counterpart as usize]
                .iter()
                .take(64)
                .rev()
                .max_by_key(shared)
                .copied()
                .unwrap_or(counterpart)
        };
        self.sites.iter().zip(&self.own_rings).map(opposite).collect()
    }
}
