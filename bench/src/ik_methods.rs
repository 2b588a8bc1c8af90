//! The four iterative IK methods side by side on the course rigs, which have no limits and no spheres.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use myoform_core::ik::{Goal, Method, Mode, Outcome, Request, Scratch, Setup, Solver};
use myoform_core::math::Vec3;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform};
use myoform_formats::Disk;
use myoform_tests::random;

const METHODS: [(&str, Method, Mode); 5] = [
    ("tikhonov", Method::Tikhonov, Mode::Cold),
    ("pinv", Method::PseudoInverse, Mode::Cold),
    ("kernel", Method::Kernel, Mode::Cold),
    ("constrained", Method::Constrained, Mode::Cold),
    ("constrained, live", Method::Constrained, Mode::Live),
];
/// The number of reachable poses, and the steps of the sweep through a straight limb.
const POSES: usize = 100;
const SWEEP: usize = 200;

/// `folder` holds the rigs. Prints a table, with lengths as fractions of the first handle's chain.
pub fn run(folder: &Path) -> Result<()> {
    println!("{:<30}{:>22}{:>42}", "", "reachable goals", "one goal pulled out of reach");
    println!(
        "{:<30}{:>10}{:>12}{:>14}{:>14}{:>14}",
        "", "µs", "residual", "µs", "jump, rad", "last residual"
    );
    for name in ["armadillo", "hand", "dragon"] {
        let scene = myoform_formats::load(&folder.join(name).join("skin.config"), &Disk)?.content;
        let skeleton = Skeleton::new(&scene.nodes)?;
        let (reachable, (sweep, length)) = (reachable_goals(&scene, &skeleton)?, sweep(&scene, &skeleton));
        for (label, method, mode) in METHODS {
            let solver = Solver::new(&skeleton, &Setup { method, ..scene.ik.clone() })?;
            let mut trial = Trial { skeleton: &skeleton, scratch: solver.scratch(&skeleton), solver, mode };
            let (time, solved) = trial.solve(&reachable)?;
            let worst = solved.iter().fold(0.0, |worst, (outcome, _)| outcome.residual.max(worst)) / length;
            let (sweep_time, swept) = trial.solve(&sweep)?;
            let joints = swept.windows(2).flat_map(|pair| pair[0].1.iter().zip(&pair[1].1));
            let jump = joints
                .map(|(a, b)| a.rotation.quaternion().angle_to(&b.rotation.quaternion()))
                .fold(0.0, f64::max);
            let last = swept[SWEEP - 1].0.residual / length;
            println!(
                "{name:<11}{label:<19}{time:>10.1}{worst:>12.0e}{sweep_time:>14.1}{jump:>14.3}{last:>14.4}"
            );
        }
    }
    Ok(())
}

/// Where the handles are when every joint below the first branching, which all methods may move, has turned by
/// up to 30°.
fn reachable_goals(scene: &Scene, skeleton: &Skeleton) -> Result<Vec<Vec<Goal>>> {
    let (rng, mut world) = (&mut fastrand::Rng::with_seed(3), skeleton.world_pose());
    let children = |node: usize| scene.nodes.iter().filter(|child| child.parent == Some(node)).count();
    // The course rigs list parents first.
    let trunk = (0..scene.nodes.len()).take_while(|&node| children(node) == 1).count() + 1;
    let mut goals = || {
        let mut goal_pose = skeleton.stored_pose().to_vec();
        for local in &mut goal_pose[trunk..] {
            local.rotation.set(local.rotation.quaternion() * random::rotation(rng, 30.0));
        }
        skeleton.forward(&goal_pose, &mut world)?;
        Ok(scene
            .ik
            .handles
            .iter()
            .map(|handle| Goal::at(world.matrices()[handle.node].translation))
            .collect())
    };
    (0..POSES).map(|_| goals()).collect()
}

/// The first handle's goal, moving straight away from the root until its chain has long been straight; and
/// the length of that chain.
fn sweep(scene: &Scene, skeleton: &Skeleton) -> (Vec<Vec<Goal>>, f64) {
    let world = skeleton.world_pose();
    let lineage = std::iter::successors(Some(scene.ik.handles[0].node), |&node| scene.nodes[node].parent);
    let chain: Vec<Vec3> = lineage.map(|node| world.matrices()[node].translation).collect();
    let length: f64 = chain.windows(2).map(|bone| (bone[0] - bone[1]).norm()).sum();
    let root = chain[chain.len() - 1];
    let end = root + (chain[0] - root).normalize() * 1.2 * length;
    let goals = |step: usize| {
        let mut goals = vec![Goal::default(); scene.ik.handles.len()];
        goals[0] = Goal::at(chain[0].lerp(&end, step as f64 / SWEEP as f64));
        goals
    };
    ((1..=SWEEP).map(goals).collect(), length)
}

struct Trial<'a> {
    skeleton: &'a Skeleton,
    solver: Solver,
    scratch: Scratch,
    mode: Mode,
}

type Solved = (Outcome, Vec<Transform>);

impl Trial<'_> {
    /// Solves each list of goals from the stored pose. The time is the mean in µs, from the best of 5 runs.
    fn solve(&mut self, problems: &[Vec<Goal>]) -> Result<(f64, Vec<Solved>)> {
        let (mut best, mut solved) = (f64::MAX, Vec::new());
        for _ in 0..5 {
            solved = vec![(Outcome::default(), self.skeleton.stored_pose().to_vec()); problems.len()];
            let start = Instant::now();
            for (goals, (outcome, locals)) in problems.iter().zip(&mut solved) {
                let request = Request { goals, mode: self.mode, ..Request::default() };
                *outcome = self.solver.solve(self.skeleton, &request, locals, &mut self.scratch)?;
            }
            best = best.min(start.elapsed().as_secs_f64() * 1e6 / problems.len() as f64);
        }
        Ok((best, solved))
    }
}
