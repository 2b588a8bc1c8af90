//! Generates humanoids that share nothing but their anatomy.

use fastrand::Rng;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Quat, Vec3};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Node;
use myoform_tests::random;

pub const FRAMES: usize = 40;
/// The clavicle, the arm, a finger, the leg and the toe. A star stands for the side.
pub type Names = (&'static str, [&'static str; 2]);
pub const MIXAMO: Names = (
    "ns:*Shoulder ns:*Arm ns:*ForeArm ns:*Hand ns:*HandIndex1 ns:*HandIndex2 ns:*HandIndex3 ns:*UpLeg ns:*Leg ns:*Foot ns:*ToeBase",
    ["Left", "Right"],
);
pub const UNREAL: Names = (
    "clavicle_* upperarm_* lowerarm_* hand_* index_01_* index_02_* index_03_* thigh_* calf_* foot_* ball_*",
    ["l", "r"],
);
pub const RIGIFY: Names = (
    "ORG-shoulder.* DEF-upper_arm.* DEF-forearm.* DEF-hand.* DEF-f_index.01.* DEF-f_index.02.* DEF-f_index.03.* DEF-thigh.* DEF-shin.* DEF-foot.* DEF-toe.*",
    ["L", "R"],
);
/// The conventions of other makers: VRoid, VRChat, MMD, DAZ, Character Creator, Biped, SMPL, MakeHuman, CMU's own
/// skeleton, and Mixamo's in capitals with a converter's numbers.
pub const OTHERS: [Names; 10] = [
    (
        "J_Bip_*_Shoulder J_Bip_*_UpperArm J_Bip_*_LowerArm J_Bip_*_Hand J_Bip_*_Index1 J_Bip_*_Index2 J_Bip_*_Index3 J_Bip_*_UpperLeg J_Bip_*_LowerLeg J_Bip_*_Foot J_Bip_*_ToeBase",
        ["L", "R"],
    ),
    (
        "*_shoulder *_arm *_elbow *_wrist *_index1 *_index2 *_index3 *_leg *_knee *_ankle *_toe",
        ["Left", "Right"],
    ),
    ("*肩 *腕 *ひじ *手首 *人指１ *人指２ *人指３ *足 *ひざ *足首 *つま先", ["左", "右"]),
    ("*Collar *ShldrBend *ForearmBend *Hand *Index1 *Index2 *Index3 *ThighBend *Shin *Foot *Toe", ["l", "r"]),
    (
        "CC_Base_*_Clavicle CC_Base_*_Upperarm CC_Base_*_Forearm CC_Base_*_Hand CC_Base_*_Index1 CC_Base_*_Index2 CC_Base_*_Index3 CC_Base_*_Thigh CC_Base_*_Calf CC_Base_*_Foot CC_Base_*_ToeBase",
        ["L", "R"],
    ),
    (
        "Bip01_*_Clavicle Bip01_*_UpperArm Bip01_*_Forearm Bip01_*_Hand Bip01_*_Index1 Bip01_*_Index2 Bip01_*_Index3 Bip01_*_Thigh Bip01_*_Calf Bip01_*_Foot Bip01_*_Toe0",
        ["L", "R"],
    ),
    (
        "*_collar *_shoulder *_elbow *_wrist *_index1 *_index2 *_index3 *_hip *_knee *_ankle *_foot",
        ["left", "right"],
    ),
    (
        "clavicle.* upperarm01.* lowerarm01.* wrist.* index1.* index2.* index3.* upperleg01.* lowerleg01.* foot.* toe1-1.*",
        ["L", "R"],
    ),
    ("*clavicle *humerus *radius *wrist *index1 *index2 *index3 *femur *tibia *foot *toes", ["l", "r"]),
    (
        "*SHOULDER_07 *ARM_08 *FOREARM_09 *HAND_010 *HANDINDEX1_011 *HANDINDEX2_012 *HANDINDEX3_013 *UPLEG_055 *LEG_056 *FOOT_057 *TOEBASE_058",
        ["LEFT", "RIGHT"],
    ),
];
pub const UNKNOWN: Names = ("a* b* c* d* e* f* g* h* i* j* k*", ["0", "1"]);

#[derive(Clone, Copy)]
pub struct Build {
    pub names: Names,
    pub spine: usize,
    /// Radians by which the arms hang in the stored pose.
    pub droop: f64,
    /// Of the whole, and of the arms beyond that.
    pub scale: [f64; 2],
    pub is_z_up: bool,
    /// Every joint gets random axes.
    pub seed: u64,
}

pub const PLAIN: Build =
    Build { names: MIXAMO, spine: 3, droop: 0.0, scale: [100.0, 1.0], is_z_up: false, seed: 1 };

impl Build {
    pub fn turn(&self) -> Quat {
        Quat::from_scaled_axis(Vec3::x() * if self.is_z_up { std::f64::consts::FRAC_PI_2 } else { 0.0 })
    }

    pub fn chest(&self) -> usize {
        self.spine
    }

    /// `part` counts through [`Names`].
    pub fn limb(&self, side: usize, part: usize) -> usize {
        self.spine + 3 + 11 * side + part
    }

    /// Its stored pose stands, facing forward. Its clip is the same motion whatever the build.
    pub fn scene(&self) -> Scene {
        let phase = |frame: usize| frame as f64 * 0.15;
        self.performing(
            FRAMES,
            |joint, frame| self.motion(joint, phase(frame)),
            |frame| Vec3::new(0.0, 1.0, phase(frame)),
        )
    }

    /// `turn` gives each joint's rotation vector on a frame, about the axes of the T-pose, and `hips` their place. The
    /// ankles are 0.92 below those.
    pub fn performing(
        &self,
        frames: usize,
        turn: impl Fn(usize, usize) -> Vec3,
        hips: impl Fn(usize) -> Vec3,
    ) -> Scene {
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
            times: Times::Frames(frames),
            values,
        };
        let mut channels: Vec<_> = (0..joints.len())
            .map(|joint| {
                let keys = (0..frames)
                    .flat_map(|frame| <[f32; 4]>::from(local(joint, turn(joint, frame)).coords.cast()));
                channel(Target::Quaternion(joint), keys.collect())
            })
            .collect();
        let path = (0..frames)
            .flat_map(|frame| <[f32; 3]>::from((self.turn() * hips(frame) * self.scale[0]).cast()));
        channels.push(channel(Target::Translation(0), path.collect()));
        let clip = Clip { end: (frames - 1) as f64 / 30.0, channels, ..Clip::default() };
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
