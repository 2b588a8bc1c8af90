use std::f64::consts::{FRAC_PI_2, TAU};

use myoform_core::clip::Target;
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::play::{Animation, Blend, Layer, Mask, Motion, Options, Player, RootMotion, advance};
use myoform_core::rig::Rig;
use myoform_core::scene::{Axis, Scene};
use myoform_core::skeleton::{Node, NodeKind};

use super::{channel, clip, distance, exact, played};

const ALL: RootMotion = RootMotion { travel: true, height: true, heading: true };

/// Hips and a hand, under a group that is scaled and lies on its side, as exporters leave one. Its clips go round a
/// quarter of a circle, 2 m straight on in 1 s, and 3 m in half a second.
fn scene() -> Scene {
    let mut group = Node {
        pre_rotation: Quat::from_scaled_axis(Vec3::x() * -FRAC_PI_2),
        ..Node::joint("group", None, Vec3::zeros())
    };
    group.kind = NodeKind::Other;
    group.transform.scale = Vec3::repeat(0.01);
    let nodes = vec![
        group,
        Node::joint("hips", Some(0), Vec3::new(5.0, 0.0, 100.0)),
        Node::joint("hand", Some(1), Vec3::x() * 50.0),
    ];
    let angles = Vec::from_iter((0..=20).map(|key| FRAC_PI_2 * f64::from(key) / 20.0));
    let places = Vec::from_iter(angles.iter().map(|angle| {
        [300.0 * angle.cos(), 300.0 * angle.sin(), 100.0 + 10.0 * (2.0 * angle).sin()].map(|x| x as f32)
    }));
    let turns = Vec::from_iter(
        angles.iter().map(|&angle| <[f32; 4]>::from(Quat::from_scaled_axis(Vec3::z() * angle).coords.cast())),
    );
    let straight = |seconds, to: f32| {
        clip(
            seconds,
            vec![channel(Target::Translation(1), seconds, &[[5.0, 0.0, 100.0], [5.0 + to, 0.0, 100.0]])],
        )
    };
    let arc = clip(
        1.0,
        vec![channel(Target::Translation(1), 1.0, &places), channel(Target::Quaternion(1), 1.0, &turns)],
    );
    Scene {
        nodes,
        clips: vec![arc, straight(1.0, 200.0), straight(0.5, 300.0)],
        up: Some(Axis::Y),
        metres_per_unit: Some(1.0),
        ..Scene::default()
    }
}

fn extracted(player: &Player, clip: usize, root_motion: RootMotion) -> Animation {
    Animation::new(player, &scene(), clip, &Options { root_motion, ..Options::default() }).unwrap()
}

fn step(layers: &mut [Layer], seconds: f64) -> Motion {
    let before = layers.to_owned();
    advance(before.iter().copied(), seconds, |index, time| layers[index].time = time).unwrap()
}

fn matrix(motion: Motion) -> Affine {
    Affine {
        linear: Quat::from_scaled_axis(Vec3::y() * motion.turn).to_rotation_matrix().into_inner(),
        translation: motion.translation,
    }
}

#[test]
fn the_motion_and_the_pose_that_is_left_make_the_clip() {
    let (rig, player) = (Rig::new(&scene()).unwrap(), Player::new(&scene()).unwrap());
    for parts in [
        ALL,
        RootMotion { heading: false, ..ALL },
        RootMotion { travel: false, height: false, heading: true },
    ] {
        let animation = extracted(&player, 0, parts);
        assert_eq!(animation.root_node(), Some(1));
        let mut character = exact(&rig, 0, 0.0)[1] * played(&player, &animation, 0.0)[1].inverse().unwrap();
        let mut layers = [Layer { loops: false, ..Layer::new(&animation, 0.0) }];
        for _ in 0..40 {
            character = character * matrix(step(&mut layers, 0.03));
            let pose = played(&player, &animation, layers[0].time);
            let world = Vec::from_iter(pose.iter().map(|&model| character * model));
            assert!(distance(&world[1..], &exact(&rig, 0, layers[0].time)[1..], 1.0) < 1e-3, "{parts:?}");
            assert!(
                parts != ALL || (pose[2].translation - Vec3::new(0.55, 1.0, 0.0)).norm() < 1e-3,
                "{}",
                pose[2].translation
            );
        }
    }
}

#[test]
fn four_loops_of_a_quarter_circle_come_home_in_any_steps_and_backwards() {
    let player = Player::new(&scene()).unwrap();
    let animation = extracted(&player, 0, ALL);
    for (count, seconds) in [(1, 4.0), (3, 4.0), (100, 4.0), (7, -4.0), (1, 4e6)] {
        let mut layers = [Layer::new(&animation, 0.3)];
        let motions = Vec::from_iter((0..count).map(|_| step(&mut layers, seconds / f64::from(count))));
        let whole = motions.iter().fold(Affine::IDENTITY, |whole, &motion| whole * matrix(motion));
        let turn: f64 = motions.iter().map(|motion| motion.turn).sum();
        assert!((turn / seconds - TAU / 4.0).abs() < 1e-6 && (layers[0].time - 0.3).abs() < 1e-9, "{turn}");
        assert!(seconds > 10.0 || whole.translation.norm() < 1e-4, "{}", whole.translation);
    }
}

#[test]
fn clips_in_phase_share_a_cycle_and_blend_their_strides() {
    let player = Player::new(&scene()).unwrap();
    let [walk, run] = [1, 2].map(|clip| extracted(&player, clip, ALL));
    let cycle = |animation, time, weight| Layer { weight, in_phase: true, ..Layer::new(animation, time) };
    let mut layers = [cycle(&walk, 0.2, 0.75), cycle(&run, 0.4, 0.25)];
    // A cycle takes 0.875 s and covers 2.25 m.
    let motion = step(&mut layers, 0.875 * 1.1);
    assert!((layers[0].time - 0.3).abs() < 1e-9 && (layers[1].time - 0.15).abs() < 1e-9, "{layers:?}");
    assert!((motion.translation - Vec3::x() * 2.25 * 1.1).norm() < 1e-6, "{motion:?}");
}

#[test]
fn a_layer_moves_the_character_only_as_far_as_it_poses_the_root() {
    let player = Player::new(&scene()).unwrap();
    let ([walk, run], hand) = (
        [1, 2].map(|clip| extracted(&player, clip, ALL)),
        Mask::new(&player, &[0.0, 0.0, 1.0], &[], 0.0).unwrap(),
    );
    for (blend, weight, mask, speed) in [
        (Blend::Mix, 1.0, Some(&hand), 2.0),
        (Blend::Mix, 1.0, None, 4.0),
        (Blend::Override, 0.25, None, 3.0),
        (Blend::Add, 1.0, None, 2.0),
    ] {
        let motion =
            step(&mut [Layer::new(&walk, 0.0), Layer { blend, weight, mask, ..Layer::new(&run, 0.0) }], 0.1);
        assert!((motion.translation.x - 0.1 * speed).abs() < 1e-6, "{blend:?}: {motion:?}");
    }
    assert!(
        advance([Layer::new(&walk, 0.0)].into_iter(), f64::NAN, |_, _| panic!("no time may change")).is_err()
    );
}

fn compile(scene: &Scene, clip: usize) -> myoform_core::Result<(Player, Animation)> {
    let player = Player::new(scene)?;
    Animation::new(&player, scene, clip, &Options { root_motion: ALL, ..Options::default() })
        .map(|animation| (player, animation))
}

/// The straight clip, with the hips turned by a rotation vector that depends on the phase.
fn turning(turn: impl Fn(f64) -> Vec3) -> Scene {
    let keys = Vec::from_iter(
        (0..=40)
            .map(|key| <[f32; 4]>::from(Quat::from_scaled_axis(turn(f64::from(key) / 40.0)).coords.cast())),
    );
    let mut scene = scene();
    scene.clips[1].channels.push(channel(Target::Quaternion(1), 1.0, &keys));
    scene
}

#[test]
fn a_stance_a_sway_and_a_somersault_stay_in_the_pose_and_the_walk_goes_straight() {
    let swaying = turning(|phase| Vec3::z() * (1.0 + 0.2 * (TAU * phase).cos()));
    for scene in [swaying, turning(|phase| Vec3::new(0.02, 1.0, 0.05).normalize() * TAU * phase)] {
        let (player, animation) = compile(&scene, 1).unwrap();
        let mut layers = [Layer::new(&animation, 0.4)];
        let whole = (0..60).fold(Affine::IDENTITY, |whole, _| whole * matrix(step(&mut layers, 1.0 / 60.0)));
        assert!((whole.translation - Vec3::x() * 2.0).norm() < 0.01, "{}", whole.translation);
        let (found, expected) =
            (played(&player, &animation, 0.5)[1], exact(&Rig::new(&scene).unwrap(), 1, 0.5)[1]);
        assert!(found.orientation().angle_to(&expected.orientation()) < 0.01);
    }
}

#[test]
fn a_clip_that_moves_only_a_part_has_no_root_and_does_not_stop_a_walk() {
    let mut scene = scene();
    scene.clips[0].channels =
        vec![channel(Target::Translation(2), 1.0, &[[50.0, 0.0, 0.0], [50.0, 20.0, 0.0]])];
    let (player, wave) = compile(&scene, 0).unwrap();
    let (walk, hand) = (extracted(&player, 1, ALL), Mask::new(&player, &[0.0, 0.0, 1.0], &[], 0.0).unwrap());
    let motion = step(
        &mut [
            Layer::new(&walk, 0.0),
            Layer { blend: Blend::Override, mask: Some(&hand), ..Layer::new(&wave, 0.0) },
        ],
        0.1,
    );
    assert!(wave.root_node().is_none() && (motion.translation.x - 0.2).abs() < 1e-6, "{motion:?}");
}

#[test]
fn a_foot_that_travels_by_itself_stays_with_the_hips() {
    let mut scene = scene();
    scene.nodes.push(Node::joint("foot", Some(0), Vec3::z() * 90.0));
    scene.nodes.push(Node::joint("head", Some(1), Vec3::z() * 70.0));
    scene.clips[1].channels.push(channel(
        Target::Translation(3),
        1.0,
        &[[0.0, 0.0, 90.0], [200.0, 0.0, 90.0]],
    ));
    let (player, animation) = compile(&scene, 1).unwrap();
    assert!((played(&player, &animation, 0.7)[3].translation - Vec3::y() * 0.9).norm() < 1e-5);
}

#[test]
fn a_heading_that_an_uneven_scale_would_shear_is_refused() {
    let mut scene = scene();
    scene.nodes[0].transform.scale.x *= 1.2;
    assert!(compile(&scene, 0).unwrap_err().cause.contains("uneven scale"));
}
