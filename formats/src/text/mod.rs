//! What the text formats share: one decoder, and one way to read words and numbers.

mod cursor;
mod decode;
mod number;
mod pieces;
mod row;

pub(crate) use cursor::Cursor;
pub(crate) use decode::{Decoded, decode};
pub(crate) use number::explain_number;
pub(crate) use pieces::Pieces;
pub(crate) use row::RowParser;
