//! A solve depends on its inputs alone, and takes little memory and no allocation.

use fastrand::Rng;
use myoform_core::ik::{Goal, Handle, History, Method, Mode, Obstacle, Request, Solver};
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Node, Skeleton};

use super::{Figure, person};

#[test]
fn used_scratch_gives_the_bits_of_fresh_scratch_without_allocating() {
    let (mut figure, rng) = (person(), &mut Rng::with_seed(1));
    figure.setup.floating_root = true;
    for method in [Method::Constrained, Method::TwoBone] {
        figure.setup.method = method;
        let skeleton = Skeleton::new(&figure.nodes).unwrap();
        let solver = Solver::new(&skeleton, &figure.setup).unwrap();
        let fresh = solver.scratch(&skeleton);
        let mut scratch = fresh.clone();
        for run in 0..32 {
            let wild: Vec<_> = figure.random_pose(rng, 1.0).iter().map(|angles| angles * 1.2).collect();
            let (input, previous) = (figure.locals(&wild), figure.locals(&figure.random_pose(rng, 1.0)));
            let mut goals = figure.goals(&figure.random_pose(rng, 1.0));
            for goal in goals.iter_mut().filter(|_| run >= 16) {
                let (orientation, pole) = (rng.bool().then(Quat::identity), rng.bool().then(Vec3::z));
                *goal = Goal {
                    orientation,
                    pole,
                    priority: rng.i32(0..2),
                    blend: [0.0, 0.5, 1.0][rng.usize(..3)],
                    ..*goal
                };
            }
            // Deep enough to touch more spheres than one step has rows for.
            let obstacles = [Obstacle::Floor { up: Vec3::y(), height: 2.0 * rng.f64() }; 3];
            let mode = [Mode::Cold, Mode::Quality, Mode::Tracking, Mode::Live][run % 4];
            let history = History { result: previous, ..History::default() };
            let request = Request {
                goals: &goals,
                obstacles: &obstacles,
                mode,
                history: Some(&history),
                ..Request::default()
            };
            let (mut locals, mut outcome) = (input.clone(), None);
            let counted = allocation_counter::measure(|| {
                outcome = solver.solve(&skeleton, &request, &mut locals, &mut scratch).ok();
            });
            assert_eq!(counted.count_total, 0);
            let alone = figure.try_solve(&input, &request).unwrap();
            assert_eq!(
                (Some(alone.outcome), alone.locals, &alone.residuals[..]),
                (outcome, locals, scratch.residuals())
            );
        }
    }
}

#[test]
fn another_solvers_scratch_is_refused() {
    let (figure, other) = (person(), Figure::hand());
    let [skeleton, other_skeleton] = [&figure, &other].map(|figure| Skeleton::new(&figure.nodes).unwrap());
    let mut scratch = Solver::new(&other_skeleton, &other.setup).unwrap().scratch(&other_skeleton);
    let request = Request { goals: &figure.goals(&figure.rest()), ..Request::default() };
    let error = Solver::new(&skeleton, &figure.setup).unwrap().solve(
        &skeleton,
        &request,
        &mut figure.stored(),
        &mut scratch,
    );
    assert!(error.unwrap_err().cause.contains("do not belong together"));
}

#[test]
fn an_instance_of_a_hundred_joints_fits_in_256_kb() {
    let mut figure = person();
    // Fingers and toes that IK turns and keeps apart, on every hand and foot.
    for end in figure.setup.handles[1..].iter().map(|handle: &Handle| handle.node).collect::<Vec<_>>() {
        for index in 0..20 {
            let parent = if index % 4 == 0 { end } else { figure.nodes.len() - 1 };
            let sphere =
                myoform_core::ik::Sphere { node: figure.nodes.len(), ..figure.setup.spheres[0].clone() };
            figure.setup.spheres.push(sphere);
            figure.nodes.push(Node::joint("", Some(parent), Vec3::x() * 0.02));
        }
    }
    assert_eq!(figure.nodes.len(), 100);
    let rig = Rig::new(&Scene { nodes: figure.nodes, ik: figure.setup, ..Scene::default() }).unwrap();
    let bytes = allocation_counter::measure(|| drop(rig.instance())).bytes_max;
    assert!(bytes < 256 * 1024, "{bytes} bytes");
}
