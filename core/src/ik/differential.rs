//! Iterates the steps of a [`Method`] to a pose.

use super::chains::Chains;
use super::{Method, Setup};
use crate::error::{Error, Result, check_count, check_index};
use crate::math::{Mat3, Quat, Vec3};
use crate::skeleton::{Rotation, Skeleton, Transform, WorldPose, turn_about_own_axis};

/// Lengths are shares of the longest chain's.
const GOAL_TOLERANCE: f64 = 1e-7;
/// A longer error is shortened to this, because the Jacobian holds only nearby.
const LONGEST_PULL: f64 = 0.25;
/// Radians.
const LARGEST_TURN: f64 = 0.35;
/// Radians by which every angle is disturbed, to leave a singular pose.
const NUDGE: f64 = 0.05;
const MOST_STEPS: usize = 200;
const MOST_HALVINGS: usize = 12;
/// Bounds the matrices, which are dense, to 128 MiB each.
const MOST_EQUATIONS: usize = 4096;

/// An IK [`Setup`], compiled for one skeleton.
#[derive(Debug, Clone)]
pub struct Solver {
    handles: Vec<usize>,
    method: Method,
    alpha: f64,
    chains: Chains,
    node_count: usize,
}

/// Working memory for one [`Solver`].
#[derive(Debug, Clone)]
pub struct Scratch {
    world: WorldPose,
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

/// What a solve achieved. A goal out of reach is an outcome, not an error.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The largest distance from a handle to its goal, in the rig's units.
    pub residual: f64,
    /// Whether every handle is on its goal, to a ten-millionth of the longest chain.
    pub reached: bool,
    /// The number of linear solves.
    pub steps: usize,
}

/// How a joint's three angles move the points it carries.
#[derive(Debug, Clone, Copy, Default)]
struct Axes {
    pivot: Vec3,
    to_world: Mat3,
    from_world: Mat3,
    /// In the joint's turned frame, scaled by its mobility.
    directions: [Vec3; 3],
}

impl Solver {
    /// Finds the joints above each handle.
    pub fn new(skeleton: &Skeleton, setup: &Setup) -> Result<Self> {
        for (index, &node) in setup.handles.iter().enumerate() {
            check_index("node", node, skeleton.node_count())
                .map_err(|error| error.within(format!("IK handle {index}")))?;
        }
        if !(setup.damping > 0.0 && setup.damping.is_finite()) {
            return Err(Error::new("IK damping", format!("must be above 0, not {}", setup.damping)));
        }
        let limit = |what: &str, count: usize| match MOST_EQUATIONS / 3 {
            most if count > most => Err(Error::new("IK", format!("{count} {what}; the limit is {most}"))),
            _ => Ok(()),
        };
        limit("handles", setup.handles.len())?;
        let chains = Chains::new(skeleton, &setup.handles);
        limit("joints above the handles", chains.joints.len())?;
        Ok(Self {
            handles: setup.handles.clone(),
            method: setup.method,
            alpha: (setup.damping * chains.length).powi(2),
            chains,
            node_count: skeleton.node_count(),
        })
    }

    /// The nodes that take goals.
    pub fn handles(&self) -> &[usize] {
        &self.handles
    }

    /// Memory for [`Self::solve`].
    pub fn scratch(&self, skeleton: &Skeleton) -> Scratch {
        let joints = self.chains.joints.len();
        let (rows, columns) = (3 * self.handles.len(), 3 * joints);
        Scratch {
            world: skeleton.world_pose(),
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

    /// Turns the joints in `locals` until each handle is as near to its goal, in the world, as it gets.
    ///
    /// Only rotations change, and with no goal nothing does. Allocates nothing.
    pub fn solve(
        &self,
        skeleton: &Skeleton,
        goals: &[Option<Vec3>],
        locals: &mut [Transform],
        scratch: &mut Scratch,
    ) -> Result<Outcome> {
        check_count("IK goals", goals.len(), self.handles.len())?;
        if goals.iter().all(Option::is_none) {
            return Ok(Outcome { reached: true, ..Outcome::default() });
        }
        if let Some(goal) = goals.iter().position(|goal| goal.is_some_and(|at| !at.norm().is_finite())) {
            return Err(Error::new(format!("IK goal {goal}"), "is not finite"));
        }
        skeleton.check_pose(locals)?;
        let (rows, columns) = (3 * self.handles.len(), 3 * self.chains.joints.len());
        let sizes = [scratch.errors.len(), scratch.step.len(), scratch.workspace.len()];
        if sizes != [rows, columns, self.method.workspace_len(rows, columns)]
            || [skeleton.node_count(), scratch.leads_to_goal.len()] != [self.node_count; 2]
        {
            return Err(Error::new("IK", "the solver, the skeleton and the scratch do not belong together"));
        }
        Ok(Descent { solver: self, skeleton, goals, locals, scratch, columns: 0, steps: 0 }.run())
    }
}

/// One solve in progress.
struct Descent<'a> {
    solver: &'a Solver,
    skeleton: &'a Skeleton,
    goals: &'a [Option<Vec3>],
    locals: &'a mut [Transform],
    scratch: &'a mut Scratch,
    columns: usize,
    steps: usize,
}

#[derive(Clone, Copy)]
struct Miss {
    worst: f64,
    squares: f64,
}

impl Descent<'_> {
    fn run(mut self) -> Outcome {
        let joints = &self.solver.chains.joints;
        let tolerance = GOAL_TOLERANCE * self.solver.chains.length;
        self.choose_columns();
        let mut miss = self.descend(tolerance);
        if miss.worst > tolerance {
            // A straight limb cannot see that bending would bring its tip nearer.
            for (saved, joint) in self.scratch.before_nudge.iter_mut().zip(joints) {
                *saved = self.locals[joint.node].rotation;
            }
            self.scratch.before_step.copy_from_slice(&self.scratch.before_nudge);
            self.scratch.step.fill(NUDGE);
            self.turn(1.0);
            let nudged = self.descend(tolerance);
            if nudged.squares < 0.99 * miss.squares {
                miss = nudged;
            } else {
                for (saved, joint) in self.scratch.before_nudge.iter().zip(joints) {
                    self.locals[joint.node].rotation = *saved;
                }
            }
        }
        Outcome { residual: miss.worst, reached: miss.worst <= tolerance, steps: self.steps }
    }

    fn choose_columns(&mut self) {
        let (chains, scratch) = (&self.solver.chains, &mut *self.scratch);
        scratch.leads_to_goal.fill(false);
        scratch.columns.fill(None);
        for (index, _) in self.goals.iter().enumerate().filter(|(_, goal)| goal.is_some()) {
            scratch.leads_to_goal[self.solver.handles[index]] = true;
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
    fn descend(&mut self, tolerance: f64) -> Miss {
        let mut miss = self.measure();
        let mut largest_turn = LARGEST_TURN;
        for _ in 0..MOST_STEPS {
            if miss.worst <= tolerance || self.columns == 0 {
                break;
            }
            let turn = self.find_step(miss);
            if !turn.is_normal() {
                break;
            }
            let mut share = (largest_turn / turn).min(1.0);
            let improved = (0..MOST_HALVINGS).find_map(|_| {
                self.turn(share);
                let tried = self.measure();
                (tried.squares < miss.squares).then_some(tried).or_else(|| {
                    share *= 0.5;
                    None
                })
            });
            let Some(improved) = improved else {
                for (saved, joint) in self.scratch.before_step.iter().zip(&self.solver.chains.joints) {
                    self.locals[joint.node].rotation = *saved;
                }
                break;
            };
            largest_turn = (4.0 * share * turn).min(LARGEST_TURN);
            let stalled = improved.squares > (1.0 - 1e-6) * miss.squares;
            miss = improved;
            if stalled {
                break;
            }
        }
        miss
    }

    fn measure(&mut self) -> Miss {
        self.skeleton.place(&self.solver.chains.nodes, self.locals, &mut self.scratch.world);
        let mut miss = Miss { worst: 0.0, squares: 0.0 };
        for (&handle, goal) in self.solver.handles.iter().zip(self.goals) {
            let Some(goal) = goal else { continue };
            let distance = (goal - self.scratch.world.matrices()[handle].translation).norm();
            miss = Miss { worst: miss.worst.max(distance), squares: miss.squares + distance * distance };
        }
        miss
    }

    /// Linearises about the pose last measured and solves. Returns the step's largest angle.
    fn find_step(&mut self, miss: Miss) -> f64 {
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
                directions: turning_axes(&local.rotation).map(|axis| axis * joint.mobility),
            };
        }
        // One factor for all handles keeps the step a descent direction of the summed squares.
        let pull = (LONGEST_PULL * solver.chains.length / miss.worst).min(1.0);
        let mut rows = 0;
        for (index, goal) in self.goals.iter().enumerate() {
            let Some(goal) = goal else { continue };
            let position = scratch.world.matrices()[solver.handles[index]].translation;
            scratch.errors[rows..rows + 3].copy_from_slice(((goal - position) * pull).as_slice());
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
        solver.method.step(jacobian, errors, solver.alpha, &mut scratch.workspace, step);
        self.steps += 1;
        for (joint, first) in joints.iter().zip(&scratch.columns) {
            let Some(first) = *first else { continue };
            step[first..first + 3].iter_mut().for_each(|angle| *angle *= joint.mobility);
        }
        step.iter().fold(0.0, |largest, angle| angle.abs().max(largest))
    }

    /// Sets the joints to where they were before the step, plus `share` of it.
    fn turn(&mut self, share: f64) {
        let scratch = &*self.scratch;
        for (index, joint) in self.solver.chains.joints.iter().enumerate() {
            let Some(first) = scratch.columns[index] else { continue };
            let turn = Vec3::from_column_slice(&scratch.step[first..first + 3]) * share;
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
