//! JSON, for every format that is written in it.

mod document;
mod parse;
mod value;

pub(crate) use parse::parse;
pub(crate) use value::Json;
