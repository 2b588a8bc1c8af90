//! Suites that cross crates.

mod expected;
mod ik;
mod rig_file;
mod stages;
