//! Long takes, read through a small buffer: holding their text costs more than parsing it.
//!
//! This handles only one frame to a line, in plain numbers. At anything else, errors included, it gives up,
//! and the general reader starts again.

use std::io::Read;
use std::path::Path;

use myoform_core::scene::Scene;

use super::take::Take;
use super::{hierarchy, motion};
use crate::reader::Reader;
use crate::text::{Cursor, RowParser};
use crate::{Files, Loaded, files};

/// It must hold the whole hierarchy.
const BUFFER_BYTES: usize = 1 << 18;

pub(crate) fn read_if_regular(path: &Path, files: &dyn Files) -> Option<Loaded<Scene>> {
    let (content, size) = files::open(files, path).ok().filter(|&(_, size)| size > BUFFER_BYTES)?;
    let mut reader = Reader::new(path, files);
    let mut lines = Lines { content, buffer: Vec::with_capacity(BUFFER_BYTES), used: 0 };
    let first = lines.next()?;
    let text = reader.decode(first).ok()?;
    let mut cursor = Cursor::new(&text);
    let (nodes, columns) = hierarchy::read(&mut cursor, &mut reader).ok()?;
    let header = motion::header(&mut cursor, &mut reader).ok()?.filter(|_| !columns.is_empty())?;

    let mut take = Take::new(&nodes, &columns, header, size);
    let mut parser = RowParser::new(columns.len());
    read_rows(cursor.rest().as_bytes(), &mut parser, &mut take)?;
    loop {
        match lines.next()? {
            [] => break,
            bytes => read_rows(bytes, &mut parser, &mut take)?,
        }
    }
    let clips = take.into_clip(&mut reader).into_iter().collect();
    Some(reader.finish(Scene { nodes, clips, ..Scene::default() }))
}

struct Lines<R> {
    content: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    used: usize,
}

impl<R: Read> Lines<R> {
    /// Some whole lines; empty at the end of the file.
    fn next(&mut self) -> Option<&[u8]> {
        self.buffer.drain(..self.used);
        let room = BUFFER_BYTES - self.buffer.len();
        let is_last = self.content.by_ref().take(room as u64).read_to_end(&mut self.buffer).ok()? < room;
        self.used = if is_last {
            self.buffer.len()
        } else {
            self.buffer.iter().rposition(|byte| b"\r\n".contains(byte))? + 1
        };
        Some(&self.buffer[..self.used])
    }
}

fn read_rows(mut bytes: &[u8], parser: &mut RowParser, take: &mut Take) -> Option<()> {
    loop {
        bytes = bytes.trim_ascii_start();
        if bytes.is_empty() {
            return Some(());
        }
        let (row, length) = parser.parse(bytes)?;
        bytes = &bytes[length..];
        take.push(row).ok()?;
    }
}
