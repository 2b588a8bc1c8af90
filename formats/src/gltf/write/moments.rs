//! The times at which a clip is sampled: its frames, its keys, and both sides of each jump.

use myoform_core::clip::{Channel, Interpolation, Times};

use crate::Bake;

/// A key this fraction of a frame from one needs no sample of its own.
const ON_FRAME: f64 = 1e-3;

#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// As it is written.
    pub key: f32,
    /// On the clip's timeline.
    pub time: f64,
    pub frame: Option<usize>,
}

/// The baked part of a clip, in seconds on its timeline.
pub(super) struct Span {
    pub start: f64,
    pub end: f64,
    /// What is added to every time, because glTF has none below zero.
    pub shift: f64,
}

impl Span {
    pub fn new(bake: &Bake) -> Self {
        let Some(clip) = bake.clip() else { return Self { start: 0.0, end: 0.0, shift: 0.0 } };
        // A clip need not end on a frame.
        let end = if bake.frames.end == clip.frame_count() {
            clip.end
        } else {
            clip.time_of_frame(bake.frames.end - 1)
        };
        Self { start: clip.time_of_frame(bake.frames.start).min(end), end, shift: (-clip.start).max(0.0) }
    }

    pub fn key(&self, time: f64) -> f32 {
        (time + self.shift).max(0.0) as f32
    }

    /// In order. Those between frames are for `channels`.
    pub fn moments<'a>(&self, bake: &Bake, channels: impl Iterator<Item = &'a Channel>) -> Vec<Moment> {
        let at = |time, frame| Moment { key: self.key(time), time, frame };
        let time_of = |frame| if frame + 1 == bake.frames.end { self.end } else { bake.time_of_frame(frame) };
        let mut moments: Vec<_> = bake.frames.clone().map(|frame| at(time_of(frame), Some(frame))).collect();
        let mut between = std::collections::BTreeMap::new();
        let mut add = |moment: Moment| _ = between.insert(moment.key.to_bits(), moment);
        if bake.adjust.is_none() {
            add(at(self.start, None));
        }
        for channel in channels.filter(|_| bake.adjust.is_none()) {
            let mut last = f64::NAN;
            for (key, time) in key_times(bake, channel).enumerate() {
                let is_step = channel.interpolation == Interpolation::Step && changes(channel, key);
                let is_jump = std::mem::replace(&mut last, time) == time || is_step;
                let frame = (time - self.start) / bake.frame_time();
                if self.key(time) <= self.key(self.start) || self.key(time) > self.key(self.end) {
                    continue;
                }
                if is_jump {
                    let before = (time as f32).next_down().into();
                    add(Moment { key: self.key(time).next_down(), time: before, frame: None });
                }
                if is_jump || (frame - frame.round()).abs() > ON_FRAME {
                    add(at(time, None));
                }
            }
        }
        moments.extend(between.into_values());
        moments.sort_by(|a, b| a.key.total_cmp(&b.key));
        moments.dedup_by_key(|moment| moment.key);
        moments
    }
}

pub(super) fn key_times<'a>(bake: &'a Bake, channel: &'a Channel) -> impl Iterator<Item = f64> {
    let (frames, listed) = match &channel.times {
        Times::Frames(count) => (0..*count, &[][..]),
        Times::Listed(times) => (0..0, &times[..]),
    };
    frames.map(|frame| bake.time_of_frame(frame)).chain(listed.iter().copied())
}

/// Whether a stepped key differs from the one before it.
fn changes(channel: &Channel, key: usize) -> bool {
    let value = |key: usize| &channel.values[key * channel.target.width()..][..channel.target.width()];
    key > 0 && value(key) != value(key - 1)
}
