//! The rows of numbers after the header, one for each frame.
//!
//! A row may run over several lines, but must end where a line does: a missing number would otherwise
//! shift all that follow into the wrong channels.

use encoding_rs::Encoding;

use super::take::Take;
use crate::reader::Reader;
use crate::text::{Cursor, RowParser};
use crate::{Error, Result};

pub(super) struct Frames<'a> {
    take: &'a mut Take,
    parser: RowParser,
    width: usize,
    /// The number of the line being read.
    line: usize,
    /// The numbers of a row that is not yet whole.
    row: Vec<f64>,
    /// The line on which that row starts, and how many numbers the line has.
    start: (usize, usize),
    /// Whether the file ends inside a number.
    is_cut: bool,
}

impl<'a> Frames<'a> {
    pub fn new(take: &'a mut Take, width: usize, line: usize) -> Self {
        let parser = RowParser::new(width);
        Self { take, parser, width, line, row: Vec::new(), start: (line, 0), is_cut: false }
    }

    /// Reads whole lines, in an encoding that keeps ASCII as it is.
    pub fn read(&mut self, mut bytes: &[u8], encoding: &'static Encoding) -> Result<()> {
        while !bytes.is_empty() {
            let length = match self.row.is_empty().then(|| self.parser.parse(bytes)).flatten() {
                Some((row, length)) => {
                    self.take.push(row).map_err(|cause| Error::at(place(self.line), cause))?;
                    length
                }
                None => {
                    let length = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
                    let text = encoding.decode_without_bom_handling(&bytes[..length]).0;
                    self.read_line(Cursor::new(&text), length == bytes.len())?;
                    length
                }
            };
            let rest = &bytes[length..];
            bytes = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
            self.line += 1;
        }
        Ok(())
    }

    /// Reads a line that is not simply one row: it may be blank, or have a comment, a fault or a part of a row.
    fn read_line(&mut self, mut cursor: Cursor, ends_file: bool) -> Result<()> {
        let (before, mut count) = (self.row.len(), 0);
        while !self.is_cut && cursor.skip_blanks().is_some_and(|next| next != b'#') {
            match cursor.number() {
                Ok(number) if self.row.len() < self.width => self.row.push(number),
                Ok(_) => {}
                Err(_) if ends_file && is_cut_number(cursor.rest()) => self.is_cut = true,
                Err(error) => return Err(Error::at(place(self.line), error.cause)),
            }
            count += 1;
        }
        if before == 0 {
            self.start = (self.line, count);
        }
        if before + count > self.width {
            return Err(self.wrong_width());
        }
        if self.row.len() == self.width {
            self.take.push(&self.row).map_err(|cause| Error::at(place(self.start.0), cause))?;
            self.row.clear();
        }
        Ok(())
    }

    /// Judges an unfinished row at the end of the file.
    pub fn finish(self, reader: &mut Reader) -> Result<()> {
        if self.row.is_empty() && !self.is_cut {
            return Ok(());
        }
        // Several short lines must not pass for one row that is cut off.
        if self.row.len() > self.start.1 && !self.is_cut {
            return Err(self.wrong_width());
        }
        reader.warn(place(self.start.0), "the last frame is cut off, and was left out");
        Ok(())
    }

    fn wrong_width(&self) -> Error {
        let ((line, found), width) = (self.start, self.width);
        Error::at(place(line), format!("the frame has {found} numbers, but the joints have {width} channels"))
    }
}

fn place(line: usize) -> String {
    format!("line {line}")
}

/// Whether `rest` is only the start of a number, such as `-` or `1.5e`.
fn is_cut_number(rest: &str) -> bool {
    rest.len() < 32 && format!("{rest}0").parse::<f64>().is_ok() && rest.parse::<f64>().is_err()
}
