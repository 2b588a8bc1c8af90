//! Simplex definitions: the JSON of Blur Studio's Simplex.

mod fields;
mod older;
mod positional;
mod read;
pub(crate) mod write;

pub(crate) use read::{from_json, read, read_rows};
