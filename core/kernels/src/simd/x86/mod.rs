//! The operations for x86-64.

mod avx2;
mod avx512;
mod memory;
