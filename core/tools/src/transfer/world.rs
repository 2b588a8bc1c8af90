//! All the meshes of a scene as one list of vertices, where they stand in the world.

use std::ops::Range;

use myoform_core::error::Result;
use myoform_core::math::{Affine, Bounds, Vec3, widen};
use myoform_core::scene::{Attachment, Scene, Skin};
use myoform_core::skeleton::Skeleton;

/// Two meshes with as many vertices have the same topology if they share this fraction of their edges. Different
/// diagonals of quads cost a third, and a different order of the vertices nearly all.
const SHARED_EDGES: f64 = 0.6;

pub struct World<'a> {
    pub scene: &'a Scene,
    /// Each node's matrix in the stored pose.
    pub nodes: Vec<Affine>,
    /// For each mesh, from its points to the world. A skinned mesh is in its bind pose.
    pub matrices: Vec<Affine>,
    /// The vertices of each mesh.
    pub ranges: Vec<Range<usize>>,
    pub points: Vec<Vec3>,
    /// Those of each mesh.
    pub triangles: Vec<Vec<[u32; 3]>>,
}

impl<'a> World<'a> {
    /// The scene must have been checked.
    pub fn new(scene: &'a Scene) -> Result<Self> {
        let skeleton = Skeleton::new(&scene.nodes)?;
        let mut pose = skeleton.world_pose();
        skeleton.forward(skeleton.stored_pose(), &mut pose)?;
        let (matrices, ranges, points, triangles) = Default::default();
        let mut world = Self { scene, nodes: pose.matrices().to_vec(), matrices, ranges, points, triangles };
        let mut ranks = vec![0; scene.nodes.len()];
        skeleton.parents_first().iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        // A pose bends all but the topmost joint, so that one says where the bind pose stands.
        let bound = |skin: &Skin| {
            let top = skin.joints.iter().min_by_key(|joint| ranks[joint.node]);
            let moved =
                skin.placement.map_or(Affine::IDENTITY, |placement| placement.matrix(pose.matrices()));
            top.map_or(moved, |joint| moved * joint.matrix(pose.matrices()))
        };
        for mesh in &scene.meshes {
            let matrix = match &mesh.attachment {
                Attachment::World => Affine::IDENTITY,
                Attachment::Node(node) => world.nodes[*node],
                Attachment::Skin(skin) => bound(skin),
            };
            // Scaling to nothing is a way to hide a mesh.
            let matrix = if matrix.inverse().is_some() { matrix } else { Affine::IDENTITY };
            let (start, is_mirrored) = (world.points.len(), matrix.linear.determinant() < 0.0);
            world.points.extend(mesh.points.iter().map(|point| matrix.apply(&widen(point))));
            let mut triangles = Vec::with_capacity(mesh.faces.corners.len() - 2 * mesh.faces.sizes.len());
            for face in mesh.faces.ranges().map(|face| &mesh.faces.corners[face]) {
                let fan = face[1..].windows(2).map(|edge| match is_mirrored {
                    true => [face[0], edge[1], edge[0]],
                    false => [face[0], edge[0], edge[1]],
                });
                triangles.extend(fan.map(|triangle| triangle.map(|vertex| vertex + start as u32)));
            }
            world.matrices.push(matrix);
            world.ranges.push(start..world.points.len());
            world.triangles.push(triangles);
        }
        Ok(world)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.points.iter().copied())
    }

    /// The mesh that a vertex belongs to.
    pub fn mesh_of(&self, vertex: usize) -> usize {
        self.ranges.partition_point(|range| range.end <= vertex)
    }

    /// For each of these vertices, the source's that it is, wherever meshes have the same topology.
    pub fn counterparts(&self, source: &Self) -> Vec<Option<u32>> {
        let (mut found, whole) = (vec![None; self.points.len()], 0..self.points.len());
        if self.points.len() == source.points.len()
            && is_same(&self.triangles.concat(), &whole, &source.triangles.concat(), &whole)
        {
            return whole.map(|vertex| Some(vertex as u32)).collect();
        }
        let mut unused = Vec::from_iter(0..source.ranges.len());
        for (mesh, own) in self.ranges.iter().enumerate() {
            let name = &self.scene.meshes[mesh].name;
            let fitting = (0..unused.len()).filter(|&at| {
                let (triangles, range) = (&source.triangles[unused[at]], &source.ranges[unused[at]]);
                range.len() == own.len() && is_same(&self.triangles[mesh], own, triangles, range)
            });
            if let Some(at) = fitting.min_by_key(|&at| source.scene.meshes[unused[at]].name != *name) {
                let theirs = source.ranges[unused.remove(at)].clone();
                own.clone().zip(theirs).for_each(|(vertex, other)| found[vertex] = Some(other as u32));
            }
        }
        found
    }
}

/// Compares the triangles over two ranges of vertices of one length. Bare points fit any triangles.
fn is_same(ours: &[[u32; 3]], own: &Range<usize>, theirs: &[[u32; 3]], other: &Range<usize>) -> bool {
    /// One edge in this many is looked up.
    const STRIDE: usize = 7;
    let edges = |&[a, b, c]: &[u32; 3], start: usize| {
        [[a, b], [b, c], [c, a]].map(|[a, b]| [a.min(b) as usize - start, a.max(b) as usize - start])
    };
    let is_sampled = |edge: &[usize; 2]| edge[0].is_multiple_of(STRIDE) || own.len() < STRIDE * 100;
    let sample = |triangles: &[[u32; 3]], start: usize| {
        let mut edges: Vec<_> =
            triangles.iter().flat_map(|sites| edges(sites, start)).filter(is_sampled).collect();
        edges.sort_unstable();
        edges
    };
    let (ours, theirs) = (sample(ours, own.start), sample(theirs, other.start));
    let shared = ours.iter().filter(|edge| theirs.binary_search(edge).is_ok()).count();
    shared as f64 >= SHARED_EDGES * ours.len() as f64
}
