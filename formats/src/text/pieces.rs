//! A file read a few whole lines at a time.

use std::io::{self, Read};

/// The usual size of a piece. A larger one takes fewer system calls, but no longer stays in the processor's cache.
const PIECE_BYTES: usize = 1 << 18;

pub(crate) struct Pieces<R> {
    content: R,
    /// The current piece, and then the start of a line that it leaves to the next.
    buffer: Vec<u8>,
    length: usize,
    is_last: bool,
}

impl<R: Read> Pieces<R> {
    /// Starts with an empty piece.
    pub fn new(content: R) -> Self {
        Self { content, buffer: Vec::new(), length: 0, is_last: false }
    }

    pub fn current(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// Whether the current piece reaches the end of the file.
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// Replaces the current piece with the lines that follow it.
    pub fn advance(&mut self) -> io::Result<()> {
        self.buffer.drain(..self.length);
        self.length = 0;
        self.grow()
    }

    /// Adds lines to the current piece, about doubling it.
    pub fn grow(&mut self) -> io::Result<()> {
        let wanted = self.buffer.len().max(PIECE_BYTES);
        self.buffer.try_reserve(wanted)?;
        self.is_last = self.content.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? < wanted;
        self.length = if self.is_last { self.buffer.len() } else { whole_lines(&self.buffer) };
        Ok(())
    }
}

/// The length of the lines that are known to be whole. A CR at the very end is not, because an LF may follow.
fn whole_lines(bytes: &[u8]) -> usize {
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    bytes.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |end| end + 1)
}
