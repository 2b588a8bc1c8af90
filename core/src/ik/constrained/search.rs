//! The state of one solve, and what every schedule does with it.

use myoform_kernels::Token;

use super::contacts::{OVERLAP_TOLERANCE, Surroundings};
use super::model::Model;
use super::scratch::Scratch;
use super::targets::{GOAL_TOLERANCE, Target};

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
        }
        let mut residuals = Residuals::default();
        for target in targets.iter_mut().filter(|target| target.enabled) {
            target.measure(kinematics);
            residuals.worst = residuals.worst.max(target.error());
            residuals.squares += target.error().powi(2) / target.compliance_factor;
        }
        residuals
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
                    match bend * bending * activation[link] {
                        bend if bend > 0.0 => centred.max(bend),
                        bend if bend < 0.0 => centred.min(bend),
                        _ => centred,
                    }
                });
        }
    }
}
