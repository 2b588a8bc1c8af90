//! Moves layers on in time: looping, keeping them in phase, and finding the root motion of the step.

use super::layer::{Blend, Layer, check_layers};
use super::root::Motion;
use crate::error::{Error, Result};

/// A step may be this many seconds long, and a clip that loops this many loops. More would lose the time to rounding.
const MAX_STEP: f64 = 1e9;

/// Moves each layer on by `seconds`, which may be negative, and calls `set_time` with its index and its new time.
/// Returns how the character moves in that step: the layers' root motions, blended as their poses are.
///
/// Layers that are in phase take that of the heaviest among them, and go round in the weighted mean of their durations.
/// After an error no time has been set.
pub fn advance<'a>(
    layers: impl Iterator<Item = Layer<'a>> + Clone,
    seconds: f64,
    mut set_time: impl FnMut(usize, f64),
) -> Result<Motion> {
    if !(-MAX_STEP..=MAX_STEP).contains(&seconds) {
        return Err(Error::new("seconds", format_args!("must be within ±{MAX_STEP}, not {seconds}")));
    }
    let Some(first) = layers.clone().next() else { return Ok(Motion::default()) };
    check_layers(layers.clone(), first.animation.player)?;
    let phase = shared_phase(layers.clone(), seconds);
    let step = |layer: &Layer| {
        let duration = layer.animation.duration();
        let (from, by) = match phase.filter(|_| layer.in_phase) {
            Some((phase, by)) => (phase * duration, by * duration),
            None => (layer.animation.wrap(layer.time, layer.loops).0, seconds),
        };
        let (to, loops) = layer.animation.wrap(from + by, layer.loops);
        (from, to, loops.clamp(-MAX_STEP, MAX_STEP))
    };

    let root = layers.clone().find_map(|layer| layer.animation.root_node());
    let moving = |blend: Blend| {
        layers.clone().filter(move |layer| layer.blend == blend && layer.weight > 0.0).filter_map(
            move |layer| {
                let (from, to, loops) = step(&layer);
                let node = layer.animation.root_node().or(root)?;
                let weight = layer.weight * layer.mask.map_or(1.0, |mask| mask.weights.of_joint(node));
                Some((layer.animation.motion(from, to, loops), f64::from(weight)))
            },
        )
    };
    let (sum, total) = moving(Blend::Mix).fold((Motion::default(), 0.0), |(sum, total), (own, weight)| {
        (sum.plus(&own, weight), total + weight)
    });
    let mixed = Motion::default().plus(&sum, 1.0 / f64::max(total, 1.0));
    let motion = moving(Blend::Override).fold(mixed, |motion, (own, weight)| motion.lerp(&own, weight));
    layers.enumerate().for_each(|(index, layer)| set_time(index, step(&layer).1));
    Ok(motion)
}

/// The fraction of their lengths that the layers in phase are at, and the fraction that `seconds` moves them by.
fn shared_phase<'a>(layers: impl Iterator<Item = Layer<'a>> + Clone, seconds: f64) -> Option<(f64, f64)> {
    let layers = layers.filter(|layer| layer.in_phase && layer.animation.duration() > 0.0);
    let leader =
        layers.clone().reduce(|best, layer| if layer.weight > best.weight { layer } else { best })?;
    let (sum, total) = layers.fold((0.0, 0.0), |(sum, total), layer| {
        (sum + f64::from(layer.weight) * layer.animation.duration(), total + f64::from(layer.weight))
    });
    let (own, (time, _)) = (leader.animation.duration(), leader.animation.wrap(leader.time, leader.loops));
    Some((time / own, (seconds / if sum > 0.0 { sum / total } else { own }).clamp(-MAX_STEP, MAX_STEP)))
}
