//! One known motion on skeletons that share nothing but their anatomy.

use fastrand::Rng;
use myoform_core::clip::{Channel, Target, Times};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::scene::{Attachment, Axis, Scene};
use myoform_core::skeleton::{Node, NodeKind};
use myoform_tests::random;
use myoform_tools::humanoid::{Basis, RestPose, recognise};
use myoform_tools::retarget::{FirstFrame, Options, Retargeter};

use super::figure::{Build, FRAMES, MIXAMO, OTHERS, PLAIN, RIGIFY, UNKNOWN, UNREAL};
use super::variants::{self, Skin};
use super::{bone, node, play, unclean};

/// The character's own clip is the truth, which the retargeter is not shown. `vary` may add nodes after the build's.
fn assert_takes(character: Build, vary: impl FnOnce(&mut Scene), motion: &Scene) {
    let mut plain = character.scene();
    let (truth, first) = (plain.clips.remove(0), motion.clips[0].frame_count() - FRAMES);
    plain.up = character.is_z_up.then_some(Axis::Z);
    let mut scene = plain.clone();
    vary(&mut scene);
    let (clip, report) = unclean(&scene, motion, Vec::new()).unwrap();
    assert_eq!((report.skipped_calibration, clip.frame_count()), (first == 1, FRAMES));
    for (found, truth) in play(&scene, &clip).iter().zip(play(&plain, &truth)) {
        for (joint, (found, truth)) in found.iter().zip(&truth).enumerate() {
            let is_between = (1..character.chest()).contains(&joint);
            let (angle, name) =
                (found.orientation().angle_to(&truth.orientation()), &scene.nodes[joint].name);
            assert!(angle < if is_between { 0.08 } else { 1e-4 }, "{name} is {angle} off");
        }
        let travel =
            character.turn().inverse() * (found[0].translation - truth[0].translation) / character.scale[0];
        assert!(travel.xz().norm() < 1e-4, "{travel}");
    }
}

#[test]
fn every_joint_turns_as_it_should_whatever_the_names_axes_units_spine_and_rest_pose() {
    let builds = [
        PLAIN,
        Build { names: UNREAL, spine: 5, droop: 0.8, scale: [1.0, 1.3], is_z_up: true, seed: 2 },
        Build { names: RIGIFY, spine: 2, droop: 0.4, scale: [0.3, 0.7], is_z_up: false, seed: 3 },
    ];
    for (character, motion) in
        builds.into_iter().flat_map(|character| builds.map(|motion| (character, motion)))
    {
        assert_takes(character, |_| {}, &Build { seed: 9, ..motion }.scene());
    }
}

#[test]
fn a_calibration_frame_stands_in_for_a_zero_pose_that_is_no_pose() {
    let mut motion = PLAIN.scene();
    motion.clips[0].end += 1.0 / 30.0;
    for (node, channel) in motion.nodes.iter_mut().zip(&mut motion.clips[0].channels) {
        channel.values.splice(..0, <[f32; 4]>::from(node.transform.rotation.quaternion().coords.cast()));
        channel.times = Times::Frames(FRAMES + 1);
        node.transform.rotation.set(Quat::identity());
    }
    let path = motion.clips[0].channels.last_mut().unwrap();
    path.values.splice(..0, [0.0, 100.0, 0.0]);
    path.times = Times::Frames(FRAMES + 1);
    assert_takes(Build { names: UNREAL, seed: 4, ..PLAIN }, |_| {}, &motion);

    let character = PLAIN.scene();
    let frames = |motion: &Scene, first_frame| {
        let options = Options { first_frame, clean: false, ..Options::default() };
        Retargeter::new(&character).unwrap().retarget(motion, &options).unwrap().0.frame_count()
    };
    assert_eq!(
        [frames(&motion, FirstFrame::Keep), frames(&character, FirstFrame::Drop)],
        [FRAMES + 1, FRAMES - 1]
    );
    // A take may well start with a jump from a pose that is no rest pose.
    let sudden = PLAIN.performing(
        9,
        |joint, frame| Vec3::x() * f64::from(joint == PLAIN.limb(0, 8) && frame == 0),
        |_| Vec3::y(),
    );
    assert_eq!(frames(&sudden, FirstFrame::Auto), 9);
    // The take after a T-pose may be fast too.
    let swing = |frame: usize| if frame == 0 { 0.0 } else { 1.2 + 0.6 * (frame % 2) as f64 };
    let fast = PLAIN.performing(
        9,
        |joint, frame| Vec3::x() * swing(frame) * f64::from(joint == PLAIN.limb(0, 8)),
        |_| Vec3::y(),
    );
    assert_eq!(frames(&fast, FirstFrame::Auto), 8);
}

#[test]
fn seeded_bodies_of_every_maker_take_the_same_motion() {
    let rng = &mut Rng::with_seed(17);
    let names = [&[MIXAMO, UNREAL, RIGIFY][..], &OTHERS].concat();
    for round in 0..4 * names.len() {
        let [character, motion] = [round % names.len(), rng.usize(..names.len())].map(|at| Build {
            names: names[at],
            spine: rng.usize(2..6),
            droop: random::between(rng, 0.0, 0.9),
            scale: [10_f64.powf(random::between(rng, -1.0, 2.0)), random::between(rng, 0.8, 1.2)],
            is_z_up: rng.bool(),
            seed: rng.u64(..),
        });
        println!("round {round}: {} from {}", character.names.0, motion.names.0);
        let mut source = motion.scene();
        variants::add_extra_joints(&motion, &mut source, rng);
        if rng.u8(..4) == 0 {
            source.nodes.iter_mut().for_each(|node| node.kind = NodeKind::Other);
        }
        let vary = |scene: &mut Scene| {
            variants::add_extra_joints(&character, scene, rng);
            if rng.bool() {
                variants::hang_clavicles_from_neck(&character, scene);
            }
            variants::dress(&character, scene, Skin::ALL[round % Skin::ALL.len()]);
        };
        assert_takes(character, vary, &source);
    }
}

#[test]
fn a_body_without_names_is_known_by_its_shape_and_its_sides_by_its_toes() {
    for (seed, sides) in [(1, ["0", "1"]), (2, ["", ""]), (3, ["_R", "_L"])] {
        let build = Build { names: (UNKNOWN.0, sides), seed, ..PLAIN };
        let mut scene = build.scene();
        variants::add_twist_joints(&build, &mut scene, "");
        let found = recognise(&scene).unwrap().unwrap();
        let part = |name: &str| found.parts.iter().find(|part| part.0 == name).unwrap().1;
        assert_eq!(found.basis, Basis::Shape);
        let parts =
            ["leftUpperArm", "leftLowerArm", "leftHand", "rightUpperLeg", "rightLowerLeg", "rightFoot"];
        assert_eq!(
            parts.map(part),
            [(0, 1), (0, 2), (0, 3), (1, 7), (1, 8), (1, 9)].map(|(side, at)| build.limb(side, at))
        );
        assert!(
            unclean(&scene, &PLAIN.scene(), Vec::new()).unwrap().1.notes[0].contains("by its shape alone")
        );
    }
}

#[test]
fn a_stated_map_overrules_names() {
    let mut scene = PLAIN.scene();
    let parts = [
        "UpperArm",
        "LowerArm",
        "Hand",
        "ThumbMetacarpal",
        "ThumbProximal",
        "ThumbDistal",
        "UpperLeg",
        "LowerLeg",
        "Foot",
    ];
    for (side, word) in ["left", "right"].into_iter().enumerate() {
        scene
            .human_bones
            .extend(parts.iter().zip(1..).map(|(part, at)| (format!("{word}{part}"), PLAIN.limb(side, at))));
    }
    let found = recognise(&scene).unwrap().unwrap();
    assert_eq!(found.basis, Basis::Stated);
    assert!(scene.human_bones.iter().all(|bone| found.parts.contains(bone)), "{:?}", found.parts);
}

#[test]
fn a_character_saved_in_mid_stride_is_measured_in_its_z_up_bind_pose() {
    let vary = |scene: &mut Scene| {
        variants::dress(&PLAIN, scene, Skin::Closed);
        let to_z_up = Affine {
            linear: Build { is_z_up: true, ..PLAIN }.turn().to_rotation_matrix().into_inner(),
            ..Affine::IDENTITY
        };
        let mesh = &mut scene.meshes[0];
        mesh.points.iter_mut().for_each(|point| *point = [point[0], -point[2], point[1]]);
        let Attachment::Skin(skin) = &mut mesh.attachment else { panic!() };
        skin.joints
            .iter_mut()
            .for_each(|joint| joint.inverse_bind = joint.inverse_bind * to_z_up.inverse().unwrap());
        for (node, channel) in scene.nodes.iter_mut().zip(&PLAIN.scene().clips[0].channels) {
            let key = std::array::from_fn(|at| f64::from(channel.values[40 + at]));
            node.transform.rotation.set(myoform_core::math::quat_from_xyzw(key));
        }
        assert_eq!(recognise(scene).unwrap().unwrap().rest_pose, RestPose::Bind);
    };
    assert_takes(PLAIN, vary, &Build { names: UNREAL, seed: 2, ..PLAIN }.scene());
}

#[test]
fn feet_that_hang_from_the_root_and_clothes_on_their_own_skeleton_follow_the_body() {
    let vary = |scene: &mut Scene| {
        [0, 1].into_iter().for_each(|side| variants::reparent(scene, PLAIN.limb(side, 9), None))
    };
    assert_takes(PLAIN, vary, &PLAIN.scene());

    let mut scene = PLAIN.scene();
    let count = scene.nodes.len();
    let copy = |node: &Node| Node {
        name: format!("{}.001", node.name),
        parent: node.parent.map(|parent| parent + count),
        ..node.clone()
    };
    scene.nodes.extend(PLAIN.scene().nodes.iter().map(copy));
    vary(&mut scene);
    variants::reparent(&mut scene, count + PLAIN.limb(0, 9), None);
    variants::reparent(&mut scene, count + PLAIN.limb(1, 9), None);
    let (clip, _) = Retargeter::new(&scene).unwrap().retarget(&PLAIN.scene(), &Options::default()).unwrap();
    for world in play(&scene, &clip) {
        assert!(
            (0..count).all(|node| (world[node].translation - world[node + count].translation).norm() < 1e-2)
        );
        let shin = world[PLAIN.limb(0, 9)].translation - world[PLAIN.limb(0, 8)].translation;
        assert!((shin.norm() - 42.0).abs() < 1e-2);
    }
}

#[test]
fn a_root_bone_takes_the_motions_root_motion() {
    let [mut character, mut motion] = [Build { scale: [80.0, 1.0], seed: 2, ..PLAIN }.scene(), PLAIN.scene()];
    let [own_root, root] = [&mut character, &mut motion].map(variants::add_root);
    let path = motion.clips[0].channels.last_mut().unwrap();
    path.target = Target::Translation(root);
    path.values.iter_mut().skip(1).step_by(3).for_each(|height| *height = 0.0);
    let found = play(&character, &unclean(&character, &motion, Vec::new()).unwrap().0);
    for (found, truth) in found.iter().zip(play(&motion, &motion.clips[0])) {
        assert!((found[own_root].translation - 0.8 * truth[root].translation).norm() < 1e-3);
        assert!((found[0].translation - 0.8 * truth[0].translation).xz().norm() < 1e-3);
    }
}

#[test]
fn what_cannot_be_matched_is_listed_and_a_map_of_the_limbs_is_enough() {
    let (known, mut unknown) = (PLAIN.scene(), Build { names: UNKNOWN, seed: 5, ..PLAIN }.scene());
    // Its thighs never hang, so its shape says nothing either.
    for thigh in [0, 1].map(|side| PLAIN.limb(side, 7)) {
        let stored = unknown.nodes[thigh].transform.rotation.quaternion();
        let axis = play(&unknown, &Default::default())[0][thigh].orientation().inverse() * Vec3::x();
        unknown.nodes[thigh].transform.rotation.set(stored * Quat::from_scaled_axis(axis * -1.6));
        unknown.clips[0].channels.retain(|channel| channel.target != Target::Quaternion(thigh));
    }
    let message = unclean(&known, &unknown, Vec::new()).unwrap_err().to_string();
    let words = ["\"ns:LeftForeArm\"", "\"k1\"", "is a humanoid", "no arms and legs"];
    assert!(words.iter().all(|words| message.contains(words)), "{message}");

    let limbs = [0, 1].into_iter().flat_map(|side| [1, 2, 3, 7, 8, 9].map(|part| PLAIN.limb(side, part)));
    let map: Vec<_> = limbs.map(|joint| (joint, Some(joint))).collect();
    for (character, motion) in [(&known, &unknown), (&unknown, &known)] {
        let found = play(character, &unclean(character, motion, map.clone()).unwrap().0);
        let forearm = |world: &[Affine]| bone(world, PLAIN.limb(1, 2), PLAIN.limb(1, 3));
        assert!(
            found
                .iter()
                .zip(play(motion, &motion.clips[0]))
                .all(|(a, b)| forearm(a).angle(&forearm(&b)) < 1e-4)
        );
    }
}

#[test]
fn the_map_can_hold_a_joint_still_and_bad_requests_are_refused() {
    let scene = PLAIN.scene();
    let head = node(&scene, "head");
    let (clip, report) = unclean(&scene, &scene, vec![(head, None)]).unwrap();
    assert!(report.map.iter().all(|pair| pair[0] != head) && report.map.len() == scene.nodes.len() - 1);
    assert!(clip.channels.iter().all(|channel| channel.target != Target::Quaternion(head)));
    assert!(unclean(&scene, &scene, vec![(head, Some(999))]).unwrap_err().to_string().contains("node 999"));
    let absent =
        Retargeter::new(&scene).unwrap().retarget(&scene, &Options { clip: 1, ..Options::default() });
    assert!(absent.unwrap_err().to_string().contains("clip 1"));
}

#[test]
fn rigifys_deforming_spine_follows_the_one_that_carries_the_limbs() {
    let mut character = Build { names: RIGIFY, ..PLAIN }.scene();
    character.nodes.push(Node { name: "DEF-spine".into(), ..character.nodes[0].clone() });
    let (clip, _) =
        Retargeter::new(&character).unwrap().retarget(&PLAIN.scene(), &Options::default()).unwrap();
    for world in play(&character, &clip) {
        let copy = world[world.len() - 1];
        assert!(
            (copy.translation - world[0].translation).norm() < 1e-3
                && (copy.linear - world[0].linear).amax() < 1e-6
        );
    }
}

#[test]
fn short_still_and_collapsed_motions_give_a_clip_or_an_error() {
    let (character, rng) = (PLAIN.scene(), &mut Rng::with_seed(7));
    let retargeter = Retargeter::new(&character).unwrap();
    let mut taken = 0;
    for _ in 0..60 {
        let mut motion = PLAIN.scene();
        motion.clips[0].end = f64::from(rng.u8(..4)) / 30.0;
        motion.clips[0].channels.retain(|_| rng.bool());
        for node in motion.nodes.iter_mut().filter(|_| rng.u8(..4) == 0) {
            node.transform.translation = Vec3::zeros();
        }
        if let Ok((clip, _)) = retargeter.retarget(&motion, &Options::default()) {
            taken += usize::from(play(&character, &clip).concat().iter().all(Affine::is_finite));
        }
    }
    assert!(taken > 50, "{taken}");
}

#[test]
fn a_motion_of_the_characters_own_rig_plays_as_it_was_made() {
    // Its elbow bends off the usual hinge, a twist joint turns, and position keys stretch a clavicle.
    let mut scene = PLAIN.performing(
        9,
        |joint, frame| Vec3::z() * f64::from(joint == PLAIN.limb(0, 2)) * 0.1 * frame as f64,
        |_| Vec3::y(),
    );
    variants::add_twist_joints(&PLAIN, &mut scene, "_twist");
    let (arm, channel) = (PLAIN.limb(0, 1), scene.clips[0].channels[0].clone());
    let stretch = (0..9).flat_map(|frame| {
        <[f32; 3]>::from((scene.nodes[arm].transform.translation * (1.0 + 0.1 * f64::from(frame))).cast())
    });
    let twist = [0.1, 0.0, 0.0, 0.995].repeat(9);
    let added =
        [(Target::Translation(arm), stretch.collect()), (Target::Quaternion(scene.nodes.len() - 2), twist)];
    scene.clips[0].channels.extend(added.map(|(target, values)| Channel {
        target,
        values,
        ..channel.clone()
    }));
    let found = play(&scene, &unclean(&scene, &scene, Vec::new()).unwrap().0);
    for (found, truth) in found.concat().iter().zip(play(&scene, &scene.clips[0]).concat()) {
        assert!(
            (found.translation - truth.translation).norm() < 1e-2
                && (found.linear - truth.linear).amax() < 1e-4,
            "{found:?} {truth:?}"
        );
    }
}
