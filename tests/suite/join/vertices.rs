use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::scene::{FalloffMap, Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_tests::data::{assert_points, external};
use myoform_tools::join::attach;

use super::{assert_refused, exported, head, scene, widen};

/// Its shape moves every vertex differently, so that a wrong match shows.
fn face(mut mesh: Mesh) -> Scene {
    let deltas: Vec<_> = (0..mesh.points.len()).map(|vertex| [0.1, vertex as f32 * 0.1, -0.3]).collect();
    mesh.shapes = vec![Shape::from_dense("open", &deltas, &[])];
    let weights = (0..mesh.points.len()).map(|vertex| vertex as f32 / 128.0).collect();
    Scene { falloff_maps: vec![FalloffMap { name: "lips".into(), mesh: 0, weights }], ..scene([mesh]) }
}

fn deltas(mesh: &Mesh) -> Vec<[f32; 3]> {
    let (mut dense, target) = (vec![[0.0; 3]; mesh.points.len()], &mesh.shapes[0].targets[0]);
    target
        .vertices
        .iter()
        .zip(&target.point_deltas)
        .for_each(|(&vertex, &delta)| dense[vertex as usize] = delta);
    dense
}

/// From centimetres with y up to metres with z up.
fn to_metres(translation: Vec3) -> Affine {
    Affine { linear: Mat3::new(1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0) * 0.01, translation }
}

/// The polygons of `mesh` in a range, on vertices of their own.
fn part(mesh: &Mesh, polygons: std::ops::Range<usize>) -> Mesh {
    exported(mesh, &Affine::IDENTITY, |quad| usize::from(!polygons.contains(&quad))).swap_remove(0).0
}

#[test]
fn shapes_and_falloffs_cross_seams_materials_units_and_axes() {
    let face = face(head());
    let odd =
        Affine { linear: Mat3::new(0.0, 0.0, 1.7, 1.7, 0.0, 0.0, 0.0, 1.7, 0.0), translation: Vec3::x() };
    for transform in [Affine::IDENTITY, to_metres(Vec3::zeros()), to_metres(Vec3::new(0.5, 0.0, -1.6)), odd] {
        // The materials meet on a line through the mouth.
        let (meshes, originals): (Vec<_>, Vec<_>) =
            exported(&head(), &transform, |quad| usize::from(quad % 8 > 4)).into_iter().unzip();
        assert!(!meshes[0].weld.is_empty());
        let mut character = scene(meshes);
        let reports = attach(&mut character, &face).unwrap();
        assert_eq!(reports.len(), 2);
        for (index, (report, originals)) in reports.iter().zip(originals).enumerate() {
            let size = transform.linear.amax();
            assert_eq!(report.vertex_map, originals.iter().copied().map(Some).collect::<Vec<_>>());
            assert_eq!((report.mesh, report.matched, report.replaced), (index, originals.len(), 0));
            assert!((report.axes * report.scale - transform.linear).amax() < 1e-5 * size);
            assert!((report.offset - transform.translation).amax() < 1e-3 * size);
            assert!(report.worst_distance < 1e-4 * size);
            let source = deltas(&face.meshes[0]);
            let turned = |&vertex: &u32| (transform.linear * widen(source[vertex as usize])).into();
            let expected: Vec<[f64; 3]> = originals.iter().map(turned).collect();
            assert_points(&deltas(&character.meshes[index]), &expected, 1e-4 * size, "deltas");
            let weights = originals.iter().map(|&vertex| vertex as f32 / 128.0).collect();
            assert_eq!(
                character.falloff_maps[index],
                FalloffMap { name: "lips".into(), mesh: index, weights }
            );
        }
    }
}

#[test]
fn the_report_reads_as_a_line() {
    let mut character = scene([exported(&head(), &to_metres(Vec3::z()), |_| 0).remove(0).0]);
    let line = attach(&mut character, &face(head())).unwrap()[0].to_string();
    let expected = "mesh 0 \"head\": 76 of 76 vertices, scale 0.01, axes (x, -z, y), offset (0, 0, 1), worst";
    assert!(line.starts_with(expected), "{line}");
}

#[test]
fn two_faces_share_a_mesh_and_leave_a_neighbour_alone() {
    let [brow, chin, between] = [0..8, 40..48, 8..16].map(|polygons| part(&head(), polygons));
    let mut neighbour = between;
    neighbour.gltf_source = None;
    let mut character = scene([head(), neighbour]);
    let mut expected = vec![[0.0; 3]; head().points.len()];
    for (mut mesh, delta) in [(brow.clone(), [9.0; 3]), (chin, [2.0; 3]), (brow, [1.0; 3])] {
        for (point, slot) in head().points.iter().zip(&mut expected) {
            *slot = if mesh.points.contains(point) { delta } else { *slot };
        }
        mesh.shapes = vec![Shape::from_dense("open", &vec![delta; mesh.points.len()], &[])];
        mesh.points.iter_mut().for_each(|point| point[1] -= 160.0);
        let reports = attach(&mut character, &scene([mesh])).unwrap();
        assert_eq!((reports.len(), reports[0].matched), (1, 18));
        assert_eq!(reports[0].replaced, usize::from(delta == [1.0; 3]));
    }
    assert_points(&deltas(&character.meshes[0]), &expected, 1e-4, "deltas");
    assert_eq!(character.meshes.iter().map(|mesh| mesh.shapes.len()).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn merged_lips_are_refused_only_if_a_shape_parts_them() {
    let mut merged = head();
    merged.weld_by_position();
    merged.faces.corners.iter_mut().for_each(|vertex| *vertex = merged.weld[*vertex as usize]);
    let mut character = scene([exported(&merged, &Affine::IDENTITY, |_| 0).remove(0).0]);
    assert_refused(
        &character,
        &face(head()),
        &["mesh 0 \"head\", vertex", "coincide but part in shape \"open\""],
    );

    let nod = vec![Shape::from_dense("nod", &head().points, &[])];
    attach(&mut character, &scene([Mesh { shapes: nod, ..head() }])).unwrap();
    assert_eq!(deltas(&character.meshes[0]), character.meshes[0].points);
}

#[test]
fn coincident_sheets_are_told_apart_by_their_order_or_not_at_all() {
    let mut sheets =
        Mesh { points: [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]].repeat(2), ..Mesh::default() };
    sheets.faces.push([0, 1, 2]);
    sheets.faces.push([3, 4, 5]);
    let (face, mut character) = (face(sheets.clone()), scene([sheets.clone()]));
    attach(&mut character, &face).unwrap();
    assert_eq!(character.meshes, face.meshes);
    sheets.faces.corners.reverse();
    assert_refused(&scene([sheets]), &face, &["vertex 0 or 3"]);
}

#[test]
fn a_face_that_does_not_fit_in_exactly_one_way_is_refused() {
    let shifted =
        |x: f32| Mesh { points: head().points.iter().map(|p| [p[0] + x, p[1], p[2]]).collect(), ..head() };
    assert_refused(&scene([shifted(-50.0), shifted(50.0)]), &face(head()), &["more than one way"]);
    let mut edited = head();
    edited.points[20][2] += 0.05;
    assert_refused(&scene([edited.clone()]), &face(head()), &["vertex 20", "1 of 68 are missing"]);
    edited.points.iter_mut().for_each(|point| point[0] *= 1.1);
    assert_refused(&scene([edited.clone()]), &face(head()), &["same rest shape"]);
    assert_refused(&Scene::default(), &face(head()), &["same rest shape"]);
    edited.points[3][0] = f32::INFINITY;
    assert_refused(&scene([edited]), &face(head()), &["the character, mesh 0 \"head\", vertex 3"]);
}

#[test]
fn a_piece_of_a_regular_grid_fits_only_where_it_stands() {
    let grid = |side: u32, z: f32| {
        let points = (0..side * side).map(|vertex| [(vertex % side) as f32, (vertex / side) as f32, z]);
        let mut mesh = Mesh { points: points.collect(), ..Mesh::default() };
        for corner in (0..side * (side - 1)).filter(|vertex| vertex % side < side - 1) {
            mesh.faces.push([corner, corner + 1, corner + side + 1, corner + side]);
        }
        scene([mesh])
    };
    assert_refused(&grid(100, 0.0), &grid(20, 1.0), &["more than one way"]);
    assert_eq!(attach(&mut grid(100, 0.0), &grid(20, 0.0)).unwrap()[0].matched, 400);
}

#[test]
fn a_real_character_gets_its_own_shapes_back() {
    let Some(path) = external("data/gltf/makehuman_arkit52.glb") else { return };
    let original = myoform_formats::load(&path, &myoform_formats::Disk).unwrap().content;
    let index = (0..original.meshes.len()).max_by_key(|&mesh| original.meshes[mesh].points.len()).unwrap();
    let mut source = original.meshes[index].clone();
    let shape_deltas = source.shapes.iter_mut().flat_map(|shape| &mut shape.targets[0].point_deltas);
    for vector in shape_deltas.chain(&mut source.points) {
        *vector = [vector[0], -vector[2], vector[1]].map(|x| x * 100.0);
    }
    // So that the order of the polygons gives nothing away.
    source.faces.corners.reverse();
    let mut character = original.clone();
    character.meshes[index].shapes.clear();
    let reports = attach(&mut character, &scene([source])).unwrap();
    assert_eq!((reports.len(), reports[0].matched), (1, original.meshes[index].points.len()));
    let [mut found, mut expected] = [character, original].map(|mut scene| scene.meshes.swap_remove(index));
    assert!(expected.shapes.len() > 50);
    while !expected.shapes.is_empty() {
        assert_points(&deltas(&found), &deltas(&expected), 1e-6, &expected.shapes.remove(0).name);
        found.shapes.remove(0);
    }
}
