//! Solves while a user drags a goal, so that no limb pops.
//!
//! [`Mode::Tracking`] is continuous by itself, and only needs its history carried along. The other modes do not depend
//! on the last pose, so they jump where a limb has two ways round an obstacle. Their result is accepted if its gain is
//! small:
//!
//! ```text
//! gain = largest displacement of any node / largest displacement of any goal
//! ```
//!
//! Otherwise the solve starts again from the last pose. If that gain is too large as well, the goals are blended in by
//! `MAX_GAIN / gain`, which limits the step as a trust region does, and any overlap that is left is pushed out.

use super::history::History;
use super::request::{Goal, Mode, Outcome, Request, Residual, Status};
use super::solver::{Scratch, Solver};
use crate::error::Result;
use crate::skeleton::{Skeleton, Transform};

/// A node may move this many times as far as the goals before that counts as a pop. A lower value also holds back an
/// elbow that swings out of a straight arm, and a higher one lets small pops through.
const MAX_GAIN: f64 = 3.0;
/// A tracked pose has settled when one more solve changes its residual by less than this fraction. A lower value has
/// the host solve more often, for motion that cannot be seen.
const SETTLED_CHANGE: f64 = 1e-3;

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
    /// When the step was limited, this and `residuals` describe the whole step, toward which the pose has moved.
    pub outcome: Outcome,
    /// One for each handle.
    pub residuals: Vec<Residual>,
    /// Whether the pose is final. If not, a tracked pose comes nearer when it is solved again, and in the other modes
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
        let (input, request) = (locals.to_vec(), Request { history: Some(&self.history), ..*request });
        let mut outcome = solver.solve(skeleton, &request, locals, scratch)?;
        let mut residuals = scratch.residuals().to_vec();
        let is_tracking = request.mode == Mode::Tracking;
        let distance = self.goal_displacement(&input, request.goals).filter(|_| !is_tracking);
        let gain = |pose: &[Transform]| match distance {
            Some(distance) => {
                node_displacement(skeleton, &self.history.result, pose).map(|moved| moved / distance)
            }
            None => Ok(0.0),
        };
        let pops = gain(locals)? > MAX_GAIN;
        if pops {
            let onward = Request { mode: Mode::Live, push_out: false, ..request };
            locals.clone_from_slice(&self.history.result);
            outcome = solver.solve(skeleton, &onward, locals, scratch)?;
            residuals = scratch.residuals().to_vec();
            let blend = MAX_GAIN / gain(locals)?;
            if blend < 1.0 {
                let goals: Vec<_> =
                    request.goals.iter().map(|&goal| Goal { blend: blend * goal.blend, ..goal }).collect();
                locals.clone_from_slice(&self.history.result);
                solver.solve(skeleton, &Request { goals: &goals, ..onward }, locals, scratch)?;
                let push_out = Request { goals: &[], push_out: solver.can_push_out(), ..onward };
                solver.solve(skeleton, &push_out, locals, scratch)?;
            }
        }
        let has_converged = outcome.status == Status::Reached
            || (outcome.residual - self.history.residual).abs() <= SETTLED_CHANGE * outcome.residual;
        self.goals = request.goals.to_vec();
        self.history.record(&input, locals, outcome.residual);
        Ok(Dragged { outcome, residuals, is_settled: if is_tracking { has_converged } else { !pops } })
    }

    /// The farthest that a goal has moved since the last solve. It is `None` if the input has changed or a goal is partly
    /// blended in, since the nodes then have other reasons to move, and if no goal has moved, which ends the drag.
    fn goal_displacement(&self, input: &[Transform], goals: &[Goal]) -> Option<f64> {
        let is_same_input = self.history.input.is_empty() || self.history.input == input;
        if self.history.is_empty() || !is_same_input || goals.len() != self.goals.len() {
            return None;
        }
        let mut largest = 0.0_f64;
        for (now, before) in goals.iter().zip(&self.goals).filter(|(a, b)| a.is_active() || b.is_active()) {
            let position = |goal: &Goal| goal.position.filter(|_| goal.is_active() && goal.blend == 1.0);
            largest = largest.max((position(now)? - position(before)?).norm());
        }
        (largest > 0.0).then_some(largest)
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
