use myoform_core::clip::{Channel, Clip, Interpolation, Property, Target, Times};
use myoform_core::skeleton::Node;

use super::Column;
use crate::reader::Reader;
use crate::text::Cursor;
use crate::{Result, limits};

/// The keys of one vector of one node.
struct Track {
    target: Target,
    /// For each axis, its column or else the value that it keeps.
    sources: [std::result::Result<usize, f32>; 3],
    to_our_units: f64,
    values: Vec<f32>,
}

/// Reads the rest of the file: a clip, unless there are no frames.
pub(super) fn read(
    cursor: &mut Cursor,
    nodes: &[Node],
    columns: &[Column],
    reader: &mut Reader,
) -> Result<Option<Clip>> {
    let Some((declared, frame_time)) = header(cursor, reader)?.filter(|_| !columns.is_empty()) else {
        if cursor.skip_space().is_some() {
            return Err(cursor.error("there are frames, but no joint has channels"));
        }
        reader.warn("", "it has no motion; only the skeleton was read");
        return Ok(None);
    };
    // A number takes at least two bytes, which bounds what a false count can reserve.
    let expected = declared.min(cursor.rest().len() / (2 * columns.len()) + 1);
    let mut tracks = tracks(nodes, columns, expected);
    let mut row = vec![0.0; columns.len()];
    let mut frames = 0;
    while cursor.skip_space_and_comments().is_some() {
        let start = *cursor;
        if !read_row(cursor, &mut row)? {
            reader.warn(start.place(), "the last frame is cut off, and was left out");
            break;
        }
        frames += 1;
        limits::check("frames", frames, limits::FRAMES).map_err(|cause| start.error(cause))?;
        for track in &mut tracks {
            let value = |source: std::result::Result<usize, f32>| match source {
                Ok(column) => (row[column] * track.to_our_units) as f32,
                Err(constant) => constant,
            };
            track.values.extend_from_slice(&track.sources.map(value));
        }
    }
    if frames == 0 {
        reader.warn("", "it has no frames; only the skeleton was read");
        return Ok(None);
    }
    if frames != declared {
        reader.warn("", format!("it declares {declared} frames but holds {frames}, which were all read"));
    }
    let channel = |Track { target, mut values, .. }| {
        values.shrink_to_fit();
        Channel { target, interpolation: Interpolation::Linear, times: Times::Frames(frames), values }
    };
    Ok(Some(Clip {
        name: reader.stem(),
        start: 0.0,
        end: (frames - 1) as f64 * frame_time,
        frame_time: Some(frame_time),
        channels: tracks.into_iter().map(channel).collect(),
    }))
}

/// The declared number of frames and their length, unless the file ends first.
fn header(cursor: &mut Cursor, reader: &mut Reader) -> Result<Option<(usize, f64)>> {
    if cursor.skip_space().is_some() && !cursor.eat("MOTION") {
        return Err(cursor.unexpected("MOTION, or another ROOT"));
    }
    if cursor.skip_space_and_comments().is_none() {
        return Ok(None);
    }
    cursor.expect("Frames")?;
    cursor.eat(":");
    let declared = cursor.count("the number of frames")?;
    if cursor.skip_space_and_comments().is_none() {
        return Ok(None);
    }
    if !(cursor.eat("FrameTime") || cursor.eat("Frame") && cursor.eat("Time")) {
        return Err(cursor.unexpected("\"Frame Time:\""));
    }
    cursor.eat(":");
    let mut frame_time = cursor.number()?;
    if frame_time < 1e-9 {
        reader
            .warn(cursor.place(), format!("the frame time is {frame_time}; 30 frames a second were assumed"));
        frame_time = Clip::DEFAULT_FRAME_TIME;
    }
    Ok(Some((declared, frame_time)))
}

fn tracks(nodes: &[Node], columns: &[Column], frames: usize) -> Vec<Track> {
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
                sources: rest.map(Err),
                to_our_units,
                values: Vec::with_capacity(3 * frames),
            });
            tracks.len() - 1
        });
        tracks[track].sources[axis] = Ok(index);
    }
    tracks
}

/// Returns whether the file held the whole row.
///
/// A row may run over several lines, but must end where a line does: a missing number would otherwise
/// shift all that follow into the wrong channels.
fn read_row(cursor: &mut Cursor, row: &mut [f64]) -> Result<bool> {
    let start = *cursor;
    let width = row.len();
    let wrong_width = || {
        let mut line = start;
        let found = std::iter::from_fn(|| Some(line.word())).take_while(|word| !word.is_empty()).count();
        start.error(format!("the frame has {found} numbers, but the joints have {width} channels"))
    };
    for number in row {
        if cursor.skip_blanks().is_none() && cursor.skip_space().is_none() {
            // Short rows in the middle must not pass for one that is cut off at the end.
            let mut first_line = start;
            first_line.line();
            return if first_line.skip_space().is_none() { Ok(false) } else { Err(wrong_width()) };
        }
        *number = match cursor.number() {
            Ok(number) => number,
            Err(_) if is_cut_number(cursor.rest()) => return Ok(false),
            Err(error) => return Err(error),
        };
    }
    if cursor.skip_blanks().is_some_and(|next| next != b'#') { Err(wrong_width()) } else { Ok(true) }
}

/// Whether the file ends inside a number, as in `-` or `1.5e`.
fn is_cut_number(rest: &str) -> bool {
    rest.len() < 32 && format!("{rest}0").parse::<f64>().is_ok() && rest.parse::<f64>().is_err()
}
