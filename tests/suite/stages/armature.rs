//! The armature deformer, against the plain reference skin with weights from a tent function.

use std::cell::Cell;

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::armature::{ArmatureDeformer, BendyBone, Pose, Scratch};
use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::mush::Mush;
use myoform_core::scene::Mesh;
use myoform_core::skin::{Influence, Method, Options, Weights};
use myoform_tests::{generate, reference};

type Points = Vec<[f32; 3]>;

const SEGMENTS: u32 = 4;
/// An ordinary bone, and then the joints of a bendy one.
const JOINTS: usize = SEGMENTS as usize + 2;
const BONE: BendyBone = BendyBone {
    first_joint: 1,
    segment_count: SEGMENTS as usize,
    head: Vec3::new(0.0, 0.5, 0.0),
    tail: Vec3::new(0.0, 2.5, 0.0),
    is_curved: false,
};

/// A tube along y that overhangs the bendy bone at both ends.
fn tube() -> Mesh {
    let mut mesh = Mesh::default();
    for (ring, step) in (0..30).flat_map(|ring| (0..8).map(move |step| (ring, step))) {
        let (sin, cos) = (step as f32 * std::f32::consts::FRAC_PI_4).sin_cos();
        mesh.points.push([0.3 * cos, 0.1 * ring as f32, 0.3 * sin]);
        let (this, next) = (8 * ring + step, 8 * ring + (step + 1) % 8);
        if ring < 29 {
            mesh.faces.push([this, this + 8, next + 8, next]);
        }
    }
    mesh
}

fn bone_weights(count: usize) -> Weights {
    (0..count).map(|_| [Influence { joint: 0, weight: 0.25 }, Influence { joint: 1, weight: 0.75 }]).collect()
}

fn deformer(bone: BendyBone, mush: Option<&Mush>) -> ArmatureDeformer {
    let mesh = tube();
    ArmatureDeformer::new(&mesh, &bone_weights(mesh.points.len()), &[Affine::IDENTITY; JOINTS], &[bone], mush)
        .unwrap()
}

fn skewed() -> Affine {
    Affine {
        linear: Mat3::new(1.1, 0.1, 0.0, -0.1, 0.9, 0.2, 0.0, 0.0, 1.2),
        translation: Vec3::new(0.1, -0.2, 0.3),
    }
}

fn pose(matrices: &[Affine], to_armature: Affine, method: Method) -> Pose<'_> {
    Pose { matrices, to_armature, options: Options { method, ..Options::default() }, locate: None }
}

fn deformed(deformer: &ArmatureDeformer, pose: &Pose, points: &[[f32; 3]], scratch: &mut Scratch) -> Points {
    let mut output = vec![[0.0; 3]; points.len()];
    deformer.deform(pose, points, &mut output, scratch, &Backend::default()).unwrap();
    output
}

fn moved(matrix: &Affine, points: impl IntoIterator<Item = [f64; 3]>) -> Points {
    points.into_iter().map(|point| matrix.apply(&point.into()).cast().into()).collect()
}

/// `along` gives a point's position on the bendy bone, in segments.
fn expected(pose: &Pose, points: &[[f32; 3]], along: impl Fn([f32; 3]) -> f32) -> Points {
    let placed = moved(&pose.to_armature, points.iter().map(|point| point.map(f64::from)));
    let influences = |&point: &[f32; 3]| {
        let position = along(point);
        let tent = move |step: u32| 0.75 * (1.0 - (position - step as f32).abs()).max(0.0);
        let segments = (0..=SEGMENTS).map(move |step| Influence { joint: 1 + step, weight: tent(step) });
        [Influence { joint: 0, weight: 0.25 }].into_iter().chain(segments)
    };
    let weights: Weights = placed.iter().map(influences).collect();
    let (skinned, _) = reference::skin(&weights, pose.matrices, pose.options, &placed, &[]);
    moved(&pose.to_armature.inverse().unwrap(), skinned)
}

fn straight([_, y, _]: [f32; 3]) -> f32 {
    2.0 * (y.clamp(0.5, 2.5) - 0.5)
}

fn farthest(a: &[[f32; 3]], b: &[[f32; 3]]) -> f32 {
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// The tube with some rings slid along it.
fn slid(distance: f32) -> Points {
    let mut points = tube().points;
    points[80..120].iter_mut().for_each(|point| point[1] += distance);
    points
}

#[test]
fn weights_follow_shapes_and_the_mesh_along_a_bendy_bone_with_one_scratch() {
    let (deformer, scratch) = (deformer(BONE, None), &mut Scratch::default());
    let matrices = generate::matrices(&mut Rng::with_seed(1), JOINTS, 30.0, 0.0);
    for method in [Method::Linear, Method::DualQuaternion] {
        for to_armature in [Affine::IDENTITY, skewed()] {
            for distance in [0.0, 0.4, 0.4, -0.7, 0.0] {
                let (pose, points) = (pose(&matrices, to_armature, method), slid(distance));
                let error = farthest(
                    &deformed(&deformer, &pose, &points, scratch),
                    &expected(&pose, &points, straight),
                );
                assert!(error < 1e-5, "{method:?}, {distance}: {error}");
            }
        }
    }
}

#[test]
fn the_host_places_points_on_a_curved_bone_and_is_asked_only_about_those_that_moved() {
    let (deformer, scratch) =
        (deformer(BendyBone { is_curved: true, ..BONE }, None), &mut Scratch::default());
    let matrices = generate::matrices(&mut Rng::with_seed(2), JOINTS, 30.0, 0.0);
    let (curve, asked) = (|[x, y, _]: [f32; 3]| (x + y * y / 2.0).clamp(0.0, 4.0), Cell::new(0));
    let locate = |_, points: &[[f32; 3]], positions: &mut [f64]| {
        asked.set(asked.get() + points.len());
        points.iter().zip(positions).for_each(|(&point, position)| *position = curve(point).into());
    };
    let without = pose(&matrices, skewed(), Method::Linear);
    let with = Pose { locate: Some(&locate), ..without };
    for (distance, count) in [(0.0, 240), (0.0, 0), (0.3, 40), (0.3, 0)] {
        let points = slid(distance);
        assert!(
            farthest(&deformed(&deformer, &with, &points, scratch), &expected(&with, &points, curve)) < 1e-5
        );
        assert_eq!(asked.take(), count);
    }
    for locate in [None, Some(&(|_, _: &[[f32; 3]], _: &mut [f64]| {}) as _)] {
        let error = deformer.rest_weights(&Affine::IDENTITY, locate).unwrap_err();
        assert!(error.to_string().contains("bendy bone 0"), "{error}");
    }
}

#[test]
fn the_rest_weights_give_a_plain_skin_the_same_result() {
    let (matrices, points) = (generate::matrices(&mut Rng::with_seed(3), JOINTS, 30.0, 0.2), tube().points);
    let (pose, weights) = (
        pose(&matrices, Affine::IDENTITY, Method::Linear),
        deformer(BONE, None).rest_weights(&Affine::IDENTITY, None),
    );
    let (plain, _) = reference::skin(&weights.unwrap(), &matrices, pose.options, &points, &[]);
    assert!(farthest(&moved(&Affine::IDENTITY, plain), &expected(&pose, &points, straight)) < 1e-5);
}

#[test]
fn a_mush_keeps_its_detail_when_every_joint_mirrors() {
    let mirror = Affine { linear: Mat3::from_diagonal(&Vec3::new(-1.0, 1.0, 1.0)), ..Affine::IDENTITY };
    let (deformer, points, matrices) =
        (deformer(BONE, Some(&Mush::default())), tube().points, [mirror; JOINTS]);
    let found =
        deformed(&deformer, &pose(&matrices, skewed(), Method::Linear), &points, &mut Scratch::default());
    assert!(
        farthest(&found, &expected(&pose(&matrices, skewed(), Method::Linear), &points, straight)) < 1e-4
    );
}

#[test]
fn the_inverse_finds_the_shape_behind_a_sculpt() {
    let turn = |joint: usize| Affine {
        linear: nalgebra::Rotation3::new(Vec3::z() * 0.1 * joint as f64).into_inner(),
        ..Affine::IDENTITY
    };
    let matrices: Vec<_> = (0..JOINTS).map(turn).collect();
    let (pose, wanted, rest) = (pose(&matrices, skewed(), Method::DualQuaternion), slid(0.04), tube().points);
    for mush in [None, Some(Mush::default())] {
        let (deformer, scratch) = (deformer(BONE, mush.as_ref()), &mut Scratch::default());
        let (sculpt, mut found) = (deformed(&deformer, &pose, &wanted, scratch), rest.clone());
        deformer.invert(&pose, &sculpt, &mut found, scratch, &Backend::default()).unwrap();
        assert!(farthest(&found, &wanted) < 1e-4, "{mush:?}: {}", farthest(&found, &wanted));
        assert!(mush.is_some() || found[..80] == rest[..80]);
    }
}

#[test]
fn bendy_bones_that_do_not_fit_the_skin_are_refused() {
    let mesh = tube();
    for bones in [
        vec![BendyBone { segment_count: 0, ..BONE }],
        vec![BendyBone { first_joint: 2, ..BONE }],
        vec![BendyBone { first_joint: usize::MAX, ..BONE }],
        vec![BendyBone { tail: BONE.head, ..BONE }],
        vec![BONE, BONE],
    ] {
        let made =
            ArmatureDeformer::new(&mesh, &bone_weights(240), &[Affine::IDENTITY; JOINTS], &bones, None);
        assert!(made.unwrap_err().to_string().contains("bendy bone"));
    }
}
