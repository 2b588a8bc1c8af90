//! Cuts polygons into triangles: a convex one as a fan, and any other by ear clipping in its own plane.

use earcut::Earcut;
use myoform_core::math::{Vec3, widen};
use myoform_core::scene::Mesh;

/// The triangles of a checked mesh, as its vertices.
pub fn triangles(mesh: &Mesh) -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for_each_triangle(mesh, |_, corners| triangles.push(corners.map(|corner| mesh.faces.corners[corner])));
    triangles
}

/// Calls `visit` with each triangle's face and its three corners.
pub fn for_each_triangle(mesh: &Mesh, mut visit: impl FnMut(usize, [usize; 3])) {
    let mut clipper = Earcut::new();
    for (face, corners) in mesh.faces.ranges().enumerate() {
        let (polygon, first) = (&mesh.faces.corners[corners.clone()], corners.start);
        let ears = if polygon.len() > 3 { ears(mesh, polygon, &mut clipper) } else { Vec::new() };
        if ears.is_empty() {
            (first + 2..corners.end).for_each(|last| visit(face, [first, last - 1, last]));
        }
        ears.into_iter().for_each(|ear| visit(face, ear.map(|corner| first + corner)));
    }
}

/// None if a fan will do, which it does if none of its triangles faces backwards.
fn ears(mesh: &Mesh, polygon: &[u32], clipper: &mut Earcut<f64>) -> Vec<[usize; 3]> {
    let normal = mesh.area_vector(polygon);
    let faces_back =
        |corners: [usize; 3]| mesh.area_vector(&corners.map(|at| polygon[at])).dot(&normal) < 0.0;
    if !(2..polygon.len()).any(|last| faces_back([0, last - 1, last])) {
        return Vec::new();
    }
    let across = normal.cross(&Vec3::ith(normal.iamin(), 1.0)).normalize();
    let along = normal.cross(&across).normalize();
    let points = polygon.iter().map(|&vertex| widen(&mesh.points[vertex as usize]));
    let mut corners = Vec::<u32>::new();
    clipper.earcut(points.map(|point| [point.dot(&across), point.dot(&along)]), &[], &mut corners);
    let ears = corners.as_chunks().0.iter().map(|ear: &[u32; 3]| ear.map(|corner| corner as usize));
    ears.map(|[a, b, c]| if faces_back([a, b, c]) { [a, c, b] } else { [a, b, c] }).collect()
}
