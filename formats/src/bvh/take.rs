//! Turns frames into channels.

use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::skeleton::Node;

use super::hierarchy::Column;
use crate::limits;
use crate::reader::Reader;

/// Frames are copied to the tracks this many at a time. With fewer, the tracks evict each other from the cache;
/// with more, the batch itself does not fit.
const BATCH: usize = 16;

/// A joint's positions count as relative to its offset if they are this many times nearer to zero than to it.
const RELATIVE_RATIO: f32 = 4.0;
/// At most about this many frames are looked at to tell.
const PROBED_FRAMES: usize = 64;

pub(super) struct Take {
    tracks: Vec<Track>,
    /// The frames that have not been copied to the tracks yet.
    pending: Vec<f64>,
    width: usize,
    frames: usize,
    declared_frames: usize,
    frame_time: f64,
}

/// The keys of one vector of one node.
struct Track {
    target: Target,
    /// For each axis, its column if it has one.
    columns: [Option<usize>; 3],
    /// What the other axes keep.
    rest: [f32; 3],
    to_our_units: f64,
    keys: Vec<[f32; 3]>,
}

impl Take {
    /// `bytes` is an upper bound on the size of the frames' text.
    pub fn new(
        nodes: &[Node],
        columns: &[Column],
        (declared_frames, frame_time): (usize, f64),
        bytes: usize,
    ) -> Self {
        // A number takes at least two bytes, which bounds what a false count can reserve.
        let expected = declared_frames.min(bytes / (2 * columns.len()) + 1).min(limits::FRAMES);
        let mut tracks = Vec::<Track>::new();
        for (index, &Column { node, property, axis }) in columns.iter().enumerate() {
            let (target, rest, to_our_units) = match property {
                Property::Translation => {
                    (Target::Translation(node), nodes[node].transform.translation.cast().into(), 1.0)
                }
                Property::Angles => (Target::Angles(node), [0.0; 3], 1_f64.to_radians()),
                Property::Scale => (Target::Scale(node), [1.0; 3], 1.0),
            };
            // A node's columns are adjacent, and it has at most three tracks.
            let known = (0..tracks.len()).rev().take(3).find(|&track| tracks[track].target == target);
            let track = known.unwrap_or_else(|| {
                tracks.push(Track {
                    target,
                    columns: [None; 3],
                    rest,
                    to_our_units,
                    keys: Vec::with_capacity(expected),
                });
                tracks.len() - 1
            });
            tracks[track].columns[axis] = Some(index);
        }
        Self { tracks, pending: Vec::new(), width: columns.len(), frames: 0, declared_frames, frame_time }
    }

    /// Adds a frame, with a number for each column.
    pub fn push(&mut self, row: &[f64]) -> Result<(), String> {
        self.frames += 1;
        limits::check("frames", self.frames, limits::FRAMES)?;
        self.pending.extend_from_slice(row);
        if self.frames.is_multiple_of(BATCH) {
            self.flush();
        }
        Ok(())
    }

    fn flush(&mut self) {
        for &mut Track { columns, rest, to_our_units, ref mut keys, .. } in &mut self.tracks {
            let rows = self.pending.chunks_exact(self.width);
            let convert = |number: f64| (number * to_our_units) as f32;
            match columns {
                [Some(x), Some(y), Some(z)] => {
                    keys.extend(rows.map(|row| [row[x], row[y], row[z]].map(convert)))
                }
                _ => keys.extend(rows.map(|row| {
                    [0, 1, 2].map(|axis| columns[axis].map_or(rest[axis], |column| convert(row[column])))
                })),
            }
        }
        self.pending.clear();
    }

    /// `None` if there are no frames.
    pub fn into_clip(mut self, nodes: &[Node], reader: &mut Reader) -> Option<Clip> {
        self.flush();
        let Self { mut tracks, frames, declared_frames, frame_time, .. } = self;
        if frames == 0 {
            reader.warn("", "it has no frames; only the skeleton was read");
            return None;
        }
        if frames != declared_frames {
            reader.warn(
                "",
                format!("it declares {declared_frames} frames but holds {frames}, which were all read"),
            );
        }
        if add_offsets_if_relative(&mut tracks, nodes) {
            reader.warn(
                "",
                "its position channels are near zero below the root, so they were added to the offsets",
            );
        }
        let channel = |Track { target, mut keys, .. }| {
            keys.shrink_to_fit();
            Channel {
                target,
                interpolation: Interpolation::Linear,
                times: Times::Frames(frames),
                values: keys.into_flattened(),
            }
        };
        Some(Clip {
            name: reader.stem(),
            start: 0.0,
            end: (frames - 1) as f64 * frame_time,
            frame_time: Some(frame_time),
            channels: tracks.into_iter().map(channel).collect(),
        })
    }
}

/// Most programs write a joint's whole position, but MakeHuman writes how far it is from its offset. Nothing in the
/// file says which, except that most bones would otherwise have no length. Returns whether that is so.
fn add_offsets_if_relative(tracks: &mut [Track], nodes: &[Node]) -> bool {
    let is_bone = |track: &&mut Track| {
        matches!(track.target, Target::Translation(node) if nodes[node].parent.is_some())
            && track.rest != [0.0; 3]
    };
    let mut bones: Vec<_> = tracks.iter_mut().filter(is_bone).collect();
    let is_relative = |track: &Track| {
        let keys = track.keys.iter().step_by(track.keys.len().div_ceil(PROBED_FRAMES));
        let distance = |point: [f32; 3]| -> f32 {
            keys.clone().flat_map(|key| (0..3).map(move |axis| (key[axis] - point[axis]).abs())).sum()
        };
        RELATIVE_RATIO * distance([0.0; 3]) < distance(track.rest)
    };
    let are_relative = 2 * bones.iter().filter(|track| is_relative(track)).count() > bones.len();
    for Track { columns, rest, keys, .. } in bones.iter_mut().filter(|_| are_relative) {
        let offset = [0, 1, 2].map(|axis| if columns[axis].is_some() { rest[axis] } else { 0.0 });
        keys.iter_mut().for_each(|key| *key = [0, 1, 2].map(|axis| key[axis] + offset[axis]));
    }
    are_relative
}
