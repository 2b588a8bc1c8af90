//! From a clip to an animation.

use myoform_kernels::pose::Keys;

use super::animation::{Animation, RootTrack};
use super::binding::Binding;
use super::extract::Root;
use super::plain::fold_pose;
use super::player::Player;
use super::reduce::{Reducer, Sample};
use super::root::{Motion, RootMotion};
use super::timeline::Timeline;
use crate::clip::{Clip, Interpolation, Times};
use crate::error::{Error, Result, check_index, label};
use crate::scene::Scene;
use crate::skeleton::WorldPose;

/// The default tolerance: in metres if the unit is known, and otherwise as a fraction of the character's size.
const TOLERANCE_METRES: f64 = 1e-3;
const TOLERANCE_OF_SIZE: f64 = 5e-4;
/// A larger slider or shape weight could overflow a blend.
const MAX_VALUE: f32 = 1e15;

/// What an additive layer measures an animation from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reference {
    /// Its own first frame.
    #[default]
    FirstFrame,
    /// The rig's stored pose.
    StoredPose,
}

/// How a clip is compiled.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// How far a node, or the skin that mainly follows it, may be from where the clip has it, in the scene's units. By
    /// default it is a millimetre, or about that on a figure of unknown size.
    pub tolerance: Option<f64>,
    /// What is taken out, for [`advance`](super::advance) to return.
    pub root_motion: RootMotion,
    /// The node that it is taken from. By default it is the topmost that moves and carries the body, if any does.
    pub root: Option<usize>,
    /// For additive layers.
    pub reference: Reference,
}

impl Animation {
    /// Compiles a clip of `source` for `player`. Nodes, sliders and shapes are matched by name, so `source` may be the
    /// player's own scene or any with the same skeleton.
    pub fn new(player: &Player, source: &Scene, clip: usize, options: &Options) -> Result<Self> {
        check_index("clip", clip, source.clips.len())?;
        let tolerance = match options.tolerance {
            Some(tolerance) if tolerance > 0.0 && tolerance.is_finite() => tolerance,
            Some(tolerance) => {
                return Err(Error::new("tolerance", format!("must be above 0, not {tolerance}")));
            }
            None => {
                player.metres_per_unit.map_or(TOLERANCE_OF_SIZE * player.size, |unit| TOLERANCE_METRES / unit)
            }
        };
        Binding::new(player, source, &source.clips[clip])
            .and_then(|binding| compile(player, binding, tolerance, options))
            .map_err(|error| error.within(label("clip", clip, &source.clips[clip].name)))
    }
}

fn compile(player: &Player, binding: Binding, tolerance: f64, options: &Options) -> Result<Animation> {
    let (clip, mut reducer) = (binding.clip, Reducer::new(player, tolerance));
    let mut sampler = Sampler::new(player, binding, options)?;
    for (time, sampled_at) in stops(clip) {
        let key = Sample { time, ..sampler.sample(sampled_at) };
        if key.pose.values().iter().any(|value| value.abs() > MAX_VALUE) {
            return Err(Error::new(format!("at {time:.3} s"), "a slider or a shape's weight is too large"));
        }
        reducer.push(key, &mut |time| sampler.sample(clip.start + time))?;
    }
    reducer.finish()?;
    let (Reducer { keys, error, .. }, mut warnings) = (reducer, sampler.binding.warnings);
    if error > tolerance {
        warnings
            .push(format!("it jumps where it has no key, and there it is up to {error:.2e} from the clip"));
    }
    let (times, poses, motions): (Vec<_>, Vec<_>, Vec<_>) = keys.into_iter().collect();
    Ok(Animation {
        player: player.identity,
        reference: match options.reference {
            Reference::FirstFrame => poses[0].clone(),
            Reference::StoredPose => player.stored.clone(),
        },
        keys: Keys::new(poses),
        times: Timeline::new(times),
        root: sampler.root.map(|Root { node, up, .. }| RootTrack { node, up, motions }),
        error,
        warnings,
    })
}

/// The times at which the clip has keys, each from its start and on its own timeline. A jump has two: one time, sampled
/// on either side.
fn stops(clip: &Clip) -> Vec<(f64, f64)> {
    // The frames that have keys, and those on which some channel jumps.
    let (mut frames, mut times) = ([0, 0], vec![(clip.start, false), (clip.end, false)]);
    for channel in &clip.channels {
        let steps = channel.interpolation == Interpolation::Step;
        match &channel.times {
            Times::Frames(count) => frames[usize::from(steps)] = frames[usize::from(steps)].max(*count),
            Times::Listed(own) => times
                .extend((0..own.len()).map(|key| (own[key], key > 0 && (steps || own[key - 1] == own[key])))),
        }
    }
    times.extend((0..frames[0].max(frames[1])).map(|frame| (clip.time_of_frame(frame), frame < frames[1])));
    times.retain(|(time, _)| (clip.start..=clip.end).contains(time));
    times.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
    times.dedup_by_key(|(time, _)| *time);
    let mut stops = vec![(0.0, clip.start)];
    for &(time, jumps) in &times[1..] {
        // Sampling takes a time for that of a key if they are one in single precision.
        let before = time - 2.0 * f64::from(f32::EPSILON) * time.abs().max(clip.seconds_per_frame());
        if jumps && before - clip.start > stops[stops.len() - 1].0 {
            let at = if time < clip.end { before } else { time } - clip.start;
            stops.extend([(at, before), (at, time)]);
        } else {
            stops.push((time - clip.start, time));
        }
    }
    stops
}

/// The clip on the player's own skeleton, with its root motion taken out.
struct Sampler<'a> {
    player: &'a Player,
    binding: Binding<'a>,
    root: Option<Root>,
    world: WorldPose,
}

impl<'a> Sampler<'a> {
    fn new(player: &'a Player, mut binding: Binding<'a>, options: &Options) -> Result<Self> {
        let root = Root::new(player, &mut binding, options.root_motion, options.root)?;
        Ok(Self { player, binding, root, world: player.skeleton.world_pose() })
    }

    fn sample(&mut self, time: f64) -> Sample {
        let (Player { skeleton, nodes, .. }, Clip { start, end, .. }) = (self.player, self.binding.clip);
        let (mut locals, values) = self.binding.sample(time);
        skeleton.place(skeleton.parents_first(), &locals, &mut self.world);
        let fraction = if end > start { (time - start) / (end - start) } else { 0.0 };
        let (motion, model) = match &self.root {
            Some(root) => root.take_out(self.player, fraction, &mut locals, &self.world),
            None => (Motion::default(), self.world.matrices().to_vec()),
        };
        Sample { time: time - start, pose: fold_pose(skeleton, nodes, &locals, &values), model, motion }
    }
}
