//! Measures each joint's rotation offset.
//!
//! Names and zero poses say nothing certain about a joint's axes, so every part gets a *canonical frame* that means the
//! same on any skeleton. A limb's bone has x along it and y on the limb's hinge. The trunk, the head and the feet have
//! left, up and forward when the body stands. A joint's *offset* is the constant rotation from its own axes to that
//! frame. Over several poses it is their chordal mean: the rotation nearest to the sum of the matrices.

use std::collections::HashMap;

use myoform_core::math::{Mat3, Quat, Vec3, polar_rotation, quat_from_matrix};

use crate::humanoid::body::Body;
use crate::humanoid::fingers::{Chain, Fingers, INDEX};
use crate::humanoid::poses::{self, Neutral, Sampled, bone_frame};
use crate::humanoid::up::{is_upright, nearest_axis};
use crate::humanoid::{Figure, RestPose};

/// A foot shows its heading if the sine of its angle from the vertical is above this. Less trusts feet that point
/// almost straight down, whose heading is mostly noise.
const MIN_FOOT_SINE: f64 = 0.3;
/// A mean of this many upright frames is a better rest pose than one frame in the middle of a stride.
const MIN_FRAMES_FOR_MEAN: usize = 10;
/// Knuckles show how a hand is turned to within about this many radians, so they overrule a rest pose only beyond it.
const KNUCKLE_ERROR: f64 = 0.6;

/// The poses in which a body is measured: one in which it stands, or else the upright frames of its motion.
pub(super) struct Reference<'a> {
    pub poses: Vec<&'a Sampled>,
    pub stands: bool,
    /// The up direction, in the world of those poses.
    pub up: Vec3,
}

impl<'a> Reference<'a> {
    /// The body must stand in `calibration`. `moving` must not be empty, and has `up` as its up direction.
    pub fn new(
        figure: &'a Figure,
        calibration: Option<&'a Sampled>,
        moving: &'a [Sampled],
        up: Vec3,
    ) -> Self {
        let Figure { body: Body { limbs, .. }, rest, .. } = figure;
        if let Some(pose) = calibration {
            return Self { poses: vec![pose], stands: true, up: nearest_axis(&pose.trunk(limbs)) };
        }
        let upright: Vec<_> = moving.iter().filter(|pose| is_upright(limbs, pose, &up)).collect();
        let is_meant_as_rest = match rest.source {
            RestPose::Bind => true,
            RestPose::Stored => rest.pose.is_symmetric(limbs),
            _ => rest.pose.is_neutral(limbs),
        };
        if is_meant_as_rest || rest.stands() && upright.len() < MIN_FRAMES_FOR_MEAN {
            return Self { poses: vec![&rest.pose], stands: true, up: rest.up };
        }
        Self { poses: if upright.is_empty() { moving.iter().collect() } else { upright }, stands: false, up }
    }

    /// The body's left, up and forward in `pose`, as columns.
    fn axes(&self, body: &Body, pose: &Sampled) -> Option<Mat3> {
        let across = |[left, right]: [[usize; 3]; 2]| {
            (pose.world[left[0]].translation - pose.world[right[0]].translation).try_normalize(0.0)
        };
        let up = if self.stands || is_upright(&body.limbs, pose, &self.up) {
            self.up
        } else {
            pose.trunk(&body.limbs)
        };
        level(&up, &(across(body.limbs.arms)? + across(body.limbs.legs)?).cross(&up))
    }
}

/// The frame of left, up and forward that keeps `up`, and comes as near to `forward` as it can.
pub(super) fn level(up: &Vec3, forward: &Vec3) -> Option<Mat3> {
    let (up, left) =
        (up.try_normalize(0.0)?, up.cross(forward).try_normalize(1e-9 * forward.norm() * up.norm())?);
    Some(Mat3::from_columns(&[left, up, left.cross(&up)]))
}

/// For each node, its rotation offset.
#[derive(Clone, Default)]
pub(super) struct Offsets(HashMap<usize, Quat>);

impl Offsets {
    /// The limbs' hinge axes are found from the poses in `moving`.
    pub fn new(figure: &Figure, reference: &Reference, moving: &[Sampled]) -> Self {
        let (mut offsets, body, neutral_poses) = (Self::default(), &figure.body, &reference.poses[..]);
        let trunk = body.spine.iter().chain(&body.neck).chain(body.clavicles.iter().flatten());
        for &node in trunk.chain([&body.hips]).chain(&body.root) {
            offsets.measure(node, neutral_poses, |_, pose| reference.axes(body, pose));
        }
        for (side, mirror) in [1.0, -1.0].into_iter().enumerate() {
            let (arm, leg) = (body.limbs.arms[side], body.limbs.legs[side]);
            for (limb, neutral) in [(arm, Neutral::ARM), (leg, Neutral::LEG)] {
                let untwisted = |pose: &Sampled| {
                    let [upper, _] = pose.bones(limb)?;
                    bone_frame(&upper, &neutral.hinge(&reference.axes(body, pose)?, mirror, &upper))
                };
                // The hinge is fixed in the last twist joint of the upper bone, if there is one.
                let carrier = figure.past_twist(limb);
                let upper = |_: &Self, pose: &Sampled| match poses::hinge(carrier, pose, moving) {
                    Some(hinge) => bone_frame(&pose.bones(limb)?[0], &hinge),
                    None => untwisted(pose),
                };
                [limb[0], carrier[0]]
                    .into_iter()
                    .for_each(|node| offsets.measure(node, &neutral_poses[..1], upper));
                let carried = |upper: Mat3, pose: &Sampled| swung(&upper, &pose.bones(limb)?[1]);
                offsets.measure(limb[1], neutral_poses, |offsets, pose| {
                    carried(offsets.matrix(carrier[0], pose)?, pose)
                });
                // A hand's palm is down in a T-pose, however its elbow's hinge is tilted.
                offsets.measure(limb[2], neutral_poses, |offsets, pose| match reference.stands {
                    true => carried(untwisted(pose)?, pose),
                    false => offsets.matrix(limb[1], pose),
                });
            }
            offsets.correct_hand(arm[2], &body.fingers[side], reference);
            offsets.measure_foot(figure, side, reference);
        }
        offsets
    }

    /// Measures a hand by its knuckles, if those show that it is not held as assumed.
    fn correct_hand(&mut self, wrist: usize, fingers: &Fingers, reference: &Reference) {
        let knuckles: Vec<_> = fingers[INDEX..].iter().flatten().map(|finger| finger.joints[0]).collect();
        let &[first, .., last] = &knuckles[..] else { return };
        self.measure(wrist, &reference.poses, |offsets, pose| {
            let [wrist_at, first, last] = [wrist, first, last].map(|node| pose.position(node));
            let along = ((first + last) / 2.0 - wrist_at).try_normalize(0.0)?;
            let (seen, assumed) = (
                bone_frame(&along, &along.cross(&(first - last)).try_normalize(0.0)?)?,
                offsets.matrix(wrist, pose)?,
            );
            let agrees = quat_from_matrix(&seen).angle_to(&quat_from_matrix(&assumed)) < KNUCKLE_ERROR;
            Some(if agrees && reference.stands { assumed } else { seen })
        });
    }

    /// Measures a foot from the poses of `reference`, in which it must be flat.
    pub fn measure_foot(&mut self, figure: &Figure, side: usize, reference: &Reference) {
        let (body, flat) = (&figure.body, &reference.poses[..]);
        let (ankle, tip) = (body.limbs.legs[side][2], figure.foot_tip(side));
        let canonical = |_: &Self, pose: &Sampled| {
            let foot = tip.map(|tip| pose.world[tip].translation - pose.world[ankle].translation);
            let points_ahead = |foot: &Vec3| foot.cross(&reference.up).norm() > MIN_FOOT_SINE * foot.norm();
            match foot.filter(points_ahead) {
                Some(foot) => level(&reference.up, &foot),
                None => reference.axes(body, pose),
            }
        };
        [ankle].into_iter().chain(body.toes[side]).for_each(|node| self.measure(node, flat, canonical));
    }

    /// Each bone takes the hand's canonical frame, swung to its own direction. The last is taken to be straight.
    pub fn measure_finger(&mut self, hand: usize, finger: &Chain, stored: &Sampled) {
        let finger = [0, 1, 2].map(|joint| finger.joints[joint]);
        let bones = stored.bones(finger);
        for (place, node) in finger.into_iter().enumerate() {
            self.measure(node, &[stored], |offsets, pose| {
                swung(&offsets.matrix(hand, pose)?, &bones?[place.min(1)])
            });
        }
    }

    /// Gives a joint of no known part the canonical frame that its ancestor `like` has in the stored pose.
    pub fn measure_like(&mut self, node: usize, like: usize, stored: &Sampled) {
        if !self.0.contains_key(&node) {
            self.measure(node, &[stored], |offsets, pose| offsets.matrix(like, pose));
        }
    }

    pub fn measure(
        &mut self,
        node: usize,
        poses: &[&Sampled],
        canonical: impl Fn(&Self, &Sampled) -> Option<Mat3>,
    ) {
        let offset =
            |pose: &&Sampled| Some(polar_rotation(&pose.world[node].linear).tr_mul(&canonical(self, pose)?));
        if let Some(sum) = poses.iter().filter_map(offset).reduce(|a, b| a + b) {
            self.0.insert(node, quat_from_matrix(&polar_rotation(&sum)));
        }
    }

    pub fn set(&mut self, node: usize, offset: Quat) {
        self.0.insert(node, offset);
    }

    pub fn of(&self, node: usize) -> Option<Quat> {
        self.0.get(&node).copied()
    }

    fn matrix(&self, node: usize, pose: &Sampled) -> Option<Mat3> {
        Some((pose.world[node].orientation() * self.of(node)?).to_rotation_matrix().into_inner())
    }
}

/// `frame`, with its x taken to `bone` by the shortest arc.
fn swung(frame: &Mat3, bone: &Vec3) -> Option<Mat3> {
    Some(Quat::rotation_between(&frame.column(0).into_owned(), bone)?.to_rotation_matrix() * frame)
}
