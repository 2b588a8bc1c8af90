//! Each vertex's one-ring of neighbours, joined across seams.

use crate::mesh::Faces;

/// The neighbours of each vertex that may be smoothed.
pub(super) struct Rings<'a> {
    weld: &'a [u32],
    /// For each vertex, and one more, where its neighbours start.
    starts: Vec<usize>,
    neighbours: Vec<u32>,
}

impl<'a> Rings<'a> {
    pub fn new(vertex_count: usize, faces: &Faces, weld: &'a [u32]) -> Self {
        let mut rings = Self { weld, starts: vec![0; vertex_count + 1], neighbours: Vec::new() };
        let mut edges = Vec::with_capacity(2 * faces.corners.len());
        for face in faces.ranges() {
            let corners = faces.corners[face].iter().map(|&vertex| rings.welded(vertex as usize) as u32);
            for (from, to) in corners.clone().zip(corners.cycle().skip(1)).filter(|(from, to)| from != to) {
                edges.extend([(from, to), (to, from)]);
            }
        }
        edges.sort_unstable();
        for spokes in edges.chunk_by(|a, b| a.0 == b.0) {
            let distinct = spokes.chunk_by(|a, b| a == b);
            // A border has neighbours on one side only, which would pull it inwards.
            if distinct.clone().all(|faces| faces.len() > 1) {
                rings.starts[spokes[0].0 as usize + 1] = distinct.clone().count();
                rings.neighbours.extend(distinct.map(|faces| faces[0].1));
            }
        }
        (0..vertex_count).for_each(|vertex| rings.starts[vertex + 1] += rings.starts[vertex]);
        rings
    }

    pub fn welded(&self, vertex: usize) -> usize {
        self.weld.get(vertex).map_or(vertex, |&first| first as usize)
    }

    /// A vertex's neighbours. Welded vertices have the same ones, and a vertex that must not move has none.
    pub fn of(&self, vertex: usize) -> &[u32] {
        let vertex = self.welded(vertex);
        &self.neighbours[self.starts[vertex]..self.starts[vertex + 1]]
    }
}
