//! Public motion capture on public characters, measured apart from the retargeter's own report.

use myoform_core::clip::{Clip, Target};
use myoform_core::ik::Overlaps;
use myoform_core::math::{Affine, Vec3, quat_from_xyzw};
use myoform_formats::{Disk, load};
use myoform_tests::data::{entries, external};
use myoform_tools::retarget::{Options, Retargeter};

use super::{bone, node, play, unclean};

/// A turn between two frames that shows, in radians.
const POP: f64 = 0.25;

/// A take's name, and its row of the table in `docs/motion.md` after the clean-up: the percentage of frames with a
/// foot down, the slide in millimetres a second, the penetration in millimetres and the largest jump in degrees.
type Claim<'a> = (&'a str, [f64; 4]);

/// The table gives one decimal, except for the percentage.
const ROUNDING: f64 = 0.1;

/// Each joint's turn from each frame to the next.
fn jumps(clip: &Clip) -> Vec<f64> {
    let turns = clip.channels.iter().filter(|channel| matches!(channel.target, Target::Quaternion(_)));
    let pairs = turns.flat_map(|channel| channel.values.as_chunks().0.windows(2));
    pairs
        .map(|pair| quat_from_xyzw(pair[0].map(f64::from)).angle_to(&quat_from_xyzw(pair[1].map(f64::from))))
        .collect()
}

/// `parts` names the head, the hips, the hands, and the ankle and toe of each foot. `min_still` is the page's figure for
/// the steps from frame to frame in which a foot of a walk stands still.
fn check(character: &str, parts: [&str; 8], motions: &[Claim], min_still: f64) {
    let Some(data) = external("data") else { return };
    let character = load(&data.join("gltf").join(character), &Disk).unwrap().content;
    let (retargeter, setup) =
        (Retargeter::new(&character).unwrap(), myoform_tools::ik_setup::propose(&character).unwrap().setup);
    let ([head, hips, left, right, feet @ ..], overlaps) =
        (parts.map(|name| node(&character, name)), Overlaps::new(&setup));
    let hands = [left, right];
    for &(name, [down, slide, penetration, jump]) in motions {
        let motion = load(&data.join(format!("bvh/{name}.bvh")), &Disk).unwrap().content;
        let (clip, report) = retargeter.retarget(&motion, &Options::default()).unwrap();
        let (frames, [before, after]) = (play(&character, &clip), report.quality.unwrap());
        println!("{name}: {before:.4?}\n  {after:.4?}");
        assert_eq!(report.skipped_calibration, name == "cmu_12_01_walk");

        let uprightness =
            frames.iter().map(|world| bone(world, hips, head).y).sum::<f64>() / frames.len() as f64;
        assert!(uprightness > 0.75, "{name}: {uprightness}");
        let is_still = |pair: &&[Vec<Affine>]| {
            let step = |&foot: &usize| (pair[1][foot].translation - pair[0][foot].translation).xz().norm();
            feet.iter().any(|foot| {
                step(foot) < 0.02 * clip.seconds_per_frame() && pair[0][*foot].translation.y < 0.2
            })
        };
        let planted = frames.windows(2).filter(is_still).count() as f64 / (frames.len() - 1) as f64;
        println!("  a foot is still in {planted:.4} of the steps");
        assert!(!name.contains("walk") || planted >= min_still, "{name}: {planted}");
        assert!((100.0 * after.planted - down).abs() < 0.5, "{name}");
        assert!(1e3 * after.foot_slide < slide + ROUNDING && before.foot_slide > 0.02, "{name}");
        for world in frames.iter().step_by(3) {
            let placed: Vec<_> = setup.spheres.iter().map(|sphere| sphere.placed(world)).collect();
            let mut of_hands = overlaps
                .find(&placed, 1.0)
                .filter(|(pair, _)| pair.iter().any(|&sphere| hands.contains(&setup.spheres[sphere].node)));
            assert!(of_hands.all(|(_, depth)| 1e3 * depth < penetration + ROUNDING), "{name}");
            assert!(feet.iter().all(|&foot| world[foot].translation.y > 0.0), "{name}");
        }
        assert!(1e3 * after.penetration < penetration + ROUNDING && before.penetration > 0.03, "{name}");
        let largest_jump = jumps(&clip).into_iter().fold(0.0, f64::max).to_degrees();
        assert!(largest_jump < jump + ROUNDING, "{name}: {largest_jump}");
        let raw = jumps(&unclean(&character, &motion, Vec::new()).unwrap().0);
        let pops: Vec<_> = jumps(&clip)
            .into_iter()
            .zip(raw)
            .filter(|&(after, raw)| after > POP && after > raw + POP / 2.0)
            .collect();
        assert!(pops.is_empty(), "{name}: {pops:?}");
    }
}

#[test]
fn six_takes_play_clean_on_a_human() {
    let motions = [
        ("cmu_12_01_walk", [96.0, 0.0, 17.8, 15.0]),
        ("cmu_jumping_jacks", [59.0, 0.0, 3.8, 26.5]),
        ("rokoko_jesse_dance", [15.0, 0.0, 96.1, 20.0]),
        ("bandai_walk", [98.0, 0.0, 3.3, 24.1]),
        ("assimp_boxing_toes", [99.0, 0.8, 7.5, 30.1]),
        ("lafan_walk4_subject1", [100.0, 0.0, 6.1, 38.8]),
    ];
    check(
        "makehuman_arkit52.glb",
        ["Head", "Hips", "LeftHand", "RightHand", "LeftFoot", "LeftToeBase", "RightFoot", "RightToeBase"],
        &motions,
        0.92,
    );
}

#[test]
fn a_walk_plays_clean_on_a_squat_game_character() {
    check(
        "KayKit_Mage.glb",
        ["head", "hips", "hand.l", "hand.r", "foot.l", "toes.l", "foot.r", "toes.r"],
        &[("cmu_12_01_walk", [96.0, 2.6, 136.8, 15.0]), ("bandai_walk", [98.0, 8.0, 119.6, 25.2])],
        0.79,
    );
}

#[test]
fn every_whole_body_take_is_matched_upright_and_untwisted() {
    let Some(data) = external("data") else { return };
    let character = load(&data.join("gltf/makehuman_arkit52.glb"), &Disk).unwrap().content;
    let rest = play(&character, &Clip::default()).remove(0);
    let mut refused = Vec::new();
    for path in entries(&data.join("bvh")).iter().filter(|path| path.is_file()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let Ok((clip, _)) = unclean(&character, &load(path, &Disk).unwrap().content, Vec::new()) else {
            refused.push(name.to_owned());
            continue;
        };
        let frames = play(&character, &clip);
        let mean = |measure: &dyn Fn(&[Affine]) -> f64| {
            frames.iter().map(|world| measure(world)).sum::<f64>() / frames.len() as f64
        };
        let turned =
            |world: &[Affine], node: usize| world[node].orientation() * rest[node].orientation().inverse();
        let uprightness = |world: &[Affine]| (turned(world, 0) * Vec3::y()).y;
        if name == "cmu_77_17" {
            // The actor starts face down on the floor, and gets up into a crouch.
            let [first, last] = [0, frames.len() - 1].map(|frame| uprightness(&frames[frame]));
            assert!(first.abs() < 0.2 && last > 0.6, "{name}: {first}, {last}");
        } else {
            assert!(mean(&uprightness) > 0.6, "{name}");
        }
        for [joint, next] in [
            ["Spine", "Spine1"],
            ["RightUpLeg", "RightLeg"],
            ["LeftLeg", "LeftFoot"],
            ["RightArm", "RightForeArm"],
            ["LeftForeArm", "LeftHand"],
            ["RightHand", "RightFingerBase"],
        ] {
            let own = node(&character, joint);
            let (parent, axis) =
                (character.nodes[own].parent.unwrap(), bone(&rest, own, node(&character, next)));
            let twist = |world: &[Affine]| {
                let turn = turned(world, parent).inverse() * turned(world, own);
                2.0 * turn.imag().dot(&axis).abs().atan2(turn.w.abs())
            };
            let degrees = mean(&twist).to_degrees();
            // This capture's own right arm flips over.
            let is_excused = name == "threejs_pirouette" && joint.starts_with("Right");
            assert!(degrees < 75.0 || is_excused, "{name}: {joint} is twisted by {degrees:.0}°");
        }
    }
    assert_eq!(refused, ["rotation_first_root"]);
}
