//! Cleans a humanoid's motion: puts it on the floor, plants its feet, and keeps its limbs out of its body.

use myoform_core::ik::Obstacle;
use myoform_core::math::Affine;

use super::feet::{self, Gait};
use super::push::Push;
use super::track::{Frame, Track};
use super::volume::Volume;
use super::{guard, hips};

/// Planting the feet moves no joint by more than the first of these fractions of the figure's height, and sinks no
/// knee into the floor by more than the second.
const MAX_MOVE: f64 = 0.08;
const MAX_SINKING: f64 = 0.01;
/// The radians by which a limb may be turned out of the body. More leaves less overlap on a stout figure, whose arms
/// then no longer hang, and whose feet step over each other.
const MAX_ARM_TURN: f64 = 0.7;
const MAX_LEG_TURN: f64 = 0.15;

/// Returns, for each frame, whether some of the raw motion was kept there because it could not be bettered.
pub(super) fn run(gait: &Gait, volume: &Volume, track: &mut Track, frame: &mut Frame) -> Vec<bool> {
    let mut kept = vec![false; track.frame_count()];
    hips::settle(gait, volume, track, frame);
    let raw = track.clone();
    let obstacles =
        [&volume.obstacles[..], &[Obstacle::Floor { up: gait.up, height: gait.stance.floor }]].concat();
    for (foot, movers) in gait.feet.iter().zip(&volume.legs) {
        let push = Push {
            limb: &foot.leg,
            length: gait.leg,
            max_turn: MAX_LEG_TURN,
            movers,
            volume,
            obstacles: &volume.obstacles,
        };
        push.run(track, frame, |index| foot.is_planted(index), &mut kept);
    }
    plant(gait, volume, track, frame);
    let is_worse = |raw: &[Affine], cleaned: &[Affine]| {
        let mut joints = gait.feet.iter().flat_map(|foot| foot.leg.joints.into_iter().chain(foot.toe));
        let sunk = |world: &[Affine]| -volume.clearance(world, &gait.up, gait.stance.floor).min(0.0);
        joints.any(|node| {
            (raw[node].translation - cleaned[node].translation).norm() > MAX_MOVE * gait.stance.height
        }) || sunk(cleaned) > sunk(raw) + MAX_SINKING * gait.stance.height
    };
    gait.feet.iter().for_each(|foot| guard::smooth_pops(&raw, track, &foot.leg.nodes));
    guard::restrain(&raw, track, frame, &raw.nodes, Some(&is_worse), &mut kept);

    let raw = track.clone();
    for (limb, movers) in gait.arms.iter().zip(&volume.arms) {
        let length = limb.bones(frame).iter().map(|bone| bone.norm()).sum();
        Push { limb, length, max_turn: MAX_ARM_TURN, movers, volume, obstacles: &obstacles }.run(
            track,
            frame,
            |_| false,
            &mut kept,
        );
        guard::smooth_pops(&raw, track, &limb.nodes);
        guard::restrain(&raw, track, frame, &limb.nodes, None, &mut kept);
    }
    kept
}

fn plant(gait: &Gait, volume: &Volume, track: &mut Track, frame: &mut Frame) {
    let placements = feet::plan(gait, track, frame);
    for (index, hip_drop) in hips::drops(gait, volume, &placements, track, frame).into_iter().enumerate() {
        track.load(index, frame);
        frame.shift(gait.hips, &(-gait.up * hip_drop));
        frame.place_all();
        for (foot, path) in gait.feet.iter().zip(&placements) {
            foot.leg.reach(frame, &path[index].ankle, foot.max_reach(frame));
            frame.turn_to(foot.leg.joints[2], &path[index].orientations[0]);
            frame.place(&foot.leg.nodes);
            foot.toe.into_iter().for_each(|toe| frame.turn_to(toe, &path[index].orientations[1]));
        }
        track.store(index, frame);
    }
}
