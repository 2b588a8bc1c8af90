//! Solves while a user drags a goal, so that the pose moves continuously and comes to rest.
//!
//! One solve moves no part of the body further than this, as a trust region does:
//!
//! ```text
//! max(MAX_GAIN · largest displacement of any goal, CATCH_UP · the rig's length)
//! ```
//!
//! In [`Mode::Tracking`] the constrained method descends from the last pose. The other modes and methods do not depend
//! on the last pose, so they jump where a limb has two ways to go. Their result is taken if it is within the bound, and
//! otherwise the pose moves towards it.

use super::constrained::{Follow, Plain};
use super::history::History;
use super::request::{Goal, Mode, Outcome, Request, Residual, Status};
use super::solver::{Scratch, Solver};
use crate::error::Result;
use crate::math::{Quat, Vec3, quat_from_xyzw, rotation_vector};
use crate::skeleton::{Anatomy, Skeleton, Transform};

/// A node may move this many times as far as the goals. A lower value holds back an elbow that swings out of a
/// straight arm for longer, and a higher one lets small pops through.
const MAX_GAIN: f64 = 3.0;
/// The fraction of the longest chain's length by which a pose that lags may move in any solve. More catches up
/// sooner, and less smoothly.
const CATCH_UP: f64 = 0.02;
/// A goal's turn counts as the motion of a point this far from its axis, as a fraction of the longest chain's length.
/// Less holds back the arm that a wrist's turn takes along.
const TURN_RADIUS: f64 = 0.1;
/// Below this fraction of the longest chain's length, a move is rounding.
const ROUNDING: f64 = 1e-9;

/// What a drag carries from one solve to the next. The default starts a new one.
#[derive(Debug, Clone, Default)]
pub struct Drag {
    /// The last solve's input, result and residual.
    pub history: History,
    /// The last solve's goals.
    pub goals: Vec<Goal>,
}

/// What one solve of a drag achieved.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Dragged {
    /// Where the pose was blended towards a plain solve's, this and `residuals` describe that solve.
    pub outcome: Outcome,
    /// One for each handle.
    pub residuals: Vec<Residual>,
    /// Whether the pose is final. If not, a tracked pose may move on when it is solved again, and in the other modes
    /// a plain solve gives another pose, which the host should show when the drag ends.
    pub is_settled: bool,
}

impl Drag {
    /// As [`Solver::solve`], but goes on from this drag's last pose, in place of the request's history. It allocates.
    pub fn solve(
        &mut self,
        solver: &Solver,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        scratch: &mut Scratch,
    ) -> Result<Dragged> {
        let mut input = locals.to_vec();
        let mut dragged = self.step(solver, skeleton, request, locals, scratch)?;
        // A pose that has arrived is usually final. Finding that out here saves the host a whole frame.
        if request.mode == Mode::Tracking && !dragged.is_settled && dragged.outcome.status == Status::Reached
        {
            self.clone().step(solver, skeleton, request, &mut input, scratch)?;
            dragged.is_settled = input == locals;
        }
        Ok(dragged)
    }

    fn step(
        &mut self,
        solver: &Solver,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        scratch: &mut Scratch,
    ) -> Result<Dragged> {
        let (input, is_tracking) = (locals.to_vec(), request.mode == Mode::Tracking);
        let length =
            Anatomy::new(skeleton).longest_chain(solver.handles().iter().map(|at| (at.node, at.offset)));
        let is_blended = request.goals.iter().any(|goal| goal.is_active() && goal.blend < 1.0);
        let can_follow = solver.is_constrained() && request.is_active() && !is_blended;
        let only_follows = is_tracking && can_follow;
        let max_move = self.max_move(skeleton, &input, request.goals, length, only_follows)?;

        let (mut outcome, mut is_settled) = (Outcome::default(), true);
        // A pose that is near its goals is not trapped, and needs no plain solve to lead it out.
        let needs_plain =
            !only_follows || self.history.is_empty() || self.history.residual > CATCH_UP * length;
        if needs_plain {
            let mode = if is_tracking { Mode::Live } else { request.mode };
            outcome = solver.solve(skeleton, &Request { mode, ..*request }, locals, scratch)?;
        }
        if self.history.is_empty() {
            self.history.record(&input, locals, outcome.residual);
        }
        let last = &self.history.result;
        let moved = node_displacement(skeleton, last, locals)?;
        if only_follows || moved > max_move && can_follow {
            let (pose, has_reached) = (&locals.to_vec(), outcome.status == Status::Reached);
            let plain = needs_plain.then_some(Plain { pose, has_reached, is_preferred: !only_follows });
            let follow = Follow { max_move, plain };
            let onward = Request { mode: Mode::Tracking, history: Some(&self.history), ..*request };
            locals.copy_from_slice(&input);
            outcome = solver.run(skeleton, &onward, Some(&follow), locals, scratch)?;
            let is_at_rest = is_alike(last, locals, length);
            if is_at_rest && self.history.input == input {
                locals.copy_from_slice(last);
            }
            is_settled = only_follows && is_at_rest;
        } else if moved > max_move {
            blend(last, locals, max_move / moved);
            // The joints move along arcs, which are longer than the straight lines that were measured.
            let blended = node_displacement(skeleton, last, locals)?;
            blend(last, locals, (max_move / blended).min(1.0));
            is_settled = false;
        }
        self.goals = request.goals.to_vec();
        self.history.record(&input, locals, outcome.residual);
        Ok(Dragged { outcome, residuals: scratch.residuals().to_vec(), is_settled })
    }

    /// The bound on this solve. There is none at the start of a drag, when a goal is switched or blended, or when the
    /// input changes, unless the drag `survives_input`.
    fn max_move(
        &self,
        skeleton: &Skeleton,
        input: &[Transform],
        goals: &[Goal],
        length: f64,
        survives_input: bool,
    ) -> Result<f64> {
        let is_same_input = self.history.input.is_empty() || self.history.input == input;
        if self.history.is_empty() || goals.len() != self.goals.len() || !(is_same_input || survives_input) {
            return Ok(f64::INFINITY);
        }
        let animated =
            if is_same_input { 0.0 } else { node_displacement(skeleton, &self.history.input, input)? };
        let moves = goals.iter().zip(&self.goals).map(|(now, before)| goal_displacement(before, now, length));
        Ok((MAX_GAIN * moves.fold(animated, f64::max)).max(CATCH_UP * length))
    }
}

/// The largest move of a goal's position, pole or orientation. It is infinite if the goal has changed in another way.
fn goal_displacement(before: &Goal, now: &Goal, length: f64) -> f64 {
    fn change<T>(before: Option<T>, now: Option<T>, distance: impl Fn(T, T) -> f64) -> f64 {
        match (before, now) {
            (Some(before), Some(now)) => distance(before, now),
            (None, None) => 0.0,
            _ => f64::INFINITY,
        }
    }
    let settings = |goal: &Goal| goal.is_active().then_some((goal.blend, goal.weight, goal.priority));
    let distance = |before: Vec3, now: Vec3| (now - before).norm();
    let angle = |before: Quat, now: Quat| {
        quat_from_xyzw(before.coords.into()).angle_to(&quat_from_xyzw(now.coords.into()))
    };
    match (settings(before), settings(now)) {
        (None, None) => 0.0,
        (was, is) if was != is => f64::INFINITY,
        _ => change(before.position, now.position, distance)
            .max(change(before.pole, now.pole, distance))
            .max(TURN_RADIUS * length * change(before.orientation, now.orientation, angle)),
    }
}

/// The farthest that any node is moved, in the world, from one pose to another.
fn node_displacement(skeleton: &Skeleton, from: &[Transform], to: &[Transform]) -> Result<f64> {
    let (mut before, mut after) = (skeleton.world_pose(), skeleton.world_pose());
    skeleton.forward(from, &mut before).map_err(|error| error.within("the previous pose"))?;
    skeleton.forward(to, &mut after)?;
    let pairs = before.matrices().iter().zip(after.matrices());
    Ok(pairs.map(|(before, after)| (after.translation - before.translation).norm()).fold(0.0, f64::max))
}

/// The turn from one joint's rotation to another's, about its own axes.
fn turn(from: &Transform, to: &Transform) -> Vec3 {
    rotation_vector(&(from.rotation.quaternion().inverse() * to.rotation.quaternion()))
}

/// Whether two poses differ by rounding alone, in what IK can change.
fn is_alike(first: &[Transform], second: &[Transform], length: f64) -> bool {
    let is_near = |(a, b): (&Transform, &Transform)| {
        turn(a, b).norm().max((a.translation - b.translation).norm() / length) < ROUNDING
    };
    first.iter().zip(second).all(is_near)
}

/// Changes `to` so that it lies this fraction of the way from `from`.
fn blend(from: &[Transform], to: &mut [Transform], fraction: f64) {
    for (from, to) in from.iter().zip(to).filter(|(from, to)| from != to) {
        to.rotation.set(from.rotation.quaternion() * Quat::from_scaled_axis(turn(from, to) * fraction));
        to.translation = from.translation.lerp(&to.translation, fraction);
    }
}
