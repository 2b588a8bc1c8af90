//! Dragging a goal.

use myoform_core::ik::{Drag, Dragged, Goal, Mode, Request, Solver, Status};
use myoform_core::math::Vec3;
use myoform_core::skeleton::{Skeleton, Transform};

use super::figures::{Figure, LEFT_HAND};

const STEP: f64 = 0.01;

fn person() -> Figure {
    Figure::biped(0.29, 0.42, 0.1)
}

/// Goals that take the left hand from in front of the chest to behind the back.
fn through_the_chest(figure: &Figure) -> Vec<Vec<Goal>> {
    let shoulder = figure.world(&figure.stored())[figure.setup.handles[LEFT_HAND].node].translation;
    let start = Vec3::new(0.0, shoulder.y - 0.1, 0.3);
    (0..60)
        .map(|step| figure.only(&[(LEFT_HAND, Goal::at(start - Vec3::z() * STEP * f64::from(step)))]))
        .collect()
}

fn drag(
    figure: &Figure,
    mode: Mode,
    frames: &[(Vec<Transform>, Vec<Goal>)],
) -> Vec<(Vec<Transform>, Dragged)> {
    let skeleton = Skeleton::new(&figure.nodes).unwrap();
    let solver = Solver::new(&skeleton, &figure.setup).unwrap();
    let (mut drag, mut scratch) = (Drag::default(), solver.scratch(&skeleton));
    let solve = |(input, goals): &(Vec<Transform>, Vec<Goal>)| {
        let (mut locals, request) = (input.clone(), Request { goals, mode, ..Request::default() });
        let dragged = drag.solve(&solver, &skeleton, &request, &mut locals, &mut scratch).unwrap();
        (locals, dragged)
    };
    frames.iter().map(solve).collect()
}

fn largest_step<'a>(figure: &Figure, poses: impl Iterator<Item = &'a Vec<Transform>>) -> f64 {
    let worlds: Vec<_> = poses.map(|pose| figure.world(pose)).collect();
    let pairs = worlds.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
    pairs.map(|(before, after)| (after.translation - before.translation).norm()).fold(0.0, f64::max)
}

#[test]
fn a_limb_goes_on_from_its_last_pose_only_where_a_plain_solve_would_pop() {
    let figure = person();
    let frames: Vec<_> =
        through_the_chest(&figure).into_iter().map(|goals| (figure.stored(), goals)).collect();
    let plain: Vec<_> =
        frames.iter().map(|(input, goals)| figure.solve(input, goals, Mode::Live).locals).collect();
    let dragged = drag(&figure, Mode::Live, &frames);
    let steps =
        [largest_step(&figure, plain.iter()), largest_step(&figure, dragged.iter().map(|(pose, _)| pose))];
    assert!(steps[0] > 10.0 * STEP && steps[1] < 4.0 * STEP, "{steps:?}");
    assert!(dragged[0].1.is_settled && dragged.iter().any(|(_, each)| !each.is_settled));
    for ((pose, each), plain) in dragged.iter().zip(&plain) {
        assert_eq!(pose == plain, each.is_settled);
        assert!(figure.is_valid(pose));
    }
}

#[test]
fn a_change_of_the_input_or_of_a_blend_is_not_held_back() {
    let figure = person();
    let [first, second] = [0, 1].map(|step| through_the_chest(&figure).swap_remove(step));
    let (mut lifted, mut faded) = (figure.stored(), second.clone());
    lifted[0].translation.y += 0.2;
    faded[LEFT_HAND].blend = 0.2;
    for (input, goals) in [(lifted, second), (figure.stored(), faded)] {
        let plain = figure.solve(&input, &goals, Mode::Live).locals;
        let dragged = drag(&figure, Mode::Live, &[(figure.stored(), first.clone()), (input, goals)]);
        assert!(largest_step(&figure, dragged.iter().map(|(pose, _)| pose)) > 10.0 * STEP);
        assert!(dragged[1].0 == plain && dragged[1].1.is_settled);
    }
}

#[test]
fn a_tracked_drag_is_a_rigs_tracking_and_settles_on_a_goal_out_of_reach() {
    let figure = person();
    let far = figure.only(&[(LEFT_HAND, Goal::at(Vec3::new(3.0, 1.0, 3.0)))]);
    let goals = through_the_chest(&figure).into_iter().take(5).chain(vec![far; 100]);
    let frames: Vec<_> = goals.map(|goals| (figure.stored(), goals)).collect();
    let dragged = drag(&figure, Mode::Tracking, &frames);
    assert!(
        dragged
            .iter()
            .zip(figure.track(frames.into_iter()))
            .all(|((pose, _), tracked)| *pose == tracked.locals)
    );
    let (first, last) = (&dragged[5].1, &dragged[104].1);
    assert!(!first.is_settled && last.is_settled && last.outcome.status == Status::Short);
}

#[test]
fn a_goal_that_is_blended_out_has_no_part_in_a_drag() {
    let figure = person();
    let mut frames: Vec<_> =
        through_the_chest(&figure).into_iter().map(|goals| (figure.stored(), goals)).collect();
    let without = drag(&figure, Mode::Live, &frames);
    let other = (LEFT_HAND + 1) % figure.setup.handles.len();
    for (_, goals) in &mut frames {
        goals[other] = Goal { blend: 0.0, ..Goal::at(Vec3::new(-0.3, 2.0, 0.3)) };
    }
    assert!(
        drag(&figure, Mode::Live, &frames).iter().zip(&without).all(|(with, without)| with.0 == without.0)
    );
}
