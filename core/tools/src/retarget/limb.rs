//! Turns an arm or a leg: a swing at its top, and a bend about its hinge.

use myoform_core::math::{Quat, Vec3};

use super::track::Frame;

pub(super) struct Limb {
    pub joints: [usize; 3],
    /// The axis about which it folds, in the axes of its upper joint.
    pub hinge: Vec3,
    /// The upper joint and all below it, parents first.
    pub nodes: Vec<usize>,
}

impl Limb {
    /// The hinge, in the world.
    pub fn hinge(&self, frame: &Frame) -> Vec3 {
        frame.matrix(self.joints[0]).orientation() * self.hinge
    }

    /// The vectors along its two bones.
    pub fn bones(&self, frame: &Frame) -> [Vec3; 2] {
        [0, 1].map(|bone| frame.position(self.joints[bone + 1]) - frame.position(self.joints[bone]))
    }

    /// The angle by which it is folded. It is negative for a limb that is bent the wrong way.
    pub fn bend(&self, frame: &Frame) -> f64 {
        let ([upper, lower], hinge) = (self.bones(frame), self.hinge(frame));
        hinge.dot(&upper.cross(&lower)).atan2(upper.dot(&lower) - upper.dot(&hinge) * lower.dot(&hinge))
    }

    /// Folds it further by `bend`, and then turns it by `swing`, a rotation of the world.
    pub fn turn(&self, frame: &mut Frame, swing: &Quat, bend: f64) {
        let [upper, middle, _] = self.joints;
        frame.turn_to(
            middle,
            &(Quat::from_scaled_axis(self.hinge(frame) * bend) * frame.matrix(middle).orientation()),
        );
        frame.turn_to(upper, &(swing * frame.matrix(upper).orientation()));
        frame.place(&self.nodes);
    }

    /// Brings its end to `goal` by the law of cosines, without a roll. It straightens to at most `max_reach`.
    pub fn reach(&self, frame: &mut Frame, goal: &Vec3, max_reach: f64) {
        let ([upper, lower], hinge, now) = (self.bones(frame), self.hinge(frame), self.bend(frame));
        let wanted = goal - frame.position(self.joints[0]);
        let reach = wanted.norm().min(max_reach);
        let product = (reach * reach - upper.norm_squared() - lower.norm_squared()) / 2.0
            - upper.dot(&hinge) * lower.dot(&hinge);
        let needed =
            (product / (upper.cross(&hinge).norm() * lower.cross(&hinge).norm())).clamp(-1.0, 1.0).acos();
        // An overstretched limb stays so while it is as long as it was, and passes smoothly to the right side as it folds.
        let overstretch = (-now).clamp(0.0, needed);
        let bend = needed - 2.0 * overstretch * (overstretch / needed.max(f64::MIN_POSITIVE)).powi(2) - now;
        if bend.is_finite() {
            let folded = upper + Quat::from_scaled_axis(hinge * bend) * lower;
            self.turn(frame, &Quat::rotation_between(&folded, &wanted).unwrap_or_default(), bend);
        }
    }
}
