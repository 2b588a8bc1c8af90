//! Constrained and two-bone IK, its set-up and its files.

mod degenerate;
mod drag;
mod figures;
mod files;
mod goals;
mod input_pose;
mod other_rigs;
mod problem_sets;
mod proposal;
mod purity;
mod two_bone;

use myoform_core::ik::{Goal, Mode, Outcome, Request, Residual, Solver};
use myoform_core::skeleton::{Anatomy, Skeleton, Transform};
use myoform_core::{Backend, rig::Rig, scene::Scene};

use figures::Figure;

struct Solved {
    locals: Vec<Transform>,
    outcome: Outcome,
    residuals: Vec<Residual>,
}

const MODES: [Mode; 2] = [Mode::Cold, Mode::Live];

fn person() -> Figure {
    Figure::biped(0.29, 0.42, 0.1)
}

/// A character of the reference data with its automatic set-up, and the handles in the order of [`person`]'s.
fn character(name: &str) -> Option<(Scene, Figure)> {
    let path = myoform_tests::data::external(&format!("data/{name}"))?;
    let scene = myoform_formats::load(&path, &myoform_formats::Disk).unwrap().content;
    let mut setup = myoform_tools::ik_setup::propose(&scene).unwrap().setup;
    setup.handles = [4, 0, 2, 1, 3].map(|index| setup.handles[index]).into();
    let tips = setup.handles.iter().map(|handle| (handle.node, handle.offset));
    let size = Anatomy::new(&Skeleton::new(&scene.nodes).unwrap()).longest_chain(tips);
    let figure = Figure { nodes: scene.nodes.clone(), setup, size };
    Some((scene, figure))
}

/// The largest angle between a joint's two rotations.
fn largest_turn(before: &[Transform], after: &[Transform]) -> f64 {
    let rotations = before.iter().zip(after).map(|(a, b)| (a.rotation.quaternion(), b.rotation.quaternion()));
    rotations.fold(0.0, |largest, (before, after)| before.angle_to(&after).max(largest))
}

impl Figure {
    fn try_solve(&self, input: &[Transform], request: &Request) -> myoform_core::Result<Solved> {
        let skeleton = Skeleton::new(&self.nodes)?;
        let solver = Solver::new(&skeleton, &self.setup)?;
        let (mut locals, mut scratch) = (input.to_vec(), solver.scratch(&skeleton));
        let outcome = solver.solve(&skeleton, request, &mut locals, &mut scratch)?;
        Ok(Solved { locals, outcome, residuals: scratch.residuals().to_vec() })
    }

    fn solve(&self, input: &[Transform], goals: &[Goal], mode: Mode) -> Solved {
        self.try_solve(input, &Request { goals, mode, ..Request::default() }).unwrap()
    }

    /// Solves each frame's goals in turn, tracking from the frame before as a bake does.
    fn track(&self, frames: impl Iterator<Item = (Vec<Transform>, Vec<Goal>)>) -> Vec<Solved> {
        let rig = Rig::new(&Scene { nodes: self.nodes.clone(), ik: self.setup.clone(), ..Scene::default() })
            .unwrap();
        let (mut pose, mut instance) = (rig.pose(), rig.instance());
        pose.ik_mode = Mode::Tracking;
        let solve = |frame| {
            (pose.nodes, pose.goals) = frame;
            rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
            pose.track_from(&instance);
            let (locals, residuals) = (instance.locals().to_vec(), instance.ik_residuals().to_vec());
            Solved { locals, outcome: *instance.ik_outcome(), residuals }
        };
        frames.map(solve).collect()
    }

    /// The largest change of an angle from one frame to the next.
    fn largest_jump(&self, frames: &[Solved]) -> f64 {
        let angles: Vec<_> = frames.iter().map(|frame| self.angles(&frame.locals)).collect();
        angles.windows(2).fold(0.0, |jump, pair| figures::largest_change(&pair[0], &pair[1]).max(jump))
    }

    fn stored(&self) -> Vec<Transform> {
        self.locals(&self.rest())
    }

    /// A list of goals with only these handles' set.
    fn only(&self, set: &[(usize, Goal)]) -> Vec<Goal> {
        let mut goals = vec![Goal::default(); self.setup.handles.len()];
        set.iter().for_each(|&(handle, goal)| goals[handle] = goal);
        goals
    }
}
