//! One known motion on skeletons that share nothing but their anatomy.

use fastrand::Rng;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::scene::{Axis, Scene};
use myoform_core::skeleton::Node;
use myoform_tests::random;
use myoform_tools::retarget::{Options, Retargeter};

use super::{bone, node, play, unclean};

const FRAMES: usize = 40;
/// The clavicle, the arm, a finger, the leg and the toe. A star stands for the side.
type Names = (&'static str, [&'static str; 2]);
const MIXAMO: Names = (
    "ns:*Shoulder ns:*Arm ns:*ForeArm ns:*Hand ns:*HandIndex1 ns:*HandIndex2 ns:*HandIndex3 ns:*UpLeg ns:*Leg ns:*Foot ns:*ToeBase",
    ["Left", "Right"],
);
const UNREAL: Names = (
    "clavicle_* upperarm_* lowerarm_* hand_* index_01_* index_02_* index_03_* thigh_* calf_* foot_* ball_*",
    ["l", "r"],
);
const RIGIFY: Names = (
    "ORG-shoulder.* DEF-upper_arm.* DEF-forearm.* DEF-hand.* DEF-f_index.01.* DEF-f_index.02.* DEF-f_index.03.* DEF-thigh.* DEF-shin.* DEF-foot.* DEF-toe.*",
    ["L", "R"],
);
const UNKNOWN: Names = ("a* b* c* d* e* f* g* h* i* j* k*", ["0", "1"]);

#[derive(Clone, Copy)]
struct Build {
    names: Names,
    spine: usize,
    /// Radians by which the arms hang in the stored pose.
    droop: f64,
    /// Of the whole, and of the arms beyond that.
    scale: [f64; 2],
    is_z_up: bool,
    /// Every joint gets random axes.
    seed: u64,
}

const PLAIN: Build =
    Build { names: MIXAMO, spine: 3, droop: 0.0, scale: [100.0, 1.0], is_z_up: false, seed: 1 };

impl Build {
    fn turn(&self) -> Quat {
        Quat::from_scaled_axis(Vec3::x() * if self.is_z_up { std::f64::consts::FRAC_PI_2 } else { 0.0 })
    }

    fn chest(&self) -> usize {
        self.spine
    }

    /// `part` counts through [`Names`].
    fn limb(&self, side: usize, part: usize) -> usize {
        self.spine + 3 + 11 * side + part
    }

    /// Its stored pose stands, facing forward. Its clip is the same motion whatever the build.
    fn scene(&self) -> Scene {
        let rng = &mut Rng::with_seed(self.seed);
        let mut joints = vec![("ORG-spine".to_owned(), None, Vec3::y())];
        joints.extend(
            (0..self.spine).map(|at| (format!("back{at}"), Some(at), Vec3::y() * 0.36 / self.spine as f64)),
        );
        joints.push(("neck".into(), Some(self.chest()), Vec3::y() * 0.16));
        joints.push(("head".into(), Some(self.chest() + 1), Vec3::y() * 0.1));
        for (side, x) in [1.0, -1.0].into_iter().enumerate() {
            let arm = |length: f64| [x * length * self.scale[1], 0.0, 0.0];
            let offsets = [
                [x * 0.04, 0.1, 0.0],
                [x * 0.14, 0.0, 0.0],
                arm(0.3),
                arm(0.25),
                arm(0.09),
                arm(0.04),
                arm(0.03),
                [x * 0.1, -0.06, 0.0],
                [0.0, -0.44, 0.0],
                [0.0, -0.42, 0.0],
                [0.0, -0.06, 0.14],
            ];
            for (part, (name, offset)) in self.names.0.split(' ').zip(offsets).enumerate() {
                let parent = [(0, self.chest()), (7, 0)]
                    .iter()
                    .find(|top| top.0 == part)
                    .map_or(joints.len() - 1, |top| top.1);
                joints.push((name.replace('*', self.names.1[side]), Some(parent), offset.into()));
            }
        }
        let axes: Vec<_> = joints.iter().map(|_| random::rotation(rng, 180.0)).collect();
        let above = |joint: usize| joints[joint].1.map_or(self.turn(), |parent| axes[parent].inverse());
        let local = |joint: usize, turn: Vec3| above(joint) * Quat::from_scaled_axis(turn) * axes[joint];
        let mut nodes = Vec::new();
        for (joint, (name, parent, offset)) in joints.iter().enumerate() {
            let mut node = Node::joint(name, *parent, above(joint) * offset * self.scale[0]);
            let side = f64::from(joint == self.limb(1, 1)) - f64::from(joint == self.limb(0, 1));
            node.transform.rotation.set(local(joint, Vec3::z() * side * self.droop));
            nodes.push(node);
        }
        let channel = |target, values| Channel {
            target,
            interpolation: Interpolation::Linear,
            times: Times::Frames(FRAMES),
            values,
        };
        let phases = || (0..FRAMES).map(|frame| frame as f64 * 0.15);
        let mut channels: Vec<_> = (0..joints.len())
            .map(|joint| {
                let keys = phases().flat_map(|phase| {
                    <[f32; 4]>::from(local(joint, self.motion(joint, phase)).coords.cast())
                });
                channel(Target::Quaternion(joint), keys.collect())
            })
            .collect();
        let path = phases().flat_map(|phase| {
            <[f32; 3]>::from((self.turn() * Vec3::new(0.0, 1.0, phase) * self.scale[0]).cast())
        });
        channels.push(channel(Target::Translation(0), path.collect()));
        let clip = Clip { end: (FRAMES - 1) as f64 / 30.0, channels, ..Clip::default() };
        Scene { nodes, clips: vec![clip], ..Scene::default() }
    }

    /// A rotation vector, about the axes of the T-pose.
    fn motion(&self, joint: usize, phase: f64) -> Vec3 {
        let (sin, cos) = phase.sin_cos();
        let Some(place) = joint.checked_sub(self.limb(0, 0)) else {
            let spine = Vec3::x() * 0.3 * sin / self.spine as f64;
            return if joint == 0 {
                Vec3::y() * phase
            } else if joint <= self.chest() {
                spine
            } else {
                Vec3::y() * 0.3 * cos
            };
        };
        let x = if place < 11 { 1.0 } else { -1.0 };
        match place % 11 {
            0 => Vec3::z() * x * 0.1 * sin,
            1 => Vec3::new(0.5 * cos, 0.3 * sin, -x),
            2 => Vec3::y() * -x * (0.8 + 0.5 * sin),
            3 => Vec3::new(0.6 * sin, 0.0, 0.3 * cos),
            4..=6 => Vec3::z() * -x * (0.5 + 0.4 * cos),
            7 => Vec3::x() * x * 0.5 * sin,
            8 => Vec3::x() * (0.6 + 0.4 * cos),
            _ => Vec3::x() * 0.2 * sin,
        }
    }
}

/// The character's own clip is the truth, which the retargeter is not shown.
fn assert_takes(character: Build, motion: &Scene, map: Vec<(usize, Option<usize>)>) {
    let mut scene = character.scene();
    let (truth, first) = (scene.clips.remove(0), motion.clips[0].frame_count() - FRAMES);
    scene.up = character.is_z_up.then_some(Axis::Z);
    let (clip, report) = unclean(&scene, motion, map).unwrap();
    assert_eq!((report.skipped_calibration, clip.frame_count()), (first == 1, FRAMES));
    for (found, truth) in play(&scene, &clip).iter().zip(play(&scene, &truth)) {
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
        assert_takes(character, &Build { seed: 9, ..motion }.scene(), Vec::new());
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
    assert_takes(Build { names: UNREAL, seed: 4, ..PLAIN }, &motion, Vec::new());
}

#[test]
fn unknown_names_are_listed_and_a_map_of_the_limbs_is_enough() {
    let (known, unknown) = (PLAIN.scene(), Build { names: UNKNOWN, seed: 5, ..PLAIN }.scene());
    let message = unclean(&known, &unknown, Vec::new()).unwrap_err().to_string();
    assert!(
        ["\"ns:LeftForeArm\"", "\"k1\"", "is a humanoid", "no arms and legs"]
            .iter()
            .all(|words| message.contains(words))
    );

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
fn a_creature_takes_its_own_kinds_motion_at_another_size() {
    let build = Build { names: UNKNOWN, ..PLAIN };
    let (mut small, large) = (Build { scale: [1.0, 1.0], seed: 6, ..build }.scene(), build.scene());
    let truth = small.clips.remove(0);
    let (clip, report) = Retargeter::new(&small).unwrap().retarget(&large, &Options::default()).unwrap();
    assert!(report.quality.is_none() && (report.scale - 0.01).abs() < 1e-9);
    for (found, truth) in play(&small, &clip).concat().iter().zip(play(&small, &truth).concat()) {
        assert!((found.translation - truth.translation).norm() < 1e-5);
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
