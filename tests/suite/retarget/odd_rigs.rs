//! Hierarchies and names that game rigs and exporters have, in recognition, retargeting and IK.

use myoform_core::Backend;
use myoform_core::ik::{Goal, Handle, Method};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::skeleton::{Node, NodeKind};
use myoform_tools::humanoid::recognise;
use myoform_tools::ik_setup::propose;

use super::figure::{Build, PLAIN, UNREAL};
use super::variants::{self, add, insert, stored};
use super::{play, unclean};

const METRES: Build = Build { names: UNREAL, scale: [1.0, 1.0], ..PLAIN };

fn part(scene: &Scene, name: &str) -> Option<usize> {
    recognise(scene).unwrap().unwrap().parts.into_iter().find(|part| part.0 == name).map(|part| part.1)
}

/// How far every node moves when `node` is sent by `offset`, under the proposed set-up.
fn sent(scene: &Scene, method: Method, node: usize, offset: Vec3) -> myoform_core::Result<Vec<Vec3>> {
    let mut scene = Scene { ik: propose(scene)?.setup, ..scene.clone() };
    (scene.ik.method, scene.ik.handles) = (method, vec![Handle::at(node)]);
    let (rig, rest) = (Rig::new(&scene)?, stored(&scene));
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    pose.goals[0] = Goal::at(rest[node].translation + offset);
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default())?;
    let moved = |(now, rest): (&Affine, &Affine)| now.translation - rest.translation;
    Ok(instance.world_matrices().iter().zip(&rest).map(moved).collect())
}

#[test]
fn a_lone_palm_is_the_wrist_and_no_finger_ever_is() {
    let names = "Shoulder.* UpperArm.* LowerArm.* Palm.* MiddleHand.* Fingers.* Tip.* UpperLeg.* LowerLeg.* Foot.* Toe.*";
    let mut scene = Build { names: (names, ["L", "R"]), ..METRES }.scene();
    assert_eq!(part(&scene, "leftHand"), Some(METRES.limb(0, 3)));

    // With a palm bone for each finger, and no wrist, they all stay with the forearm.
    for (side, letter) in ["L", "R"].into_iter().enumerate() {
        for (at, name) in ["PalmR", "Ring1", "Ring2", "Ring3"].into_iter().enumerate() {
            scene.nodes[METRES.limb(side, 3 + at)].name = format!("{name}.{letter}");
        }
        scene
            .nodes
            .push(Node { name: format!("PalmT.{letter}"), ..scene.nodes[METRES.limb(side, 3)].clone() });
    }
    assert_eq!([part(&scene, "leftLowerArm"), part(&scene, "leftHand")], [Some(METRES.limb(0, 2)), None]);
}

#[test]
fn a_buttock_is_no_thigh_and_a_filler_is_no_finger_joint() {
    let names = "*collar *shoulder *elbow *hand *thumb finger1-2.* finger1-3.* *hip *knee *foot *toe";
    let mut scene = Build { names: (names, ["l", "r"]), ..METRES }.scene();
    for (side, letter) in ["l", "r"].into_iter().enumerate() {
        insert(&mut scene, &format!("{letter}buttock"), METRES.limb(side, 7), 0.9);
        insert(&mut scene, &format!("__{letter}thumb"), METRES.limb(side, 4), 0.5);
    }
    let found = ["leftUpperLeg", "leftThumbMetacarpal", "leftThumbDistal"].map(|name| part(&scene, name));
    assert_eq!(found, [7, 4, 6].map(|at| Some(METRES.limb(0, at))));
}

#[test]
fn arms_that_hang_from_the_hips_follow_the_chest() {
    let (plain, mut scene) = (METRES.scene(), METRES.scene());
    [0, 1].into_iter().for_each(|side| variants::reparent(&mut scene, METRES.limb(side, 0), Some(0)));
    assert_eq!(part(&scene, "chest"), Some(METRES.chest()));
    let found = play(&scene, &unclean(&scene, &plain, Vec::new()).unwrap().0);
    for (found, truth) in found.iter().zip(play(&plain, &plain.clips[0])) {
        for joint in [METRES.chest() + 2, METRES.limb(0, 3), METRES.limb(1, 3)] {
            let [found, truth] = [found, &truth].map(|world| world[joint].translation - world[0].translation);
            assert!((found - truth).norm() < 1e-3, "{found} {truth}");
        }
    }
}

#[test]
fn a_skeleton_that_is_only_ever_on_all_fours_is_an_animal_if_it_has_a_tail() {
    let turn = |joint: usize, _| match joint.checked_sub(METRES.limb(0, 0)) {
        None => Vec3::x() * 1.57 * f64::from(joint == 0),
        Some(1) => Vec3::y() * -1.57,
        Some(12) => Vec3::y() * 1.57,
        Some(7 | 18) => Vec3::x() * -1.57,
        _ => Vec3::zeros(),
    };
    let mut scene = METRES.performing(9, turn, |_| Vec3::y());
    // As in many a BVH, the stored pose is no pose.
    scene.nodes.iter_mut().for_each(|node| node.transform.rotation.set(Default::default()));
    assert!(recognise(&scene).unwrap().is_some());
    add(&mut scene, "tail", Some(0), Vec3::x());
    assert!(recognise(&scene).unwrap().is_none());
}

#[test]
fn a_skeleton_that_never_stands_is_an_animal_if_it_has_four_legs() {
    let mut scene = METRES.performing(9, |_, _| Vec3::zeros(), |_| Vec3::y());
    scene.clips.clear();
    // Its legs point sideways, as a crab's do.
    for (side, angle) in [1.57, -1.57].into_iter().enumerate() {
        let thigh = METRES.limb(side, 7);
        let world = stored(&scene);
        let turned = Quat::from_scaled_axis(Vec3::z() * angle) * world[thigh].orientation();
        scene.nodes[thigh].transform.rotation.set(world[0].orientation().inverse() * turned);
    }
    assert!(recognise(&scene).unwrap().is_some());
    for (side, x) in [("l", 0.3), ("r", -0.3)] {
        (1..=3).fold(0, |above, at| add(&mut scene, &format!("leg_{at}_{side}"), Some(above), Vec3::x() * x));
    }
    assert!(recognise(&scene).unwrap().is_none());
}

/// Asserts that `motion` plays on `character` as the plain figure's own clip does on that.
fn assert_plays_plainly(character: &Scene, motion: &Scene) {
    let plain = METRES.scene();
    let found = play(character, &unclean(character, motion, Vec::new()).unwrap().0);
    for (found, truth) in found.iter().zip(play(&plain, &plain.clips[0])) {
        for joint in [2, 3, 8, 9].map(|part| METRES.limb(0, part)) {
            let [found, truth] = [found, &truth].map(|world| world[joint].translation - world[0].translation);
            assert!((found - truth).norm() < 1e-3, "{joint}: {found} {truth}");
        }
    }
}

#[test]
fn a_take_whose_skin_marks_only_the_head_has_its_whole_body() {
    let mut motion = METRES.scene();
    for (index, node) in motion.nodes.iter_mut().enumerate() {
        if !(METRES.chest()..=METRES.chest() + 2).contains(&index) {
            node.kind = NodeKind::Other;
        }
    }
    assert_plays_plainly(&Build { seed: 2, ..METRES }.scene(), &motion);
}

#[test]
fn a_bone_without_weights_is_a_limbs_though_no_skin_lists_it_and_a_group_is_not() {
    let mut scene = Scene { clips: Vec::new(), ..METRES.scene() };
    let group = insert(&mut scene, "upperarm_offset_r", METRES.limb(1, 1), 1.0);
    for node in [group, METRES.limb(0, 1), METRES.limb(0, 7), METRES.limb(1, 7)] {
        scene.nodes[node].kind = NodeKind::Other;
    }
    let found = ["leftUpperArm", "rightUpperArm", "rightUpperLeg"].map(|name| part(&scene, name));
    assert_eq!(found, [METRES.limb(0, 1), METRES.limb(1, 1), METRES.limb(1, 7)].map(Some));
    assert_plays_plainly(&scene, &METRES.scene());
}

#[test]
fn without_toes_the_skin_of_the_feet_overrules_mirrored_names() {
    for letters in [["l", "r"], ["r", "l"]] {
        let mut scene = Scene { clips: Vec::new(), ..Build { names: (UNREAL.0, letters), ..METRES }.scene() };
        let world = stored(&scene);
        for ankle in [0, 1].map(|side| METRES.limb(side, 9)) {
            scene.nodes[ankle + 1].kind = NodeKind::Other;
            let to_ankle = world[ankle].orientation().inverse();
            let points = [-0.05, 0.2].map(|z| (to_ankle * Vec3::new(0.0, -0.08, z)).cast().into()).into();
            scene.meshes.push(Mesh { points, attachment: Attachment::Node(ankle), ..Mesh::default() });
        }
        assert_eq!(part(&scene, "leftFoot"), Some(METRES.limb(0, 9)));
        assert_plays_plainly(&scene, &METRES.scene());
    }
}

#[test]
fn a_pointer_is_an_index_finger() {
    let mut scene = METRES.scene();
    scene.nodes.iter_mut().for_each(|node| node.name = node.name.replace("index", "handPointer"));
    assert_eq!(part(&scene, "leftIndexDistal"), Some(METRES.limb(0, 6)));
}

#[test]
fn ik_bones_beside_the_hips_do_not_set_the_hips_free() {
    let mut scene = METRES.scene();
    let root = variants::add_root(&mut scene);
    add(&mut scene, "ik_foot_root", Some(root), Vec3::zeros());
    let (foot, offset) = (METRES.limb(0, 9), Vec3::new(0.1, 0.3, 0.2));
    let moves = sent(&scene, Method::Constrained, foot, offset).unwrap();
    assert!((moves[foot] - offset).norm() < 1e-3);
    assert!([METRES.chest() + 2, METRES.limb(1, 9)].iter().all(|&node| moves[node].norm() < 1e-9));
}

#[test]
fn a_body_with_loose_feet_keeps_its_limits_and_is_not_thrown_by_a_goal_on_one() {
    let mut scene = METRES.scene();
    let root = variants::add_root(&mut scene);
    scene.nodes[root].parent = Some(add(&mut scene, "Armature", None, Vec3::zeros()));
    [0, 1].into_iter().for_each(|side| variants::reparent(&mut scene, METRES.limb(side, 9), Some(root)));
    let handles: Vec<_> = propose(&scene).unwrap().setup.handles.iter().map(|handle| handle.node).collect();
    assert_eq!(handles, [METRES.limb(0, 3), METRES.limb(1, 3), METRES.chest() + 2]);

    let moves = sent(&scene, Method::Constrained, METRES.limb(0, 3), Vec3::x() * -0.2).unwrap();
    assert!(moves[METRES.limb(0, 2)].z < -0.1 && moves[METRES.limb(0, 8)].norm() < 1e-9, "{moves:?}");
    let refusal = sent(&scene, Method::TwoBone, METRES.limb(0, 9), Vec3::y() * 0.3).unwrap_err();
    assert!(refusal.to_string().contains("must not be the root"), "{refusal}");
}
