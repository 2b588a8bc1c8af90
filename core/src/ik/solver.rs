//! The compiled set-up: checks a request and hands it to the chosen method.

use super::constrained::Follow;
use super::differential::Step;
use super::setup::first_fault;
use super::{
    Goal, Handle, History, Method, Obstacle, Outcome, Request, Residual, Setup, Status, constrained,
    differential, two_bone,
};
use crate::error::{Error, Result, check_count};
use crate::skeleton::{Skeleton, Transform, WorldPose};

const UNKNOWN: Outcome = Outcome { status: Status::Short, residual: f64::MAX, steps: 0 };

/// A [`Setup`], compiled for one skeleton.
#[derive(Debug, Clone)]
pub struct Solver {
    handles: Vec<Handle>,
    node_count: usize,
    method: Compiled,
}

#[derive(Debug, Clone)]
enum Compiled {
    Differential(differential::Solver),
    Constrained(constrained::Model),
    TwoBone(two_bone::Solver),
}

/// Working memory for one [`Solver`]. Nothing in it carries over from one solve to the next.
#[derive(Debug, Clone)]
pub struct Scratch {
    residuals: Vec<Residual>,
    memory: Memory,
    /// A copy of the input, for [`Solver::track`]. It is empty until that is called.
    input: Vec<Transform>,
}

#[derive(Debug, Clone)]
enum Memory {
    Differential(Box<differential::Scratch>),
    Constrained(Box<constrained::Scratch>),
    TwoBone(WorldPose),
}

impl Scratch {
    /// What the last solve left of each handle's goal.
    pub fn residuals(&self) -> &[Residual] {
        &self.residuals
    }

    /// The outcome of leaving the pose as it is, whatever `goals` and `push_out` ask for.
    pub(crate) fn skip(&mut self, goals: &[Goal], push_out: bool) -> Outcome {
        self.residuals.iter_mut().zip(goals).for_each(|(residual, goal)| *residual = Residual::unknown(goal));
        if (Request { goals, push_out, ..Request::default() }).is_active() {
            UNKNOWN
        } else {
            Outcome::default()
        }
    }
}

impl Solver {
    /// Checks the set-up and finds the joints that it can move.
    pub fn new(skeleton: &Skeleton, setup: &Setup) -> Result<Self> {
        setup.check(skeleton.node_count())?;
        let stepping = |step| differential::Solver::new(skeleton, setup, step).map(Compiled::Differential);
        let method = match setup.method {
            Method::Tikhonov => stepping(Step::Tikhonov)?,
            Method::PseudoInverse => stepping(Step::PseudoInverse)?,
            Method::Kernel => stepping(Step::Kernel)?,
            Method::Constrained => Compiled::Constrained(constrained::Model::new(skeleton, setup)?),
            Method::TwoBone => Compiled::TwoBone(two_bone::Solver::new(skeleton, setup)?),
        };
        Ok(Self { handles: setup.handles.clone(), node_count: skeleton.node_count(), method })
    }

    /// The points that take goals.
    pub fn handles(&self) -> &[Handle] {
        &self.handles
    }

    pub(super) fn is_constrained(&self) -> bool {
        matches!(self.method, Compiled::Constrained(_))
    }

    /// Memory for [`Self::solve`].
    pub fn scratch(&self, skeleton: &Skeleton) -> Scratch {
        let memory = match &self.method {
            Compiled::Differential(solver) => Memory::Differential(Box::new(solver.scratch(skeleton))),
            Compiled::Constrained(model) => Memory::Constrained(Box::new(model.scratch(skeleton))),
            Compiled::TwoBone(_) => Memory::TwoBone(skeleton.world_pose()),
        };
        Scratch { residuals: vec![Residual::default(); self.handles.len()], memory, input: Vec::new() }
    }

    /// Turns the joints in `locals` until each handle is as near to its goal as it gets.
    ///
    /// It changes rotations, and the translations of a floating root and of stretched bones. With no active goal it
    /// changes nothing, unless the request says to push out. Allocates nothing.
    pub fn solve(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        scratch: &mut Scratch,
    ) -> Result<Outcome> {
        self.run(skeleton, request, None, locals, scratch)
    }

    /// [`Self::solve`] or, with `follow`, one step of a drag by the constrained method.
    pub(super) fn run(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        follow: Option<&Follow>,
        locals: &mut [Transform],
        scratch: &mut Scratch,
    ) -> Result<Outcome> {
        if !request.goals.is_empty() {
            check_count("IK goals", request.goals.len(), self.handles.len())?;
        }
        first_fault("goals", request.goals, Goal::check)?;
        first_fault("obstacles", request.obstacles, Obstacle::check)?;
        let Scratch { residuals, memory, .. } = scratch;
        residuals.fill(Residual::default());
        if !request.is_active() {
            return Ok(Outcome::default());
        }
        if request.push_out && !self.is_constrained() {
            return Err(Error::new("IK", "pushing out needs the constrained method"));
        }
        skeleton.check_pose(locals)?;
        request.tracked().map(|history| history.check(skeleton)).transpose()?;
        let matching = skeleton.node_count() == self.node_count && residuals.len() == self.handles.len();
        let outcome = match (&self.method, memory) {
            (Compiled::Differential(solver), Memory::Differential(memory))
                if matching && solver.fits(memory) =>
            {
                solver.solve(skeleton, request, locals, memory, residuals)
            }
            (Compiled::Constrained(model), Memory::Constrained(memory)) if matching && model.fits(memory) => {
                model.solve(skeleton, request, follow, locals, memory, residuals)
            }
            (Compiled::TwoBone(solver), Memory::TwoBone(world))
                if matching && world.matrices().len() == self.node_count =>
            {
                solver.solve(skeleton, request, locals, world, residuals)
            }
            _ => Err(Error::new("IK", "the solver, the skeleton and the scratch do not belong together")),
        }?;
        let mut overflows = false;
        for number in residuals.iter_mut().flat_map(|Residual { distance, angle }| [distance, angle]) {
            if !number.is_finite() {
                (*number, overflows) = (f64::MAX, true);
            }
        }
        Ok(if overflows { Outcome { steps: outcome.steps, ..UNKNOWN } } else { outcome })
    }

    /// Solves one frame of a sequence: [`Self::solve`] with `history` in the request, which then becomes this frame.
    ///
    /// Allocates the first time only. On an error `history` is unchanged.
    pub fn track(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        history: &mut History,
        scratch: &mut Scratch,
    ) -> Result<Outcome> {
        (*locals).clone_into(&mut scratch.input);
        let outcome =
            self.solve(skeleton, &Request { history: Some(history), ..*request }, locals, scratch)?;
        history.record(&scratch.input, locals, outcome.residual);
        Ok(outcome)
    }
}
