//! How clean a motion is.

use myoform_core::ik::{Overlaps, Setup};
use myoform_core::math::Vec3;

use super::Quality;
use super::feet::Gait;
use super::track::{Frame, Track};

pub(super) fn quality(track: &Track, frame: &mut Frame, setup: &Setup, gait: &Gait, floor: f64) -> Quality {
    let (overlaps, count) = (Overlaps::new(setup), track.frame_count());
    let (mut penetration, mut slid, mut steps) = (0.0, 0.0, 0);
    let mut last = [[Vec3::zeros(); 2]; 2];
    for index in 0..count {
        track.load(index, frame);
        let placed: Vec<_> =
            setup.spheres.iter().map(|sphere| sphere.placed(frame.world.matrices())).collect();
        let sunk = placed.iter().map(|(centre, radius)| floor + radius - centre.dot(&gait.up));
        penetration =
            overlaps.find(&placed, 1.0).map(|(_, depth)| depth).chain(sunk).fold(penetration, f64::max);
        for (foot, last) in gait.feet.iter().zip(&mut last) {
            for ((node, is_down), last) in foot.pivots().into_iter().zip(&foot.is_down).zip(last) {
                let step =
                    frame.matrix(node).translation - std::mem::replace(last, frame.matrix(node).translation);
                if index > 0 && is_down[index - 1] && is_down[index] {
                    (slid, steps) = (slid + step.cross(&gait.up).norm(), steps + 1);
                }
            }
        }
    }
    let jumps = track.keys.iter().zip(&track.keys[track.nodes.len()..]).map(|(a, b)| a.0.angle_to(&b.0));
    let planted = (0..count).filter(|&index| gait.feet.iter().any(|foot| foot.is_planted(index))).count();
    Quality {
        planted: planted as f64 / count as f64,
        foot_slide: slid / (f64::from(steps.max(1)) * track.frame_time),
        penetration,
        largest_jump: jumps.fold(0.0, f64::max),
    }
}
