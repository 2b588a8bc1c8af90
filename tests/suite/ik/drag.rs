//! Dragging a goal.

use fastrand::Rng;
use myoform_core::ik::{Drag, Dragged, Goal, Method, Mode, Request, Scratch, Solver, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::skeleton::{Anatomy, Skeleton, Transform};

use super::figures::{Figure, HEAD, LEFT_FOOT, LEFT_HAND, RIGHT_HAND};
use super::{character, person};

/// A goal's move from one solve to the next, as a fraction of the longest chain.
const STEP: f64 = 0.007;
/// The bounds of `docs/ik.md`: on a joint's move over the goal's, on its move while it catches up, and on the solves that a
/// pose takes to come to rest.
const MAX_GAIN: f64 = 3.0;
const CATCH_UP: f64 = 0.02;
const MAX_SOLVES_TO_REST: usize = 120;
const SOLVES_BETWEEN_PAUSES: usize = 37;

/// A host that drags goals.
struct Host<'a> {
    figure: &'a Figure,
    skeleton: Skeleton,
    solver: Solver,
    scratch: Scratch,
    drag: Drag,
    mode: Mode,
    input: Vec<Transform>,
    length: f64,
}

impl<'a> Host<'a> {
    fn new(figure: &'a Figure, mode: Mode) -> Self {
        let skeleton = Skeleton::new(&figure.nodes).unwrap();
        let solver = Solver::new(&skeleton, &figure.setup).unwrap();
        let tips = figure.setup.handles.iter().map(|handle| (handle.node, handle.offset));
        let length = Anatomy::new(&skeleton).longest_chain(tips);
        let (scratch, input) = (solver.scratch(&skeleton), skeleton.stored_pose().to_vec());
        Self { figure, skeleton, solver, scratch, drag: Drag::default(), mode, input, length }
    }

    fn pose(&self) -> &[Transform] {
        if self.drag.history.is_empty() { &self.input } else { &self.drag.history.result }
    }

    fn places(&self) -> Vec<Vec3> {
        let mut world = self.skeleton.world_pose();
        self.skeleton.forward(self.pose(), &mut world).unwrap();
        world.matrices().iter().map(|matrix| matrix.translation).collect()
    }

    /// Also returns the farthest that a joint has moved, as a fraction of the longest chain.
    fn solve(&mut self, goals: &[Goal]) -> (Dragged, f64) {
        let (before, mut locals) = (self.places(), self.input.clone());
        let request = Request { goals, mode: self.mode, ..Request::default() };
        let dragged =
            self.drag.solve(&self.solver, &self.skeleton, &request, &mut locals, &mut self.scratch).unwrap();
        assert_eq!(locals, self.pose());
        (dragged, farthest(&before, &self.places()) / self.length)
    }

    /// Holds the goals still until the pose is too.
    fn rest(&mut self, goals: &[Goal]) {
        assert!(
            (0..MAX_SOLVES_TO_REST).any(|_| self.solve(goals).1 == 0.0),
            "the pose does not come to rest"
        );
        let pose = self.pose().to_vec();
        let (dragged, _) = self.solve(goals);
        assert!(self.pose() == pose && (dragged.is_settled || self.mode != Mode::Tracking));
    }

    /// Drags one goal along a path, beside `others`, and calls `each` after every solve.
    fn drag(
        &mut self,
        handle: usize,
        path: &[Vec3],
        others: &[(usize, Goal)],
        mut each: impl FnMut(&mut Self, &[Goal], Dragged, f64),
    ) {
        for leg in path.windows(2) {
            let steps = ((leg[1] - leg[0]).norm() / (STEP * self.length)).ceil();
            for step in 0..=steps as usize {
                let goal = Goal::at(leg[0].lerp(&leg[1], step as f64 / steps));
                let goals = self.figure.only(&[others, &[(handle, goal)]].concat());
                let (dragged, moved) = self.solve(&goals);
                each(self, &goals, dragged, moved);
            }
        }
    }
}

fn farthest(before: &[Vec3], after: &[Vec3]) -> f64 {
    before.iter().zip(after).map(|(before, after)| (after - before).norm()).fold(0.0, f64::max)
}

/// Drags every handle through the trunk along seeded lines, each from both sides, and then back to where it was.
fn drag_through_the_body(figure: &Figure, mode: Mode, lines: usize) {
    let rng = &mut Rng::with_seed(3);
    let input = Host::new(figure, mode).input;
    let (tips, world) = (figure.tips(&input), figure.world(&input));
    let skeleton = Skeleton::new(&figure.nodes).unwrap();
    let anatomy = Anatomy::new(&skeleton);
    let fork = |a: usize, b: usize| {
        let [a, b] = [a, b].map(|handle| figure.setup.handles[handle].node);
        world[anatomy.common_ancestor(a, b).unwrap()].translation
    };
    let (hips, chest) = (fork(LEFT_HAND, LEFT_FOOT), fork(LEFT_HAND, RIGHT_HAND));
    for (handle, &tip) in tips.iter().enumerate().flat_map(|each| std::iter::repeat_n(each, lines)) {
        let (inside, heading) = (hips.lerp(&chest, 1.2 * rng.f64()), rng.f64() * std::f64::consts::TAU);
        let way = Vec3::new(heading.cos(), 0.4 * (rng.f64() - 0.5), heading.sin());
        for side in [0.35, -0.35] {
            let mut host = Host::new(figure, mode);
            let (out, stored, mut solves) = (way * side * host.length, host.places(), 0);
            let what = format!("{mode:?}, handle {handle}, through {inside:?} from {out:?}");
            let path = [tip, inside + out, inside - out, inside + out, tip];
            host.drag(handle, &path, &[], |host, goals, dragged, moved| {
                assert!(!matches!(dragged.outcome.status, Status::Overlapping { .. }), "{what}");
                assert!(moved < 1.01 * MAX_GAIN * STEP, "{what}: {moved}");
                solves += 1;
                if solves % SOLVES_BETWEEN_PAUSES == 0 {
                    host.rest(goals);
                }
            });
            host.rest(&figure.only(&[(handle, Goal::at(tip))]));
            assert!(farthest(&host.places(), &stored) < 0.01 * host.length, "{what}: it does not return");
        }
    }
}

#[test]
fn every_handle_goes_through_a_generated_body_without_a_pop_and_comes_to_rest() {
    for mode in [Mode::Tracking, Mode::Live] {
        drag_through_the_body(&person(), mode, 2);
    }
}

#[test]
fn every_handle_goes_through_a_real_body_without_a_pop_and_comes_to_rest() {
    let Some((_, figure)) = character("gltf/makehuman_arkit52.glb") else { return };
    for mode in [Mode::Tracking, Mode::Live] {
        drag_through_the_body(&figure, mode, 1);
    }
}

#[test]
fn a_hand_that_is_dragged_across_and_into_the_chest_moves_its_arm_alone() {
    let Some((_, figure)) = character("gltf/makehuman_arkit52.glb") else { return };
    for mode in [Mode::Tracking, Mode::Live] {
        let mut host = Host::new(&figure, mode);
        let (tips, in_front) = (figure.tips(&host.input), Vec3::new(0.05, 1.2, 0.25));
        let (mut inside, mut aside) = (0.0_f64, 0.0_f64);
        let path = [tips[RIGHT_HAND], in_front, Vec3::new(0.05, 1.2, 0.0), Vec3::new(-0.1, 1.2, -0.1)];
        host.drag(RIGHT_HAND, &path, &[], |host, goals, dragged, _| {
            let mut now = figure.tips(host.pose());
            now[RIGHT_HAND] = tips[RIGHT_HAND];
            aside = aside.max(farthest(&now, &tips));
            inside = inside.max(dragged.outcome.residual);
            assert!(goals[RIGHT_HAND].position != Some(in_front) || dragged.outcome.residual < 1e-3);
        });
        let max_aside = if mode == Mode::Live { 0.05 } else { 1e-9 };
        assert!(aside < max_aside && inside > 0.05, "{mode:?}: {aside}, {inside}");
    }
}

#[test]
fn a_slow_drag_within_reach_settles_at_once() {
    let (figure, mut unsettled) = (person(), 0);
    let mut host = Host::new(&figure, Mode::Tracking);
    let path = [Vec3::new(0.3, 1.0, 0.3), Vec3::new(0.3, 1.4, 0.3)];
    host.rest(&figure.only(&[(LEFT_HAND, Goal::at(path[0]))]));
    host.drag(LEFT_HAND, &path, &[], |_, _, dragged, _| {
        assert_eq!(dragged.outcome.status, Status::Reached);
        unsettled += usize::from(!dragged.is_settled);
    });
    assert!(unsettled < 5, "{unsettled}");
}

#[test]
fn the_trunk_bends_for_a_goal_that_the_arm_cannot_reach_and_then_returns() {
    let figure = person();
    let mut host = Host::new(&figure, Mode::Tracking);
    let (tips, stored) = (figure.tips(&host.input), host.places());
    let far = Vec3::new(0.2, 1.1, 0.9);
    host.drag(LEFT_HAND, &[tips[LEFT_HAND], far], &[], |_, _, _, _| {});
    host.rest(&figure.only(&[(LEFT_HAND, Goal::at(far))]));
    let bent = figure.tips(host.pose());
    assert!((bent[LEFT_HAND] - far).norm() < 1e-3 && (bent[HEAD] - tips[HEAD]).norm() > 0.05, "{bent:?}");
    host.drag(LEFT_HAND, &[far, tips[LEFT_HAND]], &[], |_, _, _, _| {});
    host.rest(&figure.only(&[(LEFT_HAND, Goal::at(tips[LEFT_HAND]))]));
    assert!(farthest(&host.places(), &stored) < 0.01, "{}", farthest(&host.places(), &stored));
}

#[test]
fn releasing_a_goal_moves_its_limb_alone() {
    let figure = person();
    let mut host = Host::new(&figure, Mode::Tracking);
    let tips = figure.tips(&host.input);
    let foot = (LEFT_FOOT, Goal::at(tips[LEFT_FOOT] + Vec3::new(0.1, 0.2, 0.1)));
    let hand = (LEFT_HAND, Goal::at(Vec3::new(-0.3, 1.2, 0.6)));
    host.drag(LEFT_HAND, &[tips[LEFT_HAND], hand.1.position.unwrap()], &[foot], |_, _, _, _| {});
    host.rest(&figure.only(&[foot, hand]));
    let mut expected = figure.tips(host.pose());
    assert!((expected[HEAD] - tips[HEAD]).norm() > 0.05);
    expected[LEFT_FOOT] = tips[LEFT_FOOT];
    host.rest(&figure.only(&[hand]));
    assert!(
        farthest(&figure.tips(host.pose()), &expected) < 0.005,
        "{}",
        farthest(&figure.tips(host.pose()), &expected)
    );
}

#[test]
fn a_pole_that_crosses_its_limb_swings_the_elbow_round_smoothly() {
    for (method, mode) in [
        (Method::Constrained, Mode::Tracking),
        (Method::Constrained, Mode::Live),
        (Method::TwoBone, Mode::Live),
    ] {
        let mut figure = person();
        let [shoulder, elbow] = ["left arm1", "left arm2"].map(|name| figure.node(name));
        figure.setup.method = method;
        figure.setup.handles[LEFT_HAND].offset = Vec3::zeros();
        let mut host = Host::new(&figure, mode);
        let top = host.places()[shoulder];
        let goals = |height: f64| {
            let pole = Some(top + Vec3::new(0.2, height, -0.002));
            figure.only(&[(LEFT_HAND, Goal { pole, ..Goal::at(top + Vec3::new(0.4, 0.0, 0.0)) })])
        };
        host.rest(&goals(-0.1));
        let low = host.places()[elbow].y;
        for step in -20..=20 {
            let (_, moved) = host.solve(&goals(0.005 * f64::from(step)));
            assert!(moved < 1.1 * CATCH_UP, "{method:?}, {mode:?}: {moved}");
        }
        host.rest(&goals(0.1));
        assert!(host.places()[elbow].y > low + 0.1, "{method:?}, {mode:?}: {low} {}", host.places()[elbow].y);
    }
}

#[test]
fn an_orientation_that_turns_past_the_limits_does_not_flip_the_arm() {
    let figure = person();
    let goals = |step: u32| {
        let orientation = Some(Quat::from_scaled_axis(Vec3::y() * 0.03 * f64::from(step)));
        figure.only(&[(LEFT_HAND, Goal { orientation, ..Goal::at(Vec3::new(0.4, 1.0, 0.2)) })])
    };
    let plain: Vec<_> =
        (0..210).map(|step| figure.solve(&figure.stored(), &goals(step), Mode::Live)).collect();
    assert!(figure.largest_jump(&plain) > 0.5);
    for mode in [Mode::Tracking, Mode::Live] {
        let mut host = Host::new(&figure, mode);
        host.rest(&goals(0));
        let largest = (1..210).map(|step| host.solve(&goals(step)).1).fold(0.0, f64::max);
        assert!(largest < 1.1 * CATCH_UP, "{mode:?}: {largest}");
    }
}

#[test]
fn a_live_drag_is_a_plain_solve_wherever_it_says_that_it_has_settled() {
    let figure = person();
    let mut host = Host::new(&figure, Mode::Live);
    let (mut settled, front) = (Vec::new(), Vec3::new(0.0, 1.1, 0.3));
    host.drag(LEFT_HAND, &[front, front - Vec3::z() * 0.6], &[], |host, goals, dragged, _| {
        assert_eq!(host.pose() == figure.solve(&host.input, goals, Mode::Live).locals, dragged.is_settled);
        assert!(figure.is_valid(host.pose()));
        settled.push(dragged.is_settled);
    });
    assert!(settled[0] && settled.contains(&false));
}

#[test]
fn a_change_of_the_input_or_of_a_blend_is_not_held_back() {
    let (figure, goal) = (person(), Goal::at(Vec3::new(0.0, 1.1, 0.3)));
    for (lift, blend) in [(0.2, 1.0), (0.0, 0.2)] {
        let mut host = Host::new(&figure, Mode::Live);
        host.solve(&figure.only(&[(LEFT_HAND, goal)]));
        host.input[0].translation.y += lift;
        let goals = figure.only(&[(LEFT_HAND, Goal { blend, ..goal })]);
        let (dragged, moved) = host.solve(&goals);
        assert!(dragged.is_settled && moved > 10.0 * STEP);
        assert_eq!(host.pose(), figure.solve(&host.input, &goals, Mode::Live).locals);
    }
}

#[test]
fn a_goal_that_is_blended_out_has_no_part_in_a_drag() {
    let (figure, front) = (person(), Vec3::new(0.0, 1.1, 0.3));
    let [with, without] =
        [&[(LEFT_FOOT, Goal { blend: 0.0, ..Goal::at(Vec3::y()) })][..], &[]].map(|others| {
            let mut host = Host::new(&figure, Mode::Live);
            host.drag(LEFT_HAND, &[front, front - Vec3::z() * 0.6], others, |_, _, _, _| {});
            host.pose().to_vec()
        });
    assert_eq!(with, without);
}
