//! What the text formats share: one decoder, and one way to read words and numbers.

mod cursor;
mod decode;
mod number;

pub(crate) use cursor::Cursor;
pub(crate) use decode::decode;
pub(crate) use number::parse_prefix;
