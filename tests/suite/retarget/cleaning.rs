//! The floor and the clean-up, on takes whose feet are known to stand still.

use std::f64::consts::{PI, TAU};

use myoform_core::math::{Affine, Vec3};
use myoform_core::scene::{Axis, Scene};
use myoform_tools::retarget::{Options, Report, Retargeter};

use super::figure::{Build, PLAIN};
use super::variants::{self, LIMB, Skin, TRUNK};
use super::{play, unclean};

const METRES: Build = Build { scale: [1.0, 1.0], ..PLAIN };
/// The frames of two steps, and how far they go.
const CYCLE: usize = 32;
const STRIDE: f64 = 0.8;
/// The height of a flat foot's ankle.
const ANKLE: f64 = 0.08;

type Frames = Vec<Vec<Affine>>;

/// The turns of a joint in a walk whose arms hang by `droop` radians, with its hips at a height of 0.93.
fn walking(joint: usize, frame: usize, droop: f64) -> Vec3 {
    stepping(joint, frame, droop, |phase, swing| STRIDE * (0.3 - phase + swing - (TAU * swing).sin() / TAU))
}

/// `ahead` gives a foot's distance before the hips, from the fractions of the cycle and of its swing that have passed.
fn stepping(joint: usize, frame: usize, droop: f64, ahead: impl Fn(f64, f64) -> f64) -> Vec3 {
    let Some(place) = joint.checked_sub(METRES.limb(0, 0)) else { return Vec3::zeros() };
    let phase = (frame as f64 / CYCLE as f64 + 0.5 * (place / 11) as f64).fract();
    let swing = ((phase - 0.6) / 0.4).max(0.0);
    let ahead = ahead(phase, swing);
    let below = 0.87 - ANKLE - 0.1 * (PI * swing).sin().powi(2);
    let (reach, [thigh, shin]) = (ahead.hypot(below), [0.44_f64, 0.42]);
    let hip =
        -ahead.atan2(below) - ((thigh * thigh + reach * reach - shin * shin) / (2.0 * thigh * reach)).acos();
    let knee = ((reach * reach - thigh * thigh - shin * shin) / (2.0 * thigh * shin)).acos();
    match place % 11 {
        1 => Vec3::z() * if place < 11 { -droop } else { droop },
        7 => Vec3::x() * hip,
        8 => Vec3::x() * knee,
        9 => Vec3::x() * -(hip + knee),
        _ => Vec3::zeros(),
    }
}

fn walk(cycles: usize, droop: f64, offset: impl Fn(f64) -> Vec3) -> Scene {
    let hips = |frame: usize| {
        let cycles = frame as f64 / CYCLE as f64;
        Vec3::new(0.0, 0.93, STRIDE * cycles) + offset(cycles)
    };
    METRES.performing(cycles * CYCLE + 1, |joint, frame| walking(joint, frame, droop), hips)
}

fn character(kind: Skin) -> Scene {
    let build = Build { seed: 5, droop: 0.4, ..METRES };
    let mut scene = Scene { clips: Vec::new(), ..build.scene() };
    variants::dress(&build, &mut scene, kind);
    scene
}

/// The raw frames, the cleaned ones, and the report.
fn both(character: &Scene, motion: &Scene) -> (Frames, Frames, Report) {
    let (clip, report) = Retargeter::new(character).unwrap().retarget(motion, &Options::default()).unwrap();
    (play(character, &unclean(character, motion, Vec::new()).unwrap().0), play(character, &clip), report)
}

fn largest_move(raw: &Frames, cleaned: &Frames) -> f64 {
    raw.concat()
        .iter()
        .zip(cleaned.concat())
        .map(|(a, b)| (a.translation - b.translation).norm())
        .fold(0.0, f64::max)
}

fn ankle(world: &[Affine], side: usize) -> Vec3 {
    world[METRES.limb(side, 9)].translation
}

#[test]
fn a_clean_walk_is_left_alone_on_any_skin_and_on_the_spot() {
    for (index, kind) in Skin::ALL.into_iter().enumerate() {
        let motion = walk(2, 1.35, |cycles| Vec3::z() * -STRIDE * cycles * (index % 2) as f64);
        let (raw, cleaned, report) = both(&character(kind), &motion);
        assert!(largest_move(&raw, &cleaned) < 0.015, "{kind:?}: {}", largest_move(&raw, &cleaned));
        let [_, after] = report.quality.unwrap();
        assert!(
            after.planted == 1.0 && after.foot_slide < 0.002 && report.notes.is_empty(),
            "{kind:?}: {report:?}"
        );
    }
}

#[test]
fn a_walk_on_the_spot_has_contacts_though_its_feet_ease_in_and_out() {
    let eased = |fraction: f64| fraction - (TAU * fraction).sin() / TAU;
    let ahead = |phase: f64, swing: f64| 0.48 * (0.5 - eased((phase / 0.6).min(1.0)) + eased(swing));
    let motion = METRES.performing(
        CYCLE + 1,
        |joint, frame| stepping(joint, frame, 1.35, ahead),
        |_| Vec3::y() * 0.93,
    );
    let (raw, cleaned, report) = both(&character(Skin::Closed), &motion);
    let [before, after] = report.quality.unwrap();
    assert!(after.planted > 0.5 && after.foot_slide < 0.1 * before.foot_slide, "{report:?}");
    // In the middle of its stance the left foot still goes backwards with the floor.
    assert!(ankle(&cleaned[10], 0).z < ankle(&cleaned[9], 0).z - 0.015);
    assert!(largest_move(&raw, &cleaned) < 0.15);
}

#[test]
fn sliding_feet_are_planted_and_a_loop_gains_no_seam() {
    let motion = walk(1, 1.6, |cycles| Vec3::new(0.0, 0.0, 0.12 * cycles));
    let (raw, cleaned, _) = both(&character(Skin::Closed), &motion);
    let slide = |frames: &Frames| (ankle(&frames[16], 0) - ankle(&frames[2], 0)).norm();
    assert!(slide(&raw) > 0.04 && slide(&cleaned) < 1e-3, "{} {}", slide(&raw), slide(&cleaned));
    // The right foot stands across the seam.
    let step = ankle(&cleaned[CYCLE], 1) - ankle(&cleaned[CYCLE - 1], 1);
    assert!(step.norm() < 1e-3 && (ankle(&cleaned[1], 1) - ankle(&cleaned[0], 1)).norm() < 1e-3);
    for (first, last) in cleaned[0].iter().zip(&cleaned[CYCLE]) {
        assert!((last.translation - first.translation - Vec3::z() * (STRIDE + 0.12)).norm() < 1e-4);
        assert!(first.orientation().angle_to(&last.orientation()) < 1e-3);
    }
}

#[test]
fn an_arm_that_sinks_into_the_trunk_is_moved_out_and_no_further() {
    let (raw, cleaned, _) = both(&character(Skin::Closed), &walk(1, 1.85, |_| Vec3::zeros()));
    let gap = |world: &Vec<Affine>| world[METRES.limb(0, 2)].translation.x - TRUNK - LIMB;
    assert!(raw.iter().all(|world| gap(world) < -0.05));
    assert!(
        cleaned.iter().all(|world| gap(world).abs() < 0.025),
        "{:?}",
        cleaned.iter().map(gap).collect::<Vec<_>>()
    );
}

#[test]
fn a_hovering_capture_is_put_down_and_stairs_are_not() {
    let ramp = |cycles: f64| ((cycles - 2.0) / 1.5).clamp(0.0, 1.0);
    let drifting =
        walk(7, 1.35, |cycles| Vec3::new(0.15 * (TAU * cycles).sin(), 0.15, 0.5 * cycles) * ramp(cycles));
    let raised = walk(7, 1.35, |cycles| Vec3::y() * 0.2 * ramp(cycles));
    for (motion, expected) in [(drifting, 0.0), (raised, 0.2)] {
        let (raw, cleaned, report) = both(&character(Skin::Closed), &motion);
        let height = |frames: &Frames| ankle(&frames[6 * CYCLE + 8], 0).y - ANKLE;
        assert!(height(&raw) > 0.14 && (height(&cleaned) - expected).abs() < 0.01, "{}", height(&cleaned));
        assert_eq!(report.notes.iter().any(|note| note.contains("hovers")), expected == 0.0);
    }
}

#[test]
fn a_figure_on_tiptoe_or_hanging_from_a_bar_stays_there() {
    let (pitch, toe) = (0.6_f64, [0.06, 0.14]);
    let rise = toe[0] * pitch.cos() + toe[1] * pitch.sin() - toe[0];
    let on_toes = |joint: usize| {
        [(9, pitch), (10, -pitch)]
            .iter()
            .filter(|part| [0, 1].iter().any(|&side| joint == METRES.limb(side, part.0)))
            .map(|part| part.1)
            .sum::<f64>()
    };
    let tiptoe = METRES.performing(20, |joint, _| Vec3::x() * on_toes(joint), |_| Vec3::y() * (1.0 + rise));
    let hanging = METRES.performing(20, |_, _| Vec3::zeros(), |_| Vec3::y() * 1.5);
    let bare = Scene { meshes: Vec::new(), ..character(Skin::Closed) };
    for (motion, expected) in [(tiptoe, ANKLE + rise), (hanging, ANKLE + 0.5)] {
        let (raw, cleaned, _) = both(&bare, &motion);
        assert!(
            [raw, cleaned].iter().flatten().all(|world| (ankle(world, 0).y - expected).abs() < 1e-3),
            "{expected}"
        );
    }
}

#[test]
fn feet_that_lie_on_the_floor_show_neither_its_height_nor_a_flat_foot() {
    let bare = Scene { meshes: Vec::new(), ..character(Skin::Closed) };
    // It falls on its face or its back, at once or after standing, and stretches its feet.
    for (way, standing) in [(1.0, 15), (-1.0, 15), (1.0, 0), (-1.0, 0)] {
        let fallen = |frame: usize| {
            if standing == 0 { 1.0 } else { (frame.saturating_sub(standing) as f64 / 15.0).min(1.0) }
        };
        let turn = |joint: usize, frame: usize| {
            let is_ankle = [0, 1].iter().any(|&side| joint == METRES.limb(side, 9));
            Vec3::x() * fallen(frame) * (way * PI / 2.0 * f64::from(joint == 0) + f64::from(is_ankle))
        };
        let hips = |frame: usize| {
            let (sin, cos) = (fallen(frame) * PI / 2.0).sin_cos();
            Vec3::new(0.0, ANKLE - 0.05 * fallen(frame) + 0.92 * cos, way * 0.92 * sin)
        };
        let motion = Scene { up: Some(Axis::Y), ..METRES.performing(90, turn, hips) };
        let (raw, _, _) = both(&bare, &motion);
        for (found, truth) in raw.iter().zip(play(&motion, &motion.clips[0])) {
            for joint in [0, METRES.limb(0, 9), METRES.limb(1, 10)] {
                let gap = found[joint].translation - truth[joint].translation;
                assert!(gap.norm() < 0.015, "{way} {standing} {joint}: {gap}");
            }
        }
    }
}

#[test]
fn a_take_does_not_depend_on_those_before_it() {
    let (mut scene, motion) = (character(Skin::Closed), walk(1, 1.7, |_| Vec3::zeros()));
    let retarget = |scene: &Scene, motion| {
        Retargeter::new(scene).unwrap().retarget(motion, &Options::default()).unwrap().0
    };
    let (alone, other) = (retarget(&scene, &motion), METRES.scene());
    scene.clips.push(retarget(&scene, &other));
    assert_eq!(retarget(&scene, &motion), alone);
}
