//! A whole solve: binds the request, runs the mode's schedule for each blend level, and writes the result.

use myoform_kernels::Executor;

use super::contacts::Surroundings;
use super::follow::Follow;
use super::model::Model;
use super::scratch::Scratch;
use super::search::Solve;
use super::step::Step;
use super::{cold, targets};
use crate::error::Result;
use crate::ik::{History, Mode, Outcome, Request, Residual, Status};
use crate::math::Vec3;
use crate::skeleton::{Skeleton, Transform};

/// A previous frame that ended this far from a goal, or whose input was this far from the present one, is a glitch,
/// and tracking starts afresh. With less, so does every frame of a goal that is merely distant.
const ABSURD_DISTANCE: f64 = 1e4;
/// The radians by which a guessed joint that no goal needs may still give way in an animation. With less, a limb jerks
/// as it slides over the trunk's spheres; with more, it pushes the trunk aside.
const SLACK: f64 = 0.02;

impl Model {
    pub fn solve(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        follow: Option<&Follow>,
        locals: &mut [Transform],
        scratch: &mut Scratch,
        per_handle: &mut [Residual],
    ) -> Result<Outcome> {
        let Scratch { kinematics, targets, contacts, start, bound_centre, alternative, .. } = scratch;
        kinematics.bind(self, skeleton, locals);
        targets::bind(self, kinematics, request.goals, targets)?;
        contacts.bind(self, kinematics);
        let followed = if follow.is_some() { &self.nodes[..] } else { &[] };
        let origins: Vec<_> = followed.iter().map(|&node| kinematics.anchor(node, &Vec3::zeros())).collect();
        let around = Surroundings { model: self, requested: request.obstacles };
        if self.guessed_spheres && !request.push_out {
            contacts.allow_overlaps(around, kinematics);
        }
        start.copy_from_slice(&kinematics.input);
        kinematics.clamp_to_limits(self, start);
        let history = request.tracked().filter(|history| self.can_go_on(history, locals));
        let request = &Request { history, ..*request };
        if let Some(history) = history {
            kinematics.carry_over(self, skeleton, locals, (&history.input, &history.result), start);
        }
        let plain = follow.and_then(|follow| follow.plain);
        if let Some(plain) = plain {
            alternative.copy_from_slice(&kinematics.input);
            kinematics.clamp_to_limits(self, alternative);
            kinematics.carry_over(self, skeleton, locals, (locals, plain.pose), alternative);
        }
        bound_centre.copy_from_slice(start);

        let token = request.backend.map_or(scratch.default_token, Executor::token);
        let mut solve = Solve { model: self, around, scratch, token, level: 1.0, steps: 0, work: 0 };
        solve.clear_start();
        if follow.is_some() && plain.is_none_or(|plain| !plain.is_preferred) {
            solve.hold_what_is_not_needed(0.0);
        } else if matches!(request.mode, Mode::Live | Mode::Tracking) && self.has_guessed_limits() {
            solve.hold_what_is_not_needed(SLACK);
        }
        match follow {
            Some(follow) => {
                solve.enable(request, 1.0);
                solve.follow(follow, &origins);
            }
            None => solve.blend(request),
        }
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

    fn can_go_on(&self, history: &History, locals: &[Transform]) -> bool {
        let limit = ABSURD_DISTANCE * self.length;
        let is_near = |&node: &usize| {
            let moved = |before: &Transform| (before.translation - locals[node].translation).amax();
            history.input.get(node).is_none_or(|before| moved(before) < limit)
        };
        history.residual < limit && self.nodes.iter().all(is_near)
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
        self.work = 0;
        let first = self.restart();
        let has_work = !first.is_solved() || self.enabled().any(|target| target.has_pole());
        let residuals = match (request.mode, request.tracked()) {
            (_, Some(history)) => self.track(first, history.residual / self.model.length),
            _ if !has_work => first,
            (Mode::Tracking, None) => self.begin_tracking(),
            (Mode::Cold, None) => self.cold(1, 1.0),
            (Mode::Quality, None) => self.cold(cold::QUALITY_ATTEMPTS, cold::QUALITY_BUDGET),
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
