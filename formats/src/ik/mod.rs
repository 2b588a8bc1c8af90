//! IK set-ups, which people edit, and sets of problems, which solvers are scored on.

mod fields;
mod problems;
mod read_setup;
mod write_setup;

pub(crate) use fields::check_format;
pub(crate) use problems::read as read_problems;
pub(crate) use read_setup::{Names, from_json as setup_from_json, only, read as read_setup};
pub use write_setup::{write_exact_ik_setup, write_ik_setup};
