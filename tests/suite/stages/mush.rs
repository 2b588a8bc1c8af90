//! Delta mush, against plain smoothing and its own promises.

use allocation_counter::measure;
use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::mesh::Faces;
use myoform_core::mush::{Mush, Musher, Options};
use myoform_core::rig::{MeshOutput, Pose, Rig};
use myoform_core::scene::{Level, Mesh, Scene, Stage};
use myoform_core::skeleton::Matrix;
use myoform_core::skin::Method;
use myoform_kernels::Buffer;
use myoform_tests::data::assert_points;
use myoform_tests::{backends, generate, random};
use myoform_tools::author::{infer, set_posed_sculpt};

type Points = Vec<[f32; 3]>;

fn wide(points: &[[f32; 3]]) -> Vec<[f64; 3]> {
    points.iter().map(|point| point.map(f64::from)).collect()
}

fn farthest(a: &[[f32; 3]], b: &[[f32; 3]]) -> f32 {
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn limb(around: u32) -> Scene {
    let mut scene = generate::limb(around, 0.05, Method::Linear);
    scene.meshes[0].mush = Some(Mush::default());
    scene.meshes[0].derive_missing_normals().unwrap();
    scene
}

fn bend(pose: &mut Pose) {
    pose.nodes[1].rotation.set(Quat::from_scaled_axis(Vec3::z() * 1.2));
}

fn evaluate(scene: &Scene, backend: &Backend, change: impl Fn(&mut Pose)) -> MeshOutput {
    let rig = Rig::new(scene).unwrap();
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    change(&mut pose);
    rig.evaluate(&pose, &mut instance, &mut meshes, backend).unwrap();
    meshes.remove(0)
}

fn alone(mush: &Mush, mesh: &Mesh, deformed: &[[f32; 3]], backend: &Backend) -> Points {
    let (musher, mut points) =
        (Musher::new(mush, &mesh.points, &mesh.faces, &mesh.weld).unwrap(), deformed.to_vec());
    let vertices = Buffer::in_place(&mut points).into();
    musher.deform((&mesh.points, &[]), Options::default(), vertices, &mut musher.scratch(), backend).unwrap();
    points
}

/// Its vertices count along x first.
fn sheet(side: u32, height: impl Fn(f32, f32) -> f32) -> Mesh {
    let cells = (0..side * side).map(|vertex| (vertex, vertex % side, vertex / side));
    let mut faces = Faces::default();
    for (first, ..) in cells.clone().filter(|&(_, x, y)| x.max(y) < side - 1) {
        faces.push([first, first + 1, first + side + 1, first + side]);
    }
    let points = cells.map(|(_, x, y)| [x as f32, y as f32, height(x as f32, y as f32)]).collect();
    Mesh { points, faces, ..Mesh::default() }
}

#[test]
fn it_matches_a_plain_reference_and_leaves_borders_alone() {
    const SIDE: usize = 13;
    let rng = &mut Rng::with_seed(1);
    let mesh = sheet(SIDE as u32, |x, y| 0.3 * (x * y).sin());
    let deformed: Points = (wide(&mesh.points).into_iter().map(Vec3::from))
        .map(|point| Quat::from_scaled_axis(Vec3::y() * point.x * 0.05) * point + random::vector(rng, 0.2))
        .map(|point| point.cast().into())
        .collect();
    let is_inner = |v: usize| [v % SIDE, v / SIDE].iter().all(|&at| (1..SIDE - 1).contains(&at));
    let smooth = |points: &[[f32; 3]]| {
        let start: Vec<Vec3> = wide(points).into_iter().map(Vec3::from).collect();
        (0..7).fold(start, |p, _| {
            let mean = |v: usize| (p[v - 1] + p[v + 1] + p[v - SIDE] + p[v + SIDE]) / 4.0;
            (0..p.len()).map(|v| if is_inner(v) { p[v].lerp(&mean(v), 0.75) } else { p[v] }).collect()
        })
    };
    let frame = |p: &[Vec3], v: usize| {
        let (along, across) = (p[v + 1] - p[v - 1], p[v + SIDE] - p[v - SIDE]);
        let up = along.cross(&across);
        Affine {
            linear: nalgebra::Matrix3::from_columns(&[along, across, up / up.norm().sqrt()]),
            translation: p[v],
        }
    };
    let (before, after, rest) = (smooth(&mesh.points), smooth(&deformed), wide(&mesh.points));
    let mut expected = wide(&deformed);
    for v in (0..SIDE * SIDE).filter(|&v| is_inner(v)) {
        expected[v] = (frame(&after, v) * frame(&before, v).inverse().unwrap()).apply(&rest[v].into()).into();
    }
    for backend in backends() {
        let found =
            alone(&Mush { iterations: 7, strength: 0.75, mask: Vec::new() }, &mesh, &deformed, &backend);
        assert_points(&found, &expected, 1e-5, "points");
        assert!((0..found.len()).all(|v| is_inner(v) != (found[v] == deformed[v])));
    }
}

#[test]
fn at_the_bind_pose_it_is_the_identity_for_any_shapes_and_under_any_similarity() {
    let rng = &mut Rng::with_seed(2);
    let mut scene = limb(24);
    let count = scene.meshes[0].points.len();
    scene.meshes[0].shapes = (0..3).map(|_| generate::shape(rng, "", count, 6)).collect();
    let plain = Scene { meshes: vec![Mesh { mush: None, ..scene.meshes[0].clone() }], ..scene.clone() };
    for (scale, iterations) in [(1.0, 10), (1.0, 200), (0.01, 10), (100.0, 30), (-1.0, 10)] {
        scene.meshes[0].mush = Some(Mush { iterations, ..Mush::default() });
        let linear = random::rotation(rng, 180.0).to_rotation_matrix().into_inner() * scale;
        let weights: Vec<_> = (0..3).map(|_| random::between(rng, -1.0, 1.0)).collect();
        let change = |pose: &mut Pose| {
            pose.nodes[0].matrix = Some(Matrix::Local(Affine { linear, ..Affine::IDENTITY }));
            pose.shape_weights[0].clone_from(&weights);
        };
        for backend in backends() {
            let (found, expected) = (evaluate(&scene, &backend, change), evaluate(&plain, &backend, change));
            let error = farthest(&found.points, &expected.points) / (2.0 * scale.abs() as f32);
            assert!(error < 1e-5, "{error} at scale {scale} with {iterations} iterations");
            assert!(farthest(&found.normals, &expected.normals) < 1e-2, "normals at scale {scale}");
        }
    }
}

#[test]
fn it_smooths_a_crease_and_turns_the_normals_with_it() {
    let mut scene = limb(32);
    let mushed = evaluate(&scene, &Backend::default(), bend);
    scene.levels = vec![Level { skipped: vec![Stage::Mush], ..Level::default() }];
    let skinned = evaluate(&scene, &Backend::default(), |pose| {
        bend(pose);
        pose.level = Some(0);
    });
    let sharpest = |points: &[[f32; 3]]| {
        let at = |vertex: usize| Vec3::from(points[vertex].map(f64::from));
        (32..points.len() - 34).map(|v| (at(v - 32) + at(v + 32) - 2.0 * at(v)).norm()).fold(0.0, f64::max)
    };
    assert!(sharpest(&mushed.points) < sharpest(&skinned.points) / 3.0);
    let worst_normal = |output: &MeshOutput| {
        let mut mesh = Mesh { points: output.points.clone(), normals: Vec::new(), ..scene.meshes[0].clone() };
        mesh.derive_missing_normals().unwrap();
        // The outside of the bend, which does not fold.
        let outside = (0..output.points.len()).filter(|&vertex| scene.meshes[0].points[vertex][0] > 0.05);
        outside.map(|v| farthest(&mesh.normals[v..=v], &output.normals[v..=v])).fold(0.0, f32::max)
    };
    assert!(worst_normal(&mushed) < 0.05, "{}", worst_normal(&mushed));
}

#[test]
fn a_seam_neither_tears_nor_shows() {
    let whole = sheet(9, |x, y| 0.2 * (x + 2.0 * y).cos());
    let mut cut = whole.clone();
    for face in whole.faces.ranges().filter(|face| whole.faces.corners[face.start] % 9 == 4) {
        for corner in cut.faces.corners[face].iter_mut().filter(|corner| **corner % 9 == 4) {
            cut.points.push(whole.points[*corner as usize]);
            *corner = cut.points.len() as u32 - 1;
        }
    }
    cut.weld_by_position();
    let folded = |mesh: &Mesh| -> Points {
        mesh.points.iter().map(|&[x, y, z]| [x, y, z + (x - 4.0).abs()]).collect()
    };
    let [expected, found] =
        [&whole, &cut].map(|mesh| alone(&Mush::default(), mesh, &folded(mesh), &Backend::default()));
    assert!(found.iter().zip(&cut.weld).all(|(point, &first)| *point == expected[first as usize]));
    assert!(farthest(&expected, &folded(&whole)) > 0.5);
}

#[test]
fn the_mask_blends_and_zero_is_exact() {
    let (mut scene, backend) = (limb(16), Backend::default());
    let full = evaluate(&scene, &backend, bend).points;
    let mask: Vec<_> = (0..full.len()).map(|vertex| (vertex % 3) as f32 / 2.0).collect();
    scene.meshes[0].mush = Some(Mush { mask: mask.clone(), ..Mush::default() });
    let masked = evaluate(&scene, &backend, bend).points;
    scene.meshes[0].mush = None;
    let skinned = evaluate(&scene, &backend, bend).points;
    for (vertex, weight) in mask.into_iter().enumerate() {
        let expected = [0, 1, 2]
            .map(|axis| skinned[vertex][axis] + weight * (full[vertex][axis] - skinned[vertex][axis]));
        assert!(farthest(&[expected], &[masked[vertex]]) <= 1e-6 * weight, "vertex {vertex}");
    }
}

#[test]
fn threads_and_ranges_change_no_bit_and_nothing_is_allocated() {
    let (scene, backend) = (limb(190), Backend::default());
    let whole = evaluate(&scene, &Backend::with_threads(2).unwrap(), bend);
    let rig = Rig::new(&scene).unwrap();
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    assert_eq!(measure(|| rig.evaluate(&pose, &mut instance, &mut meshes, &backend).unwrap()).count_total, 0);
    bend(&mut pose);
    rig.evaluate(&pose, &mut instance, &mut [], &backend).unwrap();
    for range in [27_000..27_100, 5..whole.points.len()] {
        let (mut points, mut normals) = (vec![[9.0; 3]; range.len()], vec![[9.0; 3]; range.len()]);
        let mesh = rig.posed_mesh(0, &mut instance, &backend).unwrap().unwrap();
        mesh.deform(range.start, &mut points, &mut normals, &backend).unwrap();
        assert!(points == whole.points[range.clone()] && normals == whole.normals[range]);
    }
}

#[test]
fn any_polygons_give_finite_points() {
    let rng = &mut Rng::with_seed(3);
    for count in 0..40 {
        let mut mesh = Mesh { points: generate::points(rng, count), ..Mesh::default() };
        mesh.points.iter_mut().step_by(3).for_each(|point| *point = [0.0; 3]);
        for _ in 0..count * rng.usize(..12) {
            mesh.faces.push([(); 3].map(|()| rng.u32(..count as u32)));
        }
        mesh.weld_by_position();
        let mush = Mush { iterations: rng.u32(..30), strength: rng.f32(), mask: Vec::new() };
        for deformed in [generate::points(rng, count), vec![[1.0; 3]; count]] {
            assert!(
                alone(&mush, &mesh, &deformed, &Backend::default())
                    .as_flattened()
                    .iter()
                    .all(|x| x.is_finite())
            );
        }
    }
}

#[test]
fn a_sculpt_on_the_mushed_mesh_comes_back() {
    let (mut scene, backend) = (limb(16), Backend::default());
    scene.simplex = Some(infer(&["bulge"], &[]).unwrap());
    let change = |pose: &mut Pose| {
        bend(pose);
        pose.sliders[0] = 1.0;
    };
    let mut sculpt = evaluate(&scene, &backend, change).points;
    [180, 196, 212].into_iter().for_each(|vertex| sculpt[vertex][0] += 0.03);
    let mut pose = Rig::new(&scene).unwrap().pose();
    change(&mut pose);
    set_posed_sculpt(&mut scene, 0, "bulge", (&pose.nodes, &pose.sliders), &sculpt).unwrap();
    assert!(farthest(&evaluate(&scene, &backend, change).points, &sculpt) < 5e-5);
}

#[test]
fn bad_settings_are_refused_by_name() {
    for (mush, phrase) in [
        (Mush { iterations: 201, ..Mush::default() }, "the limit is 200"),
        (Mush { strength: f32::NAN, ..Mush::default() }, "strength"),
        (Mush { mask: vec![1.0], ..Mush::default() }, "mask: found 1"),
    ] {
        let mut scene = limb(8);
        scene.meshes[0].mush = Some(mush);
        let error = Rig::new(&scene).unwrap_err().to_string();
        assert!(error.starts_with("mesh 0") && error.contains(phrase), "{error}");
    }
}
