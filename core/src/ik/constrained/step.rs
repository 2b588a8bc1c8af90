//! One step: linearise about the pose, solve the quadratic programme, and move.

use super::scratch::Scratch;
use super::search::{Solve, faded_bend};
use super::targets::{GOAL_TOLERANCE, Poles};
use crate::math::Vec3;

/// The compliance of a goal that is meant to hold exactly. Less makes the programme ill-conditioned, and more leaves
/// a residual above the goals' tolerance.
pub(super) const RIGID: f64 = 1e-7;
/// A swing beyond this fraction of its cone gets a row. A lower value adds rows that never bind, and with a higher
/// one a single step can overshoot the cone.
const NEAR_CONE: f64 = 0.7;
/// [`Step::curvature`] for a limb whose goal is out of reach. With less its light joints oscillate, and with more it
/// converges slowly.
pub(super) const OUT_OF_REACH_CURVATURE: f64 = 2.5;

/// The weights and bounds of one step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// How far a goal gives way to a unit of force: the α of Tikhonov regularisation.
    pub compliance: f64,
    /// A goal is more compliant if it would otherwise pull harder than this: a Huber loss, by reweighting.
    pub max_force: f64,
    /// The compliance of contacts.
    pub contact_compliance: f64,
    /// The weight of the distance from the posture target, in multiples of each joint's stiffness.
    pub posture: f64,
    /// The weight of the step's length, in multiples of each joint's stiffness.
    pub damping: f64,
    /// A weight of the step's length that is the same for all joints, so that light ones do not swing wildly.
    pub uniform_damping: f64,
    /// How many times the estimate of the constraints' curvature is added to those weights.
    pub curvature: f64,
    /// The radius of the trust region: the most that a coordinate may change in this step.
    pub trust_radius: f64,
    /// The furthest that a coordinate may end from the bound's centre. It limits a whole series of steps.
    pub bound: f64,
    /// The fraction of each joint's pre-bend that is enforced as a limit.
    pub pre_bend: f64,
    pub poles: Poles,
    /// How accurately the quadratic programme is solved.
    pub tolerance: f64,
}

impl Step {
    /// The minimum-norm step that meets the goals and clears the contacts. Contacts are stiffer than goals, so that
    /// they win a conflict. Schedules start from these values.
    pub const PROJECTION: Self = Self {
        compliance: RIGID,
        max_force: f64::INFINITY,
        contact_compliance: 0.01 * RIGID,
        posture: 0.0,
        damping: 1.0,
        uniform_damping: 0.0,
        curvature: 0.7,
        trust_radius: 0.3,
        bound: f64::INFINITY,
        pre_bend: 0.0,
        poles: Poles::Held,
        tolerance: 0.25 * GOAL_TOLERANCE,
    };
}

impl Solve<'_> {
    /// Moves the pose that was last measured. Returns the largest change of a coordinate.
    pub fn step(&mut self, step: &Step) -> f64 {
        self.linearise(step);
        self.set_objective(step);
        let Scratch { kinematics, targets, contacts, jacobian, qp, pose, .. } = &mut *self.scratch;
        self.work += qp.solve(&mut jacobian.rows, step.tolerance, self.token);

        let mut multipliers = jacobian.rows.multipliers();
        for target in targets.iter_mut().filter(|target| target.enabled) {
            target.keep_multipliers(&mut multipliers);
        }
        contacts.keep_multipliers(multipliers);
        let mut largest = 0.0;
        for (coordinates, unknown) in pose.iter_mut().zip(&qp.unknowns) {
            // Inputs near the largest floating-point number can overflow. Such a step is skipped.
            let change = Vec3::from(unknown.step);
            if change.sum().is_finite() {
                *coordinates += change;
                largest = change.amax().max(largest);
            }
        }
        kinematics.clamp_to_limits(self.model, pose);
        self.steps += 1;
        largest
    }

    fn linearise(&mut self, step: &Step) {
        let model = self.model;
        let Scratch { kinematics, targets, contacts, jacobian, pose, .. } = &mut *self.scratch;
        jacobian.clear();
        for target in targets.iter().filter(|target| target.enabled) {
            target.add_rows(kinematics, (step.compliance, step.max_force), step.poles, jacobian);
        }
        jacobian.rows.end_equalities();
        contacts.add_rows(kinematics, step.contact_compliance, jacobian);
        // A swing that gets no row is still pulled into its cone after the step.
        let cones =
            (0..pose.len()).filter_map(|link| Some((link, kinematics.cone(model, link)?.cone(&pose[link]))));
        for (link, (fraction, gradient)) in
            cones.filter(|(_, cone)| cone.0 > NEAR_CONE).take(model.cones_per_step())
        {
            jacobian.rows.add_row(fraction - 1.0, step.contact_compliance.min(RIGID), 0.0);
            jacobian.rows.add_block(link, (-gradient).into());
        }
    }

    /// Sets each coordinate's inverse Hessian, unconstrained step and bounds.
    fn set_objective(&mut self, step: &Step) {
        let Scratch { kinematics, jacobian, qp, pose, posture_target, bound_centre, activation, .. } =
            &mut *self.scratch;
        // A diagonal Hessian ignores that one force bends every joint of its chain, so deep chains get more curvature.
        let coupling = step.curvature * self.model.relative_depth();
        for (index, (unknown, dofs)) in qp.unknowns.iter_mut().zip(&self.model.links).enumerate() {
            let (now, curvature) = (pose[index], jacobian.curvature(index, &kinematics.links[index]));
            for axis in 0..3 {
                let slack = bound_centre[index][axis] - now[axis];
                let bounded =
                    |limit: f64| (limit - now[axis]).max(slack - step.bound).min(slack + step.bound);
                let mut min = bounded(kinematics.min[index][axis]).max(-step.trust_radius);
                let mut max = bounded(kinematics.max[index][axis]).min(step.trust_radius);
                let bend = dofs.pre_bend[axis] * step.pre_bend;
                let to_bend =
                    || faded_bend(bend, kinematics.input[index][axis], activation[index]) - now[axis];
                if bend * activation[index] > 0.0 {
                    min = to_bend().max(min).min(max);
                } else if bend * activation[index] < 0.0 {
                    max = to_bend().min(max).max(min);
                }
                let (posture_weight, damping_weight) =
                    (dofs.stiffness[axis] * step.posture, dofs.stiffness[axis] * step.damping);
                let inverse_hessian =
                    (posture_weight + damping_weight + step.uniform_damping + coupling * curvature[axis])
                        .recip();
                unknown.inverse_hessian[axis] = if min < max { inverse_hessian } else { 0.0 };
                unknown.unclamped[axis] =
                    inverse_hessian * posture_weight * (posture_target[index][axis] - now[axis]);
                (unknown.lower[axis], unknown.upper[axis]) = (min, max);
            }
        }
    }
}
