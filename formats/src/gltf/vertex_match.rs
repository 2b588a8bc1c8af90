//! Finds a mesh's vertices in what an importer has made of it, which may split, merge and reorder them.

use std::collections::HashMap;

use myoform_core::error::{Error, Result, check_finite, check_index};
use myoform_core::math::{Bounds, Vec3, widen};
use myoform_core::scene::Mesh;

use crate::triangulate::triangles;

/// How far a vertex may be from its own place, as a fraction of its mesh's size. It allows for positions of 14 bits.
pub(super) const TOLERANCE: f64 = 2e-4;
/// The most places that are searched in one cell, which keeps the work linear.
const CELL_PLACES: usize = 64;

pub(super) fn cell(point: &Vec3, width: f64) -> [i64; 3] {
    point.map(|x| (x / width).floor() as i64).into()
}

/// The point's own cell, and then the 26 around it.
pub(super) fn cells_around(point: &Vec3, width: f64) -> impl Iterator<Item = [i64; 3]> + use<> {
    let own = cell(point, width);
    (0..27)
        .map(move |at| [0, 1, 2].map(|axis| own[axis].saturating_add([0, 1, -1][at / [1, 3, 9][axis] % 3])))
}

/// For each of `points`, the vertex of `mesh` that it copies. `corners` has three of the points for each triangle,
/// counter-clockwise.
///
/// Points match by rest position. Those in one place, as on closed lips or a hard edge, match by their triangles.
pub fn match_vertices(mesh: &Mesh, points: &[[f32; 3]], corners: &[[u32; 3]]) -> Result<Vec<u32>> {
    mesh.check_surface()?;
    check_finite("point", points.as_flattened(), 3)?;
    corners
        .as_flattened()
        .iter()
        .try_for_each(|&point| check_index("point", point as usize, points.len()))?;
    let reach = (TOLERANCE * Bounds::of(mesh.points.iter().map(widen)).diagonal()).max(f64::MIN_POSITIVE);
    // Adding 0 turns −0 into 0.
    let bits = |point: &[f32; 3]| point.map(|x| (x + 0.0).to_bits());

    // A place is known by the first vertex there.
    let (mut exact, mut grid) = (HashMap::new(), HashMap::<_, Vec<u32>>::new());
    let mut is_shared = vec![false; mesh.points.len()];
    let mut own_places = Vec::with_capacity(mesh.points.len());
    for (vertex, point) in (0_u32..).zip(&mesh.points) {
        let place = *exact.entry(bits(point)).or_insert(vertex);
        match place == vertex {
            true => grid.entry(cell(&widen(point), reach)).or_default().push(vertex),
            false => is_shared[place as usize] = true,
        }
        own_places.push(place);
    }
    let nearest = |point: Vec3| {
        let near = cells_around(&point, reach).filter_map(|cell| grid.get(&cell));
        let near = near.flat_map(|places| places.iter().take(CELL_PLACES));
        let distance = |place: u32| (widen(&mesh.points[place as usize]) - point).norm();
        near.copied().min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    };
    let find = |(index, point): (usize, &[f32; 3])| {
        let place = exact.get(&bits(point)).copied().or_else(|| nearest(widen(point)));
        place.ok_or_else(|| {
            Error::new(format!("point {index}"), format!("the mesh has no vertex at {point:?}"))
        })
    };
    let places = points.iter().enumerate().map(find).collect::<Result<Vec<_>>>()?;

    let turns = |[a, b, c]: [u32; 3]| [[a, b, c], [b, c, a], [c, a, b]];
    let mut by_triangle = HashMap::new();
    for triangle in triangles(mesh).into_iter().flat_map(turns) {
        let key = triangle.map(|vertex| own_places[vertex as usize]);
        if is_shared[key[0] as usize] {
            by_triangle.entry(key).or_insert(triangle[0]);
        }
    }
    let mut vertices = places.clone();
    for triangle in corners.iter().copied().flat_map(turns) {
        let [a, b, c] = triangle.map(|point| places[point as usize]);
        // A mirrored skin is written with its faces turned over.
        if let Some(&vertex) = by_triangle.get(&[a, b, c]).or_else(|| by_triangle.get(&[a, c, b])) {
            vertices[triangle[0] as usize] = vertex;
        }
    }
    Ok(vertices)
}
