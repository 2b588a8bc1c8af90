//! The three Jacobian methods, which solve for positions only (Buss, "Introduction to inverse kinematics with
//! Jacobian transpose, pseudoinverse and damped least squares methods", 2004).
//!
//! [`step`] finds one step. This module iterates steps to a pose, with a backtracking line search and with the
//! damping adapted as in Levenberg-Marquardt.

mod chains;
mod dense;
mod step;

use chains::Chains;
pub(super) use step::Step;

use super::setup::{first_fault, require};
use super::{Handle, Outcome, Request, Residual, Setup, Status};
use crate::error::{Error, Result};
use crate::math::{Mat3, Quat, Vec3};
use crate::skeleton::{Rotation, Skeleton, Transform, WorldPose, turn_about_own_axis};

/// A goal within this fraction of the longest chain's length counts as met. A smaller value takes more steps.
const GOAL_TOLERANCE: f64 = 1e-7;
/// A longer error, as a fraction of the longest chain, is clamped to this, because the Jacobian holds only nearby.
/// Less takes more steps, and more overshoots.
const MAX_ERROR: f64 = 0.25;
/// The maximum change of an angle in one step, in radians. Less takes more steps, and more overshoots.
const MAX_TURN: f64 = 0.35;
/// The radians by which every angle is disturbed, to leave a singular pose. With less, the limb falls back into it.
const NUDGE: f64 = 0.05;
/// Bounds the time of a solve whose goal is out of reach.
const MAX_STEPS: usize = 200;
/// The line search halves a step this many times before it gives up. More gain only tiny improvements.
const MAX_HALVINGS: usize = 12;
/// Bounds the matrices, which are dense, to 128 MiB each.
const MAX_EQUATIONS: usize = 4096;
/// The pose found after a nudge is kept if it cuts the squared error below this fraction. A value nearer to 1 accepts
/// a disturbed pose for a tiny gain.
const NUDGE_IMPROVEMENT: f64 = 0.99;
/// The damping is multiplied by the first factor after a step that had to be shortened, and otherwise by the second.
/// Faster growth stops oscillation sooner, and faster decay converges sooner once it has stopped.
const DAMPING_GROWTH: f64 = 4.0;
const DAMPING_DECAY: f64 = 0.7;
/// A step may turn this many times as far as the one before. More recovers sooner from a short step, and wastes more
/// halvings.
const TURN_GROWTH: f64 = 4.0;
/// A descent stops once a step removes less than this fraction of the squared error. Less creeps nearer to a goal
/// that is out of reach, in more steps.
const MIN_PROGRESS: f64 = 1e-6;

#[derive(Debug, Clone)]
pub(super) struct Solver {
    handles: Vec<Handle>,
    method: Step,
    alpha: f64,
    chains: Chains,
    node_count: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Scratch {
    world: WorldPose,
    /// Each handle's goal, after blending.
    goals: Vec<Option<Vec3>>,
    leads_to_goal: Vec<bool>,
    /// For each chain joint, its first column in the Jacobian if it turns in this solve.
    columns: Vec<Option<usize>>,
    before_step: Vec<Rotation>,
    before_nudge: Vec<Rotation>,
    axes: Vec<Axes>,
    jacobian: Vec<f64>,
    errors: Vec<f64>,
    workspace: Vec<f64>,
    step: Vec<f64>,
}

/// How a joint's three angles move the points it carries.
#[derive(Debug, Clone, Copy, Default)]
struct Axes {
    pivot: Vec3,
    to_world: Mat3,
    from_world: Mat3,
    /// The three axes of rotation in the joint's turned frame, scaled as its Jacobian columns are.
    directions: [Vec3; 3],
}

impl Solver {
    pub fn new(skeleton: &Skeleton, setup: &Setup, method: Step) -> Result<Self> {
        let limit = |what: &str, count: usize| match MAX_EQUATIONS / 3 {
            max if count > max => Err(Error::new("IK", format!("{count} {what}; the limit is {max}"))),
            _ => Ok(()),
        };
        limit("handles", setup.handles.len())?;
        let chains = Chains::new(skeleton, &setup.handles);
        limit("joints above the handles", chains.joints.len())?;
        Ok(Self {
            handles: setup.handles.clone(),
            method,
            alpha: (setup.damping * chains.length).powi(2),
            chains,
            node_count: skeleton.node_count(),
        })
    }

    pub fn scratch(&self, skeleton: &Skeleton) -> Scratch {
        let joints = self.chains.joints.len();
        let (rows, columns) = (3 * self.handles.len(), 3 * joints);
        Scratch {
            world: skeleton.world_pose(),
            goals: vec![None; self.handles.len()],
            leads_to_goal: vec![false; skeleton.node_count()],
            columns: vec![None; joints],
            before_step: vec![Rotation::default(); joints],
            before_nudge: vec![Rotation::default(); joints],
            axes: vec![Axes::default(); joints],
            jacobian: vec![0.0; rows * columns],
            errors: vec![0.0; rows],
            workspace: vec![0.0; self.method.workspace_len(rows, columns)],
            step: vec![0.0; columns],
        }
    }

    pub fn fits(&self, scratch: &Scratch) -> bool {
        let (rows, columns) = (3 * self.handles.len(), 3 * self.chains.joints.len());
        [scratch.errors.len(), scratch.step.len(), scratch.workspace.len(), scratch.leads_to_goal.len()]
            == [rows, columns, self.method.workspace_len(rows, columns), self.node_count]
    }

    /// A partial blend moves the goal part of the way from where the input pose has its handle.
    pub fn solve(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        scratch: &mut Scratch,
        residuals: &mut [Residual],
    ) -> Result<Outcome> {
        first_fault("goals", request.goals, |goal| {
            let position_only = !goal.is_active() || goal.orientation.is_none() && goal.pole.is_none();
            require(position_only, "orientations and poles need the constrained method")
        })?;
        skeleton.place(&self.chains.nodes, locals, &mut scratch.world);
        for (index, goal) in request.goals.iter().enumerate() {
            let blended = |at: Vec3| self.position(index, &scratch.world).lerp(&at, goal.blend);
            scratch.goals[index] = goal.position.filter(|_| goal.is_active()).map(blended);
        }
        let mut descent = Descent { solver: self, skeleton, locals, scratch, columns: 0, steps: 0 };
        descent.run();
        descent.measure();
        let steps = descent.steps;
        let mut worst = 0.0;
        for (index, goal) in request.goals.iter().enumerate().filter(|(_, goal)| goal.is_active()) {
            let distance = goal.position.map_or(0.0, |at| (at - self.position(index, &scratch.world)).norm());
            residuals[index].distance = distance;
            worst = distance.max(worst);
        }
        let status =
            if worst <= GOAL_TOLERANCE * self.chains.length { Status::Reached } else { Status::Short };
        Ok(Outcome { status, residual: worst, steps })
    }

    fn position(&self, handle: usize, world: &WorldPose) -> Vec3 {
        let Handle { node, offset, .. } = &self.handles[handle];
        world.matrices()[*node].apply(offset)
    }
}

/// One solve in progress.
struct Descent<'a> {
    solver: &'a Solver,
    skeleton: &'a Skeleton,
    locals: &'a mut [Transform],
    scratch: &'a mut Scratch,
    columns: usize,
    steps: usize,
}

#[derive(Clone, Copy)]
struct Errors {
    worst: f64,
    squares: f64,
}

impl Descent<'_> {
    fn run(&mut self) {
        let joints = &self.solver.chains.joints;
        let tolerance = GOAL_TOLERANCE * self.solver.chains.length;
        self.choose_columns();
        let now = self.descend(tolerance);
        if now.worst > tolerance {
            // A straight limb is singular: to first order, no bend brings its tip nearer. So nudge it and try again.
            for (saved, joint) in self.scratch.before_nudge.iter_mut().zip(joints) {
                *saved = self.locals[joint.node].rotation;
            }
            self.scratch.before_step.copy_from_slice(&self.scratch.before_nudge);
            self.scratch.step.fill(NUDGE);
            self.turn(1.0);
            if self.descend(tolerance).squares >= NUDGE_IMPROVEMENT * now.squares {
                for (saved, joint) in self.scratch.before_nudge.iter().zip(joints) {
                    self.locals[joint.node].rotation = *saved;
                }
            }
        }
    }

    fn choose_columns(&mut self) {
        let (chains, scratch) = (&self.solver.chains, &mut *self.scratch);
        scratch.leads_to_goal.fill(false);
        scratch.columns.fill(None);
        for (index, _) in scratch.goals.iter().enumerate().filter(|(_, goal)| goal.is_some()) {
            scratch.leads_to_goal[self.solver.handles[index].node] = true;
            for &joint in &chains.above_handle[index] {
                scratch.leads_to_goal[chains.joints[joint].node] = true;
                scratch.columns[joint] = Some(0);
            }
        }
        for (joint, column) in chains.joints.iter().zip(&mut scratch.columns) {
            let turns = column.is_some()
                && self.locals[joint.node].matrix.is_none()
                && joint.branches.iter().all(|&branch| scratch.leads_to_goal[branch]);
            *column = turns.then_some(self.columns);
            self.columns += 3 * usize::from(turns);
        }
    }

    /// Steps until the goals are met or no step brings them nearer.
    fn descend(&mut self, tolerance: f64) -> Errors {
        let mut now = self.measure();
        let (mut largest_turn, mut alpha) = (MAX_TURN, self.solver.alpha);
        for _ in 0..MAX_STEPS {
            if now.worst <= tolerance || self.columns == 0 {
                break;
            }
            let turn = self.find_step(now, alpha);
            if !turn.is_normal() {
                break;
            }
            let first_fraction = (largest_turn / turn).min(1.0);
            let mut fraction = first_fraction;
            let improved = (0..MAX_HALVINGS).find_map(|_| {
                self.turn(fraction);
                let tried = self.measure();
                (tried.squares < now.squares).then_some(tried).or_else(|| {
                    fraction *= 0.5;
                    None
                })
            });
            let Some(improved) = improved else {
                for (saved, joint) in self.scratch.before_step.iter().zip(&self.solver.chains.joints) {
                    self.locals[joint.node].rotation = *saved;
                }
                break;
            };
            // A limb that stretches for a distant goal overshoots from side to side unless it is damped more.
            alpha = if fraction < first_fraction {
                DAMPING_GROWTH * alpha
            } else {
                self.solver.alpha.max(DAMPING_DECAY * alpha)
            };
            largest_turn = (TURN_GROWTH * fraction * turn).min(MAX_TURN);
            let stalled = improved.squares > (1.0 - MIN_PROGRESS) * now.squares;
            now = improved;
            if stalled {
                break;
            }
        }
        now
    }

    fn measure(&mut self) -> Errors {
        self.skeleton.place(&self.solver.chains.nodes, self.locals, &mut self.scratch.world);
        let mut now = Errors { worst: 0.0, squares: 0.0 };
        for (handle, goal) in self.scratch.goals.iter().enumerate() {
            let Some(goal) = goal else { continue };
            let distance = (goal - self.solver.position(handle, &self.scratch.world)).norm();
            now = Errors { worst: now.worst.max(distance), squares: now.squares + distance * distance };
        }
        now
    }

    /// Linearises about the pose last measured and solves. Returns the step's largest angle.
    fn find_step(&mut self, now: Errors, alpha: f64) -> f64 {
        let (solver, scratch, columns) = (self.solver, &mut *self.scratch, self.columns);
        let joints = &solver.chains.joints;
        for (index, joint) in joints.iter().enumerate() {
            let local = &self.locals[joint.node];
            let frame = self.skeleton.turned_frame(joint.node, local, &scratch.world);
            scratch.before_step[index] = local.rotation;
            scratch.axes[index] = Axes {
                pivot: frame.translation,
                to_world: frame.linear,
                from_world: frame.linear.try_inverse().unwrap_or_default(),
                directions: turning_axes(&local.rotation).map(|axis| axis * joint.column_scale),
            };
        }
        // One factor for all handles keeps the step a descent direction of the summed squares.
        let error_scale = (MAX_ERROR * solver.chains.length / now.worst).min(1.0);
        let mut rows = 0;
        for (index, goal) in scratch.goals.iter().enumerate() {
            let Some(goal) = goal else { continue };
            let position = solver.position(index, &scratch.world);
            scratch.errors[rows..rows + 3].copy_from_slice(((goal - position) * error_scale).as_slice());
            let block = &mut scratch.jacobian[rows * columns..][..3 * columns];
            block.fill(0.0);
            for &joint in &solver.chains.above_handle[index] {
                let (Some(first), axes) = (scratch.columns[joint], &scratch.axes[joint]) else { continue };
                let arm = axes.from_world * (position - axes.pivot);
                for (column, direction) in (first..).zip(&axes.directions) {
                    let velocity = axes.to_world * direction.cross(&arm);
                    (0..3).for_each(|row| block[row * columns + column] = velocity[row]);
                }
            }
            rows += 3;
        }
        let step = &mut scratch.step[..columns];
        let (jacobian, errors) = (&mut scratch.jacobian[..rows * columns], &mut scratch.errors[..rows]);
        solver.method.step(jacobian, errors, alpha, &mut scratch.workspace, step);
        self.steps += 1;
        for (joint, first) in joints.iter().zip(&scratch.columns) {
            let Some(first) = *first else { continue };
            step[first..first + 3].iter_mut().for_each(|angle| *angle *= joint.column_scale);
        }
        step.iter().fold(0.0, |largest, angle| angle.abs().max(largest))
    }

    /// Sets the joints to where they were before the step, plus `fraction` of it.
    fn turn(&mut self, fraction: f64) {
        let scratch = &*self.scratch;
        for (index, joint) in self.solver.chains.joints.iter().enumerate() {
            let Some(first) = scratch.columns[index] else { continue };
            let turn = Vec3::from_column_slice(&scratch.step[first..first + 3]) * fraction;
            self.locals[joint.node].rotation = match scratch.before_step[index] {
                Rotation::Euler { angles, order } => Rotation::Euler { angles: angles + turn, order },
                Rotation::Quaternion(before) => Rotation::Quaternion(before * Quat::from_scaled_axis(turn)),
            };
        }
    }
}

/// The axes of a rotation's three degrees of freedom, in the frame it has turned to.
fn turning_axes(rotation: &Rotation) -> [Vec3; 3] {
    let mut axes = [Vec3::x(), Vec3::y(), Vec3::z()];
    if let Rotation::Euler { angles, order } = rotation {
        let mut undone = Mat3::identity();
        for axis in order.axes() {
            axes[axis] = undone.column(axis).into_owned();
            turn_about_own_axis(&mut undone, axis, -angles[axis]);
        }
    }
    axes
}
