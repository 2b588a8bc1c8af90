//! A whole solve: binds the request, runs the mode's schedule for each blend level, and writes the result.

use myoform_kernels::Executor;

use super::contacts::Surroundings;
use super::model::Model;
use super::scratch::Scratch;
use super::search::Solve;
use super::step::Step;
use super::{cold, targets};
use crate::error::Result;
use crate::ik::{Mode, Outcome, Request, Residual, Status};
use crate::skeleton::{Skeleton, Transform};

impl Model {
    pub fn solve(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        scratch: &mut Scratch,
        per_handle: &mut [Residual],
    ) -> Result<Outcome> {
        let Scratch { kinematics, targets, contacts, start, bound_centre, .. } = scratch;
        kinematics.bind(self, skeleton, locals);
        targets::bind(self, kinematics, request.goals, targets)?;
        contacts.bind(self, kinematics);
        start.copy_from_slice(&kinematics.input);
        kinematics.clamp_to_limits(self, start);
        if let Some(history) = request.tracked() {
            kinematics.carry_over(self, skeleton, locals, history, start);
        }
        bound_centre.copy_from_slice(start);

        let around = Surroundings { model: self, requested: request.obstacles };
        let token = request.backend.map_or(scratch.default_token, Executor::token);
        let mut solve = Solve { model: self, around, scratch, token, level: 1.0, steps: 0 };
        solve.clear_start();
        solve.blend(request);
        solve.scratch.contacts.stop_tolerating();
        solve.scratch.targets.iter_mut().for_each(|target| target.enabled = true);
        let (residuals, steps) = (solve.measure(), solve.steps);

        scratch.kinematics.write(self, skeleton, &scratch.pose, locals);
        let mut residual = 0.0;
        for target in scratch.targets.iter() {
            let distance = target.offset.norm() * self.length;
            per_handle[target.handle] = Residual { distance, angle: target.turn.norm() };
            residual = distance.max(residual);
        }
        let unless_overlapping = if residuals.is_solved() { Status::Reached } else { Status::Short };
        Ok(Outcome { status: scratch.contacts.overlap(self).unwrap_or(unless_overlapping), residual, steps })
    }
}

impl Solve<'_> {
    /// Solves once for each distinct blend, with the goals that are blended in at least that far, and mixes
    /// the poses by the gaps between the blends. Unlike fading a goal's weight or its joints, this is
    /// continuous in every blend even where limbs share joints, and exact at 0 and at 1.
    fn blend(&mut self, request: &Request) {
        let blends = || request.goals.iter().filter(|goal| goal.is_active()).map(|goal| goal.blend);
        let below = |level: f64| blends().filter(|&blend| blend < level).fold(0.0, f64::max);
        if below(1.0) == 0.0 {
            return self.solve_level(request, 1.0);
        }
        self.scratch.blended.copy_from_slice(&self.scratch.kinematics.input);
        let any_at_full = blends().any(|blend| blend == 1.0);
        let mut level = if request.push_out || any_at_full { 1.0 } else { below(1.0) };
        while level > 0.0 {
            self.solve_level(request, level);
            let Scratch { kinematics, pose, blended, .. } = &mut *self.scratch;
            let fraction = level - below(level);
            for ((blended, pose), input) in blended.iter_mut().zip(&*pose).zip(&kinematics.input) {
                *blended += (pose - input) * fraction;
            }
            level = below(level);
        }
        self.scratch.pose.copy_from_slice(&self.scratch.blended);
        if any_at_full || request.push_out {
            // A blend of poses that each meet a goal misses it slightly, so the full goals are met again.
            self.enable(request, 1.0);
            self.settle(&Step::PROJECTION);
        }
    }

    /// Finds a pose without overlap for the goals whose blend is at least `level`.
    fn solve_level(&mut self, request: &Request, level: f64) {
        self.enable(request, level);
        let first = self.restart();
        let has_work = !first.is_solved() || self.enabled().any(|target| target.has_pole());
        let residuals = match (request.mode, request.tracked()) {
            (_, Some(history)) => self.track(first, history.residual / self.model.length),
            _ if !has_work => first,
            (Mode::Tracking, None) => self.begin_tracking(),
            (Mode::Cold, None) => self.cold(1),
            (Mode::Quality, None) => self.cold(cold::QUALITY_ATTEMPTS),
            (Mode::Live, None) => self.live(),
        };
        if !residuals.is_valid() {
            self.back_off();
        }
    }

    fn enable(&mut self, request: &Request, level: f64) {
        self.level = level;
        targets::enable(&mut self.scratch.targets, request.goals, level);
    }
}
