//! Tangents as they are read, made, stored and deformed.

use myoform_core::Backend;
use myoform_core::math::{Vec3, widen};
use myoform_core::mesh::Uvs;
use myoform_core::mush::Mush;
use myoform_core::rig::Rig;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::skin::Method;
use myoform_formats::{Disk, load, write_myo};
use myoform_tests::{data, exercise, generate};
use myoform_tools::tangents;

/// A quad, a pentagon and a triangle in a row, facing +z.
fn strip(uv: impl Fn([f32; 3]) -> [f32; 2]) -> Mesh {
    let points = [[0., 0.], [1., 0.], [1., 1.], [0., 1.], [2., 0.], [2., 1.], [1.5, 1.5], [3., 0.5]]
        .map(|[x, y]| [x, y, 0.]);
    let mut mesh = Mesh { points: points.into(), normals: vec![[0.0, 0.0, 1.0]; 8], ..Mesh::default() };
    [&[0, 1, 2, 3][..], &[1, 4, 5, 6, 2], &[4, 7, 5]]
        .iter()
        .for_each(|face| mesh.faces.push(face.iter().copied()));
    mesh.uvs = Some(Uvs { values: points.map(uv).into(), corners: mesh.faces.corners.clone() });
    mesh
}

fn assert_tangents(found: &[[f32; 4]], expected: impl Iterator<Item = [f32; 4]>, tolerance: f32) {
    assert!(!found.is_empty());
    for (vertex, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance),
            "{vertex}: {found:?}, not {expected:?}"
        );
    }
}

#[test]
fn a_made_tangent_points_where_u_grows_and_a_mirrored_map_turns_its_sign() {
    type Map = fn([f32; 3]) -> [f32; 2];
    let maps: [(Map, _); 3] = [
        (|[x, y, _]| [x, y], [1.0, 0.0, 0.0, 1.0]),
        (|[x, y, _]| [3.0 * y, -x], [0.0, 1.0, 0.0, 1.0]),
        (|[x, y, _]| [-x, y], [-1.0, 0.0, 0.0, -1.0]),
    ];
    for (uv, expected) in maps {
        let mut mesh = strip(uv);
        assert_eq!(tangents::make(&mut mesh), Ok(0));
        assert_tangents(&mesh.tangents, std::iter::repeat(expected), 1e-6);
    }
    assert_eq!(
        tangents::make(&mut strip(|[x, y, _]| [(x - 1.0).abs(), y])),
        Ok(2),
        "the mirror's two vertices"
    );
    assert!(
        tangents::make(&mut Mesh { uvs: None, ..strip(|_| [0.0; 2]) }).unwrap_err().cause.contains("UVs")
    );
}

#[test]
fn tangents_of_a_degenerate_map_are_still_across_the_normal_and_are_stored() {
    let mut scene = Scene { meshes: vec![Mesh::default(), strip(|_| [0.5; 2])], ..Scene::default() };
    tangents::make(&mut scene.meshes[1]).unwrap();
    assert!(
        scene.meshes[1]
            .tangents
            .iter()
            .all(|&[x, y, z, w]| z == 0.0 && (x.hypot(y) - 1.0).abs() < 1e-6 && w.abs() == 1.0)
    );
    let mut bytes = Vec::new();
    write_myo(&mut bytes, &scene).unwrap();
    assert_eq!(load("a.myo".as_ref(), &exercise::folder("a.myo", bytes)).unwrap().content, scene);
}

#[test]
fn the_tangents_of_a_gltf_are_read() {
    let Some(path) = data::external("data/gltf/AnimatedMorphCube.glb") else { return };
    let cube = load(&path, &Disk).unwrap().content.meshes.remove(0);
    // It has no UVs, so its exporter wrote one tangent for all.
    assert_eq!(cube.tangents, [[1.0, 0.0, 0.0, 1.0]; 24]);
}

#[test]
fn mayas_tangents_point_where_u_grows_on_each_vertexs_first_face() {
    let Some(path) = data::external("data/fbx/maya_transformed_skin_7700_ascii.fbx") else { return };
    let cube = load(&path, &Disk).unwrap().content.meshes.remove(0);
    let (corners, uvs) = (&cube.faces.corners, cube.uvs.as_ref().unwrap());
    let expected = (0..20).map(|vertex| {
        let first = corners.iter().position(|&corner| corner == vertex).unwrap() / 4 * 4;
        let u = |corner: usize| f64::from(uvs.values[uvs.corners[corner] as usize][0]);
        let mean = (first..first + 4).map(u).sum::<f64>() / 4.0;
        let along: Vec3 = (first..first + 4)
            .map(|corner| widen(&cube.points[corners[corner] as usize]) * (u(corner) - mean))
            .sum();
        let normal = widen(&cube.normals[vertex as usize]);
        (along - normal * normal.dot(&along)).normalize().push(1.0).cast().into()
    });
    assert_tangents(&cube.tangents, expected, 1e-4);
}

#[test]
fn tangents_stay_orthonormal_through_shapes_skin_and_mush() {
    let mut mushed = generate::limb(16, 0.125, Method::Linear);
    mushed.meshes[0].mush = Some(Mush::default());
    mushed.meshes[0].derive_missing_normals().unwrap();
    let mut shaped = generate::character(20, 500, Method::Linear);
    shaped.meshes[0].attachment = Default::default();
    for mut scene in [mushed, shaped, generate::character(20, 500, Method::Blended)] {
        let across = |normal: &[f32; 3]| {
            widen(normal).cross(&Vec3::new(1.0, 2.0, 3.0)).normalize().push(1.0).cast().into()
        };
        scene.meshes[0].tangents = scene.meshes[0].normals.iter().map(across).collect();
        let rig = Rig::new(&scene).unwrap();
        let (mut pose, mut meshes) = (rig.pose(), rig.outputs());
        pose.nodes[1].rotation.set(myoform_core::math::Quat::from_scaled_axis(Vec3::z()));
        pose.sliders.fill(0.8);
        meshes[0].tangents = vec![[f32::NAN; 3]; meshes[0].points.len()];
        rig.evaluate(&pose, &mut rig.instance(), &mut meshes, &Backend::default()).unwrap();
        assert_ne!(meshes[0].normals, scene.meshes[0].normals);
        for (normal, tangent) in meshes[0].normals.iter().map(widen).zip(meshes[0].tangents.iter().map(widen))
        {
            assert!(
                normal.dot(&tangent).abs() < 1e-5 && (tangent.norm() - 1.0).abs() < 1e-5,
                "{normal} {tangent}"
            );
        }
    }
}
