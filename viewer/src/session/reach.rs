//! IK for dragged handles. It runs apart from the rig, so that a new method or handle repacks no skin.

use anyhow::{Context, Result};
use myoform_core::ik::{Drag, Goal, Handle, Mode, Outcome, Request, Scratch, Setup, Solver};
use myoform_core::math::quat_from_xyzw;
use myoform_core::skeleton::{Skeleton, Transform};

use super::message::{IkSettings, Solved};

pub struct Reach {
    settings: IkSettings,
    nodes: Vec<usize>,
    solver: Solver,
    scratch: Scratch,
    drag: Drag,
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
        Ok(Self { settings, nodes, scratch: solver.scratch(skeleton), solver, drag: Drag::default() })
    }

    pub fn is_for(&self, settings: IkSettings, nodes: &[usize]) -> bool {
        self.settings == settings && self.nodes == nodes
    }

    /// Goes on from the pose of `earlier`, so that taking hold of a handle or releasing one moves no other limb.
    pub fn following(self, earlier: Option<Self>) -> Self {
        match earlier.filter(|earlier| earlier.settings == self.settings) {
            // Its goals were for other handles.
            Some(Self { drag, .. }) => Self { drag: Drag { goals: Vec::new(), ..drag }, ..self },
            None => self,
        }
    }

    pub fn solved(&self) -> Solved {
        let history = &self.drag.history;
        let moved = history
            .result
            .iter()
            .zip(&history.input)
            .enumerate()
            .filter(|(_, (after, before))| after != before);
        let nodes = moved
            .map(|(node, (own, _))| (node, own.translation.into(), own.rotation.quaternion().coords.into()));
        Solved { nodes: nodes.collect(), residual: history.residual }
    }

    /// Goes on as if the last solve had made `solved` of `input`.
    pub fn resume(&mut self, solved: &Solved, goals: &[Goal], input: &[Transform]) -> Result<()> {
        let mut result = input.to_vec();
        for &(node, translation, rotation) in &solved.nodes {
            let own = result.get_mut(node).context("there is no such node")?;
            own.translation = translation.into();
            own.rotation.set(quat_from_xyzw(rotation));
        }
        self.drag.history.record(input, &result, solved.residual);
        self.drag.goals = goals.to_vec();
        Ok(())
    }

    /// Also says whether the pose has settled, or may move on if it were solved again.
    pub fn solve(
        &mut self,
        skeleton: &Skeleton,
        goals: &[Goal],
        locals: &mut [Transform],
    ) -> Result<(Outcome, bool)> {
        let request = Request { goals, mode: Mode::Tracking, ..Request::default() };
        let dragged = self.drag.solve(&self.solver, skeleton, &request, locals, &mut self.scratch)?;
        Ok((dragged.outcome, dragged.is_settled))
    }
}

pub fn handle_on(setup: &Setup, node: usize) -> Handle {
    setup.handles.iter().copied().find(|handle| handle.node == node).unwrap_or(Handle::at(node))
}
