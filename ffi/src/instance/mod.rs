//! One character: its pose, its working memory and its last results.

mod evaluate;
mod handle;
mod pose;
#[cfg(test)]
mod tests;

pub use self::{evaluate::*, handle::*, pose::*};
