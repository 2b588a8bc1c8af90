//! Suites that cross crates.

mod author;
mod expected;
mod formats;
mod ik;
mod rig_file;
mod stages;
