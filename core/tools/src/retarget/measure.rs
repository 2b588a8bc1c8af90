//! How clean a motion is.

use std::ops::Range;

use myoform_core::ik::Obstacle;
use myoform_core::math::Vec3;

use super::feet::Gait;
use super::track::{Frame, Track};
use super::volume::Volume;
use super::{FrameQuality, Quality};

pub(super) fn quality(
    track: &Track,
    frames: &Range<usize>,
    frame: &mut Frame,
    volume: &Volume,
    gait: &Gait,
) -> (Quality, Vec<FrameQuality>) {
    let Gait { up, stance, .. } = gait;
    let obstacles = [&volume.obstacles[..], &[Obstacle::Floor { up: *up, height: stance.floor }]].concat();
    let (mut penetration, mut largest_jump, mut slid, mut steps) = (0.0, 0.0, 0.0, 0);
    let (mut last, mut each) = ([[Vec3::zeros(); 2]; 2], Vec::with_capacity(frames.len()));
    for index in frames.clone() {
        track.load(index, frame);
        let placed = volume.placed(frame.world.matrices());
        let movers = volume.arms.iter().chain(&volume.legs).flatten();
        let limbs =
            movers.filter_map(|mover| mover.deepest(&placed, &obstacles, 0.0)).map(|(depth, _)| depth);
        let soles = (0..2)
            .map(|side| stance.floor - stance.soles[side].lowest(&gait.feet[side].placement(frame), up));
        let deepest = limbs
            .chain(soles)
            .chain([-volume.clearance(frame.world.matrices(), up, stance.floor)])
            .fold(0.0, f64::max);
        penetration = deepest.max(penetration);
        let planted = gait.feet.each_ref().map(|foot| foot.is_planted(index));
        each.push(FrameQuality { planted, penetration: deepest / stance.height });
        for (foot, last) in gait.feet.iter().zip(&mut last) {
            for ((node, is_down), last) in foot.pivots().into_iter().zip(&foot.is_down).zip(last) {
                let step = frame.position(node) - std::mem::replace(last, frame.position(node)) - gait.belt;
                if index > frames.start && is_down[index - 1] && is_down[index] {
                    (slid, steps) = (slid + step.cross(up).norm(), steps + 1);
                }
            }
        }
        let before = track.frame(index.saturating_sub(1).max(frames.start));
        largest_jump = before
            .iter()
            .zip(track.frame(index))
            .map(|(a, b)| a.rotation.angle_to(&b.rotation))
            .fold(largest_jump, f64::max);
    }
    let planted = frames.clone().filter(|&index| gait.feet.iter().any(|foot| foot.is_planted(index))).count();
    let whole = Quality {
        planted: planted as f64 / frames.len() as f64,
        foot_slide: slid / (f64::from(steps.max(1)) * track.frame_time),
        penetration,
        largest_jump,
    };
    (whole, each)
}
