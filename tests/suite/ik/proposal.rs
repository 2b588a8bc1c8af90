//! The automatic set-up, judged on skin and on real motion rather than on its own spheres.

use myoform_core::Backend;
use myoform_core::ik::{self, Goal, Handle, Limits, Method, Mode, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::skeleton::Node;
use myoform_formats::Disk;
use myoform_tests::data;

use super::largest_turn;

/// The names of hips, two vertebrae, neck, head, clavicle, arm, forearm, hand, thigh, shin and foot.
const CONVENTIONS: [(&str, [&str; 2]); 4] = [
    ("Hips LowerBack Spine Neck Head #Shoulder #Arm #ForeArm #Hand #UpLeg #Leg #Foot", ["Left", "Right"]),
    (
        "mixamorig:Hips mixamorig:Spine mixamorig:Spine1 mixamorig:Neck mixamorig:Head mixamorig:#Shoulder \
         mixamorig:#Arm mixamorig:#ForeArm mixamorig:#Hand mixamorig:#UpLeg mixamorig:#Leg mixamorig:#Foot",
        ["Left", "Right"],
    ),
    (
        "pelvis spine_01 spine_02 neck_01 head clavicle_# upperarm_# lowerarm_# hand_# thigh_# calf_# foot_#",
        ["l", "r"],
    ),
    (
        "DEF-spine DEF-spine.001 DEF-spine.003 DEF-spine.004 DEF-spine.006 DEF-shoulder.# DEF-upper_arm.# \
         DEF-forearm.# DEF-hand.# DEF-thigh.# DEF-shin.# DEF-foot.#",
        ["L", "R"],
    ),
];

/// A T-pose facing +z under a root that turns it by `facing`, with arbitrary axes on every joint.
fn t_pose((names, sides): (&str, [&str; 2]), facing: Quat) -> Scene {
    let names: Vec<_> = names.split_whitespace().collect();
    let mut joints = vec![("root".to_owned(), None, Vec3::zeros())];
    joints.extend(
        [0.95, 0.15, 0.2, 0.2, 0.1]
            .iter()
            .enumerate()
            .map(|(index, &y)| (names[index].into(), Some(index), Vec3::y() * y)),
    );
    for (side, x) in sides.into_iter().zip([1.0, -1.0]) {
        let bones =
            [[0.03, 0.15], [0.15, 0.0], [0.28, 0.0], [0.26, 0.0], [0.1, -0.05], [0.0, -0.42], [0.0, -0.42]];
        for (index, [out, up]) in bones.into_iter().enumerate() {
            let parent =
                [(0, 3), (4, 1)].iter().find(|top| top.0 == index).map_or(joints.len() - 1, |top| top.1);
            joints.push((names[5 + index].replace('#', side), Some(parent), Vec3::new(x * out, up, 0.0)));
        }
    }
    let axes = |node: usize| Quat::from_scaled_axis(Vec3::new(node as f64, 1.0, -0.3 * node as f64));
    let nodes = joints.into_iter().enumerate().map(|(index, (name, parent, offset))| {
        let undo = parent.map_or(facing, |parent| axes(parent).inverse());
        let mut node = Node::joint(name, parent, undo * offset);
        node.pre_rotation = Quat::from_scaled_axis(Vec3::y() * 0.4);
        node.transform.rotation.set(node.pre_rotation.inverse() * undo * axes(index));
        node
    });
    Scene { nodes: nodes.collect(), ..Scene::default() }
}

fn evaluate(scene: &Scene, pose: impl FnOnce(&Rig, &mut Pose)) -> (Instance, Vec<MeshOutput>) {
    let rig = Rig::new(scene).unwrap();
    let (mut input, mut instance, mut outputs) = (rig.pose(), rig.instance(), rig.outputs());
    pose(&rig, &mut input);
    rig.evaluate(&input, &mut instance, &mut outputs, &Backend::default()).unwrap();
    (instance, outputs)
}

#[test]
fn each_convention_gets_knees_and_elbows_that_fold_the_right_way() {
    let facing = Quat::from_scaled_axis(Vec3::new(1.2, 0.5, -0.4));
    for convention in CONVENTIONS {
        let mut scene = t_pose(convention, facing);
        let proposal = myoform_tools::ik_setup::propose(&scene).unwrap();
        assert!(proposal.is_humanoid && proposal.coverage.is_none(), "{convention:?}");
        scene.ik = proposal.setup;
        assert_eq!(scene.ik.handles.iter().map(|handle| handle.node).collect::<Vec<_>>(), [9, 16, 12, 19, 5]);
        assert_eq!(scene.ik.joints.iter().filter(|joint| joint.limits != Limits::Free).count(), 18);
        let (at_rest, _) = evaluate(&scene, |_, pose| pose.push_out = true);
        assert!(at_rest.locals().iter().zip(&scene.nodes).all(|(local, node)| *local == node.transform));

        // Each goal lies on its limb's own axis.
        let goals = [[0.55, 1.45, 0.0], [-0.55, 1.45, 0.0], [0.1, 0.3, 0.0], [-0.1, 0.3, 0.0]];
        for (method, mode) in [
            (Method::Constrained, Mode::Cold),
            (Method::Constrained, Mode::Live),
            (Method::TwoBone, Mode::Cold),
        ] {
            scene.ik.method = method;
            let (posed, _) = evaluate(&scene, |_, pose| {
                pose.goals[..4].copy_from_slice(&goals.map(|goal| Goal::at(facing * Vec3::from(goal))));
                pose.ik_mode = mode;
            });
            assert_eq!(posed.ik_outcome().status, Status::Reached);
            let forward = |node: usize| (facing.inverse() * posed.world_matrices()[node].translation).z;
            assert!(forward(8) < -0.1 && forward(15) < -0.1, "{convention:?}, {method:?}, {mode:?}: elbows");
            assert!(forward(11) > 0.1 && forward(18) > 0.1, "{convention:?}, {method:?}, {mode:?}: knees");
        }
    }
}

#[test]
fn a_skeleton_that_lacks_a_limb_is_no_humanoid() {
    let mut scene = t_pose(CONVENTIONS[0], Quat::identity());
    scene.nodes.truncate(17);
    let proposal = myoform_tools::ik_setup::propose(&scene).unwrap();
    assert!(!proposal.is_humanoid && proposal.setup.joints.is_empty());
}

#[test]
fn spheres_fill_a_capsule_of_either_winding_under_a_scaled_joint() {
    for flipped in [false, true] {
        let mut mesh = Mesh { attachment: Attachment::Node(0), ..Mesh::default() };
        for ring in 0..=33_u32 {
            let (radius, height) = (f64::from(ring - ring / 17) * std::f64::consts::PI / 32.0).sin_cos();
            let centre = if ring < 17 { 3.0 } else { -3.0 };
            for spoke in 0..32 {
                let (sin, cos) = (f64::from(spoke) * std::f64::consts::TAU / 32.0).sin_cos();
                mesh.points.push([radius * cos, height + centre, radius * sin].map(|x| x as f32));
                let (here, next) = (32 * ring + spoke, 32 * ring + (spoke + 1) % 32);
                if ring < 33 {
                    mesh.faces.push(if flipped {
                        [here, here + 32, next + 32, next]
                    } else {
                        [here, next, next + 32, here + 32]
                    });
                }
            }
        }
        let mut node = Node::joint("bone", None, Vec3::x() * 5.0);
        node.transform.scale *= 10.0;
        let proposal = myoform_tools::ik_setup::propose(&Scene {
            nodes: vec![node],
            meshes: vec![mesh],
            ..Scene::default()
        })
        .unwrap();
        let (spheres, coverage) = (proposal.setup.spheres, proposal.coverage.unwrap());
        assert!(spheres.len() < 16 && coverage.share > 0.99 && coverage.widest_gap < 1.0, "{coverage:?}");
        for sphere in spheres {
            assert!(sphere.offset.xz().norm() < 0.05 && (sphere.radius - 1.03).abs() < 0.05, "{sphere:?}");
        }
    }
}

#[test]
fn captured_motion_folds_about_the_proposed_hinges_and_is_not_limited() {
    let Some(folder) = data::external("data") else { return };
    let takes = ["cmu_12_01_walk", "freebvh", "lafan_walk4_subject1", "threejs_pirouette", "bandai_walk"];
    // It stands only in its bind pose.
    let runner = "fbx/maya_kenney_character_7700_binary.fbx".to_owned();
    for name in takes.map(|take| format!("bvh/{take}.bvh")).into_iter().chain([runner]) {
        let mut scene = myoform_formats::load(&folder.join(&name), &Disk).unwrap().content;
        let proposal = myoform_tools::ik_setup::propose(&scene).unwrap();
        assert!(proposal.is_humanoid, "{name}");
        // The hinges are right if the motion folds knees and elbows about them, and forwards.
        let rig = Rig::new(&scene).unwrap();
        let mut pose = rig.pose();
        for joint in proposal.setup.joints.iter().filter(|joint| joint.pre_bend[1] > 0.0) {
            let (mut along, mut across) = (0.0, 0.0);
            for frame in 0..scene.clips[0].frame_count() {
                rig.sample(0, scene.clips[0].time_of_frame(frame), &mut pose).unwrap();
                let angles = joint.angles(&pose.nodes[joint.node].rotation);
                (along, across) = (along + angles.y, across + angles.z.abs());
            }
            assert!(across < 0.3 * along, "{name}, {}", scene.nodes[joint.node].name);
        }
        scene.ik = ik::Setup { spheres: Vec::new(), ..proposal.setup };
        let clip = &scene.clips[0];
        for frame in [1, 2, 3].map(|quarter| clip.frame_count() * quarter / 4) {
            let [free, limited] = [false, true].map(|push_out| {
                let pose = |rig: &Rig, pose: &mut Pose| {
                    rig.sample(0, clip.time_of_frame(frame), pose).unwrap();
                    pose.push_out = push_out;
                };
                evaluate(&scene, pose).0.locals().to_vec()
            });
            assert!(largest_turn(&free, &limited) < 1e-6, "{name}, frame {frame}");
        }
    }
}

/// How deep the left arm, from the middle of its upper bone on, lies under the skin of the trunk and the head.
fn depth_of_arm(scene: &Scene, goal: Vec3, mode: Mode) -> f64 {
    let node = |name: &str| scene.nodes.iter().position(|node| node.name == name).unwrap();
    let mut scene = Scene { clips: Vec::new(), ..scene.clone() };
    scene.ik.handles = vec![Handle::at(node("LeftHand"))];
    scene.meshes[0].derive_missing_normals().unwrap();
    let (posed, outputs) = evaluate(&scene, |_, pose| (pose.goals[0], pose.ik_mode) = (Goal::at(goal), mode));
    assert_eq!(posed.ik_outcome().status, Status::Reached, "{goal:?}, {mode:?}");

    // At rest the arms stand well clear of the trunk, so a vertex's place tells which it belongs to.
    let widen = |xyz: &[f32; 3]| Vec3::from(xyz.map(f64::from));
    let vertices = scene.meshes[0].points.iter().zip(outputs[0].points.iter().zip(&outputs[0].normals));
    let part = |is_in: fn(&[f32; 3]) -> bool| -> Vec<_> {
        vertices
            .clone()
            .filter(|(rest, _)| is_in(rest))
            .map(|(_, (point, normal))| (widen(point), widen(normal)))
            .collect()
    };
    let (arm, trunk) =
        (part(|[x, y, _]| *x > 0.25 && *y > 0.8), part(|[x, y, _]| *x < 0.15 && (0.7..1.45).contains(y)));
    let depth = |(point, _): &(Vec3, Vec3)| {
        let distance = |skin: &&(Vec3, Vec3)| (skin.0 - point).norm_squared();
        let (skin, normal) = trunk.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
        // Past the trunk's cut edges, the nearest skin is beside the point rather than above it.
        Some((skin - point).dot(normal)).filter(|depth| *depth > 0.5 * (skin - point).norm()).unwrap_or(0.0)
    };
    arm.iter().map(depth).fold(0.0, f64::max)
}

#[test]
fn a_hand_goes_around_the_skinned_torso() {
    let Some(path) = data::external("data/gltf/makehuman_arkit52.glb") else { return };
    let mut scene = myoform_formats::load(&path, &Disk).unwrap().content;
    let proposal = myoform_tools::ik_setup::propose(&scene).unwrap();
    let coverage = proposal.coverage.unwrap();
    // These are the figures of `docs/ik.md`, to the last digit that it gives.
    assert_eq!(proposal.setup.spheres.len(), 197);
    assert!(coverage.share > 0.9735 && coverage.tolerance < 0.0095, "{coverage:?}");
    assert!(coverage.widest_gap < 0.0265 && coverage.bulge < 0.0045, "{coverage:?}");
    scene.ik = proposal.setup;
    let (at_rest, _) = evaluate(&scene, |_, pose| pose.push_out = true);
    assert!(at_rest.locals().iter().zip(&scene.nodes).all(|(local, node)| *local == node.transform));

    let mut blind = scene.clone();
    blind.ik.spheres.clear();
    for (place, goal, blind_depth) in [
        ("opposite shoulder", Vec3::new(-0.13, 1.33, 0.1), 0.09),
        ("back", Vec3::new(-0.12, 1.2, -0.11), 0.036),
    ] {
        let through = depth_of_arm(&blind, goal, Mode::Cold);
        let around = [Mode::Cold, Mode::Live].map(|mode| depth_of_arm(&scene, goal, mode));
        println!("{place}: {through:.4} without spheres, {around:.4?} with");
        assert!(
            (through - blind_depth).abs() < 5e-4 && around.iter().all(|depth| *depth < 0.0165),
            "{place}: {through}, {around:?}"
        );
    }
}

#[test]
fn live_takes_a_hand_round_to_the_back_without_a_pop_or_a_wrenched_trunk() {
    let Some(path) = data::external("data/gltf/makehuman_arkit52.glb") else { return };
    let mut scene = myoform_formats::load(&path, &Disk).unwrap().content;
    scene.ik = myoform_tools::ik_setup::propose(&scene).unwrap().setup;
    let chest = scene.nodes.iter().position(|node| node.name == "Spine1").unwrap();
    let rig = Rig::new(&scene).unwrap();
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    pose.ik_mode = Mode::Live;
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
    let (upright, hand) = (instance.world_matrices()[chest].linear, scene.ik.handles[0].node);
    let way = [
        instance.world_matrices()[hand].translation,
        Vec3::new(0.4, 1.0, -0.05),
        Vec3::new(0.2, 1.0, -0.2),
        Vec3::new(-0.12, 1.2, -0.15),
    ];
    let goals =
        way.windows(2).flat_map(|leg| (1..=30).map(|step| leg[0].lerp(&leg[1], f64::from(step) / 30.0)));
    for goal in goals {
        let before = instance.locals().to_vec();
        pose.goals[0] = Goal::at(goal);
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
        let (jump, residual) = (largest_turn(&before, instance.locals()), instance.ik_outcome().residual);
        let lean =
            Quat::from_matrix(&(instance.world_matrices()[chest].linear * upright.transpose())).angle();
        assert!(jump < 0.21 && residual < 1e-3 && lean < 0.11, "at {goal:?}: {jump}, {residual}, {lean}");
    }
}
