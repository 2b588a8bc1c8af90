//! One clip as glTF's channels.
//!
//! A channel that glTF can hold, and that nothing else changes, is copied key for key. All else is sampled at the
//! clip's [moments](super::moments), and spans between those are halved until straight lines follow the curve.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::ops::Range;

use myoform_core::clip::{self, Channel, Interpolation, Target, Times};
use myoform_core::rig::{Instance, Pose};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::Matrix;

use super::moments::{Moment, Span, key_times};
use super::properties::{Properties, Property};
use crate::Bake;
use crate::bake::Player;
use crate::gltf::document::{Document, Use, check_size};

/// How far a straight line may stray from the curve, as a fraction of the value. For a rotation it is about 0.03°.
const TOLERANCE: f32 = 2.5e-4;
/// A span gets at most two to the power of this, less one, keys for that.
const MAX_HALVINGS: u32 = 5;
/// A smaller change, as a fraction of the value or of 1, is rounding.
const STILL: f32 = 1e-7;
/// The Khronos validator refuses a quaternion whose squared length is much further than this from 1.
const UNIT_SLACK: f32 = 0.01;

/// glTF's sampler, as the indices of its accessors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sampler {
    pub input: usize,
    pub output: usize,
    pub interpolation: &'static str,
}

pub(super) type Channels = BTreeMap<Property, Sampler>;

struct Keys {
    times: Vec<f32>,
    values: Vec<f32>,
    interpolation: Interpolation,
}

/// `stored` are the numbers of the stored pose, which what has no channel keeps.
pub(super) fn write(
    document: &mut Document,
    bake: &Bake,
    properties: &mut Properties,
    stored: &[f32],
) -> io::Result<Channels> {
    let (player, span) = (bake.player(1)?, Span::new(bake));
    let own = bake.clip().map_or(&[][..], |clip| &clip.channels);
    let mut copies = copies(bake, &span, own, properties);
    let scene = bake.scene();
    let has_drivers = !scene.drivers.is_empty();
    let is_in_doubt = |property: &Property| {
        let is_driven = bake.hold.is_some() || scene.simplex.is_some();
        bake.adjust.is_some() || has_drivers || (is_driven && matches!(property, Property::Weights(_)))
    };
    let is_copied = |property: &Property| copies.contains_key(property) && !is_in_doubt(property);
    let uncopied: Vec<_> = own.iter().filter(|channel| !property_of(channel).iter().any(is_copied)).collect();
    let follows_others =
        scene.meshes.iter().any(|mesh| mesh.skin().is_some_and(|skin| skin.placement.is_some()))
            || scene.nodes.iter().any(|node| matches!(node.transform.matrix, Some(Matrix::World(_))));

    let mut sampled = Vec::new();
    if bake.adjust.is_some() || !uncopied.is_empty() || !scene.readers.is_empty() || follows_others {
        let tracks = properties.all().filter(|property| !is_copied(property));
        let tracks = tracks.map(|property| Track::new(property, properties.range(property))).collect();
        let moments = span.moments(bake, uncopied.into_iter());
        let is_straight = |channel: &Channel| {
            matches!(channel, Channel { times: Times::Frames(_), interpolation: Interpolation::Linear, .. })
        };
        let halvings = if bake.adjust.is_some() || own.iter().all(is_straight) { 0 } else { MAX_HALVINGS };
        let doubted = copies.keys().copied().filter(is_in_doubt).collect();
        let mut sampling = Sampling { bake, player, properties, tracks, size: document.size(), halvings };
        let changed = sampling.run(&moments, stored, doubted)?;
        changed.iter().for_each(|property| _ = copies.remove(property));
        let tracks = sampling.tracks.into_iter().filter(|track| !copies.contains_key(&track.property));
        sampled.extend(tracks.filter_map(|track| Some((track.property, track.into_keys(&moments, stored)?))));
    } else {
        (bake.progress)(1.0);
    }

    let (mut channels, mut end) = (Channels::new(), None);
    let copied = copies.into_iter().map(|(property, channel)| {
        let times = key_times(bake, channel).map(|time| span.key(time)).collect();
        (property, Keys { times, values: channel.values.clone(), interpolation: channel.interpolation })
    });
    for (property, keys) in copied.chain(sampled) {
        end = keys.times.last().copied().into_iter().chain(end).reduce(f32::max);
        channels.insert(property, keys.write(document, property)?);
    }
    // An animation is as long as its longest channel, so a clip that ends in stillness needs one that holds.
    let idle = properties.all().find(|property| !channels.contains_key(property));
    if let Some(property) = idle.filter(|_| bake.clip().is_some() && end < Some(span.key(span.end))) {
        let keys = Keys::holding(
            [span.start, span.end].map(|time| span.key(time)),
            &stored[properties.range(property)],
        );
        channels.insert(property, keys.write(document, property)?);
    }
    Ok(channels)
}

fn property_of(channel: &Channel) -> Option<Property> {
    Some(match channel.target {
        Target::Translation(node) | Target::Component { node, property: clip::Property::Translation, .. } => {
            Property::Translation(node)
        }
        Target::Scale(node) | Target::Component { node, property: clip::Property::Scale, .. } => {
            Property::Scale(node)
        }
        Target::Quaternion(node) | Target::Angles(node) | Target::Component { node, .. } => {
            Property::Rotation(node)
        }
        Target::Shapes { mesh, .. } => Property::Weights(mesh),
        _ => return None,
    })
}

/// The channels that mean in glTF what they mean here.
fn copies<'a>(
    bake: &Bake,
    span: &Span,
    channels: &'a [Channel],
    properties: &Properties,
) -> BTreeMap<Property, &'a Channel> {
    let mut counts = HashMap::new();
    channels.iter().filter_map(property_of).for_each(|property| *counts.entry(property).or_insert(0) += 1);
    let is_copy = |channel: &Channel| {
        let is_cubic = channel.interpolation == Interpolation::Cubic;
        let is_unit = |key: &[f32]| (key.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < UNIT_SLACK;
        let mut rotations =
            channel.values.chunks(4).skip(is_cubic.into()).step_by(if is_cubic { 3 } else { 1 });
        let has_same_meaning = match channel.target {
            Target::Translation(node) | Target::Scale(node) => properties.transforms.is_plain(node),
            Target::Quaternion(node) => properties.transforms.is_plain(node) && rotations.all(is_unit),
            Target::Shapes { mesh, count, .. } => {
                let shapes = &bake.scene().meshes[mesh].shapes;
                let is_simple = |shape: &Shape| matches!(&shape.targets[..], [only] if only.at_weight == 1.0);
                count == shapes.len() && shapes.iter().all(is_simple)
            }
            _ => false,
        };
        let keys: Vec<_> = key_times(bake, channel).map(|time| (time + span.shift) as f32).collect();
        has_same_meaning
            && keys.len() > usize::from(is_cubic)
            && keys.is_sorted_by(|a, b| a < b)
            && keys.iter().all(|key| (span.key(span.start)..=span.key(span.end)).contains(key))
    };
    let keyed = channels
        .iter()
        .filter(|_| bake.is_whole())
        .filter_map(|channel| Some((property_of(channel)?, channel)));
    keyed.filter(|(property, channel)| counts[property] == 1 && is_copy(channel)).collect()
}

impl Keys {
    fn holding([start, end]: [f32; 2], value: &[f32]) -> Self {
        let times = if start < end { vec![start, end] } else { vec![end] };
        Self { values: value.repeat(times.len()), times, interpolation: Interpolation::Linear }
    }

    fn write(self, document: &mut Document, property: Property) -> io::Result<Sampler> {
        let interpolation = match self.interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Linear => "LINEAR",
            Interpolation::Cubic => "CUBICSPLINE",
        };
        let width = match property {
            Property::Rotation(_) => 4,
            Property::Weights(_) => 1,
            _ => 3,
        };
        let input = document.floats(&self.times, 1, Use::Times);
        let output = document.floats(&self.values, width, Use::Keys(interpolation));
        check_size(document.size()).map(|()| Sampler { input, output, interpolation })
    }
}

/// The samples of one property. It takes memory for them only once it has moved.
struct Track {
    property: Property,
    range: Range<usize>,
    /// The first value alone, or one for each moment so far.
    values: Vec<f32>,
    moves: bool,
    /// The keys between the moments.
    added_times: Vec<f32>,
    added_values: Vec<f32>,
}

fn differs(a: &[f32], b: &[f32]) -> bool {
    a.iter().zip(b).any(|(a, b)| (a - b).abs() > STILL * b.abs().max(1.0))
}

impl Track {
    fn new(property: Property, range: Range<usize>) -> Self {
        Self {
            property,
            range,
            values: Vec::new(),
            moves: false,
            added_times: Vec::new(),
            added_values: Vec::new(),
        }
    }

    /// Whether the middle of three evenly spaced poses is off the line, or the arc, between the others.
    fn strays(&self, poses: [&[f32]; 3]) -> bool {
        let [from, middle, to] = poses.map(|numbers| &numbers[self.range.clone()]);
        let sums = from.iter().zip(to).map(|(a, b)| a + b);
        let largest =
            || from.iter().chain(to).chain(middle).fold(0.0, |largest: f32, x| largest.max(x.abs()));
        let (divisor, size) = match self.property {
            Property::Rotation(_) => (sums.clone().map(|sum| sum * sum).sum::<f32>().sqrt(), 1.0),
            Property::Translation(_) => (2.0, largest()),
            _ => (2.0, largest().max(1.0)),
        };
        sums.zip(middle).any(|(sum, middle)| (sum / divisor - middle).abs() > (TOLERANCE * size).max(STILL))
    }

    /// `None` if it stays at its stored value.
    fn into_keys(self, moments: &[Moment], stored: &[f32]) -> Option<Keys> {
        let width = self.range.len();
        if !self.moves && self.added_times.is_empty() {
            let ends = [moments.first()?.key, moments.last()?.key];
            return differs(&self.values, &stored[self.range]).then(|| Keys::holding(ends, &self.values));
        }
        let on_moments = moments.iter().map(|moment| moment.key).zip(self.values.chunks(width).cycle());
        let mut keys: Vec<_> =
            on_moments.chain(self.added_times.into_iter().zip(self.added_values.chunks(width))).collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_stepped = keys.array_windows().all(|[a, b]| a.0.next_up() == b.0 || !differs(a.1, b.1));
        let last = keys.last()?.0;
        if is_stepped {
            keys.dedup_by(|later, earlier| later.0 < last && !differs(later.1, earlier.1));
        } else {
            // The key before a jump is needed only by what jumps.
            keys.dedup_by(|later, earlier| {
                let is_same = earlier.0.next_up() == later.0 && !jumps(earlier.1, later.1);
                is_same.then(|| *earlier = *later).is_some()
            });
        }
        Some(Keys {
            times: keys.iter().map(|key| key.0).collect(),
            values: keys.iter().flat_map(|key| key.1).copied().collect(),
            interpolation: if is_stepped { Interpolation::Step } else { Interpolation::Linear },
        })
    }
}

fn jumps(a: &[f32], b: &[f32]) -> bool {
    a.iter().zip(b).any(|(a, b)| (a - b).abs() > TOLERANCE * a.abs().max(b.abs()))
}

struct Sampling<'a, 's> {
    bake: &'a Bake<'a>,
    player: Player<'a>,
    properties: &'a mut Properties<'s>,
    tracks: Vec<Track>,
    /// The bytes that the file will have at least.
    size: usize,
    halvings: u32,
}

impl Sampling<'_, '_> {
    /// Fills the tracks. Returns those of the `doubted` properties that are not always as the clip alone has them.
    fn run(
        &mut self,
        moments: &[Moment],
        stored: &[f32],
        mut doubted: Vec<Property>,
    ) -> io::Result<Vec<Property>> {
        let (mut last, mut changed, mut plain) = (stored.to_vec(), Vec::new(), self.player.stored_pose());
        let all = Vec::from_iter(0..self.tracks.len());
        for (index, moment) in moments.iter().enumerate() {
            let instance = self.player.solve_at(moment.time, moment.frame)?;
            if !doubted.is_empty() {
                self.bake.sample(moment.time, &mut plain).map_err(io::Error::other)?;
                changed.extend(doubted.extract_if(.., |property| is_changed(*property, &plain, instance)));
            }
            let numbers = self.properties.read(instance, &last)?;
            for track in &mut self.tracks {
                let value = &numbers[track.range.clone()];
                if !track.moves && differs(value, &track.values) {
                    self.size = self.size.saturating_add(moments.len().saturating_mul(size_of_val(value)));
                    check_size(self.size)?;
                    (track.values, track.moves) = (track.values.repeat(index), true);
                    track.values.try_reserve_exact((moments.len() - index) * value.len())?;
                }
                if track.moves || index == 0 {
                    track.values.extend(value);
                }
            }
            if index > 0 {
                self.refine([(moments[index - 1], &last), (*moment, &numbers)], &all, self.halvings)?;
            }
            last = numbers;
        }
        Ok(changed)
    }

    /// Gives a key halfway between two poses to those of `tracks` that need one, and goes on with each half.
    fn refine(
        &mut self,
        [from, to]: [(Moment, &[f32]); 2],
        tracks: &[usize],
        halvings: u32,
    ) -> io::Result<()> {
        let moment =
            Moment { key: from.0.key.midpoint(to.0.key), time: from.0.time.midpoint(to.0.time), frame: None };
        if halvings == 0 || tracks.is_empty() || !(from.0.key < moment.key && moment.key < to.0.key) {
            return Ok(());
        }
        let numbers = self.properties.read(self.player.solve_at(moment.time, None)?, from.1)?;
        let mut tracks = tracks.to_vec();
        tracks.retain(|&track| self.tracks[track].strays([from.1, &numbers, to.1]));
        for &track in &tracks {
            let Track { range, added_times, added_values, .. } = &mut self.tracks[track];
            added_times.push(moment.key);
            added_values.extend(&numbers[range.clone()]);
            self.size += size_of::<f32>() * (1 + range.len());
        }
        check_size(self.size)?;
        self.refine([from, (moment, &numbers)], &tracks, halvings - 1)?;
        self.refine([(moment, &numbers), to], &tracks, halvings - 1)
    }
}

fn is_changed(property: Property, plain: &Pose, instance: &Instance) -> bool {
    let solved = instance.locals();
    match property {
        Property::Translation(node) => solved[node].translation != plain.nodes[node].translation,
        Property::Rotation(node) => solved[node].rotation != plain.nodes[node].rotation,
        Property::Scale(node) | Property::LeafScale(node) => solved[node].scale != plain.nodes[node].scale,
        Property::Weights(mesh) => instance.shape_weights()[mesh] != plain.shape_weights[mesh],
        Property::Output(_) => true,
    }
}
