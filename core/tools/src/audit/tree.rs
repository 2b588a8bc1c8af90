//! A bounding volume hierarchy over triangles. It is built once, and its boxes are fitted again to each pose.

use std::ops::Range;

use glam::Vec3A;

/// Fewer triangles in a leaf make more boxes to fit, and more make more pairs to test.
pub(super) const LEAF_TRIANGLES: usize = 8;

#[derive(Debug, Clone, Copy)]
pub(super) struct Aabb {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Aabb {
    pub const EMPTY: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    #[inline(always)]
    pub fn with(self, point: Vec3A) -> Self {
        Self { low: self.low.min(point), high: self.high.max(point) }
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }

    #[inline(always)]
    pub fn diagonal_squared(self) -> f32 {
        (self.high - self.low).length_squared()
    }

    /// Whether a ray hits it. `slowness` is the reciprocal of the ray's direction.
    pub fn is_hit(&self, origin: Vec3A, slowness: Vec3A) -> bool {
        let (a, b) = ((self.low - origin) * slowness, (self.high - origin) * slowness);
        a.min(b).max_element().max(0.0) <= a.max(b).min_element()
    }
}

pub(super) struct Node {
    /// Its part of [`Tree::triangles`].
    pub triangles: Range<usize>,
    /// They come before it in the list.
    pub children: Option<[usize; 2]>,
    /// For a leaf, its vertices, each once.
    pub vertices: Vec<u32>,
}

pub(super) struct Tree {
    pub triangles: Vec<[u32; 3]>,
    /// The root is the last.
    pub nodes: Vec<Node>,
}

impl Tree {
    /// Triangles are grouped by their `points` and by their `motions`, so that a box does not hold both lips and swell
    /// when they part. There must be at least one.
    pub fn new(triangles: Vec<[u32; 3]>, points: &[Vec3A], motions: &[Vec3A]) -> Self {
        let mut tree = Self { triangles, nodes: Vec::new() };
        tree.divide(0..tree.triangles.len(), [points, motions]);
        tree
    }

    fn divide(&mut self, range: Range<usize>, keys: [&[Vec3A]; 2]) -> usize {
        let (own, mut vertices, mut children) = (&mut self.triangles[range.clone()], Vec::new(), None);
        if own.len() <= LEAF_TRIANGLES {
            vertices = own.as_flattened().to_vec();
            vertices.sort_unstable();
            vertices.dedup();
        } else {
            let centre =
                |key: &[Vec3A], &[a, b, c]: &[u32; 3]| key[a as usize] + key[b as usize] + key[c as usize];
            let extents = keys.map(|key| {
                let bounds =
                    own.iter().fold(Aabb::EMPTY, |bounds, triangle| bounds.with(centre(key, triangle)));
                bounds.high - bounds.low
            });
            let wider = usize::from(extents[1].max_element() > extents[0].max_element());
            let (key, axis, half) = (keys[wider], extents[wider].max_position(), own.len() / 2);
            own.select_nth_unstable_by(half, |a, b| centre(key, a)[axis].total_cmp(&centre(key, b)[axis]));
            let middle = range.start + half;
            children = Some([range.start..middle, middle..range.end].map(|half| self.divide(half, keys)));
        }
        self.nodes.push(Node { triangles: range, children, vertices });
        self.nodes.len() - 1
    }

    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Sets `boxes` to the bounds of each node's `values`, of which there is one for each vertex.
    #[inline(always)]
    pub fn fit(&self, boxes: &mut Vec<Aabb>, value: impl Fn(usize) -> Vec3A) {
        boxes.clear();
        for node in &self.nodes {
            let mut bounds = node.children.map_or(Aabb::EMPTY, |[a, b]| boxes[a].union(boxes[b]));
            for &vertex in &node.vertices {
                bounds = bounds.with(value(vertex as usize));
            }
            boxes.push(bounds);
        }
    }

    /// Calls `visit` with each pair of leaves, a leaf with itself too, for which `is_open` holds of all the pairs of
    /// nodes above them.
    #[inline(always)]
    pub fn leaf_pairs(&self, is_open: impl Fn(usize, usize) -> bool, mut visit: impl FnMut(&Node, &Node)) {
        let mut pending = vec![[self.root(); 2]];
        while let Some([a, b]) = pending.pop() {
            if !is_open(a, b) {
                continue;
            }
            let (first, second) = (&self.nodes[a], &self.nodes[b]);
            match (first.children, second.children) {
                (None, None) => visit(first, second),
                (Some([x, y]), _) if a == b => pending.extend_from_slice(&[[x, x], [y, y], [x, y]]),
                (Some([x, y]), _) if first.triangles.len() >= second.triangles.len() => {
                    pending.extend_from_slice(&[[x, b], [y, b]]);
                }
                (_, Some([x, y])) => pending.extend_from_slice(&[[a, x], [a, y]]),
                (Some([x, y]), None) => pending.extend_from_slice(&[[x, b], [y, b]]),
            }
        }
    }

    /// Whether a ray leaves the mesh without hitting it. `boxes` are fitted to `points`.
    pub fn escapes(&self, points: &[Vec3A], boxes: &[Aabb], origin: Vec3A, direction: Vec3A) -> bool {
        let (mut pending, slowness) = (vec![self.root()], direction.recip());
        // Möller and Trumbore, "Fast, minimum storage ray-triangle intersection", 1997.
        let is_hit = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| points[vertex as usize]);
            let (across, up) = (direction.cross(c - a), (origin - a).cross(b - a));
            let found = Vec3A::new((origin - a).dot(across), direction.dot(up), (c - a).dot(up))
                / (b - a).dot(across);
            found.cmpge(Vec3A::ZERO).all() && found.x + found.y <= 1.0
        };
        while let Some(node) = pending.pop() {
            match self.nodes[node].children {
                _ if !boxes[node].is_hit(origin, slowness) => {}
                Some(children) => pending.extend(children),
                None if self.triangles[self.nodes[node].triangles.clone()].iter().any(is_hit) => {
                    return false;
                }
                None => {}
            }
        }
        true
    }
}
