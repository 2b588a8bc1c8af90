//! IK leaves the animator's pose alone as far as the goals do, whatever came before.

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::ik::{Goal, Limits, Method, Mode, Request, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::Rig;
use myoform_core::scene::{Level, Scene, Stage};
use myoform_core::skeleton::Transform;

use super::degenerate::straight_limb;
use super::figures::{Figure, LEFT_FOOT, LEFT_HAND, RIGHT_FOOT, RIGHT_HAND};
use super::{character, largest_turn, person};

const SOLVERS: [(Method, Mode); 5] = [
    (Method::Constrained, Mode::Cold),
    (Method::Constrained, Mode::Quality),
    (Method::Constrained, Mode::Live),
    (Method::Constrained, Mode::Tracking),
    (Method::TwoBone, Mode::Cold),
];
const LIMBS: [usize; 4] = [LEFT_HAND, LEFT_FOOT, RIGHT_HAND, RIGHT_FOOT];

/// Moves one goal off its handle by growing distances, while the other limbs' goals stay on theirs.
fn check_goals_near_their_handles(figure: &Figure, input: &[Transform], rng: &mut Rng, what: &str) {
    let (tips, world) = (figure.tips(input), figure.world(input));
    let (moved, way) = (LIMBS[rng.usize(..4)], Vec3::from_fn(|_, _| rng.f64() - 0.5).normalize());
    for (method, mode) in SOLVERS {
        let mut figure = figure.clone();
        figure.setup.method = method;
        for distance in [0.0, 1e-4, 1e-3, 1e-2] {
            let offset = |handle| if handle == moved { way * distance * figure.size } else { Vec3::zeros() };
            let goals = figure.only(&LIMBS.map(|handle| (handle, Goal::at(tips[handle] + offset(handle)))));
            let solved = figure.solve(input, &goals, mode);
            let pairs = figure.world(&solved.locals).into_iter().zip(&world);
            let farthest =
                pairs.map(|(now, was)| (now.translation - was.translation).norm()).fold(0.0, f64::max);
            // The knee of a straight leg moves by the square root of the foot's move.
            let bound = 1e-6 + distance.sqrt() * if method == Method::TwoBone { 1.5 } else { 0.5 };
            let what = format!("{what}, {method:?}, {mode:?}, handle {moved} off by {distance}");
            assert!(farthest < bound * figure.size, "{what}: {farthest}");
            assert!(distance > 0.0 || solved.outcome.status == Status::Reached, "{what}");
        }
    }
}

#[test]
fn guessed_limits_and_spheres_give_way_to_any_input_pose() {
    let (mut figure, rng) = (person(), &mut Rng::with_seed(1));
    figure.setup.guessed_spheres = true;
    figure.setup.joints.iter_mut().for_each(|joint| joint.guessed = true);
    figure.setup.handles.iter_mut().for_each(|handle| handle.offset = Vec3::zeros());
    let mut overlapping = 0;
    for run in 0..20 {
        let wild =
            figure.rest().iter().map(|_| Vec3::from_fn(|_, _| 2.0 * rng.f64() - 1.0)).collect::<Vec<_>>();
        let input = figure.locals(&wild);
        assert!(!figure.is_valid(&input));
        overlapping += usize::from(figure.clearance(&input) < -0.01);
        check_goals_near_their_handles(&figure, &input, rng, &format!("run {run}"));
    }
    assert!(overlapping > 5);
}

#[test]
fn real_clips_keep_their_poses() {
    let rng = &mut Rng::with_seed(2);
    for name in ["gltf/KayKit_Mage.glb", "bvh/cmu_77_17.bvh", "fbx/maya_kenney_character_7700_binary.fbx"] {
        let Some((scene, figure)) = character(name) else { return };
        let rig = Rig::new(&scene).unwrap();
        for _ in 0..12 {
            let (index, mut pose) = (rng.usize(..scene.clips.len()), rig.pose());
            let clip = &scene.clips[index];
            let frame = rng.usize(..clip.frame_count());
            rig.sample(index, clip.time_of_frame(frame), &mut pose).unwrap();
            check_goals_near_their_handles(
                &figure,
                &pose.nodes,
                rng,
                &format!("{name}, {}, frame {frame}", clip.name),
            );
        }
    }
}

#[test]
fn limits_that_a_user_gave_still_overrule_the_input() {
    let (mut figure, mut input) = (person(), person().stored());
    let knee = figure.node("left leg1");
    input[knee].rotation.set(Quat::from_scaled_axis(Vec3::x() * -0.5));
    let goals = figure.only(&[(LEFT_HAND, Goal::at(figure.tips(&input)[LEFT_HAND]))]);
    assert!(figure.is_valid(&figure.solve(&input, &goals, Mode::Cold).locals));
    figure.joint("left leg1").guessed = true;
    assert_eq!(figure.solve(&input, &goals, Mode::Cold).locals, input);
}

#[test]
fn the_proposed_set_up_does_not_depend_on_the_clips() {
    let Some((scene, figure)) = character("gltf/KayKit_Mage.glb") else { return };
    assert!(scene.clips.len() > 1);
    let bare = myoform_tools::ik_setup::propose(&Scene { clips: Vec::new(), ..scene }).unwrap().setup;
    assert!(bare.joints == figure.setup.joints && bare.spheres == figure.setup.spheres);
}

#[test]
fn one_absurd_frame_leaves_no_trace_in_the_frames_after_it() {
    for method in [Method::Constrained, Method::TwoBone, Method::Kernel] {
        for size in [1e6, 1e20, 1e155, 1e308] {
            let mut figure = person();
            figure.setup.method = method;
            let (input, goals) =
                (figure.stored(), figure.only(&[(LEFT_HAND, Goal::at(Vec3::new(0.2, 1.3, 0.4)))]));
            let mut absurd = input.clone();
            absurd[0].translation = Vec3::new(size, -size, size);
            let frames = figure
                .track([&input, &absurd, &input].into_iter().map(|input| (input.clone(), goals.clone())));
            assert!(
                frames[1].outcome.status != Status::Reached && frames[1].outcome.residual >= size,
                "{method:?}, {size}: {:?}",
                frames[1].outcome
            );
            assert_eq!(frames[2].locals, frames[0].locals, "{method:?}, {size}");
            assert_eq!(frames[2].outcome.status, Status::Reached);
        }
    }
}

#[test]
fn a_level_that_skips_ik_does_not_report_its_goals_as_reached() {
    let figure = person();
    let levels = vec![Level { skipped: vec![Stage::Ik], ..Level::default() }];
    let scene = Scene { nodes: figure.nodes.clone(), ik: figure.setup.clone(), levels, ..Scene::default() };
    let rig = Rig::new(&scene).unwrap();
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    (pose.goals[LEFT_HAND], pose.ik_mode) = (Goal::at(Vec3::new(0.2, 1.3, 0.4)), Mode::Tracking);
    for (level, status) in [(Some(0), Status::Short), (None, Status::Reached)].repeat(2) {
        pose.level = level;
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
        pose.track_from(&instance);
        assert_eq!(instance.ik_outcome().status, status);
        assert_eq!(instance.ik_residuals()[LEFT_HAND].distance == f64::MAX, level.is_some());
        assert_eq!(instance.ik_residuals()[RIGHT_HAND].distance, 0.0);
    }
}

#[test]
fn live_folds_a_straight_limb_that_has_no_pre_bend() {
    let hinge = Limits::Euler {
        order: Default::default(),
        x: Some([0.0; 2]),
        y: Some([0.0; 2]),
        z: Some([-2.5, 0.0]),
    };
    for limits in [Limits::Free, hinge] {
        let mut figure = straight_limb(&[0.6, 0.4]);
        figure.setup.joints = vec![myoform_core::ik::Joint::new(1, limits)];
        let input: Vec<_> = figure.nodes.iter().map(|node| node.transform).collect();
        let mut last = input.clone();
        for step in 1..=100 {
            let goals = [Goal::at(Vec3::x() * (1.0 - 0.005 * f64::from(step)))];
            let request = Request { goals: &goals, mode: Mode::Live, ..Request::default() };
            let solved = figure.try_solve(&input, &request).unwrap();
            assert!(solved.outcome.residual < 2e-3, "{limits:?}, step {step}: {:?}", solved.outcome);
            assert!(largest_turn(&last, &solved.locals) < 0.25, "{limits:?}, step {step}");
            last = solved.locals;
        }
    }
}

#[test]
fn impossible_goals_get_a_bounded_number_of_steps() {
    let Some((_, figure)) = character("gltf/makehuman_arkit52.glb") else { return };
    let (input, rng) =
        (figure.nodes.iter().map(|node| node.transform).collect::<Vec<_>>(), &mut Rng::with_seed(1));
    for spread in [0.3, 1.0, 3.0] {
        let goals = [(); 5].map(|()| Goal::at(Vec3::y() + Vec3::from_fn(|_, _| rng.f64() - 0.5) * spread));
        let frames = figure.track(std::iter::repeat_n((input.clone(), goals.to_vec()), 20));
        let steps: Vec<_> = frames.iter().map(|frame| frame.outcome.steps).collect();
        assert!(frames.iter().all(|frame| frame.outcome.status == Status::Short));
        assert!(steps.iter().all(|&count| count < 8 * steps[10]), "{steps:?}");
    }
}

#[test]
fn tracking_comes_to_rest_on_still_goals_whether_or_not_it_meets_them() {
    let rng = &mut Rng::with_seed(4);
    let real = character("gltf/makehuman_arkit52.glb").map(|(_, figure)| figure);
    for figure in real.into_iter().chain([person()]) {
        let input: Vec<_> = figure.nodes.iter().map(|node| node.transform).collect();
        for run in 0..30 {
            let spread = [0.3, 0.8, 2.0][run % 3];
            let mut goal =
                |handle| (handle, Goal::at(Vec3::y() * 1.2 + Vec3::from_fn(|_, _| rng.f64() - 0.5) * spread));
            let goals = figure.only(&[goal(LEFT_HAND), goal(LIMBS[run % 4])]);
            let frames = figure.track(std::iter::repeat_n((input.clone(), goals), 100));
            let tremor = frames[90..].windows(2).map(|pair| largest_turn(&pair[0].locals, &pair[1].locals));
            let tremor = tremor.fold(0.0, f64::max);
            assert!(tremor < 1e-4, "run {run}: {tremor}, {:?}", frames[99].outcome);
        }
    }
}

#[test]
fn a_goal_beyond_the_whole_chain_gets_few_restarts() {
    let figure = person();
    let steps = |goal| {
        figure.solve(&figure.stored(), &figure.only(&[(LEFT_FOOT, Goal::at(goal))]), Mode::Cold).outcome.steps
    };
    let (beyond, past_the_limits) = (steps(Vec3::new(0.1, -1.0, 0.5)), steps(Vec3::new(0.1, 1.5, -0.3)));
    assert!(3 * beyond < past_the_limits, "{beyond}, {past_the_limits}");
}
