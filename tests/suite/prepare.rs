//! The one way from a loaded scene to one that is ready to run.

use myoform_core::ik::{Joint, Limits, Method};
use myoform_core::math::Vec3;
use myoform_core::mesh::Faces;
use myoform_core::mush::Mush;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skin;
use myoform_formats::{Disk, load};
use myoform_tests::data::{assert_points, external};
use myoform_tests::generate;
use myoform_tools::prepare::{AutomaticIk, Normals, Options, Overrides, prepare};

fn prepared(mut scene: Scene, options: Options) -> (Scene, bool) {
    let report = prepare(&mut scene, &options).unwrap();
    (scene, report.proposed_ik)
}

/// A triangle that faces +z, and a shape that tips it over to face -y.
fn flap(normals: Vec<[f32; 3]>) -> Mesh {
    Mesh {
        points: vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
        normals,
        faces: Faces { sizes: vec![3], corners: vec![0, 1, 2] },
        shapes: vec![Shape::from_dense("tip", &[[0.0; 3], [0.0; 3], [0.0, -1.0, 1.0]], &[])],
        ..Mesh::default()
    }
}

#[test]
fn normals_follow_the_shapes_wherever_a_mesh_has_them() {
    let scene = Scene { meshes: vec![flap(vec![[0.0, 0.0, 1.0]; 3]), flap(Vec::new())], ..Scene::default() };
    for (normals, expected) in [
        (Normals::WhereStored, [true, false]),
        (Normals::Everywhere, [true; 2]),
        (Normals::Nowhere, [false; 2]),
    ] {
        let (scene, _) = prepared(scene.clone(), Options { normals, ..Options::default() });
        for (mesh, has_normals) in scene.meshes.iter().zip(expected) {
            assert_eq!(mesh.normals, vec![[0.0, 0.0, 1.0]; 3 * usize::from(has_normals)], "{normals:?}");
            let expected = vec![[0.0, -1.0, -1.0]; 3 * usize::from(has_normals)];
            assert_points::<f32, f32>(&mesh.shapes[0].targets[0].normal_deltas, &expected, 1e-6, "deltas");
        }
    }
}

#[test]
fn a_polygon_with_very_many_corners_gets_its_normals_quickly() {
    let count = 200_000;
    let angle = |corner: u32| f64::from(corner) / f64::from(count) * std::f64::consts::TAU;
    let points: Vec<_> =
        (0..count).map(|corner| [angle(corner).cos() as f32, angle(corner).sin() as f32, 0.0]).collect();
    let shapes = vec![Shape::from_dense("lift", &vec![[0.0, 0.0, 1.0]; points.len()], &[])];
    let faces = Faces { sizes: vec![count], corners: (0..count).collect() };
    let scene = Scene { meshes: vec![Mesh { points, faces, shapes, ..Mesh::default() }], ..Scene::default() };
    let (scene, _) = prepared(scene, Options { normals: Normals::Everywhere, ..Options::default() });
    assert!(scene.meshes[0].normals.iter().all(|normal| *normal == [0.0, 0.0, 1.0]));
}

#[test]
fn overrides_reach_every_skin_and_the_mask_runs_over_all_meshes() {
    let mut scene = generate::limb(8, 0.2, skin::Method::Linear);
    scene.meshes[0].mush = Some(Mush { strength: 0.25, ..Mush::default() });
    scene.meshes.insert(0, flap(Vec::new()));
    let count = scene.meshes[1].points.len();
    let mask: Vec<_> = (0..3 + count).map(|vertex| vertex as f32 / 1000.0).collect();
    let overrides = Overrides {
        skin_method: Some(skin::Method::DualQuaternion),
        mush_iterations: Some(3),
        mush_mask: Some(mask.clone()),
        ..Overrides::default()
    };
    let (changed, _) =
        prepared(scene.clone(), Options { overrides: overrides.clone(), ..Options::default() });
    assert_eq!(changed.meshes[0], scene.meshes[0]);
    assert_eq!(changed.meshes[1].skin().unwrap().options.method, skin::Method::DualQuaternion);
    assert_eq!(changed.meshes[1].mush, Some(Mush { iterations: 3, strength: 0.25, mask: mask[3..].into() }));

    let none = Overrides { mush_iterations: Some(0), ..Overrides::default() };
    assert_eq!(prepared(changed, Options { overrides: none, ..Options::default() }).0.meshes[1].mush, None);
    let overrides = Overrides { mush_mask: Some(vec![1.0; count]), ..overrides };
    assert!(prepare(&mut scene, &Options { overrides, ..Options::default() }).is_err());
}

#[test]
fn only_a_host_that_asks_gets_a_set_up_for_what_is_no_humanoid() {
    let mut limb = generate::limb(8, 0.2, skin::Method::Linear);
    limb.nodes[1].transform.translation = Vec3::y() * 0.01;
    let gets = |scene: &Scene, ik| prepared(scene.clone(), Options { ik, ..Options::default() }).1;
    assert!(!gets(&limb, AutomaticIk::Never) && !gets(&limb, AutomaticIk::IfReliable { is_rig_file: false }));
    assert!(gets(&limb, AutomaticIk::IfMissing));
    limb.ik.joints.push(Joint::new(0, Limits::Free));
    assert!(!gets(&limb, AutomaticIk::IfMissing) && gets(&limb, AutomaticIk::Always));
}

#[test]
fn a_skinned_humanoid_gets_a_set_up_unless_its_rig_file_or_its_method_says_otherwise() {
    let Some(path) = external("data/gltf/makehuman_arkit52.glb") else { return };
    let scene = load(&path, &Disk).unwrap().content;
    for (is_rig_file, ik_method, expected) in
        [(false, None, true), (true, None, false), (false, Some(Method::Kernel), false)]
    {
        let (ik, overrides) =
            (AutomaticIk::IfReliable { is_rig_file }, Overrides { ik_method, ..Overrides::default() });
        let (scene, proposed) = prepared(scene.clone(), Options { ik, overrides, ..Options::default() });
        assert_eq!([proposed, !scene.ik.spheres.is_empty(), !scene.ik.joints.is_empty()], [expected; 3]);
    }
    let overrides = Overrides { ik_method: Some(Method::TwoBone), ..Overrides::default() };
    let ik = AutomaticIk::IfReliable { is_rig_file: false };
    let (scene, _) = prepared(scene, Options { ik, overrides, ..Options::default() });
    assert!(scene.ik.spheres.is_empty() && !scene.ik.joints.is_empty());
}
