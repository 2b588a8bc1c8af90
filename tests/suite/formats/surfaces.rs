//! Polygons, hard edges and facing.

use fastrand::Rng;
use myoform_core::math::Vec3;
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::Node;
use myoform_formats::{triangles, write_obj};
use myoform_tests::data::assert_points;
use myoform_tests::random::{between, rotation};

use super::baking::at;
use super::glb::Glb;
use super::{clean, read};

#[test]
fn the_triangles_of_any_star_cover_it_exactly() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..200 {
        let (count, turn, mut mesh) = (rng.u32(4..40), rotation(rng, 180.0), Mesh::default());
        for corner in 0..count {
            let (sin, cos) = (std::f64::consts::TAU * f64::from(corner) / f64::from(count)).sin_cos();
            mesh.points.push((turn * Vec3::new(cos, sin, 0.0) * between(rng, 0.1, 1.0)).cast().into());
        }
        mesh.faces.push(0..count);
        let areas =
            triangles(&mesh).into_iter().map(|triangle| mesh.area_vector(&triangle).dot(&(turn * Vec3::z())));
        let (areas, whole) = (Vec::from_iter(areas), mesh.area_vector(&mesh.faces.corners).norm());
        assert!(areas.iter().all(|&area| area > -1e-6) && (areas.iter().sum::<f64>() - whole).abs() < 1e-5);
    }
}

/// Two squares at a right angle, which face +Z and +X, in these smoothing groups.
fn fold([first, second]: [&str; 2]) -> Scene {
    let text = format!(
        "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 1 0 -1\nv 1 1 -1\ns {first}\nf 1 2 3 4\ns {second}\nf 2 5 6 3"
    );
    clean(read("a.obj", text))
}

/// The first mesh as an OBJ of the stored pose gives it back.
fn through_obj(scene: &Scene) -> Mesh {
    let ((instance, outputs), mut text) = (at(&scene.with_hard_edges().unwrap(), 0.0, |_| {}), Vec::new());
    write_obj(&mut text, &scene.meshes, &outputs, instance.world_matrices()).unwrap();
    clean(read("a.obj", text)).meshes.remove(0)
}

#[test]
fn smoothing_groups_make_hard_edges_which_follow_a_shape() {
    let smooth = &fold(["1", "1"]).meshes[0];
    assert!(smooth.shading.normals.is_empty() && smooth.normals[1][0] == smooth.normals[1][2]);
    assert!(fold(["off", "0"]).meshes[0].normals.is_empty());

    let mut scene = fold(["1", "2"]);
    // The shape swings the first square to face -X, and leaves the second alone.
    let swing = [[1.0, 0.0, -1.0], [0.0; 3], [0.0; 3], [1.0, 0.0, -1.0], [0.0; 3], [0.0; 3]];
    scene.meshes[0].shapes.push(Shape { weight: 1.0, ..Shape::from_dense("swing", &swing, &[]) });
    scene.meshes[0].complete_normal_deltas().unwrap();
    let (expected, posed) = ([[[-1.0, 0.0, 0.0]; 4], [[1.0, 0.0, 0.0]; 4]].concat(), through_obj(&scene));
    assert_eq!((posed.points.len(), &posed.faces), (6, &scene.meshes[0].faces));
    assert_points(&posed.shading.normals, &expected, 1e-6, "an OBJ's normals");
    let back = Glb::of(&scene).scene();
    let normals = at(&back, 0.0, |_| {}).1.remove(0).normals;
    let found =
        Vec::from_iter(back.meshes[0].faces.corners[2..10].iter().map(|&vertex| normals[vertex as usize]));
    assert_points(&found, &expected, 1e-6, "a GLB's normals");
}

#[test]
fn faces_without_normals_do_not_cost_the_others_theirs() {
    let mesh =
        &clean(read("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 1 0\nf 1//1 2//1 3//1\nf 3 2 1")).meshes[0];
    assert_eq!(mesh.shading.normals, [[[0.0, 1.0, 0.0]; 3], [[0.0, 0.0, -1.0]; 3]].concat());
}

#[test]
fn a_mirrored_mesh_faces_along_its_normals_in_an_obj() {
    let mut scene = fold(["1", "2"]);
    (scene.nodes, scene.meshes[0].attachment) = (vec![Node::default()], Attachment::Node(0));
    scene.nodes[0].transform.scale.x = -1.0;
    let mesh = through_obj(&scene);
    assert_eq!(mesh.area_vector(&mesh.faces.corners[4..]), Vec3::new(-2.0, 0.0, 0.0));
    assert_eq!(mesh.shading.normals[4], [-1.0, 0.0, 0.0]);
}
