//! The closest point on a set of triangles, through a hierarchy of boxes.

use std::ops::{Add, Mul};

use myoform_core::math::Vec3;

use super::surface::Surface;

/// The most triangles in a leaf.
const LEAF: usize = 4;

/// A point of a surface.
#[derive(Clone, Copy, Default)]
pub struct Hit {
    pub triangle: u32,
    pub sites: [u32; 3],
    /// Its barycentric coordinates.
    pub shares: [f64; 3],
    /// The squared distance from what was asked about.
    pub squared: f64,
}

impl Hit {
    /// A site itself. It names no triangle.
    pub fn at(site: u32) -> Self {
        Self { sites: [site; 3], shares: [1.0, 0.0, 0.0], ..Self::default() }
    }

    /// Interpolates a value that each site has.
    #[inline]
    pub fn blend<T: Copy + Add<Output = T> + Mul<f64, Output = T>>(&self, values: &[T]) -> T {
        let term = |corner: usize| values[self.sites[corner] as usize] * self.shares[corner];
        term(0) + term(1) + term(2)
    }

    /// The site with the largest share.
    pub fn site(&self) -> usize {
        let [a, b, c] = self.shares;
        self.sites[if a >= b && a >= c { 0 } else { 1 + usize::from(c > b) }] as usize
    }

    /// Whether it lies on the surface's border, so that what was asked about is beside the surface.
    pub fn is_on_border(&self, surface: &Surface) -> bool {
        let is_border = |corner: usize| surface.is_border[self.sites[corner] as usize];
        self.shares.contains(&0.0) && (0..3).all(|corner| self.shares[corner] == 0.0 || is_border(corner))
    }
}

#[derive(Clone, Copy)]
struct Node {
    low: [f32; 4],
    high: [f32; 4],
}

impl Node {
    const EMPTY: Self = Self { low: [f32::INFINITY; 4], high: [f32::NEG_INFINITY; 4] };

    #[inline(always)]
    fn with(mut self, other: &Self) -> Self {
        for axis in 0..4 {
            self.low[axis] = if other.low[axis] < self.low[axis] { other.low[axis] } else { self.low[axis] };
            self.high[axis] =
                if other.high[axis] > self.high[axis] { other.high[axis] } else { self.high[axis] };
        }
        self
    }

    #[inline(always)]
    fn squared_distance(&self, point: &[f32; 4]) -> f32 {
        let mut squares = [0.0; 4];
        for axis in 0..4 {
            let (below, above) = (self.low[axis] - point[axis], point[axis] - self.high[axis]);
            let outside = if below > above { below } else { above };
            let outside = if outside > 0.0 { outside } else { 0.0 };
            squares[axis] = outside * outside;
        }
        squares[0] + squares[1] + squares[2]
    }
}

/// Some triangles of a surface, halved again and again along their longest extent. The children of node `n` are
/// `2n` and `2n + 1`, and all leaves are at one depth.
pub struct Tree<'a> {
    pub surface: &'a Surface,
    /// The boxes count from here, so that single precision is enough for them.
    origin: Vec3,
    nodes: Vec<Node>,
    /// Each triangle with its own box, leaf after leaf.
    triangles: Vec<(u32, Node)>,
}

impl<'a> Tree<'a> {
    /// Takes the triangles whose first site is `wanted`.
    pub fn new(surface: &'a Surface, wanted: &dyn Fn(usize) -> bool) -> Self {
        let origin = surface.points.first().copied().unwrap_or_default();
        let mut tree = Self { surface, origin, nodes: Vec::new(), triangles: Vec::new() };
        let points: Vec<_> = surface.points.iter().map(|point| tree.local(point)).collect();
        let around = |triangle: u32| {
            let corners = surface.triangles[triangle as usize].map(|site| points[site as usize]);
            corners.into_iter().fold(Node::EMPTY, |node, point| node.with(&Node { low: point, high: point }))
        };
        let kept = surface.triangles.iter().zip(0..).filter(|(sites, _)| wanted(sites[0] as usize));
        let mut centres: Vec<_> =
            kept.map(|(sites, triangle)| (triangle, points[sites[0] as usize])).collect();
        let leaves = centres.len().div_ceil(LEAF).next_power_of_two();
        let count = centres.len();
        for width in
            std::iter::successors(Some(leaves), |width| Some(width / 2)).take_while(|&width| width > 1)
        {
            for first in (0..leaves).step_by(width) {
                let [start, middle, end] = [0, width / 2, width].map(|leaf| (first + leaf) * count / leaves);
                let own = &mut centres[start..end];
                let bounds =
                    own.iter().fold(Node::EMPTY, |node, &(_, low)| node.with(&Node { low, high: low }));
                let extent = |axis: usize| bounds.high[axis] - bounds.low[axis];
                let axis = (1..3).fold(0, |best, axis| if extent(axis) > extent(best) { axis } else { best });
                own.select_nth_unstable_by(middle - start, |a, b| a.1[axis].total_cmp(&b.1[axis]));
            }
        }
        tree.triangles = centres.into_iter().map(|(triangle, _)| (triangle, around(triangle))).collect();
        tree.nodes = vec![Node::EMPTY; 2 * leaves];
        for node in (1..2 * leaves).rev() {
            tree.nodes[node] = match node.checked_sub(leaves) {
                Some(leaf) => tree.leaf(leaf).iter().fold(Node::EMPTY, |node, (_, own)| node.with(own)),
                None => tree.nodes[2 * node].with(&tree.nodes[2 * node + 1]),
            };
        }
        tree
    }

    fn local(&self, point: &Vec3) -> [f32; 4] {
        let offset = point - self.origin;
        [offset.x as f32, offset.y as f32, offset.z as f32, 0.0]
    }

    fn leaf(&self, leaf: usize) -> &[(u32, Node)] {
        let depth = (self.nodes.len() / 2).trailing_zeros();
        &self.triangles[(leaf * self.triangles.len()) >> depth..((leaf + 1) * self.triangles.len()) >> depth]
    }

    /// The closest point within `reach`.
    pub fn closest(&self, point: &Vec3, reach: f64) -> Option<Hit> {
        self.cheapest(point, reach, &|_| 0.0)
    }

    /// Likewise, where a difference of 1 between the normals counts as much as the distance `bias`.
    pub fn closest_facing(&self, point: &Vec3, normal: &Vec3, bias: f64, reach: f64) -> Option<Hit> {
        self.cheapest(point, reach, &|hit| {
            (hit.blend(&self.surface.normals) - normal).norm_squared() * bias * bias
        })
    }

    /// Of each triangle's closest point, the one whose squared distance plus `penalty` is least, and below `reach`².
    pub fn cheapest(&self, point: &Vec3, reach: f64, penalty: &dyn Fn(&Hit) -> f64) -> Option<Hit> {
        let (local, leaves) = (self.local(point), self.nodes.len() / 2);
        let (mut best, mut least) = (None, reach * reach);
        let (mut stack, mut height) = ([(1_u32, 0.0_f32); 32], 1);
        while height > 0 {
            height -= 1;
            let (mut node, mut squared) = (stack[height].0 as usize, stack[height].1);
            let bound = least as f32;
            while squared < bound && node < leaves {
                let left = self.nodes[2 * node].squared_distance(&local);
                let right = self.nodes[2 * node + 1].squared_distance(&local);
                let (near, far) = if left <= right { (left, right) } else { (right, left) };
                (node, squared) = (2 * node + usize::from(left > right), near);
                stack[height] = (node as u32 ^ 1, far);
                height += usize::from(far < bound);
            }
            if squared >= bound || node < leaves {
                continue;
            }
            for (triangle, own) in self.leaf(node - leaves) {
                if own.squared_distance(&local) >= least as f32 {
                    continue;
                }
                let sites = self.surface.triangles[*triangle as usize];
                let (shares, squared) = closest(point, sites.map(|site| &self.surface.points[site as usize]));
                if squared < least {
                    let hit = Hit { triangle: *triangle, sites, shares, squared };
                    let cost = squared + penalty(&hit);
                    if cost < least {
                        (best, least) = (Some(hit), cost);
                    }
                }
            }
        }
        best
    }
}

/// The barycentric coordinates of a triangle's closest point, and its squared distance. See Ericson, "Real-Time
/// Collision Detection", 5.1.5.
#[inline]
fn closest(point: &Vec3, [a, b, c]: [&Vec3; 3]) -> ([f64; 3], f64) {
    let from_a = |to: &Vec3| [to.x - a.x, to.y - a.y, to.z - a.z];
    let dot = |u: [f64; 3], v: [f64; 3]| u[0] * v[0] + u[1] * v[1] + u[2] * v[2];
    let (ab, ac, ap) = (from_a(b), from_a(c), from_a(point));
    let (d1, d2, skew) = (dot(ab, ap), dot(ac, ap), dot(ab, ac));
    let (d3, d4, d5, d6) = (d1 - dot(ab, ab), d2 - skew, d1 - skew, d2 - dot(ac, ac));
    let (va, vb, vc) = (d3 * d6 - d5 * d4, d5 * d2 - d1 * d6, d1 * d4 - d3 * d2);
    let part = |of: f64, whole: f64| if whole > 0.0 { of / whole } else { 0.0 };
    let shares = if d1 <= 0.0 && d2 <= 0.0 {
        [1.0, 0.0, 0.0]
    } else if d3 >= 0.0 && d4 <= d3 {
        [0.0, 1.0, 0.0]
    } else if d6 >= 0.0 && d5 <= d6 {
        [0.0, 0.0, 1.0]
    } else if vc <= 0.0 && d1 >= 0.0 && d3 <= 0.0 {
        let along = part(d1, d1 - d3);
        [1.0 - along, along, 0.0]
    } else if vb <= 0.0 && d2 >= 0.0 && d6 <= 0.0 {
        let along = part(d2, d2 - d6);
        [1.0 - along, 0.0, along]
    } else if va <= 0.0 && d4 >= d3 && d5 >= d6 {
        let along = part(d4 - d3, (d4 - d3) + (d5 - d6));
        [0.0, 1.0 - along, along]
    } else {
        let [va, vb, vc] = [va, vb, vc].map(|share| share.max(0.0));
        let (v, w) = (part(vb, va + vb + vc), part(vc, va + vb + vc));
        [(1.0 - v - w).max(0.0), v, w]
    };
    let gap = [0, 1, 2].map(|axis| ap[axis] - shares[1] * ab[axis] - shares[2] * ac[axis]);
    (shares, dot(gap, gap))
}
