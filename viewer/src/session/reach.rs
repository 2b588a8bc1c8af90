//! IK for dragged handles. It runs apart from the rig, so that a new method or handle repacks no skin.

use anyhow::Result;
use myoform_core::ik::{Goal, Handle, Mode, Outcome, Request, Scratch, Setup, Solver, Status};
use myoform_core::skeleton::{Skeleton, Transform};

use super::message::IkSettings;

pub struct Reach {
    settings: IkSettings,
    nodes: Vec<usize>,
    solver: Solver,
    scratch: Scratch,
    /// The last solve's input and result, from which a drag goes on without jumping.
    previous_input: Vec<Transform>,
    previous: Vec<Transform>,
    previous_residual: f64,
}

impl Reach {
    /// With a handle on each of `nodes`: the set-up's own, if it has one there.
    pub fn new(skeleton: &Skeleton, setup: &Setup, settings: IkSettings, nodes: Vec<usize>) -> Result<Self> {
        let handles = nodes.iter().map(|&node| handle_on(setup, node)).collect();
        let mut setup =
            Setup { method: settings.method, damping: settings.damping, handles, ..setup.clone() };
        if !settings.collide {
            setup.spheres.clear();
        }
        let solver = Solver::new(skeleton, &setup)?;
        let (scratch, previous_input, previous) = (solver.scratch(skeleton), Vec::new(), Vec::new());
        Ok(Self { settings, nodes, solver, scratch, previous_input, previous, previous_residual: 0.0 })
    }

    pub fn is_for(&self, settings: IkSettings, nodes: &[usize]) -> bool {
        self.settings == settings && self.nodes == nodes
    }

    /// Goes on from `earlier` if handles were only added to it, so that taking hold of one moves no other limb.
    pub fn following(self, earlier: Option<Self>) -> Self {
        match earlier
            .filter(|earlier| earlier.settings == self.settings && self.nodes.starts_with(&earlier.nodes))
        {
            Some(Self { previous_input, previous, previous_residual, .. }) => {
                Self { previous_input, previous, previous_residual, ..self }
            }
            None => self,
        }
    }

    /// Also says whether the pose has settled, or would come nearer if it were solved again.
    pub fn solve(
        &mut self,
        skeleton: &Skeleton,
        goals: &[Goal],
        locals: &mut [Transform],
    ) -> Result<(Outcome, bool)> {
        let input = locals.to_vec();
        let request = Request {
            goals,
            mode: Mode::Tracking,
            previous: &self.previous,
            previous_input: &self.previous_input,
            previous_residual: self.previous_residual,
            ..Request::default()
        };
        let outcome = self.solver.solve(skeleton, &request, locals, &mut self.scratch)?;
        let settled = outcome.status == Status::Reached
            || (outcome.residual - self.previous_residual).abs() <= 1e-3 * outcome.residual;
        (self.previous_input, self.previous, self.previous_residual) =
            (input, locals.to_vec(), outcome.residual);
        Ok((outcome, settled))
    }
}

pub fn handle_on(setup: &Setup, node: usize) -> Handle {
    setup.handles.iter().copied().find(|handle| handle.node == node).unwrap_or(Handle::at(node))
}
