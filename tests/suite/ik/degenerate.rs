//! Geometry and input that break solvers: each gives a finite pose or a clear error.

use fastrand::Rng;
use myoform_core::ik::{Goal, Handle, Joint, Limits, Method, Obstacle, Request, Setup, Sphere, Status};
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Inherit, Matrix, Node, NodeKind, RotateOrder, Rotation};

use super::figures::{LEFT_HAND, ball, hinge};
use super::{Figure, MODES, largest_turn, person};

const METHODS: [Method; 5] =
    [Method::Constrained, Method::TwoBone, Method::Tikhonov, Method::PseudoInverse, Method::Kernel];

/// Free joints along x, with a handle on the last.
pub fn straight_limb(lengths: &[f64]) -> Figure {
    let mut nodes = vec![Node::joint("root", None, Vec3::zeros())];
    nodes.extend(
        lengths.iter().enumerate().map(|(parent, &length)| Node::joint("", Some(parent), Vec3::x() * length)),
    );
    Figure { nodes, setup: Setup { handles: vec![Handle::at(lengths.len())], ..Setup::default() }, size: 1.0 }
}

#[test]
fn zero_length_bones_leave_the_rest_of_the_limb_working() {
    for lengths in [[0.0, 1.0], [1.0, 0.0], [0.0, 0.0]] {
        let mut figure = straight_limb(&lengths);
        for (method, mode) in METHODS.into_iter().flat_map(|method| MODES.map(|mode| (method, mode))) {
            figure.setup.method = method;
            let pole = matches!(method, Method::Constrained | Method::TwoBone).then_some(Vec3::z());
            let solved = figure.solve(&figure.stored(), &[Goal { pole, ..Goal::at(Vec3::y()) }], mode);
            let error = (figure.tips(&solved.locals)[0] - Vec3::y()).norm();
            let expected = 1.0 - lengths[0] - lengths[1];
            assert!((error - expected).abs() < 1e-3, "{lengths:?}, {method:?}, {mode:?}: {error}");
        }
    }
}

#[test]
fn a_straight_limb_folds_for_a_goal_on_its_own_axis() {
    let mut figure = straight_limb(&[0.5, 0.5]);
    for x in [0.999, 0.6, 0.0, -0.7] {
        let goals = [Goal::at(Vec3::x() * x)];
        for method in METHODS {
            figure.setup.method = method;
            assert!(
                figure.reaches(&figure.solve(&figure.stored(), &goals, MODES[0]).locals, &goals),
                "{method:?} to {x}"
            );
        }
    }
    // Live has no restarts; it is told which way to fold.
    let axes = Quat::from_scaled_axis(Vec3::z() * std::f64::consts::FRAC_PI_2);
    figure.setup.joints.push(Joint { axes, pre_bend: [0.8, 0.0, 0.0], ..Joint::new(1, hinge(0.0, 2.6)) });
    figure.setup.method = Method::Constrained;
    for x in [0.99, 0.9, 0.6] {
        let goals = [Goal::at(Vec3::x() * x)];
        assert!(
            figure.reaches(&figure.solve(&figure.stored(), &goals, MODES[1]).locals, &goals),
            "live to {x}"
        );
    }
}

#[test]
fn a_pole_on_the_limbs_axis_is_no_pole() {
    let mut figure = straight_limb(&[0.5, 0.5]);
    figure.nodes[1].transform.rotation.set(Quat::from_scaled_axis(Vec3::z() * 0.8));
    let goal = Goal::at(Vec3::new(0.5, 0.3, 0.2));
    for (method, mode) in
        [(Method::TwoBone, MODES[0]), (Method::Constrained, MODES[0]), (Method::Constrained, MODES[1])]
    {
        figure.setup.method = method;
        let elbow = |goal: Goal| {
            let locals = figure.solve(&figure.stored(), &[goal], mode).locals;
            assert!(figure.reaches(&locals, &[goal]), "{method:?}, {mode:?}, {goal:?}");
            figure.world(&locals)[1].translation
        };
        for along in [-1.0, 0.0, 0.5, 1.0, 3.0] {
            let steered = elbow(Goal { pole: goal.position.map(|at| at * along), ..goal });
            assert!(method != Method::TwoBone || (steered - elbow(goal)).norm() < 1e-9);
        }
    }
}

#[test]
fn bad_goals_are_refused_by_name_and_leave_the_pose_alone() {
    let mut figure = person();
    let good = Goal::at(Vec3::y());
    let zero = Quat::new_unchecked(Default::default());
    for method in METHODS {
        figure.setup.method = method;
        for (goal, cause) in [
            (Goal::at(Vec3::x() * f64::NAN), "position is not finite"),
            (Goal::at(Vec3::new(0.0, f64::INFINITY, 0.0)), "position is not finite"),
            (Goal::at(Vec3::x() * 1e200), "position is not finite"),
            (Goal { pole: Some(Vec3::x() * f64::NAN), ..good }, "pole is not finite"),
            (Goal { orientation: Some(zero), ..good }, "not a rotation"),
            (Goal { weight: -1.0, ..good }, "weight"),
            (Goal { blend: f64::NAN, ..good }, "blend"),
        ] {
            let request = Request { goals: &figure.only(&[(LEFT_HAND, goal)]), ..Request::default() };
            let error = figure.try_solve(&figure.stored(), &request).err().unwrap();
            assert!(error.place == "IK goals[1]" && error.cause.contains(cause), "{error}");
        }
        let error = figure.try_solve(&figure.stored(), &Request { goals: &[good], ..Request::default() });
        assert_eq!(error.err().unwrap().to_string(), "IK goals: found 1, expected 5");
    }
}

#[test]
fn absurdly_distant_goals_point_the_limb() {
    let mut figure = straight_limb(&[0.5, 0.5]);
    for (method, mode) in METHODS.into_iter().flat_map(|method| MODES.map(|mode| (method, mode))) {
        figure.setup.method = method;
        for distance in [1e3, 1e30, 1e150] {
            let solved = figure.solve(&figure.stored(), &[Goal::at(Vec3::y() * distance)], mode);
            let tip = figure.tips(&solved.locals)[0];
            assert!(tip.norm() < 1.001 && solved.outcome.status == Status::Short);
            assert!(
                distance > 1e3 || method == Method::PseudoInverse || tip.y > 0.9,
                "{method:?}, {mode:?}: {tip:?}"
            );
        }
    }
}

#[test]
fn a_goal_out_of_reach_straightens_a_free_limb_without_winding_it_up() {
    let mut figure = straight_limb(&[0.2; 5]);
    for node in &mut figure.nodes[1..] {
        node.transform.translation = Vec3::new(0.12, 0.12, 0.1);
        node.transform.rotation.set(Quat::from_scaled_axis(Vec3::z() * 0.3));
    }
    let solve = |step: i32| {
        let goal = Vec3::new(0.0, 0.8, 0.6) * (1.0 + 0.01 * f64::from(step));
        let solved = figure.solve(&figure.stored(), &[Goal::at(goal)], MODES[0]);
        let length = 5.0 * figure.nodes[1].transform.translation.norm();
        assert!(solved.outcome.residual < goal.norm() - length + 2e-3, "{:?}", solved.outcome);
        solved.locals
    };
    let poses: Vec<_> = (1..30).map(solve).collect();
    assert!(poses.windows(2).all(|pair| largest_turn(&pair[0], &pair[1]) < 0.1));
}

#[test]
fn bad_set_ups_are_refused_by_place() {
    let cone = |swing_y| Limits::SwingTwist { twist: [-1.0, 1.0], swing_y, swing_z: [-1.0, 1.0] };
    type Spoil<'a> = &'a dyn Fn(&mut Setup);
    let cases: [(Spoil, &str); 9] = [
        (&|setup| setup.handles[2].node = 99, "IK handles[2], node 99: does not exist"),
        (&|setup| setup.handles[1].limb = Some([2, 1]), "IK handles[1]: its limb"),
        (&|setup| setup.joints[3].node = 1, "IK joints[3]: its node is listed twice"),
        (&|setup| setup.joints[0].limits = hinge(1.0, -1.0), "IK joints[0]: a lower limit"),
        (&|setup| setup.joints[0].limits = cone([0.1, 1.0]), "IK joints[0]: a swing range must hold 0"),
        (&|setup| setup.joints[1].stiffness = Some([1.0, 0.0, 1.0]), "IK joints[1]: its stiffness"),
        (&|setup| setup.spheres[4].radius = f64::NAN, "IK spheres[4]: its radius"),
        (&|setup| setup.excluded_pairs[0][1] = 99, "IK excluded_pairs[0], node 99"),
        (
            &|setup| setup.obstacles.push(Obstacle::Floor { up: Vec3::zeros(), height: 0.0 }),
            "IK obstacles[0]: `up`",
        ),
    ];
    for (spoil, expected) in cases {
        let mut figure = person();
        let input = figure.stored();
        spoil(&mut figure.setup);
        let error = figure.try_solve(&input, &Request::default()).err().unwrap().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn spheres_with_one_centre_are_parted() {
    let mut figure = straight_limb(&[1.0, 1.0]);
    let sphere = |node, x| Sphere { node, offset: Vec3::x() * x, radius: 0.1, ignores: Vec::new() };
    figure.setup.spheres = vec![sphere(0, 2.0), sphere(2, 0.0)];
    let pushed =
        figure.try_solve(&figure.stored(), &Request { push_out: true, ..Request::default() }).unwrap();
    assert!(figure.clearance(&figure.stored()) < -0.19 && figure.clearance(&pushed.locals) > -1e-5);
}

/// A chain with everything that a node can have, and a group between its joints.
pub fn dressed_chain(rng: &mut Rng, unevenness: f64) -> Figure {
    let mut figure = straight_limb(&[0.3, 0.4, 0.3, 0.4, 0.3, 0.2]);
    let mut vector = |size: f64| Vec3::from_fn(|_, _| (2.0 * rng.f64() - 1.0) * size);
    for (index, node) in figure.nodes.iter_mut().enumerate() {
        (node.pre_rotation, node.post_rotation) =
            (Quat::from_scaled_axis(vector(0.6)), Quat::from_scaled_axis(vector(0.6)));
        (node.pivots.rotation_pivot, node.pivots.scale_pivot) = (vector(0.05), vector(0.05));
        node.transform.scale = vector(unevenness).add_scalar(1.0) * (1.0 + vector(0.2).x);
        node.inherit = [Inherit::Componentwise, Inherit::Full, Inherit::IgnoreParentScale][index % 3];
        if node.inherit != Inherit::Full {
            // Such a node's position follows its parent's scale and its axes do not, so it has no fixed pivot.
            node.pivots = Default::default();
        }
        let (angles, order) = (vector(0.4), RotateOrder::ALL[index % 6]);
        node.transform.rotation = match index % 2 {
            0 => Rotation::Euler { angles, order },
            _ => Rotation::Quaternion(Quat::from_scaled_axis(angles)),
        };
    }
    figure.nodes[0].transform.scale.x *= vector(1.0).x.signum();
    [0, 3].into_iter().for_each(|group| figure.nodes[group].kind = NodeKind::Other);
    figure.setup.handles[0].offset = vector(0.1);
    figure
}

#[test]
fn pivots_joint_orients_mirrors_and_uneven_scales_are_seen_through() {
    let rng = &mut Rng::with_seed(1);
    for run in 0..100 {
        let mut figure = dressed_chain(rng, 0.3);
        figure.setup.floating_root = run % 3 == 0;
        let axes = Quat::from_scaled_axis(Vec3::new(0.3, -0.5, 0.2));
        figure.setup.joints.push(Joint { axes, rest: axes.inverse(), ..Joint::new(4, ball(1.5)) });
        let mut input: Vec<_> = figure.nodes.iter().map(|node| node.transform).collect();
        if run % 4 == 0 {
            input[2].matrix = Some(Matrix::Local(Affine::from_translation(Vec3::y() * 0.3)));
        }
        let mut goal_pose = input.clone();
        for joint in [1, 4, 5] {
            let turn = Quat::from_scaled_axis(Vec3::from_fn(|_, _| rng.f64() - 0.5));
            goal_pose[joint].rotation.set(input[joint].rotation.quaternion() * turn);
        }
        let goal = figure.tips(&goal_pose)[0];
        let solved = figure.solve(&input, &[Goal::at(goal)], MODES[run % 2]);
        let error = (figure.tips(&solved.locals)[0] - goal).norm();
        assert!(
            error < 1e-4 && (error - solved.outcome.residual).abs() < 1e-9,
            "run {run}: {error}, {:?}",
            solved.outcome
        );
        for (node, (before, after)) in input.iter().zip(&solved.locals).enumerate() {
            assert_eq!(std::mem::discriminant(&before.rotation), std::mem::discriminant(&after.rotation));
            assert!(before == after || before.matrix.is_none() && figure.nodes[node].kind == NodeKind::Joint);
        }
    }
}

#[test]
fn a_limb_scaled_to_nothing_stays_finite() {
    let mut figure = person();
    let goals =
        figure.only(&[(LEFT_HAND, Goal { pole: Some(Vec3::x()), ..Goal::at(Vec3::new(0.2, 1.1, 0.4)) })]);
    for (method, mode) in
        [(Method::TwoBone, MODES[0]), (Method::Constrained, MODES[0]), (Method::Constrained, MODES[1])]
    {
        figure.setup.method = method;
        for scale in [Vec3::zeros(), Vec3::new(1.0, 0.0, 1.0), Vec3::repeat(1e-200), Vec3::repeat(1e100)] {
            let mut input = figure.stored();
            input[figure.node("left arm0")].scale = scale;
            let solved = figure.solve(&input, &goals, mode);
            assert!(figure.world(&solved.locals).iter().all(Affine::is_finite), "{method:?}, {scale:?}");
        }
    }
}
