//! The SIMD loops of Myoform, and the choice of instruction set at run time.
//!
//! This is the lowest layer. It knows arrays of numbers only: checking a description and turning it into those arrays
//! is the job of `myoform-core`. Every entry point is an ordinary function that is not generic, so the loops are
//! compiled once, here, and an edit in another crate never rebuilds them.
//!
//! Entry points panic if their buffers do not match. Their callers check what users give them first.

mod array;
mod batch;
mod buffer;
mod dispatch;
pub mod mush;
pub mod pose;
pub mod qp;
pub mod shapes;
mod simd;
pub mod skin;
mod sweep;

pub use array::Array;
pub use buffer::{Buffer, Staging, Vertices};
pub use dispatch::{Executor, InstructionSet, Token, share};
pub use simd::{BLOCK, Row};
pub use sweep::{MIN_VERTICES_FOR_THREADS, PIECE, pass_through};
