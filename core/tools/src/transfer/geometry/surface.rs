//! Triangles with their seams shut, in connected parts.

use myoform_core::math::{Bounds, Vec3};
use petgraph::unionfind::UnionFind;

use super::grid::Grid;
use super::laplacian::Link;

/// Vertices this near, as a fraction of the surface's size, may be copies along a seam.
const COINCIDENT: f64 = 1e-6;
/// The bounds of a cotangent weight. Positive ones keep an interpolation between its data, whatever the triangles.
const COTANGENTS: (f64, f64) = (0.02, 20.0);

/// Which coincident vertices of one connected piece are joined. Those of different pieces always are.
#[derive(Clone, Copy, PartialEq)]
pub enum Seams {
    /// Those on borders. Others belong to surfaces that touch, as closed lips do.
    Shut,
    /// None, since a cut may be a mouth.
    SlitsOpen,
}

/// A *site* is a vertex together with its copies along seams. Everything here counts sites unless it says otherwise.
#[derive(Clone)]
pub struct Surface {
    pub points: Vec<Vec3>,
    /// For each vertex, its site.
    pub site_of: Vec<u32>,
    /// For each site, its first vertex.
    pub vertex_of: Vec<u32>,
    /// Those with three different sites.
    pub triangles: Vec<[u32; 3]>,
    /// The same triangles, by their vertices.
    pub corners: Vec<[u32; 3]>,
    pub is_border: Vec<bool>,
    pub part_of: Vec<u32>,
    /// The sites of each connected part.
    pub parts: Vec<Vec<u32>>,
    /// A third of the area around each site.
    pub areas: Vec<f64>,
    /// Of unit length, or zero where the triangles have no area or face both ways.
    pub normals: Vec<Vec3>,
}

impl Surface {
    /// `may_join` can keep two coincident vertices apart.
    pub fn new(
        points: &[Vec3],
        triangles: &[[u32; 3]],
        seams: Seams,
        may_join: &dyn Fn(usize, usize) -> bool,
    ) -> Self {
        let (pieces, is_border) = (connect(points.len(), triangles), borders(points.len(), triangles));
        let radius = (COINCIDENT * Bounds::of(points.iter().copied()).diagonal()).max(f64::MIN_POSITIVE);
        // Sorting along a direction that no plane of points is likely to face rules out most vertices cheaply.
        let skew = Vec3::new(0.5377, 0.6946, 0.4779);
        let mut order: Vec<_> = points.iter().map(|point| point.dot(&skew)).zip(0_u32..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let close = order.chunk_by(|a, b| b.0 - a.0 <= radius).filter(|run| run.len() > 1).flatten();
        let mut suspects: Vec<_> = close.map(|&(_, vertex)| (vertex, points[vertex as usize])).collect();
        suspects.sort_unstable_by_key(|suspect| suspect.0);
        let (grid, mut first) = (Grid::new(&suspects, radius), Vec::from_iter(0..points.len()));
        for &(vertex, point) in &suspects {
            let vertex = vertex as usize;
            let is_seam = |other: usize| {
                pieces[other] != pieces[vertex]
                    || seams == Seams::Shut && is_border[other] && is_border[vertex]
            };
            let earlier = grid.near(point).map(|(other, _)| other).filter(|&other| other < vertex);
            let copies = earlier.filter(|&other| first[other] == other && is_seam(other));
            first[vertex] = copies.filter(|&other| may_join(other, vertex)).min().unwrap_or(vertex);
        }
        let (site_of, vertex_of) = number(&first);
        let sites = |triangle: &[u32; 3]| triangle.map(|vertex| site_of[vertex as usize]);
        let is_whole = |[a, b, c]: [u32; 3]| a != b && b != c && c != a;
        let corners: Vec<_> = triangles.iter().filter(|corners| is_whole(sites(corners))).copied().collect();
        let triangles: Vec<_> = corners.iter().map(sites).collect();
        let (part_of, roots) = number(&connect(vertex_of.len(), &triangles));
        let mut parts = vec![Vec::new(); roots.len()];
        part_of.iter().zip(0..).for_each(|(&part, site)| parts[part as usize].push(site));
        let (is_border, (areas, normals)) = (borders(vertex_of.len(), &triangles), Default::default());
        let own = vertex_of.iter().map(|&vertex| points[vertex as usize]).collect();
        Self {
            points: Vec::new(),
            site_of,
            vertex_of,
            triangles,
            corners,
            is_border,
            part_of,
            parts,
            areas,
            normals,
        }
        .moved_to(own)
    }

    /// The same triangles over other points.
    pub fn moved_to(mut self, points: Vec<Vec3>) -> Self {
        (self.areas, self.normals) = (vec![0.0; points.len()], vec![Vec3::zeros(); points.len()]);
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|site| points[site as usize]);
            let across = (b - a).cross(&(c - a)) / 6.0;
            let area = across.norm();
            for &site in triangle {
                self.areas[site as usize] += area;
                self.normals[site as usize] += across;
            }
        }
        for (normal, area) in self.normals.iter_mut().zip(&self.areas) {
            *normal = normal.try_normalize(COINCIDENT * area).unwrap_or_default();
        }
        Self { points, ..self }
    }

    pub fn bounds_of(&self, sites: &[u32]) -> Bounds {
        Bounds::of(sites.iter().map(|&site| self.points[site as usize]))
    }

    /// Half the cotangent at each corner of a triangle: the weight of the edge that faces it.
    pub fn cotangents(&self, triangle: [u32; 3]) -> [f64; 3] {
        let [a, b, c] = triangle.map(|site| self.points[site as usize]);
        let inverse_area = (b - a).cross(&(c - a)).norm().max(f64::MIN_POSITIVE).recip();
        let dots = [(b - a).dot(&(c - a)), (c - b).dot(&(a - b)), (a - c).dot(&(b - c))];
        dots.map(|dot| (dot * inverse_area).max(COTANGENTS.0).min(COTANGENTS.1) / 2.0)
    }

    /// The links of the cotangent Laplacian, over the triangles that have a `wanted` site.
    pub fn links(&self, wanted: &[bool]) -> Vec<Link> {
        let mut links = Vec::with_capacity(3 * self.triangles.len());
        for &[a, b, c] in
            self.triangles.iter().filter(|sites| sites.iter().any(|&site| wanted[site as usize]))
        {
            let weights = self.cotangents([a, b, c]).map(|weight| weight as f32);
            links.extend([([b, c], weights[0]), ([c, a], weights[1]), ([a, b], weights[2])]);
        }
        links
    }

    /// Each edge, once for each triangle that has it.
    pub fn edges(&self) -> impl Iterator<Item = [usize; 2]> {
        let triangles = self.triangles.iter().map(|triangle| triangle.map(|site| site as usize));
        triangles.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]])
    }

    /// For each site, whether its part has at least `share` of the largest part's sum of `amounts`.
    pub fn in_large_parts(&self, amounts: &[f64], share: f64) -> Vec<bool> {
        let sum = |sites: &Vec<u32>| sites.iter().map(|&site| amounts[site as usize]).sum();
        let sums: Vec<f64> = self.parts.iter().map(sum).collect();
        let least = share * sums.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        self.part_of.iter().map(|&part| sums[part as usize] >= least).collect()
    }
}

/// For each vertex, one that stands for its connected piece.
fn connect(count: usize, triangles: &[[u32; 3]]) -> Vec<usize> {
    let mut sets = UnionFind::<u32>::new(count);
    for &[a, b, c] in triangles {
        sets.union(a, b);
        sets.union(a, c);
    }
    sets.into_labeling().into_iter().map(|root| root as usize).collect()
}

/// Numbers the labels in the order of their first use. Returns each item's number, and each number's first item.
fn number(labels: &[usize]) -> (Vec<u32>, Vec<u32>) {
    let (mut numbers, mut firsts) = (vec![None; labels.len()], Vec::new());
    let number = |(&label, item): (&usize, u32)| {
        *numbers[label].get_or_insert_with(|| {
            firsts.push(item);
            firsts.len() as u32 - 1
        })
    };
    (labels.iter().zip(0..).map(number).collect(), firsts)
}

/// Whether each vertex has an edge in an odd number of triangles. The hashes of its other neighbours cancel.
fn borders(count: usize, triangles: &[[u32; 3]]) -> Vec<bool> {
    let mut sums = vec![0_u64; count];
    for triangle in triangles {
        let hashes = triangle
            .map(|vertex| (u64::from(vertex) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29));
        let all = hashes[0] ^ hashes[1] ^ hashes[2];
        triangle.iter().zip(hashes).for_each(|(&vertex, own)| sums[vertex as usize] ^= all ^ own);
    }
    sums.into_iter().map(|sum| sum != 0).collect()
}
