use fastrand::Rng;
use myoform_core::ik::{Goal, Handle, Method, Outcome, Request, Setup, Solver, Status};
use myoform_core::math::Vec3;
use myoform_core::skeleton::{Node, RotateOrder, Rotation, Skeleton, Transform};
use myoform_tests::random::{direction, rotation, vector};

const METHODS: [Method; 3] = [Method::Tikhonov, Method::PseudoInverse, Method::Kernel];

/// A trunk that forks into two arms, whose ends are nodes 7 and 11.
fn fork(rng: &mut Rng, unit: f64) -> Skeleton {
    let node = |index: usize| {
        let parent = if index == 8 { Some(3) } else { index.checked_sub(1) };
        let mut node = Node::joint("", parent, direction(rng) * unit);
        node.pre_rotation = rotation(rng, 180.0);
        if !index.is_multiple_of(3) {
            node.transform.rotation =
                Rotation::Euler { angles: vector(rng, 0.5), order: RotateOrder::ALL[index % 6] };
        }
        node
    };
    Skeleton::new(&(0..12).map(node).collect::<Vec<_>>()).unwrap()
}

fn positions(skeleton: &Skeleton, locals: &[Transform]) -> Vec<Vec3> {
    let mut world = skeleton.world_pose();
    skeleton.forward(locals, &mut world).unwrap();
    world.matrices().iter().map(|matrix| matrix.translation).collect()
}

/// Where the ends of the arms are in some other pose.
fn feasible_goals(rng: &mut Rng, skeleton: &Skeleton) -> [(usize, Vec3); 2] {
    let mut locals = skeleton.stored_pose().to_vec();
    for local in &mut locals[1..] {
        local.rotation.set(local.rotation.quaternion() * rotation(rng, 30.0));
    }
    [7, 11].map(|node| (node, positions(skeleton, &locals)[node]))
}

fn solve(skeleton: &Skeleton, method: Method, goals: &[(usize, Vec3)]) -> (Vec<Vec3>, Outcome) {
    let (handles, goals): (_, Vec<_>) =
        goals.iter().map(|&(node, goal)| (Handle::at(node), Goal::at(goal))).unzip();
    let solver = Solver::new(skeleton, &Setup { method, handles, ..Setup::default() }).unwrap();
    let (request, mut locals) =
        (Request { goals: &goals, ..Request::default() }, skeleton.stored_pose().to_vec());
    let outcome = solver.solve(skeleton, &request, &mut locals, &mut solver.scratch(skeleton)).unwrap();
    (positions(skeleton, &locals), outcome)
}

#[test]
fn every_method_brings_several_handles_to_their_goals_in_any_unit() {
    let rng = &mut Rng::with_seed(1);
    for unit in [0.01, 1.0, 100.0] {
        for _ in 0..20 {
            let skeleton = fork(rng, unit);
            let goals = feasible_goals(rng, &skeleton);
            for method in METHODS {
                let (positions, outcome) = solve(&skeleton, method, &goals);
                assert_eq!(outcome.status, Status::Reached, "{method:?}");
                for (node, goal) in goals {
                    assert!(
                        (positions[node] - goal).norm() < 1e-4 * unit,
                        "{method:?} misses by {outcome:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_two_forms_of_tikhonov_give_the_same_pose() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..30 {
        let skeleton = fork(rng, 1.0);
        let goals = feasible_goals(rng, &skeleton);
        let [plain, kernel] =
            [Method::Tikhonov, Method::Kernel].map(|method| solve(&skeleton, method, &goals).0);
        assert!(plain.iter().zip(kernel).all(|(plain, kernel)| (plain - kernel).norm() < 1e-8));
    }
}

#[test]
fn a_straight_chain_stays_finite_and_gets_as_near_as_it_can() {
    let nodes: Vec<_> = (0..5_usize).map(|index| Node::joint("", index.checked_sub(1), Vec3::x())).collect();
    let skeleton = Skeleton::new(&nodes).unwrap();
    for method in METHODS {
        // The Jacobian has no component along the chain, whose root is at x = 1.
        for (goal, shortfall) in
            [(Vec3::x() * 9.0, 4.0), (Vec3::new(9.0, 1e-9, 0.0), 4.0), (Vec3::new(1.0, 7.0, 0.0), 3.0)]
        {
            let (positions, outcome) = solve(&skeleton, method, &[(4, goal)]);
            assert_eq!(outcome.status, Status::Short);
            assert!((outcome.residual - (positions[4] - goal).norm()).abs() < 1e-9);
            // Without damping, the chain zigzags about the straight pose instead of settling in it.
            let slack = if method == Method::PseudoInverse { 0.1 } else { 1e-3 };
            assert!((outcome.residual - shortfall).abs() < slack, "{method:?} to {goal:?}: {outcome:?}");
        }
    }
}
