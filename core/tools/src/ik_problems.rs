//! Solves a set of IK problems, for scoring and timing the solver.

use myoform_core::ik::{Goal, History, Mode, Outcome, ProblemSet, Request, Scratch, Solver};
use myoform_core::skeleton::{Rotation, Skeleton, Transform};
use myoform_core::{Error, Result};

/// Solves the problems of a set in order, as an iterator over their outcomes. Iterating allocates nothing.
#[derive(Debug)]
pub struct Run<'a> {
    set: &'a ProblemSet,
    mode: Mode,
    skeleton: Skeleton,
    solver: Solver,
    scratch: Scratch,
    next: usize,
    goals: Vec<Goal>,
    input: Vec<Transform>,
    result: Vec<Transform>,
    history: History,
}

impl<'a> Run<'a> {
    /// Compiles the set's rig, to solve in `mode`. Unless that is live, each later frame of a trajectory is tracked.
    pub fn new(set: &'a ProblemSet, mode: Mode) -> Result<Self> {
        let skeleton = Skeleton::new(&set.nodes)?;
        let solver = Solver::new(&skeleton, &set.setup)?;
        check(set)?;
        let pose = skeleton.stored_pose().to_vec();
        Ok(Self {
            set,
            mode,
            scratch: solver.scratch(&skeleton),
            next: 0,
            goals: vec![Goal::default(); set.setup.handles.len()],
            history: History { result: pose.clone(), input: pose.clone(), residual: 0.0 },
            input: pose.clone(),
            result: pose,
            skeleton,
            solver,
        })
    }

    /// The angle of each of the set's hinges in the last solution.
    pub fn angles(&self) -> impl Iterator<Item = f64> {
        self.set.hinges.iter().map(|&(node, axis)| match self.result[node].rotation {
            Rotation::Euler { angles, .. } => angles[axis],
            Rotation::Quaternion(_) => unreachable!("IK keeps the form of a rotation"),
        })
    }
}

impl Iterator for Run<'_> {
    type Item = Result<Outcome>;

    fn next(&mut self) -> Option<Self::Item> {
        let problem = self.set.problems.get(self.next)?;
        let is_tracked = problem.follows && self.next > 0 && self.mode != Mode::Live;
        self.next += 1;
        for (&(node, axis), &angle) in self.set.hinges.iter().zip(&problem.reference) {
            if let Rotation::Euler { angles, .. } = &mut self.input[node].rotation {
                angles[axis] = angle;
            }
        }
        self.result.copy_from_slice(&self.input);
        self.goals.fill(Goal::default());
        problem.targets.iter().for_each(|&(handle, target)| self.goals[handle] = Goal::at(target));
        let request = Request {
            goals: &self.goals,
            mode: if is_tracked { Mode::Tracking } else { self.mode },
            history: is_tracked.then_some(&self.history),
            push_out: true,
            ..Request::default()
        };
        let outcome = self.solver.solve(&self.skeleton, &request, &mut self.result, &mut self.scratch);
        Some(outcome.inspect(|outcome| self.history.record(&self.input, &self.result, outcome.residual)))
    }
}

fn check(set: &ProblemSet) -> Result<()> {
    let is_hinge = |&(node, axis): &(usize, usize)| {
        axis < 3
            && set
                .nodes
                .get(node)
                .is_some_and(|node| matches!(node.transform.rotation, Rotation::Euler { .. }))
    };
    if let Some(index) = set.hinges.iter().position(|hinge| !is_hinge(hinge)) {
        return Err(Error::new(format!("hinge {index}"), "it is not an axis of a node with Euler angles"));
    }
    let misfit = set.problems.iter().position(|problem| {
        problem.reference.len() != set.hinges.len()
            || problem.targets.iter().any(|&(handle, _)| handle >= set.setup.handles.len())
    });
    misfit.map_or(Ok(()), |index| {
        Err(Error::new(format!("problem {index}"), "its angles or handles are not the rig's"))
    })
}
