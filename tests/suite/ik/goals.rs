//! What riggers expect of goals, joints and obstacles.

use fastrand::Rng;
use myoform_core::ik::{Collider, Goal, Handle, History, Mode, Obstacle, Request, Sphere, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::skeleton::Transform;

use super::figures::{HEAD, LEFT_FOOT, LEFT_HAND, RIGHT_FOOT, RIGHT_HAND, largest_change};
use super::{Figure, MODES, person};

const IN_FRONT: Vec3 = Vec3::new(0.2, 1.1, 0.4);

fn orientation(figure: &Figure, locals: &[Transform], handle: usize) -> Quat {
    Quat::from_matrix(&figure.world(locals)[figure.setup.handles[handle].node].linear)
}

#[test]
fn orientations_are_met_with_or_without_a_position() {
    let (figure, rng) = (person(), &mut Rng::with_seed(1));
    for run in 0..40 {
        let goal_pose = figure.locals(&figure.random_pose(rng, 0.7));
        let wanted = orientation(&figure, &goal_pose, LEFT_HAND);
        let position = (run % 2 == 0).then(|| figure.tips(&goal_pose)[LEFT_HAND]);
        let goals =
            figure.only(&[(LEFT_HAND, Goal { position, orientation: Some(wanted), ..Goal::default() })]);
        let solved = figure.solve(&figure.stored(), &goals, Mode::Cold);
        assert_eq!(solved.outcome.status, Status::Reached, "run {run}");
        assert!(orientation(&figure, &solved.locals, LEFT_HAND).angle_to(&wanted) < 1e-3);
        assert!(figure.reaches(&solved.locals, &goals) && figure.is_valid(&solved.locals));
    }
}

#[test]
fn the_elbow_faces_its_pole() {
    let figure = person();
    for mode in MODES {
        for pole in [Vec3::new(1.0, 1.2, 0.0), Vec3::new(0.3, 0.3, 0.0), Vec3::new(0.8, 0.6, 0.0)] {
            let goals = figure.only(&[(LEFT_HAND, Goal { pole: Some(pole), ..Goal::at(IN_FRONT) })]);
            let solved = figure.solve(&figure.stored(), &goals, mode);
            let world = figure.world(&solved.locals);
            let [shoulder, elbow, wrist] =
                [1, 2, 3].map(|n| world[figure.node(&format!("left arm{n}"))].translation);
            let aside = |point: Vec3| (wrist - shoulder).cross(&(point - shoulder));
            let off = aside(elbow).angle(&aside(pole)).to_degrees();
            assert!(off < 2.0, "{mode:?}: {off}° from {pole:?}");
            assert!(figure.reaches(&solved.locals, &goals));
        }
    }
}

/// Two handles at one point, sent to two goals a fifth of a metre apart. Returns how far each stays.
fn tug_of_war(mode: Mode, first: Goal, second: Goal) -> [f64; 2] {
    let mut figure = person();
    figure.setup.handles = vec![figure.setup.handles[LEFT_HAND]; 2];
    let goals = [(first, 0.0), (second, 0.2)]
        .map(|(goal, x)| Goal { position: Some(IN_FRONT + Vec3::x() * x), ..goal });
    let solved = figure.solve(&figure.stored(), &goals, mode);
    assert_eq!(solved.outcome.status, Status::Short);
    let tip = figure.tips(&solved.locals)[0];
    [0, 1].map(|index| {
        let distance = (goals[index].position.unwrap() - tip).norm();
        assert!((solved.residuals[index].distance - distance).abs() < 1e-12);
        distance
    })
}

#[test]
fn weights_share_a_conflict_by_least_squares() {
    for mode in MODES {
        let [heavy, light] = tug_of_war(mode, Goal { weight: 3.0, ..Goal::default() }, Goal::default());
        assert!((heavy - 0.05).abs() < 1e-3 && (light - 0.15).abs() < 1e-3, "{mode:?}: {heavy}, {light}");
    }
}

#[test]
fn a_higher_priority_wins_outright_whatever_the_weights() {
    for mode in MODES {
        let [low, high] = tug_of_war(
            mode,
            Goal { weight: 1e3, ..Goal::default() },
            Goal { priority: 1, ..Goal::default() },
        );
        assert!(high < 5e-5 && (low - 0.2).abs() < 1e-4, "{mode:?}: {low}, {high}");
    }
}

#[test]
fn three_priorities_give_way_in_order() {
    let mut figure = person();
    figure.setup.floating_root = true;
    let tips = figure.tips(&figure.stored());
    let at = |position, priority| Goal { priority, ..Goal::at(position) };
    let goals = figure.only(&[
        (LEFT_FOOT, at(tips[LEFT_FOOT], 7)),
        (RIGHT_FOOT, at(tips[RIGHT_FOOT], 7)),
        (LEFT_HAND, at(Vec3::new(0.8, 1.0, 0.3), 0)),
        (RIGHT_HAND, at(Vec3::new(-3.0, 1.0, 0.0), -2)),
    ]);
    let solved = figure.solve(&figure.stored(), &goals, Mode::Cold);
    for handle in [LEFT_FOOT, RIGHT_FOOT, LEFT_HAND] {
        assert!(solved.residuals[handle].distance < 5e-5, "{:?}", solved.residuals);
    }
    assert!(solved.residuals[RIGHT_HAND].distance < 2.7, "the last goal still pulls");
}

#[test]
fn stiff_joints_turn_less_and_locked_angles_not_at_all() {
    let mut figure = person();
    let input = figure.locals(&figure.random_pose(&mut Rng::with_seed(3), 0.3));
    let goals = figure.only(&[(LEFT_HAND, Goal::at(IN_FRONT))]);
    let turns = |figure: &Figure| {
        let solved = figure.solve(&input, &goals, Mode::Cold);
        assert!(figure.reaches(&solved.locals, &goals) && figure.is_valid(&solved.locals));
        let (before, after) = (figure.angles(&input), figure.angles(&solved.locals));
        ["spine0", "left arm1"].map(|name| after[figure.node(name) - 1] - before[figure.node(name) - 1])
    };
    let [spine, shoulder] = turns(&figure);
    assert!(spine.abs().min() > 1e-3 && shoulder.abs().min() > 1e-3);
    figure.joint("spine0").stiffness = Some([1e3; 3]);
    assert!(turns(&figure)[0].norm() < 0.05 * spine.norm());
    figure.joint("spine0").stiffness = None;
    figure.joint("spine0").locked = [false, true, false];
    figure.joint("left arm1").locked = [true, false, true];
    let [spine, shoulder] = turns(&figure);
    assert!(
        spine.y == 0.0 && spine.x != 0.0 && shoulder.x.hypot(shoulder.z) < 1e-9 && shoulder.y.abs() > 1e-3
    );
}

#[test]
fn a_swing_stops_on_its_cone_in_every_direction() {
    let mut figure = person();
    let hip = figure.node("left leg0");
    figure.setup.handles = vec![Handle::at(hip + 1)];
    figure.setup.spheres.clear();
    let (pivot, axes) = (figure.world(&figure.stored())[hip].translation, figure.joint("left leg0").axes);
    for step in 0..16 {
        let (sin, cos) = (f64::from(step) * std::f64::consts::TAU / 16.0).sin_cos();
        let goal = pivot + axes * Quat::from_scaled_axis(Vec3::new(0.0, cos, sin) * 2.0) * Vec3::x() * 0.42;
        let solved = figure.solve(&figure.stored(), &[Goal::at(goal)], Mode::Cold);
        let swing = figure.angles(&solved.locals)[hip - 1];
        let fraction = (swing.y / if swing.y > 0.0 { 0.91 } else { 1.3 })
            .hypot(swing.z / if swing.z > 0.0 { 1.3 } else { 1.04 });
        assert!((0.999..1.000_001).contains(&fraction), "direction {step} ends at {fraction} of the cone");
    }
}

#[test]
fn only_a_floating_root_moves() {
    let mut figure = person();
    let (input, tips) = (figure.stored(), figure.tips(&figure.stored()));
    let planted = |foot: usize| (foot, Goal::at(tips[foot]));
    let goals = figure.only(&[
        planted(LEFT_FOOT),
        planted(RIGHT_FOOT),
        (LEFT_HAND, Goal::at(Vec3::new(0.3, 0.1, 0.5))),
    ]);
    let fixed = figure.solve(&input, &goals, Mode::Cold);
    assert_eq!((fixed.outcome.status, fixed.locals[0]), (Status::Short, input[0]));
    figure.setup.floating_root = true;
    for mode in MODES {
        let floating = figure.solve(&input, &goals, mode);
        assert!(figure.reaches(&floating.locals, &goals) && figure.is_valid(&floating.locals), "{mode:?}");
        assert!((floating.locals[0].translation - input[0].translation).norm() > 0.02);
    }
}

#[test]
fn a_blend_is_exact_at_both_ends_and_continuous_between() {
    let figure = person();
    let input = figure.locals(&figure.random_pose(&mut Rng::with_seed(4), 0.2));
    let other = (RIGHT_HAND, Goal::at(Vec3::new(-0.3, 1.3, 0.4)));
    let blended = |blend: f64| (LEFT_HAND, Goal { blend, ..Goal::at(IN_FRONT) });
    let solve = |goals: &[_]| figure.solve(&input, &figure.only(goals), Mode::Live);
    assert_eq!(solve(&[blended(0.0)]).locals, input);
    assert_eq!(solve(&[blended(0.0), other]).locals, solve(&[other]).locals);

    let (fk, ik) = (figure.angles(&input), figure.angles(&solve(&[blended(1.0)]).locals));
    let quarter: Vec<_> = fk.iter().zip(&ik).map(|(fk, ik)| fk.lerp(ik, 0.25)).collect();
    assert!(largest_change(&figure.angles(&solve(&[blended(0.25)]).locals), &quarter) < 1e-9);

    let frames: Vec<_> = (0..=100).map(|step| solve(&[blended(f64::from(step) / 100.0), other])).collect();
    assert!(figure.largest_jump(&frames) < 0.03);
    assert!(frames.iter().all(|frame| frame.residuals[RIGHT_HAND].distance < 1e-4));
    assert_eq!(frames[100].outcome.status, Status::Reached);
}

fn distance(obstacle: &Obstacle, point: Vec3) -> f64 {
    match *obstacle {
        Obstacle::Floor { up, height } => point.dot(&up.normalize()) - height,
        Obstacle::Sphere { centre, radius } => (point - centre).norm() - radius,
        Obstacle::Capsule { from, to, radius } => {
            let along = (0..=2000).map(|step| from.lerp(&to, f64::from(step) / 2000.0));
            along.fold(f64::MAX, |min, at| (point - at).norm().min(min)) - radius
        }
    }
}

#[test]
fn obstacles_are_kept_out_of() {
    let mut figure = person();
    let goals = figure.only(&[(LEFT_HAND, Goal::at(IN_FRONT))]);
    let free = figure.solve(&figure.stored(), &goals, Mode::Cold).locals;
    let forearm = figure.world(&free)[figure.node("left arm2")].translation.lerp(&IN_FRONT, 0.35);
    let clearance = |figure: &Figure, locals: &[Transform], obstacle| {
        let balls = figure.balls(&figure.world(locals));
        balls.iter().fold(f64::MAX, |min, (centre, radius)| (distance(obstacle, *centre) - radius).min(min))
    };
    let obstacles = [
        (Obstacle::Sphere { centre: forearm, radius: 0.04 }, Status::Reached),
        (
            Obstacle::Capsule {
                from: forearm - Vec3::y() * 0.2,
                to: forearm + Vec3::y() * 0.2,
                radius: 0.02,
            },
            Status::Reached,
        ),
        (Obstacle::Floor { up: Vec3::z() * -2.0, height: -0.3 }, Status::Short),
    ];
    for (obstacle, status) in &obstacles {
        assert!(clearance(&figure, &free, obstacle) < -0.02);
        for mode in MODES {
            let request = Request { goals: &goals, obstacles: &[*obstacle], mode, ..Request::default() };
            let requested = figure.try_solve(&figure.stored(), &request).unwrap();
            assert!(clearance(&figure, &requested.locals, obstacle) > -1e-5, "{obstacle:?}, {mode:?}");
            assert!(mode == Mode::Live || requested.outcome.status == *status, "{obstacle:?}");
            figure.setup.obstacles.push(*obstacle);
            assert_eq!(figure.solve(&figure.stored(), &goals, mode).locals, requested.locals);
            figure.setup.obstacles.clear();
        }
    }
}

#[test]
fn a_floating_root_is_lifted_out_of_the_floor() {
    let mut figure = person();
    figure.setup.floating_root = true;
    let floor = Obstacle::Floor { up: Vec3::y(), height: 0.2 };
    let request = Request { obstacles: &[floor], push_out: true, mode: Mode::Live, ..Request::default() };
    let solved = figure.try_solve(&figure.stored(), &request).unwrap();
    let lowest = figure
        .balls(&figure.world(&solved.locals))
        .iter()
        .fold(f64::MAX, |low, ball| (ball.0.y - ball.1).min(low));
    assert!((0.19999..0.22).contains(&lowest), "{lowest}");
}

#[test]
fn without_goals_the_pose_is_left_alone_unless_it_is_to_be_pushed_out() {
    let (figure, rng) = (person(), &mut Rng::with_seed(6));
    let mut freed = 0;
    while freed < 100 {
        let wild: Vec<_> = figure.random_pose(rng, 1.0).iter().map(|angles| angles * 1.3).collect();
        let input = figure.locals(&wild);
        freed += usize::from(figure.clearance(&input) < -0.005);
        for mode in MODES {
            assert_eq!(figure.solve(&input, &figure.only(&[]), mode).locals, input);
            let pushed =
                figure.try_solve(&input, &Request { push_out: true, mode, ..Request::default() }).unwrap();
            assert!(figure.is_valid(&pushed.locals) && pushed.outcome.status == Status::Reached);
        }
    }
    let valid = figure.locals(&figure.random_pose(rng, 0.9));
    assert_eq!(
        figure.try_solve(&valid, &Request { push_out: true, ..Request::default() }).unwrap().locals,
        valid
    );
}

#[test]
fn any_goals_from_any_pose_give_a_valid_pose() {
    let rng = &mut Rng::with_seed(7);
    for figure in [person(), Figure::hand()] {
        let centre = figure.tips(&figure.stored()).iter().sum::<Vec3>() / 5.0;
        for run in 0..60 {
            let wild: Vec<_> = figure.random_pose(rng, 1.0).iter().map(|angles| angles * 1.2).collect();
            // Many of these lie inside the body, or on each other.
            let spread = figure.size * [0.1, 0.5, 3.0][run % 3];
            let goals: Vec<_> =
                (0..5).map(|_| Goal::at(centre + Vec3::from_fn(|_, _| rng.f64() - 0.5) * spread)).collect();
            let history =
                History { result: figure.locals(&figure.random_pose(rng, 1.0)), ..History::default() };
            for mode in [Mode::Live, Mode::Tracking].into_iter().chain((run < 9).then_some(Mode::Cold)) {
                let request = Request { goals: &goals, mode, history: Some(&history), ..Request::default() };
                let solved = figure.try_solve(&figure.locals(&wild), &request).unwrap();
                assert!(figure.is_valid(&solved.locals), "run {run}, {mode:?}: {:?}", solved.outcome);
            }
        }
    }
}

#[test]
fn an_overlap_that_cannot_be_freed_is_named_and_the_goals_are_still_met() {
    let mut figure = person();
    let (head, neck) = (figure.node("neck1"), figure.node("neck0"));
    figure.setup.excluded_pairs.retain(|pair| *pair != [neck, head]);
    figure.setup.spheres.push(Sphere {
        node: head,
        offset: Vec3::zeros(),
        radius: 0.03,
        ignores: Vec::new(),
    });
    let goals = figure.only(&[(LEFT_HAND, Goal::at(IN_FRONT))]);
    for mode in MODES {
        let solved = figure.solve(&figure.stored(), &goals, mode);
        let Status::Overlapping { node, other, depth } = solved.outcome.status else {
            panic!("{:?}", solved.outcome)
        };
        assert_eq!((node, other), (neck, Collider::Node(head)));
        assert!(
            (depth + figure.clearance(&solved.locals)).abs() < 1e-9 && figure.reaches(&solved.locals, &goals)
        );
    }

    let mut figure = person();
    figure.setup.obstacles.push(Obstacle::Floor { up: Vec3::y(), height: -1.0 });
    let pillar = Obstacle::Sphere { centre: Vec3::y() * 0.84, radius: 0.02 };
    let solved = figure
        .try_solve(&figure.stored(), &Request { obstacles: &[pillar], push_out: true, ..Request::default() });
    assert!(matches!(
        solved.unwrap().outcome.status,
        Status::Overlapping { node: 1, other: Collider::Obstacle(1), .. }
    ));
}

#[test]
fn live_leaves_the_animators_pose_continuously() {
    let (figure, rng) = (person(), &mut Rng::with_seed(8));
    for input in [figure.rest(), figure.random_pose(rng, 0.6)] {
        let (locals, goals) = (figure.locals(&input), figure.goals(&input));
        assert_eq!(figure.solve(&locals, &goals, Mode::Live).locals, locals);
        for shift in [1e-4, 1e-3, 1e-2] {
            let mut moved = goals.clone();
            moved[LEFT_HAND] = Goal::at(goals[LEFT_HAND].position.unwrap() + Vec3::new(0.0, shift, shift));
            let solved = figure.solve(&locals, &moved, Mode::Live);
            assert!(largest_change(&figure.angles(&solved.locals), &input) < 20.0 * shift);
            assert!(solved.outcome.residual < 0.1 * shift + 5e-5);
        }
    }
}

#[test]
fn a_goal_that_leaves_the_reach_and_returns_shakes_nothing() {
    let figure = person();
    let goals = |frame: i32| {
        let out = 0.5 - 0.5 * (f64::from(frame) * std::f64::consts::TAU / 300.0).cos();
        figure.only(&[(LEFT_HAND, Goal::at(IN_FRONT + Vec3::new(0.5, 0.1, 0.7) * out))])
    };
    let tracked = figure.track((0..300).map(|frame| (figure.stored(), goals(frame))));
    let live: Vec<_> =
        (0..300).map(|frame| figure.solve(&figure.stored(), &goals(frame), Mode::Live)).collect();
    let nearest = figure.solve(&figure.stored(), &goals(150), Mode::Cold).outcome.residual;
    for frames in [tracked, live] {
        assert!(figure.largest_jump(&frames) < 0.15, "{}", figure.largest_jump(&frames));
        assert!(figure.largest_jump(&frames[140..160]) < 0.01, "{}", figure.largest_jump(&frames[140..160]));
        assert!(nearest > 0.2 && frames[150].outcome.residual < nearest + 0.02);
        assert_eq!(frames[299].outcome.status, Status::Reached);
    }
}

#[test]
fn tracking_passes_animation_through_and_keeps_up_with_fast_goals() {
    let (figure, rng) = (person(), &mut Rng::with_seed(9));
    let motion = figure.random_motion(rng, figure.rest(), 40, 0.3);
    let follows_head = |pose: &Vec<Vec3>| figure.only(&[(HEAD, figure.goals(pose)[HEAD])]);
    let frames = figure.track(motion.iter().map(|pose| (figure.locals(pose), follows_head(pose))));
    for (frame, pose) in frames.iter().zip(&motion) {
        assert!(largest_change(&figure.angles(&frame.locals), pose) < 1e-3);
    }

    let swing =
        |frame: i32| figure.only(&[(LEFT_HAND, Goal::at(IN_FRONT + Vec3::y() * 0.4 * f64::from(frame % 2)))]);
    let frames = figure.track((0..6).map(|frame| (figure.stored(), swing(frame))));
    assert!(frames.iter().all(|frame| frame.outcome.status == Status::Reached));
}
