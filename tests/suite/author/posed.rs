use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::drivers::{Part, PoseReader};
use myoform_core::math::{Affine, Mat3, Quat, Vec3};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Attachment, Mesh, Scene, Skin, SkinJoint};
use myoform_core::skeleton::{Matrix, Node};
use myoform_core::skin::{Convention, Influence, Method, Options};
use myoform_tests::data::assert_points;
use myoform_tests::random;
use myoform_tools::author::{infer, set_posed_sculpt};

use super::Points;

fn elbow(bend: f64, twist: f64) -> Quat {
    Quat::from_scaled_axis(Vec3::z() * bend) * Quat::from_scaled_axis(Vec3::x() * twist)
}

fn reader(slider: &str, part: Part) -> PoseReader {
    PoseReader {
        slider: slider.into(),
        node: 1,
        reference: Some(0),
        part,
        target: elbow(2.0, 1.5),
        ..PoseReader::default()
    }
}

/// A tube along x from −1 to 1, with the elbow at 0.
fn arm(options: Options) -> Scene {
    let along = |vertex: u32| f64::from(vertex / 8) / 10.0 - 1.0;
    let point = |vertex: u32| {
        let (sin, cos) = (f64::from(vertex % 8) * TAU / 8.0).sin_cos();
        Vec3::new(along(vertex), 0.2 * sin, 0.2 * cos).cast().into()
    };
    let influences = |vertex| {
        let weight = (0.5 + along(vertex)).clamp(0.0, 1.0) as f32;
        [Influence { joint: 0, weight: 1.0 - weight }, Influence { joint: 1, weight }]
    };
    let joints = [0, 1].map(|node| SkinJoint { node, inverse_bind: Affine::IDENTITY }).into();
    let skin = Skin { joints, weights: (0..168).map(influences).collect(), options, placement: None };
    Scene {
        nodes: vec![Node::joint("upper", None, Vec3::zeros()), Node::joint("lower", Some(0), Vec3::zeros())],
        meshes: vec![Mesh {
            points: (0..168).map(point).collect(),
            attachment: Attachment::Skin(Box::new(skin)),
            ..Mesh::default()
        }],
        simplex: Some(infer(&["bend", "twist", "bend_twist"], &[]).unwrap()),
        readers: vec![reader("bend", Part::Swing), reader("twist", Part::Twist)],
        ..Scene::default()
    }
}

/// The forearm is given by its world matrix, as on a rig whose local rotations read zero.
fn posed(scene: &Scene, turn: Quat) -> (Pose, Points) {
    let rig = Rig::new(scene).unwrap();
    let (mut pose, mut meshes, shoulder) =
        (rig.pose(), rig.outputs(), Quat::from_euler_angles(0.4, 2.0, -1.0));
    let linear = (shoulder * turn).to_rotation_matrix() * Mat3::from_diagonal(&Vec3::new(1.2, 0.9, 1.0));
    pose.nodes[0].rotation.set(shoulder);
    pose.nodes[1].matrix = Some(Matrix::World(Affine { linear, translation: Vec3::zeros() }));
    rig.evaluate(&pose, &mut rig.instance(), &mut meshes, &Backend::default()).unwrap();
    (pose, meshes.remove(0).points)
}

#[test]
fn a_sculpt_on_a_bent_twisted_elbow_comes_back() {
    let rng = &mut Rng::with_seed(1);
    for (method, convention) in [
        (Method::Linear, Convention::Maya),
        (Method::DualQuaternion, Convention::Maya),
        (Method::DualQuaternion, Convention::Blender),
    ] {
        let mut scene = arm(Options { method, convention, ..Options::default() });
        let (at_rest, mut sculpts) = (posed(&scene, Quat::identity()).1, Vec::new());
        // The last pose is short of its shape's own, and the one before must survive it.
        for (shape, turn) in
            [("bend_twist", elbow(2.0, 1.5)), ("bend", elbow(2.0, 0.0)), ("twist", elbow(0.0, 0.9))]
        {
            let (pose, mut points) = posed(&scene, turn);
            points[60..110].iter_mut().for_each(|point| {
                *point = (Vec3::from(point.map(f64::from)) + random::vector(rng, 0.05)).cast().into()
            });
            set_posed_sculpt(&mut scene, 0, shape, (&pose.nodes, &pose.sliders), &points).unwrap();
            sculpts.push((turn, points));
        }
        for (turn, points) in sculpts.into_iter().chain([(Quat::identity(), at_rest)]) {
            assert_points(&posed(&scene, turn).1, &points, 1e-4, &format!("{method:?}, {convention:?}"));
        }
        assert!(scene.meshes[0].shapes.iter().all(|shape| shape.targets[0].vertices.len() == 50));
    }
}

#[test]
fn a_sculpt_that_no_shape_could_hold_is_refused() {
    let mut scene = arm(Options::default());
    let (pose, points) = posed(&scene, elbow(1.0, 0.0));
    assert!(
        set_posed_sculpt(&mut scene, 0, "twist", (&pose.nodes, &pose.sliders), &points)
            .unwrap_err()
            .cause
            .contains("not active")
    );
    let mut wrung = Rig::new(&scene).unwrap().pose();
    wrung.nodes[1].rotation.set(elbow(0.0, PI));
    let points = scene.meshes[0].points.clone();
    assert_eq!(
        set_posed_sculpt(&mut scene, 0, "twist", (&wrung.nodes, &wrung.sliders), &points).unwrap_err().place,
        "sculpt \"twist\", vertex 80"
    );
}

#[test]
fn a_reader_gives_its_own_part_and_never_flips() {
    let rng = &mut Rng::with_seed(2);
    let [swing, twist] =
        [Part::Swing, Part::Twist].map(|part| PoseReader { range: [-9.0, 9.0], ..reader("", part) });
    let matrix =
        |turn: Quat| Affine { linear: turn.to_rotation_matrix().into_inner(), translation: Vec3::x() };
    // Through the quarter turns at which Euler angles lock, and nearly to half a turn.
    for step in -30..=30 {
        let (bend, roll, parent) =
            (f64::from(step) * PI / 32.0, random::between(rng, -3.0, 3.0), random::rotation(rng, 180.0));
        let read = |reader: &PoseReader| reader.read(&matrix(parent * elbow(bend, roll)), &matrix(parent));
        assert!(
            (read(&swing) - bend / 2.0).abs() < 1e-9 && (read(&twist) - roll / 1.5).abs() < 1e-9,
            "{bend}, {roll}"
        );
    }
    let past_half_a_turn = matrix(elbow(0.3, 3.5));
    assert_eq!(reader("", Part::Twist).read(&past_half_a_turn, &Affine::IDENTITY), 1.0);
    assert!(PoseReader { target: elbow(1.0, 0.0), ..twist }.check().is_err());
}
