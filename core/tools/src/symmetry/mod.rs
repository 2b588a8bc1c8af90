//! Pairs each vertex of a mesh with its mirror image: by position where the mesh is symmetrical, and otherwise, as on
//! a scanned head, by its topology.

mod exact;
mod graph;
mod growth;
mod pairing;

use myoform_core::error::{Error, Result, check_index};
use myoform_core::scene::Mesh;

use crate::islands::moved_vertices;
use graph::Graph;

/// A mesh is refused if more than this share of the vertices that its shapes move have no counterpart. More would
/// accept one that was remeshed, and less refuse one with a mole.
const MAX_GUESSED: f64 = 0.03;

/// A symmetry map.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symmetry {
    /// Each vertex's counterpart.
    pub opposites: Vec<u32>,
    /// How many of the vertices that shapes move have none, and were given the one nearest to their mirror image.
    pub guessed: usize,
}

/// Finds the counterparts across the middle of the mesh. Axis 0 is x.
pub fn find(mesh: &Mesh, axis: usize) -> Result<Symmetry> {
    check_index("axis", axis, 3)?;
    mesh.check_surface()?;
    if let Some(opposites) = exact::counterparts(mesh, axis) {
        return Ok(Symmetry { opposites, guessed: 0 });
    }
    let graph = Graph::new(mesh, axis);
    let pairs = pairing::pair(&graph);
    let moved = moved_vertices(mesh).into_iter().enumerate().filter(|&(_, is_moved)| is_moved);
    let moved: Vec<_> = moved.map(|(vertex, _)| vertex).collect();
    let lone: Vec<_> =
        moved.iter().filter(|&&vertex| pairs[graph.sites[vertex] as usize].is_none()).collect();
    if lone.len() as f64 > MAX_GUESSED * moved.len() as f64 {
        let cause = format!(
            "the mesh is not symmetrical about {}, in shape or in topology: this is the first of {} vertices with no \
             counterpart",
            ["x", "y", "z"][axis],
            lone.len()
        );
        return Err(Error::new(format!("vertex {}", lone[0]), cause));
    }
    Ok(Symmetry {
        opposites: graph.vertices_opposite(&pairing::completed(&graph, &pairs)),
        guessed: lone.len(),
    })
}
