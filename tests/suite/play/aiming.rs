use std::f64::consts::PI;

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::math::{Quat, Vec3};
use myoform_core::play::{Look, Player, Posed, Reach};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Node;
use myoform_tests::random;

use super::{distance, model, with_pose};

/// A leg of 0.9 with a twist joint in its thigh, whose knee is bent towards +z, under a scaled group.
fn leg(scale: f64) -> Player {
    let offsets =
        [[0.0; 3], [0.1, 1.0, 0.0], [0.0, -0.2, 0.05], [0.0, -0.2, 0.05], [0.0, -0.5, -0.1], [0.0, 0.0, 0.1]];
    let node = |(index, offset): (usize, [f64; 3])| {
        Node::joint("", index.checked_sub(1), Vec3::from(offset) / scale.abs())
    };
    let mut nodes: Vec<_> = offsets.into_iter().enumerate().map(node).collect();
    nodes[0].transform.scale = Vec3::new(scale, scale.abs(), scale.abs());
    Player::new(&Scene { nodes, ..Scene::default() }).unwrap()
}

fn posed<R>(player: &Player, work: impl FnOnce(&mut Posed) -> R) -> R {
    with_pose(player, None, &[], &Backend::default(), work)
}

fn reach(target: Vec3) -> Reach {
    Reach {
        joints: [1, 3, 4],
        target,
        is_relative: false,
        pole: None,
        rotation: None,
        soft: 0.0,
        weight: 1.0,
    }
}

fn look(target: Vec3) -> Look {
    Look { node: 3, target, forward: Vec3::z(), eye: Vec3::zeros(), max_angle: PI, weight: 1.0 }
}

#[test]
fn a_leg_reaches_its_target_with_the_knee_to_the_pole_and_the_foot_kept_level() {
    let rng = &mut Rng::with_seed(1);
    for player in [1.0, 0.01, -1.0].map(leg) {
        let rest = posed(&player, |posed| model(posed));
        for _ in 0..200 {
            let (hip, direction, length) =
                (rest[1].translation, random::direction(rng), random::between(rng, 0.15, 1.2));
            let pole = hip + direction.cross(&random::direction(rng)).normalize();
            let wanted = Reach {
                pole: Some(pole),
                rotation: Some(Quat::identity()),
                ..reach(hip + direction * length)
            };
            let found = posed(&player, |posed| posed.reach(&wanted).map(|()| model(posed)).unwrap());
            let longest = 0.4_f64.hypot(0.1) + 0.5_f64.hypot(0.1);
            assert!((found[4].translation - hip - direction * length.min(longest)).norm() < 1e-5);
            assert!((found[4].linear - rest[4].linear).amax() < 1e-5 * rest[4].linear.amax());
            let knee = found[3].translation - hip;
            assert!(
                knee.dot(&direction.cross(&(pole - hip))).abs() < 1e-5 && knee.dot(&(pole - hip)) > -1e-5
            );
        }
    }
}

#[test]
fn without_a_pole_the_knee_keeps_its_side_and_no_offset_or_no_weight_changes_nothing() {
    let player = leg(1.0);
    let after = |wanted: Reach| posed(&player, |posed| posed.reach(&wanted).map(|()| model(posed)).unwrap());
    let (rest, lifted) =
        (posed(&player, |posed| model(posed)), after(Reach { is_relative: true, ..reach(Vec3::y() * 0.3) }));
    assert!(
        (lifted[4].translation - rest[4].translation - Vec3::y() * 0.3).norm() < 1e-6
            && lifted[3].translation.z > 0.2
    );
    assert!(distance(&after(Reach { is_relative: true, ..reach(Vec3::zeros()) }), &rest, 1.0) < 1e-6);
    assert!(distance(&after(Reach { weight: 0.0, ..reach(Vec3::x()) }), &rest, 1.0) < 1e-6);
}

#[test]
fn a_look_puts_the_target_on_the_line_of_sight_within_its_limit() {
    let rng = &mut Rng::with_seed(2);
    for (player, unit) in [(leg(1.0), 1.0), (leg(0.01), 100.0), (leg(-1.0), 1.0)] {
        let after = |wanted: Look| {
            posed(&player, |posed| posed.look(&wanted).map(|()| posed.model_matrix(3)).unwrap())
        };
        let rest = posed(&player, |posed| posed.model_matrix(3));
        for direction in
            Vec::from_iter((0..100).map(|_| random::direction(rng)).chain([Vec3::z(), -Vec3::z()]))
        {
            let (target, eye) = (rest.translation + direction * 2.0, random::vector(rng, 0.1) * unit);
            let head = after(Look { eye, ..look(target) });
            assert!(
                (head.linear.column(2).normalize() - (target - head.apply(&eye)).normalize()).norm() < 1e-5
            );
            let turned = after(Look { max_angle: 0.8, weight: 0.5, ..look(target) })
                .linear
                .column(2)
                .angle(&Vec3::z());
            assert!((turned - direction.angle(&Vec3::z()).min(0.8) / 2.0).abs() < 1e-3);
        }
    }
}

#[test]
fn bad_steps_are_errors_and_extreme_ones_give_numbers() {
    let (player, near) = (leg(1.0), Vec3::x());
    for bad in [
        Reach { joints: [3, 1, 4], ..reach(near) },
        Reach { joints: [1, 3, 9], ..reach(near) },
        Reach { weight: 2.0, ..reach(near) },
        reach(near * f64::NAN),
    ] {
        assert!(posed(&player, |posed| posed.reach(&bad)).is_err(), "{bad:?}");
    }
    for bad in [
        Look { forward: Vec3::zeros(), ..look(near) },
        Look { max_angle: -1.0, ..look(near) },
        Look { node: 6, ..look(near) },
    ] {
        assert!(posed(&player, |posed| posed.look(&bad)).is_err(), "{bad:?}");
    }
    for target in [Vec3::new(0.1, 1.0, 0.0), Vec3::new(0.1, 0.6, 0.1), Vec3::repeat(f32::MAX.into())] {
        posed(&player, |posed| {
            posed
                .look(&look(target))
                .and_then(|()| posed.reach(&Reach { pole: Some(target), ..reach(target) }))
        })
        .unwrap();
    }
}
