//! The goals of one solve, bound to the links: how far each is missed, and its rows.

use super::jacobian::Jacobian;
use super::kinematics::{Anchor, Kinematics};
use super::model::{Model, ROWS_PER_GOAL};
use crate::error::{Error, Result};
use crate::ik::Goal;
use crate::math::{Mat3, Quat, Vec3, polar_rotation, quat_from_matrix, quat_from_xyzw, rotation_vector};

/// A goal this near counts as met. A smaller value takes more steps to reach.
pub(super) const GOAL_TOLERANCE: f64 = 2e-5;
/// A radian of orientation error counts as much as this distance. More favours orientation where the two conflict.
const LEVER: f64 = 0.1;
/// A goal's error is clamped to this length. More lets a distant goal overwhelm the others.
const MAX_ERROR: f64 = 4.0;
/// A goal is `PRIORITY_STEP` times more compliant than those of the next higher priority, and at most `PRIORITY_SPAN`
/// times more than those of the highest. Larger values make priorities stricter, and the programme worse conditioned.
const PRIORITY_STEP: f64 = 300.0;
const PRIORITY_SPAN: f64 = 1e5;
/// A pole never gets stiffer than this, so it yields to goals and contacts.
const POLE_COMPLIANCE: f64 = 1e-4;
/// Where forces are limited, a pole pulls with this fraction of its goal's force, so that it still yields.
const POLE_FORCE: f64 = 0.2;
/// A pole's effect fades out within this distance of the limb's axis, where it gives no direction. With less the limb
/// flips abruptly there.
const POLE_FADE: f64 = 0.01;
/// A goal is at most this many times more compliant than the heaviest of its priority, so that a weight near zero
/// cannot overflow.
const MAX_WEIGHT_RATIO: f64 = 1e9;

/// What a step does about the poles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Poles {
    Ignored,
    /// Each limb keeps its current swivel angle.
    Held,
    Aimed,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Target {
    pub handle: usize,
    pub anchor: Anchor,
    pub position: Option<Vec3>,
    /// The node's axes on its link, and where they should point.
    orientation: Option<(Mat3, Quat)>,
    /// The limb's three joints, and the pole.
    pole: Option<([Anchor; 3], Vec3)>,
    pub priority: i32,
    pub blend: f64,
    /// Whether the next steps include it.
    pub enabled: bool,
    /// Multiplies its compliance, according to its weight and priority. It is 1 for the goals that count most.
    pub compliance_factor: f64,
    /// The residual: a displacement and a rotation vector.
    pub offset: Vec3,
    pub turn: Vec3,
    /// The part of those which the next step is not to attempt.
    deferred: [Vec3; 2],
    /// The error of the input pose.
    initial_error: [Vec3; 2],
    multipliers: [f64; ROWS_PER_GOAL],
}

/// Makes a target of each active goal.
pub(super) fn bind(
    model: &Model,
    kinematics: &Kinematics,
    goals: &[Goal],
    targets: &mut Vec<Target>,
) -> Result<()> {
    targets.clear();
    for (index, (goal, handle)) in goals.iter().zip(&model.handles).enumerate() {
        if !goal.is_active() {
            continue;
        }
        let anchor = kinematics.anchor(handle.node, &handle.offset);
        let origin = |node| kinematics.anchor(node, &Vec3::zeros());
        let pole = match (goal.pole, handle.limb) {
            (None, _) => None,
            (Some(pole), Some([upper, middle])) => {
                let end = if middle == handle.node { anchor } else { origin(handle.node) };
                Some(([origin(upper), origin(middle), end], pole / model.length))
            }
            (Some(_), None) => {
                return Err(Error::new(
                    format!("IK goals[{index}]"),
                    "a pole needs two nodes above its handle",
                ));
            }
        };
        let orientation =
            |wanted: Quat| (kinematics.axes_on_link(handle.node), quat_from_xyzw(wanted.coords.into()));
        targets.push(Target {
            handle: index,
            anchor,
            position: goal.position.map(|position| position / model.length),
            orientation: goal.orientation.map(orientation),
            pole,
            priority: goal.priority,
            blend: goal.blend,
            ..Target::default()
        });
    }
    for target in targets {
        target.measure(kinematics);
        target.initial_error = [target.offset, target.turn];
    }
    Ok(())
}

/// Enables the targets whose blend is at least `min_blend`, and weighs them against each other.
pub(super) fn enable(targets: &mut [Target], goals: &[Goal], min_blend: f64) {
    let chosen = || goals.iter().filter(|goal| goal.is_active() && goal.blend >= min_blend);
    let levels_above = |priority: i32| {
        let next = |level: &i32| chosen().map(|goal| goal.priority).filter(|other| other > level).min();
        std::iter::successors(next(&priority), next).count() as i32
    };
    let levels = chosen().map(|goal| goal.priority).min().map_or(0, levels_above);
    let step = PRIORITY_STEP.min(PRIORITY_SPAN.powf(f64::from(levels).recip()));
    for target in targets {
        let peers = chosen().filter(|goal| goal.priority == target.priority);
        let weight_ratio =
            peers.fold(0.0, |heaviest, goal| goal.weight.max(heaviest)) / goals[target.handle].weight;
        target.enabled = target.blend >= min_blend;
        target.compliance_factor =
            weight_ratio.min(MAX_WEIGHT_RATIO) * step.powi(levels_above(target.priority));
    }
}

impl Target {
    pub fn measure(&mut self, kinematics: &Kinematics) {
        if let Some(position) = self.position {
            self.offset = position - kinematics.locate(&self.anchor);
        }
        if let Some((axes, wanted)) = &self.orientation {
            let now = polar_rotation(&(kinematics.links[self.anchor.link].frame.linear * axes));
            self.turn = rotation_vector(&(wanted * quat_from_matrix(&now).inverse()));
        }
    }

    /// The last measured error, as one length.
    pub fn error(&self) -> f64 {
        (self.offset.norm_squared() + LEVER * LEVER * self.turn.norm_squared()).sqrt()
    }

    pub fn initial_error_length(&self) -> f64 {
        self.initial_error[0].norm().hypot(LEVER * self.initial_error[1].norm())
    }

    /// Makes the next steps stop short of the goal by this fraction of its initial error.
    pub fn defer(&mut self, fraction: f64) {
        self.deferred = self.initial_error.map(|whole| whole * fraction);
    }

    pub fn has_pole(&self) -> bool {
        self.pole.is_some()
    }

    pub fn reset_multipliers(&mut self) {
        self.multipliers = [0.0; ROWS_PER_GOAL];
    }

    /// Three rows for a position, three for an orientation and one for a pole.
    pub fn add_rows(
        &self,
        kinematics: &Kinematics,
        (compliance, max_force): (f64, f64),
        poles: Poles,
        jacobian: &mut Jacobian,
    ) {
        let (stiffest, max_force) = (compliance * self.compliance_factor, self.share_of(max_force));
        let compliance = stiffest.max(self.error().min(MAX_ERROR) / max_force);
        let first = jacobian.rows.count();
        let add_row = |jacobian: &mut Jacobian, target, compliance| {
            jacobian.rows.add_row(target, compliance, self.multipliers[jacobian.rows.count() - first]);
        };
        if self.position.is_some() {
            let (point, error) =
                (kinematics.locate(&self.anchor), (self.offset - self.deferred[0]).cap_magnitude(MAX_ERROR));
            for axis in 0..3 {
                add_row(jacobian, error[axis], compliance);
                jacobian.add_motion(kinematics, (self.anchor.link, point), &Vec3::ith(axis, 1.0));
            }
        }
        if self.orientation.is_some() {
            for axis in 0..3 {
                add_row(jacobian, LEVER * (self.turn - self.deferred[1])[axis], compliance);
                jacobian.add_turn(kinematics, self.anchor.link, &Vec3::ith(axis, LEVER));
            }
        }
        if let Some((limb, pole)) = &self.pole {
            let points = limb.map(|anchor| kinematics.locate(&anchor));
            let (arc, gradients) =
                swivel(&points, pole).filter(|_| poles != Poles::Ignored).unwrap_or_default();
            let compliance = stiffest.max(POLE_COMPLIANCE).max(arc.abs() / (POLE_FORCE * max_force));
            add_row(jacobian, if poles == Poles::Aimed { arc } else { 0.0 }, compliance);
            for joint in 0..3 {
                jacobian.add_motion(kinematics, (limb[joint].link, points[joint]), &gradients[joint]);
            }
        }
    }

    /// The Huber loss of the last measured errors, which steps with this compliance and force limit reduce.
    pub fn loss(&self, kinematics: &Kinematics, (compliance, max_force): (f64, f64)) -> f64 {
        let huber = |error: f64, compliance: f64, max_force: f64| {
            let force = (error / compliance).min(max_force);
            force * (error - 0.5 * force * compliance)
        };
        let (compliance, max_force) = (compliance * self.compliance_factor, self.share_of(max_force));
        let swivel = self.pole.and_then(|(limb, pole)| swivel(&limb.map(|at| kinematics.locate(&at)), &pole));
        let arc = swivel.map_or(0.0, |(arc, _)| arc.abs());
        huber(self.error(), compliance, max_force)
            + huber(arc, compliance.max(POLE_COMPLIANCE), POLE_FORCE * max_force)
    }

    /// Its own force limit, where the goals that count most have `max_force`.
    fn share_of(&self, max_force: f64) -> f64 {
        max_force / self.compliance_factor.sqrt()
    }

    /// Takes the multipliers of its rows from the front of `multipliers`.
    pub fn keep_multipliers(&mut self, multipliers: &mut &[f64]) {
        let rows = 3 * usize::from(self.position.is_some())
            + 3 * usize::from(self.orientation.is_some())
            + usize::from(self.has_pole());
        self.multipliers[..rows].copy_from_slice(&multipliers[..rows]);
        *multipliers = &multipliers[rows..];
    }
}

/// The swivel error: the arc length by which the middle joint must circle the limb's axis to face `pole`, and its
/// gradient by the position of each of the three joints. It vanishes smoothly as the limb straightens or the pole
/// nears the axis.
fn swivel([upper, middle, end]: &[Vec3; 3], pole: &Vec3) -> Option<(f64, [Vec3; 3])> {
    let reach = (end - upper).norm();
    let axis = (end - upper).try_normalize(1e-9)?;
    let around = |point: &Vec3| {
        let tangent = axis.cross(&(point - upper));
        Some((axis.dot(&(point - upper)) / reach, tangent.norm(), tangent.try_normalize(1e-9)?))
    };
    let ((middle_along, radius, forward), (pole_along, pole_radius, pole_forward)) =
        (around(middle)?, around(pole)?);
    let angle = axis.dot(&forward.cross(&pole_forward)).atan2(forward.dot(&pole_forward));
    let hold = pole_radius / pole_radius.hypot(POLE_FADE);
    // Moving either end of the axis also changes the pole's angle about it.
    let (own, poles) = (forward * hold, pole_forward * (hold * radius / pole_radius));
    let gradients = [
        poles * (1.0 - pole_along) - own * (1.0 - middle_along),
        own,
        poles * pole_along - own * middle_along,
    ];
    Some((hold * radius * angle, gradients))
}
