//! Takes back the corrections that would do harm, by smoothing them or else by fading to the motion as it was.

use myoform_core::math::{Affine, Quat, Vec3, rotation_vector};

use super::signal::{blur, envelope, radius};
use super::track::{Frame, Key, Track};

/// A joint pops if it turns faster than the first of these, in radians a second, and by the second faster than it did.
const POP: [f64; 2] = [7.0, 3.5];
/// Speeds are taken over this many seconds, whatever the frame rate, since that is how a pop is seen.
const GLANCE: f64 = 1.0 / 30.0;
/// A correction that pops is smoothed over this many seconds, up to this many times.
const SMOOTHING: f64 = 0.06;
const SMOOTHING_ROUNDS: usize = 6;
/// Each round of fading keeps this fraction of a harmful correction, and the last keeps none.
const KEPT: f64 = 0.7;
const ROUNDS: usize = 8;
/// The seconds over which either remedy is eased in on both sides of the harm.
const FADE: f64 = 0.06;

/// Tells from the raw and the cleaned world matrices of a frame whether it has got worse.
pub(super) type Judge<'a> = dyn Fn(&[Affine], &[Affine]) -> bool + 'a;

/// Smooths the correction of `nodes` wherever it adds a pop.
pub(super) fn smooth_pops(raw: &Track, cleaned: &mut Track, nodes: &[usize]) {
    let (places, frames) = (raw.places(nodes), 0..raw.frame_count());
    for _ in 0..SMOOTHING_ROUNDS {
        let harm = pops(raw, cleaned, &places);
        if !harm.contains(&1.0) {
            return;
        }
        let weights = envelope(&harm, radius(FADE, raw.frame_time));
        for &place in &places {
            let turn = |index: usize| {
                rotation_vector(
                    &(cleaned.frame(index)[place].rotation * raw.frame(index)[place].rotation.inverse()),
                )
            };
            let turns: Vec<_> = frames.clone().map(turn).collect();
            let along = |axis: usize| turns.iter().map(|turn| turn[axis]).collect::<Vec<_>>();
            let smooth = [0, 1, 2].map(|axis| blur(&along(axis), radius(SMOOTHING, raw.frame_time)));
            for index in frames.clone().filter(|&index| weights[index] > 0.0) {
                let turn = turns[index].lerp(&Vec3::from_fn(|axis, _| smooth[axis][index]), weights[index]);
                cleaned.frame_mut(index)[place].rotation =
                    Quat::from_scaled_axis(turn) * raw.frame(index)[place].rotation;
            }
        }
    }
}

/// Fades `nodes` towards `raw` wherever they pop or `is_worse` holds, and marks those frames in `kept`.
pub(super) fn restrain(
    raw: &Track,
    cleaned: &mut Track,
    frame: &mut Frame,
    nodes: &[usize],
    is_worse: Option<&Judge>,
    kept: &mut [bool],
) {
    let (places, mut weights) = (raw.places(nodes), vec![1.0; raw.frame_count()]);
    for round in 1..=ROUNDS {
        let mut harm = pops(raw, cleaned, &places);
        for index in (0..harm.len()).filter(|&index| weights[index] > 0.0) {
            let mut world = |track: &Track| {
                track.load(index, frame);
                frame.world.matrices().to_vec()
            };
            if is_worse.is_some_and(|judge| judge(&world(raw), &world(cleaned))) {
                harm[index] = 1.0;
            }
        }
        if !harm.contains(&1.0) {
            return;
        }
        let loss = if round == ROUNDS { 1.0 } else { 1.0 - KEPT };
        weights = envelope(&harm, radius(FADE, raw.frame_time));
        for (index, weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            kept[index] |= harm[index] > 0.0;
            for &place in &places {
                let (key, raw) = (&mut cleaned.frame_mut(index)[place], &raw.frame(index)[place]);
                key.rotation =
                    key.rotation.try_slerp(&raw.rotation, weight * loss, 1e-9).unwrap_or(raw.rotation);
                key.translation = key.translation.lerp(&raw.translation, weight * loss);
            }
        }
    }
}

/// For each frame, 1 if a joint at one of these places pops in `cleaned` and not in `raw`, and otherwise 0.
fn pops(raw: &Track, cleaned: &Track, places: &[usize]) -> Vec<f64> {
    let (count, span) = (raw.frame_count(), radius(GLANCE, raw.frame_time));
    let (mut harm, seconds) = (vec![0.0; count], GLANCE.min(span as f64 * raw.frame_time));
    for (index, next) in (0..count).map(|index| (index, (index + span).min(count - 1))) {
        let pops = |&place: &usize| {
            let jump = |track: &Track| {
                track.frame(index)[place].rotation.angle_to(&track.frame(next)[place].rotation)
            };
            jump(cleaned) > POP[0] * seconds && jump(cleaned) > jump(raw) + POP[1] * seconds
        };
        if places.iter().any(pops) {
            harm[index..=next].fill(1.0);
        }
    }
    harm
}

/// Makes the last frame of a loop differ from `raw` as its first does, and spreads that change over the whole of it.
pub(super) fn close_loop(raw: &Track, cleaned: &mut Track) {
    let last = raw.frame_count() - 1;
    for place in 0..raw.nodes.len() {
        let [first_change, last_change] = [0, last].map(|index| {
            let [Key { rotation, translation, .. }, raw] =
                [cleaned.frame(index)[place], raw.frame(index)[place]];
            (rotation * raw.rotation.inverse(), translation - raw.translation)
        });
        let (turn, shift) = (first_change.0 * last_change.0.inverse(), first_change.1 - last_change.1);
        for index in 1..=last {
            let (key, fraction) = (&mut cleaned.frame_mut(index)[place], index as f64 / last as f64);
            key.rotation = turn.powf(fraction) * key.rotation;
            key.translation += shift * fraction;
        }
    }
}
