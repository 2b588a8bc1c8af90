//! Two seconds of greeting: the clip moves body and face, and IK waves the right hand.

use std::f64::consts::TAU;

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::math::Vec3;

use super::expressions::{BLINK, BROWS, JAW_OPEN, SMILE};
use super::skeleton::{self, Bone, FINGERS};

const SECONDS: f64 = 2.0;
const FRAMES_PER_SECOND: f64 = 12.0;

pub fn hand_goal(time: f64) -> Vec3 {
    let swing = (time * TAU).sin();
    Vec3::new(-0.44 - 0.06 * swing, 1.28 - 0.025 * swing, 0.09)
}

pub fn greeting(bones: &[Bone]) -> Clip {
    let mut channels = vec![
        eased(Target::Slider(SMILE), &[-0.6, 0.0, 0.7, 1.0, 1.0, 1.0, 0.8, 0.3, -0.6]),
        eased(Target::Slider(JAW_OPEN), &[0.0, 0.7, 0.5, 0.9, 1.0, 0.5, 0.0, 0.0, 0.0]),
        eased(Target::Slider(BROWS), &[-0.7, 1.0, 0.8, 0.4, 0.6, 0.4, 0.0, 0.0, -0.7]),
        eased(Target::Slider(BLINK), &[0.2, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.2]),
    ];
    let mut turn = |joint: &str, axis: usize, degrees: &[f32]| {
        let target =
            Target::Component { node: skeleton::index(bones, joint), property: Property::Angles, axis };
        channels.push(eased(target, &degrees.iter().map(|angle| angle.to_radians()).collect::<Vec<_>>()));
    };
    let (x, y, z) = (0, 1, 2);
    turn("Spine", z, &[0.0, -3.0, 0.0]);
    turn("Chest", y, &[4.0, -5.0, 4.0]);
    turn("Neck", x, &[7.0, -2.0, -3.0, 0.0, 7.0]);
    turn("Head", z, &[0.0, 5.0, 9.0, 4.0, 0.0]);
    turn("LeftUpLeg", z, &[3.0]);
    turn("LeftFoot", z, &[-3.0]);
    turn("LeftShoulder", z, &[-12.0]);
    turn("LeftArm", z, &[-62.0, -52.0, -62.0]);
    turn("LeftForeArm", y, &[-15.0, -45.0, -15.0]);
    turn("RightArm", x, &[-75.0]);
    turn("RightArm", z, &[18.0]);
    turn("RightForeArm", y, &[75.0]);
    turn("RightHand", x, &[-10.0]);
    turn("RightHand", y, &[0.0, -18.0, 0.0, 18.0, 0.0, -18.0, 0.0, 18.0, 0.0]);
    for finger in &FINGERS[1..] {
        for link in 1..=3 {
            turn(&format!("Left{finger}{link}"), z, &[-12.0, -45.0, -12.0]);
            turn(&format!("Right{finger}{link}"), z, &[35.0, 3.0, 0.0, 3.0, 35.0]);
        }
    }
    Clip {
        name: "greeting".into(),
        start: 0.0,
        end: SECONDS,
        frame_time: Some(FRAMES_PER_SECOND.recip()),
        channels,
    }
}

/// Evenly spaced cubic keys, flat at each.
fn eased(target: Target, values: &[f32]) -> Channel {
    let gap = SECONDS / (values.len() - 1).max(1) as f64;
    Channel {
        target,
        interpolation: Interpolation::Cubic,
        times: Times::Listed((0..values.len()).map(|key| key as f64 * gap).collect()),
        values: values.iter().flat_map(|&value| [0.0, value, 0.0]).collect(),
    }
}
