//! Analytic two-bone IK.

use fastrand::Rng;
use myoform_core::ik::{Goal, Method, Mode, Status};
use myoform_core::math::{Quat, Vec3};
use myoform_core::skeleton::Transform;

use super::Figure;
use super::degenerate::{dressed_chain, straight_limb};

/// Bones of 0.6 and 0.4, folded about z.
fn limb() -> Figure {
    let mut figure = straight_limb(&[0.6, 0.4]);
    figure.nodes[1].transform.rotation.set(Quat::from_scaled_axis(Vec3::z() * 0.3));
    figure.setup.method = Method::TwoBone;
    figure
}

fn solve(figure: &Figure, goal: Goal) -> Vec<Transform> {
    figure.solve(&figure.stored(), &[goal], Mode::Cold).locals
}

fn direction(rng: &mut Rng) -> Vec3 {
    Vec3::from_fn(|_, _| rng.f64() - 0.5).normalize()
}

#[test]
fn it_obeys_the_law_of_cosines_about_one_hinge_with_the_elbow_towards_the_pole() {
    let (figure, rng) = (limb(), &mut Rng::with_seed(1));
    for _ in 0..200 {
        let (distance, pole) = (0.21 + 0.78 * rng.f64(), direction(rng) * 2.0);
        let position = direction(rng) * distance;
        let locals = solve(&figure, Goal { pole: Some(pole), ..Goal::at(position) });
        let world = figure.world(&locals);
        assert!((world[2].translation - position).norm() < 1e-9);
        let fold = ((distance * distance - 0.52) / 0.48).acos();
        assert!((locals[1].rotation.quaternion().scaled_axis() - Vec3::z() * fold).norm() < 1e-7);
        // No roll: the hinge is the normal of the plane of goal and pole, on both bones.
        let normal = pole.cross(&position).normalize();
        assert!(world[..2].iter().all(|bone| (bone.linear * Vec3::z() - normal).norm() < 1e-9));
        assert!(world[1].translation.cross(&position).dot(&normal) > 0.0);
    }
}

#[test]
fn it_does_not_flip_through_straightness_or_all_the_way_round() {
    let figure = limb();
    // The pole is off the orbit's plane; without one, the orbit stops short of right behind the limb.
    for (pole, turn) in [(Some(Vec3::y() * 3.0), 6.3), (None, 2.9)] {
        let poses: Vec<_> = (0..=4000)
            .map(|step| f64::from(step) / 4000.0)
            .map(|time| {
                Vec3::new((turn * time).cos(), 0.1, (turn * time).sin()) * (0.8 + 0.4 * (9.0 * time).sin())
            })
            .map(|position| solve(&figure, Goal { pole, ..Goal::at(position) }))
            .collect();
        for pair in poses.windows(2) {
            let change = |node: usize| {
                pair[0][node].rotation.quaternion().angle_to(&pair[1][node].rotation.quaternion())
            };
            assert!(change(0) < 0.1 && change(1) < 0.1);
        }
    }
    let behind = -figure.tips(&figure.stored())[0];
    assert!(figure.reaches(&solve(&figure, Goal::at(behind)), &[Goal::at(behind)]));
}

#[test]
fn a_straight_limb_folds_towards_its_pole_without_rolling() {
    let mut figure = straight_limb(&[0.5, 0.5]);
    figure.setup.method = Method::TwoBone;
    for pole in [Vec3::y(), -Vec3::y(), Vec3::new(0.0, 0.6, 0.8)] {
        let locals = solve(&figure, Goal { pole: Some(pole), ..Goal::at(Vec3::x() * 0.8) });
        assert!((figure.world(&locals)[1].translation - Vec3::x() * 0.4 - pole * 0.3).norm() < 1e-9);
        assert!(locals[0].rotation.quaternion().scaled_axis().x.abs() < 1e-9);
    }
}

#[test]
fn soft_reach_takes_the_snap_out_and_stretch_closes_the_gap() {
    let mut figure = limb();
    let reach = |figure: &Figure, x: f64| figure.tips(&solve(figure, Goal::at(Vec3::x() * x)))[0].x;
    let snap = |figure: &Figure| {
        let fold = |x: f64| solve(figure, Goal::at(Vec3::x() * x))[1].rotation.quaternion().angle();
        (800..1300).map(|step| f64::from(step) / 1e3).fold(0.0, |max, x| (fold(x) - fold(x + 1e-3)).max(max))
    };
    assert!(snap(&figure) > 0.08 && (reach(&figure, 1.5) - 1.0).abs() < 1e-9);
    figure.setup.handles[0].soft = 0.1;
    assert!(snap(&figure) < 0.006);
    assert!((reach(&figure, 0.9) - 0.9).abs() < 1e-9);
    assert!((reach(&figure, 1.0) - (1.0 - 0.1 * (-1.0_f64).exp())).abs() < 1e-9);
    figure.setup.handles[0].stretch = 0.25;
    assert!((reach(&figure, 1.0) - 1.0).abs() < 1e-9 && (reach(&figure, 1.2) - 1.2).abs() < 1e-9);
    assert!((reach(&figure, 9.0) - 1.25).abs() < 1e-9);
    assert_eq!(solve(&figure, Goal::at(Vec3::x() * 0.7))[2], figure.stored()[2]);
}

#[test]
fn a_blend_turns_part_of_the_way() {
    let (figure, goal) = (limb(), Goal::at(Vec3::new(0.2, 0.4, 0.3)));
    assert_eq!(solve(&figure, Goal { blend: 0.0, ..goal }), figure.stored());
    let (fk, part, ik) = (figure.stored(), solve(&figure, Goal { blend: 0.3, ..goal }), solve(&figure, goal));
    for node in 0..2 {
        let expected = fk[node].rotation.quaternion().slerp(&ik[node].rotation.quaternion(), 0.3);
        assert!(part[node].rotation.quaternion().angle_to(&expected) < 1e-7);
    }
}

#[test]
fn it_sees_through_pivots_joint_orients_mirrors_and_a_twist_bone() {
    let rng = &mut Rng::with_seed(2);
    for run in 0..100 {
        let mut figure = dressed_chain(rng, 0.0);
        figure.setup.method = Method::TwoBone;
        figure.setup.handles[0].limb = Some([2, 4]);
        figure.nodes[6].pivots = Default::default();
        let world = figure.world(&figure.stored());
        let (shoulder, hand) = (world[2].translation, figure.tips(&figure.stored())[0]);
        let position = shoulder + direction(rng) * 0.7 * (hand - shoulder).norm();
        let orientation = (run % 2 == 0).then(|| Quat::from_scaled_axis(direction(rng)));
        let solved =
            figure.solve(&figure.stored(), &[Goal { orientation, ..Goal::at(position) }], Mode::Cold);
        assert!((figure.tips(&solved.locals)[0] - position).norm() < 1e-7, "run {run}");
        assert_eq!(solved.outcome.status, Status::Reached);
        if let Some(wanted) = orientation {
            let axes = figure.world(&solved.locals)[6].linear;
            assert!((axes / axes.determinant().cbrt() - wanted.to_rotation_matrix().matrix()).amax() < 1e-7);
        }
    }
}

#[test]
fn a_limb_that_is_stored_nearly_straight_does_not_roll_to_face_its_pole() {
    for stored in [Vec3::z(), -Vec3::z(), Vec3::y()] {
        let mut figure = limb();
        figure.nodes[1].transform.rotation.set(Quat::from_scaled_axis(stored * 0.02));
        let locals = solve(&figure, Goal { pole: Some(Vec3::y() * 3.0), ..Goal::at(Vec3::x() * 0.7) });
        let world = figure.world(&locals);
        assert!((world[2].translation - Vec3::x() * 0.7).norm() < 1e-9 && world[1].translation.y > 0.3);
        assert!((world[0].linear * Vec3::z()).z > 0.99, "{stored:?}");
    }
}

#[test]
fn an_overstretched_limb_keeps_its_pose_and_then_folds_the_proper_way_without_a_jump() {
    let figure = limb();
    let mut input = figure.stored();
    input[1].rotation.set(Quat::from_scaled_axis(Vec3::z() * -0.15));
    let (hand, mut last) = (figure.tips(&input)[0], input.clone());
    for step in 0..2500 {
        let goals = [Goal::at(hand * (1.0 - 2e-5 * f64::from(step)))];
        let solved = figure.solve(&input, &goals, Mode::Cold);
        assert_eq!(solved.outcome.status, Status::Reached);
        assert!(super::largest_turn(&last, &solved.locals) < 0.02, "step {step}");
        last = solved.locals;
    }
    assert!(last[1].rotation.quaternion().scaled_axis().z > 0.5);
}
