//! Reads words and numbers from a text.

use std::fmt::Display;

use super::number;
use crate::error::quote;
use crate::{Error, Result};

/// A position in a text, whose lines may end in LF, CRLF or CR.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
}

/// Besides spaces and tabs, the padding and end-of-file marks that old programs leave.
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0B | 0x0C | 0x1A)
}

/// A no-break space from a web page, a wide one from an East Asian keyboard, or the byte-order mark of a
/// file that was joined on.
fn is_stray_space(c: char) -> bool {
    matches!(c, '\u{A0}' | '\u{3000}' | '\u{FEFF}')
}

/// The length of the blank that `bytes` start with, or 0.
#[inline]
fn blank_length(bytes: &[u8]) -> usize {
    match bytes {
        [byte @ ..0x80, ..] => is_blank(*byte).into(),
        _ => {
            let first = bytes[..bytes.len().min(3)]
                .utf8_chunks()
                .next()
                .and_then(|chunk| chunk.valid().chars().next());
            first.filter(|&c| is_stray_space(c)).map_or(0, char::len_utf8)
        }
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.trim_end_matches('\0'), offset: 0 }
    }

    /// All that has not been read.
    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    #[inline]
    fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.offset += bytes;
    }

    /// Counts line ends from the start of the text, so do not call it for every line.
    pub fn line_number(&self) -> usize {
        let before = &self.text.as_bytes()[..self.offset];
        let ends = before.iter().filter(|&&byte| is_line_end(byte)).count();
        1 + ends - before.windows(2).filter(|pair| pair == b"\r\n").count()
    }

    /// The line, for a message. It is counted only if the message is shown.
    pub fn place(&self) -> impl Display + use<'a> {
        let cursor = *self;
        std::fmt::from_fn(move |formatter| write!(formatter, "line {}", cursor.line_number()))
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(self.place(), cause)
    }

    /// An error for finding the next word, or the end, in place of `wanted`.
    pub fn unexpected(mut self, wanted: &str) -> Error {
        match self.skip_space() {
            Some(_) => self.error(format!("expected {wanted}, found {}", quote({ self }.word()))),
            None => self.error(format!("expected {wanted}, but the file ends")),
        }
    }

    /// Skips blanks, and returns the next byte unless it ends the line.
    #[inline]
    pub fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            match blank_length(self.bytes()) {
                0 => return self.bytes().first().copied().filter(|&byte| !is_line_end(byte)),
                length => self.offset += length,
            }
        }
    }

    /// Skips blanks and line ends, and returns the next byte.
    #[inline]
    pub fn skip_space(&mut self) -> Option<u8> {
        loop {
            if let Some(byte) = self.skip_blanks() {
                return Some(byte);
            }
            self.bytes().first()?;
            self.offset += 1;
        }
    }

    /// Like [`Self::skip_space`], also passing comments from `#` to the end of their line.
    pub fn skip_space_and_comments(&mut self) -> Option<u8> {
        loop {
            match self.skip_space()? {
                b'#' => self.line(),
                byte => return Some(byte),
            };
        }
    }

    /// Reads up to the first byte that passes `stop`, which must be ASCII, or to the end of the line.
    pub fn until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let (rest, bytes) = (self.rest(), self.bytes());
        let length = bytes.iter().position(|&byte| is_line_end(byte) || stop(byte)).unwrap_or(bytes.len());
        self.offset += length;
        &rest[..length]
    }

    /// The rest of the line, trimmed.
    pub fn line(&mut self) -> &'a str {
        self.until(|_| false).trim_matches(|c: char| c.is_whitespace() || c == '\x1A' || is_stray_space(c))
    }

    /// The next word on this line; empty if there is none.
    pub fn word(&mut self) -> &'a str {
        self.word_before(b"")
    }

    /// Likewise, but also ending at any of `marks`, which are ASCII.
    pub fn word_before(&mut self, marks: &[u8]) -> &'a str {
        self.skip_blanks();
        let start = self.offset;
        while !ends_word(self.bytes()) && !marks.contains(&self.bytes()[0]) {
            self.offset += 1;
        }
        &self.text[start..self.offset]
    }

    /// Reads `keyword`, in upper or lower case and after any space, if it comes next.
    pub fn eat(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        ahead.skip_space();
        let (found, after) = ahead.bytes().split_at_checked(keyword.len()).unwrap_or_default();
        let runs_on = found
            .last()
            .zip(after.first())
            .is_some_and(|(a, b)| a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
        let matches = found.eq_ignore_ascii_case(keyword.as_bytes()) && !runs_on;
        if matches {
            self.offset = ahead.offset + keyword.len();
        }
        matches
    }

    pub fn expect(&mut self, keyword: &str) -> Result<()> {
        if self.eat(keyword) { Ok(()) } else { Err(self.unexpected(&quote(keyword))) }
    }

    /// The number that comes next on this line. A brace or a comment may follow it directly.
    #[inline]
    pub fn number(&mut self) -> Result<f64> {
        self.skip_blanks();
        let bytes = self.bytes();
        match number::parse_prefix(bytes) {
            Some((number, length))
                if ends_word(&bytes[length..])
                    || matches!(bytes[length..], [b'}' | b'\\', ..])
                    // But `1.#INF` is how old Windows programs print infinity.
                    || (bytes[length] == b'#' && bytes[length - 1] != b'.') =>
            {
                self.offset += length;
                Ok(number)
            }
            _ => Err(self.not_a_number()),
        }
    }

    #[cold]
    fn not_a_number(&self) -> Error {
        self.error(number::explain_number({ *self }.word()))
    }

    /// A whole number from 0 up, however it is written.
    pub fn count(&mut self, what: &str) -> Result<usize> {
        match self.number()? {
            number if number >= 0.0 && number.fract() == 0.0 => Ok(number as usize),
            number => Err(self.error(format!("{what} must be a whole number from 0 up, not {number}"))),
        }
    }
}

#[inline]
fn ends_word(bytes: &[u8]) -> bool {
    bytes.first().is_none_or(|&byte| is_line_end(byte)) || blank_length(bytes) > 0
}
