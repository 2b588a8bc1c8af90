//! A generated mask, whose mouth is a slit with coincident lips.

use myoform_core::math::{Vec3, widen};
use myoform_core::scene::Mesh;
use myoform_core::shapes::Shape;
use myoform_tools::transfer::{Method, Options};

use super::{alone, carried, deltas, farthest, moved, refusal};

/// 2 wide and high, with the mouth along y = 0 as far as x = ±0.5. Returns the jaw's motion too.
pub fn mask(cells: u32) -> (Mesh, Vec<Vec3>) {
    let (mut mesh, mut jaw) = (Mesh::default(), Vec::new());
    let mut add = |column: u32, row: u32, is_lower: bool| {
        let [x, y] = [column, row].map(|index| 2.0 * f64::from(index) / f64::from(cells) - 1.0);
        let nose = 0.3 * (-30.0 * x * x - 20.0 * (y - 0.4).powi(2)).exp();
        mesh.points.push(Vec3::new(x, y, nose - 0.4 * x * x - 0.2 * y * y).cast().into());
        jaw.push(Vec3::y() * if is_lower { -0.4 * (1.0 - 4.0 * x * x).max(0.0) * (1.0 + y) } else { 0.0 });
        jaw.len() as u32 - 1
    };
    let rows =
        (0..=cells).map(|row| Vec::from_iter((0..=cells).map(|column| add(column, row, row < cells / 2))));
    let rows: Vec<_> = rows.collect();
    let is_lip = |column: u32| 4 * column > cells && 4 * column < 3 * cells;
    let lip = |column| {
        if is_lip(column) { add(column, cells / 2, true) } else { rows[cells as usize / 2][column as usize] }
    };
    let lower: Vec<_> = (0..=cells).map(lip).collect();
    for (row, pair) in (1..).zip(rows.windows(2)) {
        let (below, above) = (&pair[0], if row == cells / 2 { &lower } else { &pair[1] });
        (0..cells as usize)
            .for_each(|at| mesh.faces.push([below[at], below[at + 1], above[at + 1], above[at]]));
    }
    (mesh, jaw)
}

pub fn shape(name: &str, deltas: impl IntoIterator<Item = Vec3>) -> Shape {
    Shape::from_dense(name, &Vec::from_iter(deltas.into_iter().map(|delta| delta.cast().into())), &[])
}

fn source() -> myoform_core::scene::Scene {
    let (mesh, jaw) = mask(40);
    alone(Mesh { shapes: vec![shape("jaw", jaw)], ..mesh })
}

#[test]
fn each_lip_keeps_its_own_motion_on_another_topology_whichever_way_it_winds() {
    let (mesh, jaw) = mask(28);
    let mut target = moved(&mesh, |point| point + Vec3::new(0.03, 0.05, 0.02));
    for _ in 0..2 {
        let (scene, report) = carried(&source(), &alone(target.clone()));
        assert_eq!(report.method, Method::Fit);
        let error = farthest(&deltas(&scene.meshes[0], &["jaw"]), &jaw);
        assert!(error < 0.1, "{error}");
        target.faces.corners = target.faces.reversed(&target.faces.corners);
    }
}

#[test]
fn a_taller_mask_opens_wider_and_a_mirrored_one_is_mirrored() {
    let (mesh, jaw) = mask(40);
    let taller =
        carried(&source(), &alone(moved(&mesh, |point| Vec3::new(point.x, 1.5 * point.y, point.z)))).0;
    let widest = deltas(&taller.meshes[0], &["jaw"]).iter().map(|delta| -delta.y).fold(0.0, f64::max);
    assert!((widest - 0.6).abs() < 0.02, "{widest}");
    let mirrored = carried(&source(), &alone(moved(&mesh, |point| Vec3::new(point.x, -point.y, point.z)))).0;
    assert!(
        farthest(&deltas(&mirrored.meshes[0], &["jaw"]), &Vec::from_iter(jaw.iter().map(|delta| -delta)))
            < 1e-5
    );
}

#[test]
fn seams_loose_vertices_and_bad_polygons_are_ordinary_input() {
    let spoil = |mesh: &mut Mesh| {
        let count = mesh.points.len() as u32;
        mesh.points.extend([[0.9, 0.9, -0.4], mesh.points[70], [0.1, -0.5, 0.1]]);
        // One has no area, one repeats a vertex, one repeats a face's edge as a fin, and one is there twice.
        [[70, count + 1, 71], [5, 5, 6], [100, 101, count + 2], [100, 101, count + 2]]
            .into_iter()
            .for_each(|face| mesh.faces.push(face));
    };
    let (mut source, (whole, jaw)) = (source(), mask(28));
    spoil(&mut source.meshes[0]);
    // The polygons of one strip down the chin get vertices of their own.
    let (mut target, mut copies) = (whole.clone(), Vec::new());
    for face in whole.faces.ranges().skip(14).step_by(28).take(13) {
        for corner in &mut target.faces.corners[face] {
            copies.push((*corner as usize, target.points.len()));
            target.points.push(whole.points[*corner as usize]);
            *corner = target.points.len() as u32 - 1;
        }
    }
    spoil(&mut target);
    let found = deltas(&carried(&source, &alone(target)).0.meshes[0], &["jaw"]);
    assert!(farthest(&found[..jaw.len()], &jaw) < 0.06, "{}", farthest(&found[..jaw.len()], &jaw));
    assert!(copies.iter().all(|&(first, copy)| found[first] == found[copy]));

    let mut flat = source.meshes[0].clone();
    flat.points[200..400].fill([0.0; 3]);
    let collapsed = carried(&source, &alone(Mesh { shapes: Vec::new(), ..flat })).0;
    assert!(deltas(&collapsed.meshes[0], &["jaw"]).iter().all(|delta| delta.norm() < 3.0));
}

#[test]
fn a_beard_follows_the_chin_and_a_hair_of_the_moustache_stays_with_the_upper_lip() {
    let (mut hair, mut roots) = (Mesh::default(), Vec::new());
    for (y, length) in [(0.05, 0.12), (-0.25, 0.1)] {
        roots.push(hair.points.len());
        let (first, z) = (hair.points.len() as u32, -0.2 * y * y + 0.005);
        hair.points.extend([
            [0.0, y, z],
            [0.02, y, z],
            [0.02, y - length, z + 0.03],
            [0.0, y - length, z + 0.03],
        ]);
        hair.faces.push(first..first + 4);
    }
    let (scene, report) = carried(&source(), &alone(hair));
    let found = deltas(&scene.meshes[0], &["jaw"]);
    assert_eq!(report.method, Method::Follow);
    assert!(found[..roots[1]].iter().all(|delta| delta.norm() < 1e-3), "{found:?}");
    assert!((found[roots[1]] - Vec3::y() * -0.3).norm() < 0.01, "{found:?}");
}

#[test]
fn what_cannot_be_transferred_is_refused_with_the_cause() {
    let (source, plain) = (source(), alone(mask(28).0));
    let point = alone(moved(&source.meshes[0], |_| Vec3::x()));
    let huge = alone(moved(&source.meshes[0], |point| point * 1e30));
    let [vertices, none] =
        [Some(Method::Vertices), None].map(|method| Options { method, ..Options::default() });
    let marks = |landmarks: &[[usize; 2]]| Options { landmarks: landmarks.into(), ..Options::default() };
    assert_eq!(widen(&plain.meshes[0].points[28]).x, 1.0);
    for (from, to, options, phrase) in [
        (&plain, &source, &none, "neither shapes nor skin weights"),
        (&source, &Default::default(), &none, "the target: it has no mesh"),
        (&source, &point, &none, "no size"),
        (&source, &huge, &none, "a coordinate beyond"),
        (&source, &plain, &vertices, "are not the source's"),
        (&source, &plain, &marks(&[[0, 0], [40, 28]]), "at least three"),
        (&source, &plain, &marks(&[[0, 0], [40, 9999]]), "target vertex 9999"),
        (
            &source,
            &plain,
            &marks(&[[0, 28], [40, 0], [1640, 840], [1680, 812], [1168, 594]]),
            "left and right are swapped",
        ),
    ] {
        assert!(refusal(from, to, options).contains(phrase), "{}", refusal(from, to, options));
    }
}
