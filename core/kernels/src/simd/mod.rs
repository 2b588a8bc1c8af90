//! The operations that kernels are written in, for each instruction set.
//!
//! Kernels are generic over [`Lanes`]. Everything that they call is `#[inline(always)]`, closures included, because
//! a function that is not inlined is compiled without the instruction set.

mod fixed;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod row;
pub(crate) mod strided;
pub(crate) mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use fixed::FixedRow;
pub(crate) use lanes::{Lanes, PREFETCH_DISTANCE, Xyz, each_group};
pub(crate) use row::ROW;
pub use row::{BLOCK, Row};
