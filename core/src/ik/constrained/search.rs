//! The state of one solve, and what every schedule does with it.

use myoform_kernels::Token;

use super::contacts::{OVERLAP_TOLERANCE, Surroundings};
use super::model::Model;
use super::scratch::Scratch;
use super::targets::{GOAL_TOLERANCE, Target};
use crate::math::Vec3;

/// The work that a solve may spend on restarts: this much, and this much more for each goal. More
/// solves a few more hard problems, and makes an impossible one slower.
const BASE_BUDGET: usize = 8_000_000;
const BUDGET_PER_GOAL: usize = 4_000_000;
/// The fraction of that budget for a frame of tracking or of a drag. More meets a few more hard goals at once, and
/// makes playback stall on impossible ones.
pub(super) const FRAME_BUDGET: f64 = 0.06;
/// Placing a link or a sphere, and finding its contacts, takes about as long as this much work.
const WORK_PER_PART: usize = 40;

/// One solve in progress.
pub(super) struct Solve<'a> {
    pub model: &'a Model,
    pub around: Surroundings<'a>,
    pub scratch: &'a mut Scratch,
    pub token: Token,
    /// Goals whose blend is less than this are ignored for now.
    pub level: f64,
    /// The number of steps taken so far.
    pub steps: usize,
    /// What they have cost, in the unit of [`Qp::solve`](myoform_kernels::qp::Qp::solve).
    pub work: usize,
}

/// How far a pose is from its enabled goals, and from being free of overlap.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Residuals {
    /// The largest error of any goal.
    pub worst: f64,
    /// The sum of the squared errors, weighted by weight and priority.
    pub squares: f64,
    /// The depth of the deepest overlap.
    pub overlap: f64,
}

impl Residuals {
    pub fn is_valid(&self) -> bool {
        self.overlap <= OVERLAP_TOLERANCE
    }

    pub fn is_solved(&self) -> bool {
        self.is_valid() && self.worst <= GOAL_TOLERANCE
    }
}

impl Solve<'_> {
    /// Runs forward kinematics, and finds the residuals and the contacts. The next step linearises about these.
    pub fn measure(&mut self) -> Residuals {
        let residuals = self.measure_goals();
        Residuals { overlap: self.scratch.contacts.find(self.around, &self.scratch.kinematics), ..residuals }
    }

    /// As [`Self::measure`], without looking for contacts.
    pub fn measure_goals(&mut self) -> Residuals {
        let Scratch { kinematics, targets, contacts, pose, .. } = &mut *self.scratch;
        if kinematics.place(self.model, pose) {
            contacts.invalidate();
            self.work += WORK_PER_PART * (self.model.links.len() + self.model.spheres.len());
        }
        let mut residuals = Residuals::default();
        for target in targets.iter_mut().filter(|target| target.enabled) {
            target.measure(kinematics);
            residuals.worst = residuals.worst.max(target.error());
            residuals.squares += target.error().powi(2) / target.compliance_factor;
        }
        residuals
    }

    /// Whether the work so far is less than this fraction of the budget.
    pub fn is_within(&self, fraction: f64) -> bool {
        (self.work as f64) < fraction * (BASE_BUDGET + BUDGET_PER_GOAL * self.scratch.targets.len()) as f64
    }

    /// The squared distance of the pose from another, weighted by stiffness.
    pub fn deviation_from(&self, other: &[Vec3]) -> f64 {
        let changes = self.scratch.pose.iter().zip(other).map(|(now, other)| now - other);
        changes
            .zip(&self.model.links)
            .map(|(change, dofs)| change.component_mul(&change).dot(&dofs.stiffness))
            .sum()
    }

    /// Resets the Lagrange multipliers, with which each step otherwise warm-starts the next.
    pub fn reset_multipliers(&mut self) {
        self.scratch.contacts.reset_multipliers();
        self.scratch.targets.iter_mut().for_each(|target| target.reset_multipliers());
    }

    pub fn enabled(&mut self) -> impl Iterator<Item = &mut Target> {
        self.scratch.targets.iter_mut().filter(|target| target.enabled)
    }

    /// Returns to the start pose.
    pub fn restart(&mut self) -> Residuals {
        self.scratch.pose.copy_from_slice(&self.scratch.start);
        self.reset_multipliers();
        self.measure()
    }

    /// Sets each link's activation: the initial error of the goals below it, divided by `full_error`, and at most 1.
    pub fn activate(&mut self, full_error: f64) {
        let Scratch { kinematics, targets, activation, .. } = &mut *self.scratch;
        activation.fill(0.0);
        for target in targets.iter().filter(|target| target.enabled) {
            let fraction = (target.initial_error_length() / full_error).min(1.0);
            kinematics
                .path_to_root(target.anchor.link)
                .for_each(|link| activation[link] = fraction.max(activation[link]));
        }
    }

    /// Sets the posture target to the input pose, moved away from singular poses so that limbs can follow a goal in
    /// any direction. An active link goes the fraction `centring` of the way to the middle of its range, and is bent
    /// by at least `bending` times its pre-bend.
    pub fn set_posture_target(&mut self, centring: f64, bending: f64) {
        let Scratch { kinematics, posture_target, activation, .. } = &mut *self.scratch;
        for (link, dofs) in self.model.links.iter().enumerate() {
            let middle = (kinematics.min[link] + kinematics.max[link]) * 0.5;
            posture_target[link] =
                kinematics.input[link].zip_zip_map(&middle, &dofs.pre_bend, |input, middle, bend| {
                    let centred = if middle.is_finite() {
                        input + (middle - input) * centring * activation[link]
                    } else {
                        input
                    };
                    match bend * bending {
                        bend if bend > 0.0 => centred.max(faded_bend(bend, input, activation[link])),
                        bend if bend < 0.0 => centred.min(faded_bend(bend, input, activation[link])),
                        _ => centred,
                    }
                });
        }
    }
}

/// The least bend for a joint at this activation. It starts from straight or, if the input bends the joint the other
/// way, from there, so that a goal near its handle changes little.
pub(super) fn faded_bend(bend: f64, input: f64, activation: f64) -> f64 {
    let from = if bend * input < 0.0 { input } else { 0.0 };
    from + (bend - from) * activation
}
