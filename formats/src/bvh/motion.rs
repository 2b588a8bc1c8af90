use myoform_core::clip::Clip;
use myoform_core::skeleton::Node;

use super::Column;
use super::take::Take;
use crate::Result;
use crate::reader::Reader;
use crate::text::Cursor;

/// Reads the rest of the file: a clip, unless there are no frames.
pub(super) fn read(
    cursor: &mut Cursor,
    nodes: &[Node],
    columns: &[Column],
    reader: &mut Reader,
) -> Result<Option<Clip>> {
    let Some(header) = header(cursor, reader)?.filter(|_| !columns.is_empty()) else {
        if cursor.skip_space().is_some() {
            return Err(cursor.error("there are frames, but no joint has channels"));
        }
        reader.warn("", "it has no motion; only the skeleton was read");
        return Ok(None);
    };
    let mut take = Take::new(nodes, columns, header, cursor.rest().len());
    let mut row = vec![0.0; columns.len()];
    while cursor.skip_space_and_comments().is_some() {
        let start = *cursor;
        if !read_row(cursor, &mut row)? {
            reader.warn(start.place(), "the last frame is cut off, and was left out");
            break;
        }
        take.push(&row).map_err(|cause| start.error(cause))?;
    }
    Ok(take.into_clip(reader))
}

/// The declared number of frames and their length, unless the file ends first.
pub(super) fn header(cursor: &mut Cursor, reader: &mut Reader) -> Result<Option<(usize, f64)>> {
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
