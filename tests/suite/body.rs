//! What is recognised of a body: its fingers, and which way is up.

use myoform_core::clip::Clip;
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Node, NodeKind, Skeleton};
use myoform_tools::humanoid::up_direction;
use myoform_tools::retarget::{Options, Retargeter};

/// A Y-up T-pose. Its left hand has one finger, of these nodes, each this far beyond the one before.
fn person(finger: &[(&str, f64)]) -> Scene {
    let mut nodes = vec![Node::joint("Hips", None, Vec3::y())];
    let mut chain = |mut parent: usize, bones: Vec<(String, Vec3)>| {
        for (name, offset) in bones {
            nodes.push(Node::joint(name, Some(parent), offset));
            parent = nodes.len() - 1;
        }
        parent
    };
    let chest = chain(0, vec![("Spine".into(), Vec3::y() * 0.4)]);
    chain(chest, vec![("Head".into(), Vec3::y() * 0.2)]);
    for (side, x) in [("Right", -1.0), ("Left", 1.0)] {
        let limb = |names: [&str; 3], first: Vec3, bone: Vec3| {
            names.into_iter().map(|name| format!("{side}{name}")).zip([first, bone, bone]).collect()
        };
        chain(0, limb(["UpLeg", "Leg", "Foot"], Vec3::x() * 0.1 * x, Vec3::y() * -0.45));
        let wrist = chain(chest, limb(["Arm", "ForeArm", "Hand"], Vec3::x() * 0.2 * x, Vec3::x() * 0.3 * x));
        if side == "Left" {
            chain(wrist, finger.iter().map(|&(name, length)| (name.into(), Vec3::x() * length)).collect());
        }
    }
    Scene { nodes, clips: vec![Clip { end: 0.1, ..Clip::default() }], ..Scene::default() }
}

/// The names of the motion's nodes that a plain three-jointed finger follows.
fn followed(motion: &Scene) -> Vec<&str> {
    let character = person(&[("LeftHandIndex1", 0.09), ("LeftHandIndex2", 0.04), ("LeftHandIndex3", 0.03)]);
    let options = Options { clean: false, ..Options::default() };
    let (_, report) = Retargeter::new(&character).unwrap().retarget(motion, &options).unwrap();
    let fingers = report.map.iter().filter(|[node, _]| character.nodes[*node].name.contains("Index"));
    fingers.map(|[_, from]| motion.nodes[*from].name.as_str()).collect()
}

#[test]
fn a_fingers_three_joints_are_found_under_any_prefix_and_past_a_metacarpal() {
    let fingers: [(&[(&str, f64)], usize); 5] = [
        (&[("CC_Base_L_Index1", 0.09), ("CC_Base_L_Index2", 0.04), ("CC_Base_L_Index3", 0.03)], 0),
        (&[("J_Bip_L_Index1", 0.09), ("J_Bip_L_Index2", 0.04), ("J_Bip_L_Index3", 0.03)], 0),
        // The palm is no longer than the finger's first bone.
        (&[("LeftIndex1", 0.04), ("LeftIndex2", 0.04), ("LeftIndex3", 0.04), ("LeftIndex3_end", 0.03)], 0),
        (
            &[("index_metacarpal_l", 0.06), ("index_01_l", 0.03), ("index_02_l", 0.04), ("index_03_l", 0.03)],
            1,
        ),
        (&[("LeftIndex", 0.02), ("LeftIndex1", 0.07), ("LeftIndex2", 0.04), ("LeftIndex3", 0.03)], 1),
    ];
    for (finger, first) in fingers {
        let expected: Vec<_> = finger[first..first + 3].iter().map(|joint| joint.0).collect();
        assert_eq!(followed(&person(finger)), expected);
    }
    let mut short = person(&[("LeftIndex1", 0.09), ("LeftIndex2", 0.04), ("", 0.03)]);
    short.nodes.last_mut().unwrap().kind = NodeKind::EndSite;
    assert_eq!(followed(&short), [""; 0]);
}

#[test]
fn z_is_up_only_for_a_body_that_stands_along_it() {
    let scene = person(&[]);
    let skeleton = Skeleton::new(&scene.nodes).unwrap();
    let posed = |root_degrees: Vec3, spine_degrees: f64| -> Vec<Affine> {
        let (mut locals, mut world) = (skeleton.stored_pose().to_vec(), skeleton.world_pose());
        let turn = Quat::from_scaled_axis(root_degrees.map(f64::to_radians));
        let lean = Quat::from_scaled_axis(Vec3::x() * spine_degrees.to_radians());
        locals[0].rotation.set(turn);
        locals[1].translation = lean * locals[1].translation;
        skeleton.forward(&locals, &mut world).unwrap();
        world.matrices().into()
    };
    for (root, lean, expected) in [
        (Vec3::zeros(), 0.0, Vec3::y()),
        (Vec3::x() * 90.0, 0.0, Vec3::z()),
        (Vec3::x() * 90.0, 35.0, Vec3::z()),
        (Vec3::x() * -90.0, 0.0, Vec3::y()),
        (Vec3::z() * 90.0, 0.0, Vec3::y()),
        (Vec3::z() * 180.0, 0.0, Vec3::y()),
    ] {
        assert_eq!(up_direction(&scene, vec![posed(root, lean); 3]).unwrap(), expected, "{root:?}, {lean}");
    }
    // With its hips on the floor, it lies along Z.
    let mut lying = posed(Vec3::x() * 90.0, 0.0);
    lying.iter_mut().for_each(|matrix| matrix.translation.y -= 0.9);
    assert_eq!(up_direction(&scene, vec![lying; 3]).unwrap(), Vec3::y());
    // Leaning is no sign of lying down if the skeleton is stored standing along Z.
    let mut z_up = scene.clone();
    z_up.nodes[0].transform.rotation.set(Quat::from_scaled_axis(Vec3::x() * 90_f64.to_radians()));
    assert_eq!(up_direction(&z_up, vec![posed(Vec3::x() * 90.0, 35.0); 3]).unwrap(), Vec3::z());
    // A take that starts by lying along Z, and then stands up.
    let poses = vec![posed(Vec3::x() * 90.0, 0.0), posed(Vec3::x() * 90.0, 0.0), posed(Vec3::zeros(), 0.0)];
    assert_eq!(up_direction(&scene, poses).unwrap(), Vec3::y());
}
