//! Closes a loop, by spreading the gap between the last frame and the first over all of them.

use myoform_core::math::Vec3;

use super::frames::Frames;

/// The body still travels by `travel`, a vector of the world, as the `carried` nodes do.
pub(super) fn close(frames: &mut Frames, carried: &[usize], travel: Vec3) {
    let steps = frames.poses.len() - 1;
    let (mut wanted, last) = (frames.poses[0].clone(), frames.poses[steps].clone());
    let start = frames.place(&wanted.nodes);
    for &node in carried {
        let goal = start.matrices()[node].translation + travel;
        let mut world = frames.place(&wanted.nodes);
        let by = goal - world.matrices()[node].translation;
        frames.skeleton.shift(node, &by, &mut wanted.nodes, &mut world);
    }
    // A weight stays within what the clip gives it, or an open eye would open further to make up for a blink.
    let mut ranges = Vec::from_iter(weights(&last).map(|&own| (own, own)));
    for pose in &frames.poses {
        ranges
            .iter_mut()
            .zip(weights(pose))
            .for_each(|(range, &own)| *range = (range.0.min(own), range.1.max(own)));
    }
    for (frame, pose) in frames.poses.iter_mut().enumerate().skip(1) {
        let share = frame as f64 / steps as f64;
        for ((own, wanted), last) in pose.nodes.iter_mut().zip(&wanted.nodes).zip(&last.nodes) {
            own.translation += (wanted.translation - last.translation) * share;
            own.scale += (wanted.scale - last.scale) * share;
            let gap = last.rotation.quaternion().inverse() * wanted.rotation.quaternion();
            own.rotation.set(own.rotation.quaternion() * gap.powf(share));
        }
        let gaps = weights(&wanted).zip(weights(&last)).map(|(wanted, last)| wanted - last);
        let own = pose.sliders.iter_mut().chain(pose.shape_weights.iter_mut().flatten());
        for ((weight, gap), &(low, high)) in own.zip(gaps).zip(&ranges) {
            *weight = (*weight + gap * share).max(low).min(high);
        }
    }
}

fn weights(pose: &myoform_core::rig::Pose) -> impl Iterator<Item = &f64> {
    pose.sliders.iter().chain(pose.shape_weights.iter().flatten())
}
