//! Reads a file piece by piece, because the text of a long take is several times the size of its clip.

use std::io::Read;

use encoding_rs::UTF_8;
use myoform_core::clip::Clip;
use myoform_core::scene::Scene;
use myoform_core::skeleton::Node;

use super::frames::Frames;
use super::hierarchy::{self, Column};
use super::take::Take;
use crate::files::describe;
use crate::reader::Reader;
use crate::text::{self, Cursor, Decoded, Pieces};
use crate::{Error, Result};

/// A frame time below this many seconds is taken for a missing one.
const MIN_FRAME_TIME: f64 = 1e-9;

/// All that comes before the frames.
struct Head {
    nodes: Vec<Node>,
    columns: Vec<Column>,
    /// The declared number of frames and the frame time, unless the text ends before them.
    timing: Option<(usize, f64)>,
    /// In bytes of the decoded text.
    length: usize,
}

pub(crate) fn read(content: &mut dyn Read, size: usize, reader: &mut Reader) -> Result<Scene> {
    let mut pieces = Pieces::new(content);
    let unreadable = |error| Error::new(describe(&error));
    let (decoded, Head { nodes, columns, timing, length }) = loop {
        pieces.grow().map_err(unreadable)?;
        match head(pieces.current()) {
            outcome if pieces.is_last() => break outcome?,
            // UTF-16 cannot be cut at the bytes of a line end, so it is read whole.
            Ok((decoded, head)) if head.has_motion() && decoded.encoding.is_ascii_compatible() => {
                break (decoded, head);
            }
            _ => {}
        }
    };
    let encoding = decoded.encoding;
    let text = reader.accept(decoded);
    let mut cursor = Cursor::new(&text);
    cursor.advance(length);
    if let roots @ 2.. = nodes.iter().filter(|node| node.parent.is_none()).count() {
        reader.warn("", format!("it has {roots} roots; all of them were read"));
    }
    let Some((declared_frames, mut frame_time)) = timing.filter(|_| !columns.is_empty()) else {
        if cursor.skip_space().is_some() {
            return Err(cursor.error("there are frames, but no joint has channels"));
        }
        reader.warn("", "it has no motion; only the skeleton was read");
        return Ok(Scene { nodes, ..Scene::default() });
    };
    if frame_time < MIN_FRAME_TIME {
        reader
            .warn(cursor.place(), format!("the frame time is {frame_time}; 30 frames a second were assumed"));
        frame_time = Clip::DEFAULT_FRAME_TIME;
    }

    let mut take = Take::new(&nodes, &columns, (declared_frames, frame_time), size);
    let mut frames = Frames::new(&mut take, columns.len(), cursor.line_number());
    frames.read(cursor.rest().as_bytes(), UTF_8)?;
    drop(text);
    while !pieces.is_last() {
        pieces.advance().map_err(unreadable)?;
        frames.read(pieces.current(), encoding)?;
    }
    frames.finish(reader)?;
    Ok(Scene { clips: take.into_clip(&nodes, reader).into_iter().collect(), nodes, ..Scene::default() })
}

impl Head {
    fn has_motion(&self) -> bool {
        self.timing.is_some() && !self.columns.is_empty()
    }
}

fn head(bytes: &[u8]) -> Result<(Decoded<'_>, Head)> {
    let decoded = text::decode(bytes)?;
    let mut cursor = Cursor::new(&decoded.text);
    let whole = cursor.rest().len();
    let (nodes, columns) = hierarchy::read(&mut cursor)?;
    let timing = timing(&mut cursor)?;
    let length = whole - cursor.rest().len();
    Ok((decoded, Head { nodes, columns, timing, length }))
}

fn timing(cursor: &mut Cursor) -> Result<Option<(usize, f64)>> {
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
    Ok(Some((declared, cursor.number()?)))
}
