//! What the tests and the benchmark share.

pub mod data;
pub mod random;
pub mod reference;
