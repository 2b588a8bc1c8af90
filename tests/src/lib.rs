//! What the tests and the benchmark share.

use myoform_core::Backend;
use myoform_kernels::InstructionSet;

pub mod data;
pub mod exercise;
pub mod format_1;
pub mod generate;
pub mod random;
pub mod reference;

/// One single-threaded backend for each instruction set that this processor has.
pub fn backends() -> impl Iterator<Item = Backend> {
    InstructionSet::available().map(|set| Backend::default().forcing(set).expect("the set is available"))
}
