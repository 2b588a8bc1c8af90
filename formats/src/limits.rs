//! The largest input that any reader accepts.

use crate::{Error, Result};

/// Bytes in one file.
pub const FILE_BYTES: usize = 2 << 30;
/// Nodes in a scene, joints included. They may nest to any depth.
pub const NODES: usize = 250_000;
/// Vertices in a mesh.
pub const VERTICES: usize = 50_000_000;
/// Keys in a channel; for BVH, frames.
pub const FRAMES: usize = 10_000_000;
/// Values in a JSON document.
pub const JSON_VALUES: usize = 5_000_000;
/// Objects among those values. Each takes several times the memory of any other.
pub const JSON_OBJECTS: usize = 1_000_000;
/// Lists and objects inside each other in a JSON document.
pub const JSON_DEPTH: usize = 127;
/// Bytes that a scene may take beyond [`EXPANSION`] times the size of its files.
pub const ALLOWANCE_BYTES: usize = 128 << 20;
/// How much a file may grow in memory through compression, instancing and shared data.
pub const EXPANSION: usize = 128;

pub(crate) fn check(what: &str, count: usize, limit: usize) -> std::result::Result<(), String> {
    if count > limit { Err(format!("more than {limit} {what}, which is the limit")) } else { Ok(()) }
}

/// The memory that a scene may still take. Without it a small file could describe gigabytes.
#[derive(Debug)]
pub(crate) struct Budget(std::cell::Cell<usize>);

impl Budget {
    pub fn new() -> Self {
        Self(ALLOWANCE_BYTES.into())
    }

    /// Raises the budget by what a file of this size is allowed to expand to.
    pub fn earn(&self, file_bytes: usize) {
        self.0.set(self.0.get().saturating_add(file_bytes.saturating_mul(EXPANSION)));
    }

    /// Call before allocating `count` values of `T`, where the file's size does not bound `count`.
    pub fn spend<T>(&self, count: usize, place: impl std::fmt::Display) -> Result<()> {
        let left = self.left().checked_sub(count.saturating_mul(size_of::<T>()));
        self.0.set(left.ok_or_else(|| Self::exceeded(place))?);
        Ok(())
    }

    /// What is left, in bytes.
    pub fn left(&self) -> usize {
        self.0.get()
    }

    pub fn exceeded(place: impl std::fmt::Display) -> Error {
        let allowance = ALLOWANCE_BYTES >> 20;
        Error::at(
            place,
            format!(
                "the scene would pass the limit of {allowance} MiB plus {EXPANSION} times its files' size"
            ),
        )
    }
}
