//! Parts of a mesh: the loose ones, such as eyeballs, teeth and lashes, and the one that its shapes move.

use myoform_core::scene::Mesh;
use petgraph::unionfind::UnionFind;

/// The vertices of each connected part, in rising order. Seams do not divide a part.
pub(crate) fn islands(mesh: &Mesh) -> Vec<Vec<u32>> {
    let mut sets = UnionFind::<u32>::new(mesh.points.len());
    for face in mesh.faces.ranges() {
        mesh.faces.corners[face].windows(2).for_each(|edge| _ = sets.union(edge[0], edge[1]));
    }
    (0..).zip(&mesh.weld).for_each(|(vertex, &first)| _ = sets.union(vertex, first));
    let mut islands = vec![Vec::new(); mesh.points.len()];
    (0..).zip(sets.into_labeling()).for_each(|(vertex, root)| islands[root as usize].push(vertex));
    islands.retain(|island| !island.is_empty());
    islands
}

/// Whether some shape moves each vertex. On a mesh where none does, all count as moved.
pub(crate) fn moved_vertices(mesh: &Mesh) -> Vec<bool> {
    let mut is_moved = vec![false; mesh.points.len()];
    for target in mesh.shapes.iter().flat_map(|shape| &shape.targets) {
        for (&vertex, _) in
            target.vertices.iter().zip(&target.point_deltas).filter(|(_, delta)| **delta != [0.0; 3])
        {
            is_moved.get_mut(vertex as usize).into_iter().for_each(|is_moved| *is_moved = true);
        }
    }
    if is_moved.contains(&true) { is_moved } else { vec![true; is_moved.len()] }
}
