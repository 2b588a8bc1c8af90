//! A walk and a run: one cycle each, straight along +Z, with the left heel down at the start.

use std::f64::consts::{PI, TAU};

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};

use super::skeleton::{self, Bone};

const KEYS: usize = 24;

/// Lengths are in metres, and angles in radians.
pub struct Gait {
    name: &'static str,
    seconds: f64,
    stride: f64,
    /// The fraction of the cycle for which a foot is on the ground.
    stance: f64,
    /// How far the hips are lowered, and a swinging foot is raised.
    crouch: f64,
    lift: f64,
    arm_swing: f64,
    elbow: f64,
}

pub const GAITS: [Gait; 2] = [
    Gait {
        name: "walk",
        seconds: 0.8,
        stride: 0.8,
        stance: 0.6,
        crouch: 0.05,
        lift: 0.06,
        arm_swing: 0.3,
        elbow: 0.3,
    },
    Gait {
        name: "run",
        seconds: 0.6,
        stride: 1.5,
        stance: 0.35,
        crouch: 0.07,
        lift: 0.2,
        arm_swing: 0.7,
        elbow: 1.4,
    },
];

impl Gait {
    /// The pitch of the thigh, the shin and the foot, by the law of cosines.
    fn leg(&self, phase: f64, [thigh, shin]: [f64; 2]) -> [f64; 3] {
        let (reach, swung) = (self.stride * self.stance / 2.0, (phase - self.stance) / (1.0 - self.stance));
        let (ahead, raised) = match swung < 0.0 {
            true => (reach - self.stride * phase, 0.0),
            false => (-reach * (PI * swung).cos(), self.lift * (PI * swung).sin()),
        };
        let below = thigh + shin - self.crouch - raised;
        let span = ahead.hypot(below);
        let beside = |own: f64, other: f64| {
            ((own * own + span * span - other * other) / (2.0 * own * span)).min(1.0).acos()
        };
        let (hip, knee) =
            ((-ahead).atan2(below) - beside(thigh, shin), beside(thigh, shin) + beside(shin, thigh));
        [hip, knee, -hip - knee]
    }

    pub fn clip(&self, bones: &[Bone]) -> Clip {
        let mut channels = Vec::new();
        let mut key = |joint: &str, property: Property, axis: usize, value: &dyn Fn(f64) -> f64| {
            channels.push(Channel {
                target: Target::Component { node: skeleton::index(bones, joint), property, axis },
                interpolation: Interpolation::Linear,
                times: Times::Frames(KEYS + 1),
                values: (0..=KEYS).map(|key| value(key as f64 / KEYS as f64) as f32).collect(),
            });
        };
        let height = |joint: &str| bones[skeleton::index(bones, joint)].head.y;
        key("Hips", Property::Translation, 1, &|_| height("Hips") - self.crouch);
        key("Hips", Property::Translation, 2, &|phase| self.stride * phase);
        let lengths = [height("LeftUpLeg") - height("LeftLeg"), height("LeftLeg") - height("LeftFoot")];
        for (side, sign, lag) in [("Left", 1.0, 0.0), ("Right", -1.0, 0.5)] {
            for (link, joint) in ["UpLeg", "Leg", "Foot"].iter().enumerate() {
                key(&format!("{side}{joint}"), Property::Angles, 0, &|phase| {
                    self.leg((phase + lag).fract(), lengths)[link]
                });
            }
            // The arm is swung about y first, and then lowered from the T-pose.
            key(&format!("{side}Arm"), Property::Angles, 1, &|phase| self.arm_swing * (TAU * phase).cos());
            key(&format!("{side}Arm"), Property::Angles, 2, &|_| -1.3 * sign);
            key(&format!("{side}ForeArm"), Property::Angles, 1, &|_| -self.elbow * sign);
        }
        Clip {
            name: self.name.into(),
            start: 0.0,
            end: self.seconds,
            frame_time: Some(self.seconds / KEYS as f64),
            channels,
        }
    }
}
