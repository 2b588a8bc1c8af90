//! One step: linearise about the pose, solve the quadratic programme, move.

use super::contacts::OVERLAP_TOLERANCE;
use super::targets::{GOAL_TOLERANCE, Poles};
use super::{Scratch, Solve};

/// The compliance of a goal that is meant to hold exactly.
pub(super) const RIGID: f64 = 1e-7;
/// A swing beyond this share of its cone gets a row.
const NEAR_CONE: f64 = 0.7;
/// [`Step::curvature`] for a limb that strains after a goal. With less, its light joints swing to and fro.
pub(super) const STRAINING: f64 = 2.5;

/// How far a pose is from the goals that are pursued, and from being valid.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Miss {
    pub worst: f64,
    /// Weighted.
    pub squares: f64,
    pub overlap: f64,
}

impl Miss {
    pub fn is_valid(&self) -> bool {
        self.overlap <= OVERLAP_TOLERANCE
    }

    pub fn is_solved(&self) -> bool {
        self.is_valid() && self.worst <= GOAL_TOLERANCE
    }
}

/// The terms of one step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// Tikhonov's α: how far a goal gives way to a unit of force.
    pub compliance: f64,
    pub contact_compliance: f64,
    /// The weights, in multiples of a joint's stiffness, of nearing the attractor and of staying put.
    pub posture: f64,
    pub damping: f64,
    /// A weight of staying put that is the same for all joints, so that light ones do not flail.
    pub even_damping: f64,
    /// How many times the estimate of curvature is added to those weights.
    pub curvature: f64,
    /// The most that a coordinate may change in this step, and may end from the tether.
    pub trust: f64,
    pub leash: f64,
    /// The share of each pre-bend that is enforced.
    pub pre_bend: f64,
    pub poles: Poles,
    /// How accurately the rows are met.
    pub tolerance: f64,
}

impl Step {
    /// The shortest step that meets the goals and clears the contacts.
    pub const PROJECTION: Self = Self {
        compliance: RIGID,
        contact_compliance: 0.01 * RIGID,
        posture: 0.0,
        damping: 1.0,
        even_damping: 0.0,
        curvature: 0.7,
        trust: 0.3,
        leash: f64::INFINITY,
        pre_bend: 0.0,
        poles: Poles::Held,
        tolerance: 0.25 * GOAL_TOLERANCE,
    };
}

impl Solve<'_> {
    /// Places the pose and looks at it. A step starts from what this found.
    pub fn measure(&mut self) -> Miss {
        let miss = self.measure_goals();
        Miss { overlap: self.scratch.contacts.find(self.around, &self.scratch.kinematics), ..miss }
    }

    /// As [`Self::measure`], without looking for contacts.
    pub fn measure_goals(&mut self) -> Miss {
        let Scratch { kinematics, targets, contacts, pose, .. } = &mut *self.scratch;
        if kinematics.place(self.model, pose) {
            contacts.outdate();
        }
        let mut miss = Miss::default();
        for target in targets.iter_mut().filter(|target| target.pursued) {
            target.measure(kinematics);
            miss.worst = miss.worst.max(target.error());
            miss.squares += target.error().powi(2) / target.softness;
        }
        miss
    }

    /// Drops the multipliers, which a step otherwise inherits from the one before.
    pub fn forget_forces(&mut self) {
        self.scratch.contacts.forget_forces();
        self.scratch.targets.iter_mut().for_each(|target| target.forget_forces());
    }

    /// Moves the pose that was last measured. Returns the largest change of a coordinate.
    pub fn step(&mut self, step: &Step) -> f64 {
        self.linearise(step);
        self.weigh(step);
        let Scratch { kinematics, targets, contacts, system, qp, pose, .. } = &mut *self.scratch;
        qp.solve(system, step.tolerance);

        let mut multipliers = &system.multipliers[..];
        for target in targets.iter_mut().filter(|target| target.pursued) {
            target.keep_forces(&mut multipliers);
        }
        contacts.keep_forces(multipliers);
        let mut largest = 0.0;
        for (coordinates, unknown) in pose.iter_mut().zip(&qp.unknowns) {
            // Only inputs at the edge of the floating-point range make a step that is not.
            if unknown.step.sum().is_finite() {
                *coordinates += unknown.step;
                largest = unknown.step.amax().max(largest);
            }
        }
        kinematics.confine(self.model, pose);
        self.steps += 1;
        largest
    }

    fn linearise(&mut self, step: &Step) {
        let model = self.model;
        let Scratch { kinematics, targets, contacts, system, pose, .. } = &mut *self.scratch;
        system.clear();
        for target in targets.iter().filter(|target| target.pursued) {
            target.add_rows(kinematics, step.compliance, step.poles, system);
        }
        system.equalities = system.rows();
        contacts.add_rows(kinematics, step.contact_compliance, system);
        // A swing that gets no row is still pulled into its cone after the step.
        let cones = (0..pose.len()).filter(|&link| kinematics.has_cone(model, link));
        let cones = cones.map(|link| (link, model.freedoms[link].cone(&pose[link])));
        for (link, (share, gradient)) in
            cones.filter(|(_, cone)| cone.0 > NEAR_CONE).take(model.cones_per_step())
        {
            system.add_row(share - 1.0, step.contact_compliance.min(RIGID), 0.0);
            system.add_block(link, -gradient);
        }
    }

    /// Sets each coordinate's mobility, drift and bounds.
    fn weigh(&mut self, step: &Step) {
        let Scratch { kinematics, system, qp, pose, attractor, tether, involvement, .. } = &mut *self.scratch;
        // A force bends every joint of its chain at once, which a diagonal does not see.
        let coupling = step.curvature * self.model.relative_depth();
        for (index, (unknown, freedom)) in qp.unknowns.iter_mut().zip(&self.model.freedoms).enumerate() {
            let (now, curvature) = (pose[index], system.curvature(index, &kinematics.links[index]));
            for axis in 0..3 {
                let slack = tether[index][axis] - now[axis];
                let bound = |limit: f64| (limit - now[axis]).max(slack - step.leash).min(slack + step.leash);
                let mut least = bound(kinematics.least[index][axis]).max(-step.trust);
                let mut greatest = bound(kinematics.greatest[index][axis]).min(step.trust);
                let bend = freedom.pre_bend[axis] * step.pre_bend * involvement[index];
                if bend > 0.0 {
                    least = (bend - now[axis]).max(least).min(greatest);
                } else if bend < 0.0 {
                    greatest = (bend - now[axis]).min(greatest).max(least);
                }
                let (pull, hold) =
                    (freedom.stiffness[axis] * step.posture, freedom.stiffness[axis] * step.damping);
                let mobility = (pull + hold + step.even_damping + coupling * curvature[axis]).recip();
                unknown.mobility[axis] = if least < greatest { mobility } else { 0.0 };
                unknown.unclamped[axis] = mobility * pull * (attractor[index][axis] - now[axis]);
                (unknown.least[axis], unknown.greatest[axis]) = (least, greatest);
            }
        }
    }
}
