//! What a solve knows of limbs: how far each reaches by itself, and when it is caught straight.

use super::kinematics::{Kinematics, WORLD};
use super::model::Model;
use super::scratch::Scratch;
use super::search::Solve;
use super::targets::Target;
use crate::math::Vec3;

/// The radians by which a joint outside the goals' own limbs may turn, for each unit of length by which a goal is
/// beyond its limb's reach. With less, the trunk does not bend far enough to get there. With more, a hand that presses
/// on the trunk pushes it further aside.
const FREEDOM_PER_SHORTFALL: f64 = 4.0;
/// A limb is caught straight while the sine of its bend is less than the first value, and the goal lies within a cone
/// of the second slope about its bones. Larger values also bend limbs that would have folded by themselves.
const STRAIGHT: f64 = 0.05;
const ALONG_THE_LIMB: f64 = 0.1;
/// A goal this near is missed only because an unreachable one pulls at it. With less, that sets off restarts.
const NEARLY_MET: f64 = 1e-2;

impl Solve<'_> {
    /// Narrows the limits of all but the goals' own limbs to within `slack` of the input pose, unless a goal is
    /// out of its limb's reach. A goal outweighs any stiffness, so a hand that is sent into the chest would otherwise
    /// push the body away.
    ///
    /// The limits open continuously with the goals, and always hold the start pose.
    pub fn hold_what_is_not_needed(&mut self, slack: f64) {
        self.scratch.pose.copy_from_slice(&self.scratch.kinematics.input);
        self.measure_goals();
        let Scratch { kinematics, targets, start, activation, .. } = &mut *self.scratch;
        activation.fill(0.0);
        let mut farthest = 0.0_f64;
        for target in targets.iter() {
            let (top, beyond_reach) = limb_of(self.model, kinematics, target);
            farthest = farthest.max(beyond_reach);
            let path = kinematics.path_to_root(target.anchor.link);
            path.take_while(|&link| link >= top || !self.model.is_fork[link])
                .for_each(|link| activation[link] = 1.0);
        }
        let freedom = Vec3::repeat(slack + FREEDOM_PER_SHORTFALL * farthest);
        for link in (0..start.len()).filter(|&link| activation[link] == 0.0) {
            let (input, start) = (kinematics.input[link], &start[link]);
            kinematics.min[link] = kinematics.min[link].sup(&(input - freedom).inf(start));
            kinematics.max[link] = kinematics.max[link].inf(&(input + freedom).sup(start));
        }
    }

    /// Whether the pose misses some goals that are further away than their whole chains are long, and no others.
    pub fn misses_only_the_unreachable(&mut self) -> bool {
        self.measure_goals();
        let Scratch { kinematics, targets, .. } = &*self.scratch;
        let is_unreachable = |target: &Target| {
            let floats =
                kinematics.path_to_root(target.anchor.link).any(|link| kinematics.links[link].slides);
            !floats && shortfall(kinematics, target, WORLD) > 0.0
        };
        let enabled = || targets.iter().filter(|target| target.enabled);
        enabled().any(is_unreachable)
            && enabled().all(|target| target.error() < NEARLY_MET || is_unreachable(target))
    }

    /// Bends each limb that has no pre-bend and is caught straight, where the gradient of its goal's error vanishes.
    pub fn bend_straight_limbs(&mut self) {
        let Scratch { kinematics, targets, pose, .. } = &mut *self.scratch;
        for target in targets.iter().filter(|target| target.enabled) {
            if pre_bent_link(self.model, kinematics, target).is_none()
                && let Some((link, bend)) = way_out(kinematics, target, pose)
            {
                pose[link] += bend;
            }
        }
        kinematics.clamp_to_limits(self.model, pose);
        self.measure();
    }
}

/// The highest knee or elbow above a target.
fn pre_bent_link(model: &Model, kinematics: &Kinematics, target: &Target) -> Option<usize> {
    kinematics
        .path_to_root(target.anchor.link)
        .filter(|&link| model.links[link].pre_bend != Vec3::zeros())
        .last()
}

/// The shoulder or hip above a target, and how far the goal is out of reach from there. A target without a knee or an
/// elbow has no reach of its own. The links must stand in the input pose.
fn limb_of(model: &Model, kinematics: &Kinematics, target: &Target) -> (usize, f64) {
    let Some(middle) = pre_bent_link(model, kinematics, target) else {
        return (target.anchor.link, target.initial_error_length());
    };
    let top = Some(kinematics.links[middle].parent).filter(|&link| link != WORLD).unwrap_or(middle);
    (top, shortfall(kinematics, target, top))
}

/// How far a goal lies beyond the chain from the link `top` to its handle, were that stretched straight.
fn shortfall(kinematics: &Kinematics, target: &Target, top: usize) -> f64 {
    let (mut point, mut reach) = (kinematics.locate(&target.anchor), 0.0);
    for link in kinematics.path_to_root(target.anchor.link).take_while(|&link| link >= top) {
        let pivot = kinematics.links[link].frame.translation;
        reach += (std::mem::replace(&mut point, pivot) - pivot).norm();
    }
    target.position.map_or(0.0, |goal| ((goal - point).norm() - reach).max(0.0))
}

/// The last joint that can fold a straight limb whose goal lies on its bones, and a change of that joint's coordinates
/// that does so. The change fades to nothing as the limb bends or the goal leaves the bones.
fn way_out(kinematics: &Kinematics, target: &Target, pose: &[Vec3]) -> Option<(usize, Vec3)> {
    let (tip, pivot) =
        (kinematics.locate(&target.anchor), |link: usize| kinematics.links[link].frame.translation);
    let mut path =
        kinematics.path_to_root(target.anchor.link).skip_while(|&link| (tip - pivot(link)).norm() < 1e-9);
    let (middle, upper) = (path.next()?, path.next()?);
    let (upper_bone, lower_bone) =
        ((pivot(middle) - pivot(upper)).try_normalize(1e-9)?, (tip - pivot(middle)).normalize());
    let inward = Some(-target.offset.dot(&lower_bone)).filter(|&inward| inward > 0.0)?;
    let straightness = (1.0 - upper_bone.cross(&lower_bone).norm() / STRAIGHT).max(0.0);
    let alignment = (1.0 - target.offset.cross(&lower_bone).norm() / (ALONG_THE_LIMB * inward)).max(0.0);
    // By the law of cosines, this is about two thirds of the bend that the goal needs.
    let angle = straightness * alignment * 2.0 * (inward / (tip - pivot(upper)).norm()).min(1.0).sqrt();
    let turns = (0..3).flat_map(|axis| [angle, -angle].map(|angle| Vec3::ith(axis, angle)));
    let turns = turns.map(|turn| {
        (pose[middle] + turn).sup(&kinematics.min[middle]).inf(&kinematics.max[middle]) - pose[middle]
    });
    let fold = |turn: &Vec3| (kinematics.links[middle].axes * turn).cross(&lower_bone).norm();
    // Rounding must not choose between turns that fold alike, or the limb would flicker between them.
    turns
        .reduce(|best, turn| if fold(&turn) > 1.01 * fold(&best) { turn } else { best })
        .map(|turn| (middle, turn))
}
