//! Finds what is broken in one pose and in none of the simpler poses that it is made of.
//!
//! Where two triangles cross, the fault's area is the length of the crossing times its depth: how far they have moved
//! through each other since the nearest simpler pose. A triangle that has flipped or collapsed counts its own area.

use glam::Vec3A;

use super::tree::{Aabb, LEAF_TRIANGLES, Node, Tree};

/// A triangle has collapsed if it keeps less than this share of its area.
const COLLAPSED: f32 = 0.1;
/// Depths count up to this many tolerances. A crossing is no more broken for lying farther from where it began.
const MAX_DEPTH: f32 = 30.0;
/// A crossing is not new within this many rings of triangles of one that is there at rest, as that of teeth and gums
/// is, or with one slider alone. Fewer would list each slide of an old crossing.
const NEAR_RINGS: usize = 2;

#[derive(Debug, Clone, Copy)]
pub(super) struct Fault {
    pub place: Vec3A,
    pub area: f32,
    /// Two that cross, or twice one that has flipped or collapsed.
    pub triangles: [[u32; 3]; 2],
}

impl Fault {
    pub fn is_crossing(&self) -> bool {
        self.triangles[0] != self.triangles[1]
    }
}

/// What is known of the face at rest.
pub(super) struct Detector {
    pub tree: Tree,
    pub rest: Vec<Vec3A>,
    /// Motion below this length is not seen.
    pub tolerance: f32,
    /// For each vertex, the first that is at its position at rest. Triangles that share one are neighbours.
    sites: Vec<u32>,
    /// Whether each vertex is near a crossing that the face has at rest.
    at_rest: Vec<bool>,
}

impl Detector {
    pub fn new(tree: Tree, rest: Vec<Vec3A>, sites: Vec<u32>, tolerance: f32) -> Self {
        let mut detector = Self { tree, rest, tolerance, sites, at_rest: Vec::new() };
        detector.at_rest = detector.near_crossings(&detector.rest, 0.0);
        detector
    }

    /// Whether each vertex is near a place where the surface crosses itself by at least `depth`.
    pub fn near_crossings(&self, points: &[Vec3A], depth: f32) -> Vec<bool> {
        let (mut boxes, mut is_near) = (Vec::new(), vec![false; points.len()]);
        self.tree.fit(&mut boxes, |vertex| points[vertex]);
        self.tree.leaf_pairs(
            |a, b| boxes[a].meets(&boxes[b]),
            |a, b| {
                self.crossings(points, [a, b], |triangles, _, _| {
                    if penetration(triangles.map(|own| corners(&own, points))) >= depth {
                        triangles.as_flattened().iter().for_each(|&vertex| is_near[vertex as usize] = true);
                    }
                });
            },
        );
        for _ in 0..NEAR_RINGS {
            let inner = is_near.clone();
            let touching =
                self.tree.triangles.iter().filter(|own| own.iter().any(|&vertex| inner[vertex as usize]));
            touching.flatten().for_each(|&vertex| is_near[vertex as usize] = true);
        }
        is_near
    }

    /// The faults of `points` that neither the rest nor any of the `simpler` poses has. `known` has
    /// [`Self::near_crossings`] for each slider alone. `boxes` get fitted to the points.
    pub fn faults(
        &self,
        points: &[Vec3A],
        simpler: &[Vec<Vec3A>],
        known: &[&[bool]],
        boxes: &mut Vec<Aabb>,
    ) -> Vec<Fault> {
        self.tree.fit(boxes, |vertex| points[vertex]);
        let motions = Vec::from_iter(simpler.iter().map(|from| {
            let mut motions = Vec::with_capacity(boxes.len());
            self.tree.fit(&mut motions, |vertex| points[vertex] - from[vertex]);
            motions
        }));
        let references: Vec<_> = simpler.iter().chain([&self.rest]).map(Vec::as_slice).collect();
        // Nothing new can happen between parts that some simpler pose has in the same place beside each other.
        let is_open = |a: usize, b: usize| {
            let shifts =
                |own: &Vec<Aabb>| own[a].union(own[b]).diagonal_squared() > self.tolerance * self.tolerance;
            boxes[a].meets(&boxes[b]) && motions.iter().all(shifts)
        };
        let mut faults = Vec::new();
        self.tree.leaf_pairs(is_open, |a, b| {
            if std::ptr::eq(a, b) {
                let own = &self.tree.triangles[a.triangles.clone()];
                faults.extend(own.iter().filter_map(|triangle| fold(triangle, points, &references)));
            }
            self.crossings(points, [a, b], |triangles, place, length| {
                let depth = self.depth(&triangles, points, &references);
                let has_it = |is_near: &[bool]| {
                    triangles.as_flattened().iter().all(|&vertex| is_near[vertex as usize])
                };
                let is_new = depth > 0.0 && !has_it(&self.at_rest) && !known.iter().copied().any(has_it);
                faults.extend(is_new.then_some(Fault { place, area: length * depth, triangles }));
            });
        });
        faults
    }

    /// Calls `visit` with each pair of triangles of two leaves that cross, and the middle and length of the crossing.
    #[inline(always)]
    fn crossings(
        &self,
        points: &[Vec3A],
        [a, b]: [&Node; 2],
        mut visit: impl FnMut([[u32; 3]; 2], Vec3A, f32),
    ) {
        let bounds = |[a, b, c]: [Vec3A; 3]| Aabb { low: a.min(b).min(c), high: a.max(b).max(c) };
        let sites =
            |&[a, b, c]: &[u32; 3]| [self.sites[a as usize], self.sites[b as usize], self.sites[c as usize]];
        let theirs = &self.tree.triangles[b.triangles.clone()];
        let mut their_boxes = [Aabb::EMPTY; LEAF_TRIANGLES];
        for (bounded, triangle) in their_boxes.iter_mut().zip(theirs) {
            *bounded = bounds(corners(triangle, points));
        }
        for (index, first) in self.tree.triangles[a.triangles.clone()].iter().enumerate() {
            let (ours, [x, y, z]) = (corners(first, points), sites(first));
            let our_box = bounds(ours);
            for other in if std::ptr::eq(a, b) { index + 1 } else { 0 }..theirs.len() {
                if !our_box.meets(&their_boxes[other]) {
                    continue;
                }
                let ([u, v, w], is_ours) =
                    (sites(&theirs[other]), |site| site == x || site == y || site == z);
                if !(is_ours(u) || is_ours(v) || is_ours(w))
                    && let Some((place, length)) = crossing(ours, corners(&theirs[other], points))
                {
                    visit([*first, theirs[other]], place, length);
                }
            }
        }
    }

    fn depth(&self, [first, second]: &[[u32; 3]; 2], points: &[Vec3A], references: &[&[Vec3A]]) -> f32 {
        let apart = |points: &[Vec3A]| centre(corners(first, points)) - centre(corners(second, points));
        let [a, b] =
            [first, second].map(|triangle| area_vector(corners(triangle, points)).normalize_or_zero());
        let shifts = references.iter().map(|reference| apart(points) - apart(reference));
        let depth =
            shifts.map(|shift| shift.dot(a).abs().max(shift.dot(b).abs())).fold(f32::INFINITY, f32::min);
        (depth - self.tolerance).min(MAX_DEPTH * self.tolerance)
    }
}

/// The fault of a triangle that has flipped or collapsed against every one of the `references`.
fn fold(triangle: &[u32; 3], points: &[Vec3A], references: &[&[Vec3A]]) -> Option<Fault> {
    let (now, mut area) = (area_vector(corners(triangle, points)), f32::INFINITY);
    for reference in references {
        let before = area_vector(corners(triangle, reference));
        if now.dot(before) >= 0.0 && now.length_squared() >= COLLAPSED * COLLAPSED * before.length_squared() {
            return None;
        }
        area = area.min(before.length());
    }
    Some(Fault { place: centre(corners(triangle, points)), area, triangles: [*triangle; 2] })
}

/// The middle and the length of the segment in which two triangles cross: the overlap of the two segments in which
/// each cuts the other's plane (Möller, "A fast triangle-triangle intersection test", 1997).
#[inline(always)]
fn crossing(first: [Vec3A; 3], second: [Vec3A; 3]) -> Option<(Vec3A, f32)> {
    let their_normal = area_vector(second);
    let ours = cut(first, second[0], their_normal)?;
    let our_normal = area_vector(first);
    let theirs = cut(second, first[0], our_normal)?;
    let along = our_normal.normalize().cross(their_normal.normalize()).try_normalize()?;
    let [ours_along, theirs_along] = [ours, theirs].map(|ends| ends.map(|end| (end - ours[0]).dot(along)));
    let from = ours_along[0].min(ours_along[1]).max(theirs_along[0].min(theirs_along[1]));
    let to = ours_along[0].max(ours_along[1]).min(theirs_along[0].max(theirs_along[1]));
    (to > from).then(|| (ours[0] + along * from.midpoint(to), to - from))
}

/// How far one of two crossing triangles must move along a normal to clear the other.
fn penetration([first, second]: [[Vec3A; 3]; 2]) -> f32 {
    let through = |ours: [Vec3A; 3], theirs: [Vec3A; 3]| {
        let normal = area_vector(theirs).normalize_or_zero();
        let heights = Vec3A::from(ours.map(|corner| (corner - theirs[0]).dot(normal)));
        heights.max_element().min(-heights.min_element()).max(0.0)
    };
    through(first, second).min(through(second, first))
}

/// The ends of the segment in which a triangle cuts a plane.
#[inline(always)]
fn cut([a, b, c]: [Vec3A; 3], origin: Vec3A, normal: Vec3A) -> Option<[Vec3A; 2]> {
    let (x, y, z) = ((a - origin).dot(normal), (b - origin).dot(normal), (c - origin).dot(normal));
    let between = |from: Vec3A, to: Vec3A, start: f32, end: f32| from.lerp(to, start / (start - end));
    match ((x > 0.0) == (y > 0.0), (x > 0.0) == (z > 0.0)) {
        (true, true) => None,
        (true, false) => Some([between(c, a, z, x), between(c, b, z, y)]),
        (false, true) => Some([between(b, a, y, x), between(b, c, y, z)]),
        (false, false) => Some([between(a, b, x, y), between(a, c, x, z)]),
    }
}

#[inline(always)]
pub(super) fn corners(&[a, b, c]: &[u32; 3], points: &[Vec3A]) -> [Vec3A; 3] {
    [points[a as usize], points[b as usize], points[c as usize]]
}

#[inline(always)]
pub(super) fn area_vector([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a) / 2.0
}

fn centre([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (a + b + c) / 3.0
}
