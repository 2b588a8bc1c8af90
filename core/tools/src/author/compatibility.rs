//! Whether a mesh from a file can be a sculpt of another: it needs the same vertex order, units and axes.

use std::collections::HashSet;

use myoform_core::error::{Error, Result};
use myoform_core::math::{Bounds, Mat3, Vec3, widen};
use myoform_core::mesh::Faces;
use myoform_core::scene::Mesh;

/// Two triangulations of one mesh share about two thirds of their edges, and two numberings of its vertices hardly any.
const MIN_SHARED_EDGES: f64 = 0.4;
/// The ratios between millimetres, centimetres, decimetres, metres, inches and feet.
const UNIT_RATIOS: [f64; 10] = [10.0, 100.0, 1000.0, 2.54, 25.4, 3.937, 39.37, 3.281, 30.48, 12.0];
/// A size this near to one of those, as a fraction, counts as it. The sculpting itself changes the size a little.
const UNIT_SLACK: f64 = 0.1;
/// A change of space explains a sculpt if it leaves at most this fraction of its squared distance from the mesh. More
/// would refuse large sculpts that happen to resemble one.
const MAX_UNEXPLAINED: f64 = 0.05;

/// Checks that `sculpt` has the vertices of `mesh`, in their order and their space. It may be triangulated otherwise.
pub fn check_compatible(sculpt: &Mesh, mesh: &Mesh) -> Result<()> {
    let (found, expected) = (sculpt.points.len(), mesh.points.len());
    if found != expected {
        return Err(Error::new("", format!("it has {found} vertices, but the mesh has {expected}")));
    }
    sculpt.check_surface().and_then(|()| mesh.check_surface())?;
    if is_renumbered(&sculpt.faces, &mesh.faces, found) {
        let cause = "its faces join other vertices than the mesh's; export it with the vertex order kept";
        return Err(Error::new("", cause));
    }
    check_space(&sculpt.points, &mesh.points)
}

/// Checks that the points of a sculpt have the units, the axes and the origin of the mesh's.
pub fn check_space(sculpt: &[[f32; 3]], mesh: &[[f32; 3]]) -> Result<()> {
    let bounds = [sculpt, mesh].map(|points| Bounds::of(points.iter().map(widen)));
    let gap = (bounds[0].middle() - bounds[1].middle()).norm();
    let is_elsewhere = gap > bounds[0].diagonal().max(bounds[1].diagonal()) && bounds[1].diagonal() > 0.0;
    let elsewhere = is_elsewhere.then(|| format!("it lies {gap:.4} away from the mesh"));
    match difference_of_space(sculpt, mesh).or(elsewhere) {
        Some(difference) => {
            Err(Error::new("", format!("{difference}; export it with the mesh's units, axes and origin")))
        }
        None => Ok(()),
    }
}

fn is_renumbered(sculpt: &Faces, mesh: &Faces, vertex_count: usize) -> bool {
    if sculpt == mesh {
        return false;
    }
    let (ours, theirs) = (edges(mesh), edges(sculpt));
    let shared = ours.intersection(&theirs).count();
    (shared as f64) < MIN_SHARED_EDGES * ours.len().min(theirs.len()) as f64
        || has_foreign_edge(theirs.difference(&ours), mesh, vertex_count)
        || has_foreign_edge(ours.difference(&theirs), sculpt, vertex_count)
}

fn edges(faces: &Faces) -> HashSet<[u32; 2]> {
    let polygons = faces.ranges().map(|face| &faces.corners[face]);
    let edges = polygons.flat_map(|polygon| polygon.iter().zip(polygon.iter().cycle().skip(1)));
    edges.map(|(&a, &b)| [a.min(b), a.max(b)]).collect()
}

/// Whether one of `edges` is no diagonal of `faces`. Triangles do not tell which polygons they were cut from, so
/// between two vertices that have some, any edge may be one.
fn has_foreign_edge<'a>(
    mut edges: impl Iterator<Item = &'a [u32; 2]>,
    faces: &Faces,
    vertex_count: usize,
) -> bool {
    let (mut around, mut has_triangle) = (vec![Vec::new(); vertex_count], vec![false; vertex_count]);
    for (face, corners) in faces.ranges().enumerate() {
        for &vertex in &faces.corners[corners.clone()] {
            around[vertex as usize].push(face);
            has_triangle[vertex as usize] |= corners.len() == 3;
        }
    }
    edges.any(|edge| {
        let mut ends = edge.map(|vertex| &around[vertex as usize]);
        ends.sort_by_key(|faces| faces.len());
        // An exporter may leave faces out.
        !ends[0].is_empty()
            && !edge.iter().all(|&vertex| has_triangle[vertex as usize])
            && ends[0].iter().all(|face| ends[1].binary_search(face).is_err())
    })
}

/// Fits `sculpt ≈ scale · turn · mesh`, for a turn by right angles about the origin, and describes it if it is not the
/// identity and leaves little over.
fn difference_of_space(sculpt: &[[f32; 3]], mesh: &[[f32; 3]]) -> Option<String> {
    let pairs = || sculpt.iter().zip(mesh).map(|(to, from)| (widen(to), widen(from)));
    let covariance: Mat3 = pairs().map(|(to, from)| to * from.transpose()).sum();
    let directions = || (0..6).map(|index| Vec3::ith(index % 3, if index < 3 { 1.0 } else { -1.0 }));
    let frames =
        directions().flat_map(|x| directions().map(move |y| Mat3::from_columns(&[x, y, x.cross(&y)])));
    let turns = frames.filter(|frame| frame.determinant() > 0.0);
    // The identity comes first, so that it wins a tie.
    let turn = turns.min_by(|a, b| b.dot(&covariance).total_cmp(&a.dot(&covariance)))?;
    let size = turn.dot(&covariance) / pairs().map(|(_, from)| from.norm_squared()).sum::<f64>();
    let mut scales = UNIT_RATIOS.into_iter().flat_map(|ratio| [ratio, ratio.recip()]).chain([1.0]);
    let scale = scales.find(|scale| (size / scale - 1.0).abs() < UNIT_SLACK)?;
    let distance = |map: Mat3| pairs().map(|(to, from)| (to - map * from).norm_squared()).sum::<f64>();
    // What is left is measured at the larger of the two sizes, or any small sculpt would fit.
    if distance(turn * scale) / scale.min(1.0).powi(2) >= MAX_UNEXPLAINED * distance(Mat3::identity()) {
        return None;
    }
    let units = (scale != 1.0).then(|| format!("it is {scale:.4} times the mesh's size"));
    let axis_of = |axis: usize| {
        let image = turn.column(axis).iamax();
        format!("{}{}", if turn[(image, axis)] < 0.0 { "-" } else { "" }, ["x", "y", "z"][image])
    };
    let axes = (turn != Mat3::identity())
        .then(|| format!("the mesh's x, y and z axes are its {}", [0, 1, 2].map(axis_of).join(", ")));
    Some(units.into_iter().chain(axes).collect::<Vec<_>>().join(", and "))
}
