//! Suites that cross crates.

mod expected;
mod ik;
mod stages;
