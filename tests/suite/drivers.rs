//! Drives, pose interpolators and twist joints in a rig.

use std::path::Path;

use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::drivers::{Drive, Drivers, Example, Input, Interpolator, Measure, Offset, Twist};
use myoform_core::math::{Quat, Vec3, rotation_vector};
use myoform_core::rig::{Character, Instance, Pose, Rig, Workspace};
use myoform_core::scene::{Level, Scene, Stage};
use myoform_core::skeleton::{Anatomy, Matrix, Node, RotateOrder, Rotation, Skeleton};
use myoform_core::skin::Method;
use myoform_core::{ik, play};
use myoform_formats::{Bake, Disk, load, load_drivers, write_drivers, write_glb, write_myo};
use myoform_tests::data::{assert_points, external};
use myoform_tests::{generate, random};
use myoform_tools::retarget::{Options, Retargeter};
use myoform_tools::{join, twists};

fn turn(x: f64, y: f64, z: f64) -> Quat {
    Quat::from_scaled_axis(Vec3::new(x, y, z).map(f64::to_radians))
}

fn evaluated(scene: &Scene, change: impl FnOnce(&mut Pose)) -> Instance {
    let rig = Rig::new(scene).unwrap();
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    change(&mut pose);
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
    instance
}

/// A forearm along y with a twist joint halfway, which carries the hand if it is `in_line`. Their axes all differ.
fn forearm(in_line: bool) -> Scene {
    let mut nodes = vec![
        Node::joint("forearm", None, Vec3::zeros()),
        Node::joint("twist", Some(0), Vec3::y()),
        Node::joint("hand", Some(in_line.into()), Vec3::y() * 2.0),
        Node::joint("finger", Some(2), Vec3::x()),
    ];
    (nodes[1].pre_rotation, nodes[2].pre_rotation) = (turn(90.0, 0.0, 0.0), turn(0.0, 0.0, 90.0));
    if in_line {
        nodes[2].transform.translation = -Vec3::z();
        nodes[2].pre_rotation = turn(-90.0, 0.0, 0.0) * nodes[2].pre_rotation;
    }
    let twist = Twist::new(&nodes, &Anatomy::new(&Skeleton::new(&nodes).unwrap()), 1, 2, 0.5);
    Scene { nodes, drivers: Drivers { twists: vec![twist], ..Drivers::default() }, ..Scene::default() }
}

fn interpolator(scene: &Scene, node: usize, measure: Measure, examples: &[(&str, Quat)]) -> Interpolator {
    let input = Input::new(&scene.nodes, &Anatomy::new(&Skeleton::new(&scene.nodes).unwrap()), node);
    let examples = examples.iter().map(|&(name, turn)| Example { name: name.into(), turns: vec![turn] });
    Interpolator { inputs: vec![input], measure, examples: examples.collect() }
}

/// A character with every kind of driver. Its own slider is the third.
fn driven() -> Scene {
    let mut scene = generate::character(14, 64, Method::Linear);
    let definition = scene.simplex.as_ref().unwrap();
    let combo = definition.combos[0].controller.name.clone();
    let offset = Offset { node: 12, translation: Vec3::x(), rotation: Vec3::z() * 0.5, scale: Vec3::y() };
    let anatomy = Skeleton::new(&scene.nodes).unwrap();
    scene.drivers = Drivers {
        sliders: vec!["jaw".into()],
        twists: vec![Twist::new(&scene.nodes, &Anatomy::new(&anatomy), 13, 4, 0.5)],
        interpolators: vec![interpolator(&scene, 5, Measure::Both, &[("bent", turn(60.0, 0.0, 0.0))])],
        drives: vec![
            Drive { weight: "jaw".into(), joints: vec![offset], outputs: vec![("crease".into(), 2.0)] },
            Drive {
                weight: combo,
                joints: Vec::new(),
                outputs: vec![("both".into(), 1.0), ("crease".into(), -1.0)],
            },
            Drive { weight: "bent".into(), joints: vec![Offset { node: 11, ..offset }], outputs: Vec::new() },
        ],
    };
    scene
}

#[test]
fn sliders_combos_and_poses_drive_joints_and_outputs() {
    let scene = driven();
    assert_eq!(scene.drivers.outputs(), ["crease", "both"]);
    let instance = evaluated(&scene, |pose| {
        pose.sliders[2] = 0.5;
        pose.nodes[5].rotation.set(turn(60.0, 0.0, 0.0));
    });
    assert_eq!(instance.outputs(), [1.0, 0.0]);
    for (node, weight) in [(12, 0.5), (11, 1.0)] {
        let local = instance.locals()[node];
        assert!(
            (local.translation - scene.nodes[node].transform.translation - Vec3::x() * weight).norm() < 1e-9
        );
        assert!((rotation_vector(&local.rotation.quaternion()) - Vec3::z() * 0.5 * weight).norm() < 1e-9);
        assert!((local.scale - Vec3::new(1.0, 1.0 + weight, 1.0)).norm() < 1e-9);
        let parent = instance.world_matrices()[scene.nodes[node].parent.unwrap()];
        assert!(
            (instance.world_matrices()[node].translation - parent.apply(&local.translation)).norm() < 1e-12
        );
    }
    let targets = &scene.simplex.as_ref().unwrap().combos[0].targets;
    let both = evaluated(&scene, |pose| targets.iter().for_each(|&(slider, at)| pose.sliders[slider] = at));
    assert_eq!(both.outputs(), [-1.0, 1.0]);
}

#[test]
fn a_slider_needs_no_definition_and_an_unknown_weight_is_an_error() {
    let mut scene = Scene { nodes: vec![Node::joint("jaw", None, Vec3::zeros())], ..Scene::default() };
    let joints = vec![Offset { translation: Vec3::y(), ..Offset::default() }];
    scene.drivers.drives.push(Drive { weight: "open".into(), joints, outputs: Vec::new() });
    assert!(Rig::new(&scene).unwrap_err().to_string().starts_with("drive 0 \"open\": no slider"));
    scene.drivers.sliders.push("open".into());
    assert_eq!(evaluated(&scene, |pose| pose.sliders[0] = 0.25).world_matrices()[0].translation.y, 0.25);
}

#[test]
fn a_level_drives_the_joints_that_it_poses_even_without_shapes() {
    let mut scene = driven();
    scene.levels = vec![Level { nodes: Some(vec![12, 5]), skipped: vec![Stage::Shapes], ..Level::default() }];
    let [whole, far] = [None, Some(0)].map(|level| {
        evaluated(&scene, |pose| {
            (pose.sliders[2], pose.level) = (1.0, level);
            pose.nodes[5].rotation.set(turn(60.0, 0.0, 0.0));
        })
    });
    assert_eq!((far.locals()[12], far.outputs()), (whole.locals()[12], whole.outputs()));
    assert_eq!(far.locals()[11], scene.nodes[11].transform);
}

#[test]
fn tracking_ik_does_not_feed_on_what_is_driven_and_nothing_is_allocated() {
    let mut scene = driven();
    let plain = Rig::new(&scene).unwrap();
    scene.drivers.drives[0].joints[0].node = 6;
    let (backend, rig) = (Backend::default(), Rig::new(&scene).unwrap());
    let [expected, found] = [&plain, &rig].map(|rig| {
        let (mut character, mut workspace) = (Character::new(rig), Workspace::new(rig));
        character.handles[0].0 = ik::Goal::at(Vec3::new(0.4, 1.0, 0.2));
        (character.sliders_mut()[2], character.ik_mode) = (1.0, ik::Mode::Tracking);
        let frames = || (0..20).for_each(|_| _ = character.evaluate(rig, &mut workspace, &backend).unwrap());
        assert_eq!(allocation_counter::measure(frames).count_total, 0);
        assert_eq!(character.outputs(), [2.0, 0.0]);
        character.locals(rig).nth(7).unwrap()
    });
    assert_eq!(found, expected);
}

#[test]
fn drivers_survive_the_rig_file_and_json() {
    let (scene, folder) = (driven(), tempfile::tempdir().unwrap());
    let [rig, text] = ["rig.myo", "drivers.json"].map(|name| folder.path().join(name));
    write_myo(&mut std::fs::File::create(&rig).unwrap(), &scene).unwrap();
    write_drivers(&mut std::fs::File::create(&text).unwrap(), &scene.drivers, &scene.nodes).unwrap();
    assert_eq!(load(&rig, &Disk).unwrap().content.drivers, scene.drivers);
    assert_eq!(load_drivers(&text, &Disk, &scene.nodes).unwrap().content, scene.drivers);
}

fn baked(scene: &Scene, path: &Path) -> Scene {
    let (rig, backend) = (Rig::new(scene).unwrap(), Backend::default());
    write_glb(&mut std::fs::File::create(path).unwrap(), &[Bake::new(scene, &rig, Some(0), &backend)])
        .unwrap();
    load(path, &Disk).unwrap().content
}

#[test]
fn a_glb_plays_the_driven_joints_the_poses_shapes_and_the_outputs() {
    let mut scene = driven();
    scene.meshes[0].shapes.push(generate::shape(&mut fastrand::Rng::with_seed(1), "bent", 64, 2));
    let keys = |target, values: Vec<f32>| Channel {
        target,
        interpolation: Interpolation::Linear,
        times: Times::Frames(3),
        values,
    };
    let turning = |by: Vec3| {
        (0..3)
            .flat_map(|frame| Quat::from_scaled_axis(by * f64::from(frame)).coords.cast().data.0[0])
            .collect()
    };
    let channels = vec![
        keys(Target::Slider(2), vec![0.0, 0.25, 1.0]),
        keys(Target::Quaternion(5), turning(Vec3::x() * 0.5)),
        keys(Target::Quaternion(4), turning(Vec3::y() * 0.5)),
        keys(Target::Translation(12), vec![0.1; 9]),
    ];
    scene.clips = vec![Clip { end: 0.2, frame_time: Some(0.1), channels, ..Clip::default() }];
    let folder = tempfile::tempdir().unwrap();
    let read = baked(&scene, &folder.path().join("driven.glb"));
    let crease = read.nodes.iter().position(|node| node.name == "output_crease").unwrap();
    for time in [0.0, 0.1, 0.2] {
        let [ours, theirs] = [&scene, &read]
            .map(|scene| evaluated(scene, |pose| Rig::new(scene).unwrap().sample(0, time, pose).unwrap()));
        for (a, b) in ours.world_matrices().iter().zip(theirs.world_matrices()) {
            assert_points(
                &[a.apply(&Vec3::repeat(1.0)).into()],
                &[b.apply(&Vec3::repeat(1.0)).into()],
                1e-5,
                "joint",
            );
        }
        assert!((theirs.locals()[crease].translation.x - ours.outputs()[0]).abs() < 1e-6);
        let [a, b] = [&ours, &theirs].map(|instance| *instance.shape_weights()[0].last().unwrap());
        assert!((a - b).abs() < 1e-6 && (time == 0.0 || a > 0.1));
    }
}

#[test]
fn attaching_a_face_brings_its_drivers_into_the_characters_axes_and_units() {
    let mut face = generate::limb(8, 0.5, Method::Linear);
    face.meshes[0].points.iter_mut().enumerate().for_each(|(index, point)| point[0] += 1e-3 * index as f32);
    face.nodes.push(Node::joint("jaw", Some(1), Vec3::y()));
    let joints = vec![Offset { node: 2, translation: Vec3::x(), rotation: Vec3::z(), scale: Vec3::x() }];
    face.drivers.interpolators =
        vec![interpolator(&face, 1, Measure::Swing, &[("nod", turn(50.0, 0.0, 0.0))])];
    face.drivers.drives = vec![Drive { weight: "nod".into(), joints, outputs: vec![("crease".into(), 1.0)] }];

    let mut character = Scene { drivers: Drivers::default(), ..face.clone() };
    character.meshes[0].points.iter_mut().flatten().for_each(|number| *number *= 100.0);
    character.nodes[1].pre_rotation = turn(0.0, 0.0, 90.0);
    character.nodes[2].transform.translation = Vec3::x() * 100.0;
    join::attach(&mut character, &face).unwrap();

    let nodding = [(&face, turn(50.0, 0.0, 0.0)), (&character, turn(0.0, -50.0, 0.0))];
    let [theirs, ours] = nodding.map(|(scene, nod)| evaluated(scene, |pose| pose.nodes[1].rotation.set(nod)));
    assert!((ours.outputs()[0] - 1.0).abs() < 1e-9);
    let [theirs, ours] = [theirs, ours].map(|instance| instance.world_matrices()[2]);
    assert!((ours.translation - theirs.translation * 100.0).norm() < 1e-3);
    assert!((ours.linear - theirs.linear * turn(0.0, 0.0, 90.0).to_rotation_matrix()).norm() < 1e-9);

    character.nodes[2].name = "chin".into();
    assert!(join::attach(&mut character, &face).unwrap_err().to_string().contains("node \"jaw\""));
}

#[test]
fn weights_do_not_depend_on_the_form_of_a_rotation() {
    let mut scene = forearm(false);
    scene.nodes[2].post_rotation = turn(10.0, 20.0, 30.0);
    let examples =
        [("a", turn(70.0, 0.0, 10.0)), ("b", turn(-50.0, 80.0, 0.0)), ("c", turn(20.0, 20.0, -60.0))];
    let rng = &mut fastrand::Rng::with_seed(2);
    for (_, measure) in Measure::NAMED {
        scene.drivers = Drivers {
            interpolators: vec![interpolator(&scene, 2, measure, &examples)],
            ..Drivers::default()
        };
        for rotation in (0..20).map(|_| random::rotation(rng, 170.0)) {
            let plain = evaluated(&scene, |pose| pose.nodes[2].rotation = Rotation::Quaternion(rotation));
            let mut forms = vec![plain.locals()[2]; 9];
            for (form, order) in forms.iter_mut().zip(RotateOrder::ALL) {
                form.rotation = Rotation::Euler { angles: Vec3::repeat(7.0), order };
                form.rotation.set(rotation);
            }
            forms[6].rotation = Rotation::Quaternion(Quat::new_unchecked(-*rotation));
            let world = plain.world_matrices()[2];
            (forms[7].matrix, forms[8].matrix) = (Some(Matrix::Local(world)), Some(Matrix::World(world)));
            for form in forms {
                let found = evaluated(&scene, |pose| pose.nodes[2] = form);
                assert!(
                    found
                        .example_weights()
                        .iter()
                        .zip(plain.example_weights())
                        .all(|(a, b)| (a - b).abs() < 1e-8)
                );
            }
        }
    }
}

#[test]
fn the_bones_axis_comes_from_the_skeleton_so_a_twist_is_no_swing() {
    let mut scene = forearm(false);
    scene.drivers.interpolators =
        vec![interpolator(&scene, 0, Measure::Swing, &[("bent", turn(90.0, 0.0, 0.0))])];
    assert_eq!(
        evaluated(&scene, |pose| pose.nodes[0].rotation.set(turn(0.0, 90.0, 0.0))).example_weights(),
        [0.0]
    );
}

#[test]
fn examples_that_nearly_coincide_are_refused_by_name() {
    let mut scene = forearm(false);
    for (other, phrase) in
        [(turn(40.5, 0.0, 0.0), "0.50° from that of pose \"a\""), (turn(0.0, 30.0, 0.0), "of the rest")]
    {
        scene.drivers.interpolators =
            vec![interpolator(&scene, 0, Measure::Swing, &[("a", turn(40.0, 0.0, 0.0)), ("b", other)])];
        let error = Rig::new(&scene).unwrap_err().to_string();
        assert!(error.contains("pose \"b\"") && error.contains(phrase), "{error}");
    }
}

#[test]
fn a_twist_joint_takes_its_share_up_to_half_a_turn_and_the_hand_stays() {
    for scene in [forearm(false), forearm(true)] {
        let (undriven, rest) =
            (Scene { drivers: Drivers::default(), ..scene.clone() }, evaluated(&scene, |_| {}));
        for degrees in (-179..180).step_by(13).map(f64::from).chain([179.0]) {
            let set =
                |pose: &mut Pose| pose.nodes[2].rotation.set(turn(0.0, 30.0, 20.0) * turn(degrees, 0.0, 0.0));
            let (found, plain) = (evaluated(&scene, set), evaluated(&undriven, set));
            let turned =
                found.world_matrices()[1].orientation() * rest.world_matrices()[1].orientation().inverse();
            assert!(
                (rotation_vector(&turned) - Vec3::y() * degrees.to_radians() / 2.0).norm() < 1e-9,
                "{degrees}"
            );
            assert!(
                (found.world_matrices()[3].translation - plain.world_matrices()[3].translation).norm() < 1e-9
            );
        }
        let animated = evaluated(&scene, |pose| {
            [1, 2].into_iter().for_each(|node| pose.nodes[node].rotation.set(turn(40.0, 0.0, 0.0)))
        });
        assert_eq!(animated.locals()[1].rotation.quaternion(), turn(40.0, 0.0, 0.0));
    }
}

#[test]
fn a_recognised_bodys_twist_joints_are_driven_after_ik_and_retargeting() {
    let Some(path) = external("data/gltf/makehuman_arkit52.glb") else { return };
    let mut scene = load(&path, &Disk).unwrap().content;
    let find = |name: &str| scene.nodes.iter().position(|node| node.name == name).unwrap();
    let (forearm, hand, helper) = (find("LeftForeArm"), find("LeftHand"), scene.nodes.len());
    let mut motion = scene.clone();
    let bone = scene.nodes[hand].transform.translation;
    scene.nodes.push(Node::joint("LeftForeArmTwist", Some(forearm), bone * 0.75));
    let shares = Vec::from_iter(
        twists::propose(&scene)
            .unwrap()
            .iter()
            .map(|twist| (twist.node, twist.source.node, (twist.share * 100.0).round())),
    );
    assert_eq!(shares, [(helper, forearm, -25.0), (helper, hand, 75.0)]);

    let stored = scene.nodes[hand].transform.rotation.quaternion();
    let keys = (0..10).flat_map(|frame| {
        (Quat::from_scaled_axis(bone.normalize() * 0.1 * f64::from(frame)) * stored).coords.cast().data.0[0]
    });
    let channel = Channel {
        target: Target::Quaternion(hand),
        interpolation: Interpolation::Linear,
        times: Times::Frames(10),
        values: keys.collect(),
    };
    motion.clips = vec![Clip { end: 0.9, frame_time: Some(0.1), channels: vec![channel], ..Clip::default() }];
    let options = Options { clean: false, ..Options::default() };
    scene.clips = vec![Retargeter::new(&scene).unwrap().retarget(&motion, &options).unwrap().0];
    let last = evaluated(&scene, |pose| Rig::new(&scene).unwrap().sample(0, 0.9, pose).unwrap());
    assert!(
        (rotation_vector(&last.locals()[helper].rotation.quaternion()) - bone.normalize() * 0.675).norm()
            < 0.01
    );

    let options = myoform_tools::prepare::Options {
        ik: myoform_tools::prepare::AutomaticIk::Always,
        ..Default::default()
    };
    myoform_tools::prepare::prepare(&mut scene, &options).unwrap();
    let handle = scene.ik.handles.iter().position(|handle| handle.node == hand).unwrap();
    let world = last.world_matrices()[hand];
    let goal = ik::Goal { orientation: Some(world.orientation()), ..ik::Goal::at(world.translation) };
    let solved = evaluated(&scene, |pose| pose.goals[handle] = goal);
    assert!(solved.undriven_locals()[helper].rotation.quaternion().angle() == 0.0);
    assert!(solved.locals()[helper].rotation.quaternion().angle() > 0.1);
}

#[test]
fn a_twist_joint_does_not_spin_where_the_bone_points_backwards() {
    let scene = forearm(false);
    for twist in [-0.01, 0.01] {
        let back = turn(twist, 0.0, 179.99);
        let found = evaluated(&scene, |pose| pose.nodes[2].rotation.set(back));
        assert!(found.locals()[1].rotation.quaternion().angle() < 1e-3);
    }
}

#[test]
fn an_animation_warns_that_playing_runs_no_drivers() {
    let scene = Scene { clips: vec![Clip::default()], ..forearm(false) };
    let warnings = |scene: &Scene| {
        let player = play::Player::new(scene).unwrap();
        play::Animation::new(&player, scene, 0, &play::Options::default()).unwrap().warnings().join("\n")
    };
    assert!(warnings(&scene).contains("has drivers"));
    assert_eq!(warnings(&Scene { drivers: Drivers::default(), ..scene }), "");
}
