//! What the text formats share: one decoder, and one way to read words and numbers.

mod cursor;
mod decode;
mod number;
mod row;

pub(crate) use cursor::{Cursor, is_stray_space};
pub(crate) use decode::decode;
pub(crate) use number::explain_number;
pub(crate) use row::RowParser;
