//! Suites that cross crates.

mod expected;
mod formats;
mod ik;
mod rig_file;
mod stages;
