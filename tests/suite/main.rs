//! Suites that cross crates.

mod expected;
mod stages;
