//! Measures each joint's rotation offset.
//!
//! Names and zero poses say nothing certain about a joint's axes, so every part gets a *canonical frame* that means the
//! same on any skeleton. A limb's bone has x along it and y on the limb's hinge. The trunk, the head and the feet have
//! left, up and forward when the body stands. A joint's *offset* is the constant rotation from its own axes to that
//! frame. Over several poses it is their chordal mean: the rotation nearest to the sum of the matrices.

use std::collections::HashMap;

use myoform_core::math::{Mat3, Quat, Vec3, polar_rotation, quat_from_matrix};
use myoform_core::skeleton::Anatomy;

use crate::humanoid::body::Body;
use crate::humanoid::poses::{self, Neutral, Sampled, bone_frame};
use crate::humanoid::{is_upright, nearest_axis};

/// A foot shows its heading if the sine of its angle from the vertical is above this. Less trusts feet that point
/// almost straight down, whose heading is mostly noise.
const MIN_FOOT_SINE: f64 = 0.3;

/// The poses in which a body is measured: one in which it stands, or else the upright frames of its motion.
pub(super) struct Reference<'a> {
    pub poses: Vec<&'a Sampled>,
    pub stands: bool,
    /// The up direction, in the world of those poses.
    pub up: Vec3,
}

impl<'a> Reference<'a> {
    /// `candidates` are the poses that may be a T-pose or an A-pose, best first. `moving` must not be empty.
    pub fn new(body: &Body, candidates: &'a [Sampled], moving: &'a [Sampled], up: Vec3) -> Self {
        if let Some(pose) = candidates.iter().find(|pose| pose.standing_axes(&body.limbs).is_some()) {
            return Self { poses: vec![pose], stands: true, up: nearest_axis(&body.trunk(pose)) };
        }
        let upright: Vec<_> = moving.iter().filter(|pose| is_upright(body, pose, &up)).collect();
        Self { poses: if upright.is_empty() { moving.iter().collect() } else { upright }, stands: false, up }
    }

    /// The body's left, up and forward in `pose`, as columns.
    fn axes(&self, body: &Body, pose: &Sampled) -> Option<Mat3> {
        let across = |[left, right]: [[usize; 3]; 2]| {
            (pose.world[left[0]].translation - pose.world[right[0]].translation).try_normalize(0.0)
        };
        let up = if self.stands || is_upright(body, pose, &self.up) { self.up } else { body.trunk(pose) };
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
#[derive(Default)]
pub(super) struct Offsets(HashMap<usize, Quat>);

impl Offsets {
    /// The limbs' hinge axes are found from the poses in `moving`.
    pub fn new(body: &Body, anatomy: &Anatomy, reference: &Reference, moving: &[Sampled]) -> Self {
        let (mut offsets, neutral_poses) = (Self::default(), &reference.poses[..]);
        for &node in body.spine.iter().chain(&body.neck).chain(body.clavicles.iter().flatten()) {
            offsets.measure(node, neutral_poses, |_, pose| reference.axes(body, pose));
        }
        for (side, mirror) in [1.0, -1.0].into_iter().enumerate() {
            let (arm, leg) = (body.limbs.arms[side], body.limbs.legs[side]);
            for (limb, neutral) in [(arm, Neutral::ARM), (leg, Neutral::LEG)] {
                let untwisted = |pose: &Sampled| {
                    let [upper, _] = pose.bones(limb)?;
                    bone_frame(&upper, &neutral.hinge(&reference.axes(body, pose)?, mirror, &upper))
                };
                offsets.measure(limb[0], &neutral_poses[..1], |_, pose| {
                    match poses::hinge(limb, pose, moving) {
                        Some(hinge) => bone_frame(&pose.bones(limb)?[0], &hinge),
                        None => untwisted(pose),
                    }
                });
                let carried = |upper: Mat3, pose: &Sampled| swung(&upper, &pose.bones(limb)?[1]);
                offsets.measure(limb[1], neutral_poses, |offsets, pose| {
                    carried(offsets.matrix(limb[0], pose)?, pose)
                });
                // A hand's palm is down in a T-pose, however its elbow's hinge is tilted.
                offsets.measure(limb[2], neutral_poses, |offsets, pose| match reference.stands {
                    true => carried(untwisted(pose)?, pose),
                    false => offsets.matrix(limb[1], pose),
                });
            }
            offsets.measure_foot(body, anatomy, side, reference, neutral_poses);
        }
        offsets
    }

    /// Measures a foot from poses in which it is flat on a floor whose normal is that of `reference`.
    pub fn measure_foot(
        &mut self,
        body: &Body,
        anatomy: &Anatomy,
        side: usize,
        reference: &Reference,
        flat: &[&Sampled],
    ) {
        let ankle = body.limbs.legs[side][2];
        let tip = body.toes[side].or(anatomy.child_joints[ankle].first().copied());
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
    pub fn measure_finger(&mut self, hand: usize, finger: [usize; 3], stored: &Sampled) {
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
