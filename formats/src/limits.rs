//! The largest input that any reader accepts.

use std::cell::Cell;

use crate::{Error, Result};

/// Bytes in one file.
pub const FILE_BYTES: usize = 2 << 30;
/// Nodes in a scene, joints included. They may nest to any depth.
pub const NODES: usize = 250_000;
/// Vertices in a mesh.
pub const VERTICES: usize = 50_000_000;
/// Keys in a channel; for BVH, frames; for a take, rows.
pub const FRAMES: usize = 10_000_000;
/// Lines of a landmarks file.
pub const LANDMARKS: usize = 100_000;
/// Columns of weights in a take.
pub const COLUMNS: usize = 10_000;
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

/// The system is asked for room each time that a scene has grown by this much.
const PROBE_BYTES: usize = 64 << 20;
/// The room that is asked for, as a multiple of the scene so far: for its lists to double, and for its rig.
const HEADROOM: usize = 3;

/// The memory is never touched, so asking costs next to nothing. It is asked for in pieces, as a scene would.
fn can_allocate(bytes: usize) -> bool {
    let piece = |_| {
        let mut piece = Vec::<u8>::new();
        piece.try_reserve_exact(PROBE_BYTES).map(|()| std::hint::black_box(piece))
    };
    (0..bytes.div_ceil(PROBE_BYTES)).map(piece).collect::<std::result::Result<Vec<_>, _>>().is_ok()
}

/// The memory that a scene may still take. Without it a small file could describe gigabytes.
#[derive(Debug)]
pub(crate) struct Budget {
    left: Cell<usize>,
    spent: Cell<usize>,
}

impl Budget {
    pub fn new() -> Self {
        Self { left: ALLOWANCE_BYTES.into(), spent: 0.into() }
    }

    /// Raises the budget by what a file of this size is allowed to expand to.
    pub fn earn(&self, file_bytes: usize) {
        self.left.set(self.left().saturating_add(file_bytes.saturating_mul(EXPANSION)));
    }

    /// Call before allocating `count` values of `T`, where they may be far larger than their part of the file.
    ///
    /// An allocation that fails would abort the process, so this also fails once memory is about to run out.
    pub fn spend<T>(&self, count: usize, place: impl std::fmt::Display) -> Result<()> {
        let bytes = count.saturating_mul(size_of::<T>());
        self.left.set(self.left().checked_sub(bytes).ok_or_else(|| Self::exceeded(&place))?);
        let before = self.spent.replace(self.spent.get().saturating_add(bytes));
        if before / PROBE_BYTES != self.spent.get() / PROBE_BYTES
            && !can_allocate(self.spent.get().saturating_mul(HEADROOM))
        {
            return Err(Error::at(place, "there is not enough memory for the scene"));
        }
        Ok(())
    }

    /// What is left, in bytes.
    pub fn left(&self) -> usize {
        self.left.get()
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
