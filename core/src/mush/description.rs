//! The description of a delta mush.

use crate::error::{Error, Result, check_count, check_finite};

/// How much a mesh is smoothed, and where.
#[derive(Debug, Clone, PartialEq)]
pub struct Mush {
    /// The number of smoothing passes, each of which spreads one edge further. At most [`Self::MAX_ITERATIONS`].
    pub iterations: u32,
    /// How far an iteration moves a vertex towards the mean of its neighbours, from 0 to 1.
    pub strength: f32,
    /// A weight for each vertex: 0 leaves it exactly as it is, and 1 gives the whole effect. Empty means 1 everywhere.
    pub mask: Vec<f32>,
}

impl Default for Mush {
    fn default() -> Self {
        Self { iterations: 10, strength: 0.5, mask: Vec::new() }
    }
}

impl Mush {
    /// Bounds the time that a file can ask for.
    pub const MAX_ITERATIONS: u32 = 200;

    /// Checks it against a mesh of `vertex_count`.
    pub fn check(&self, vertex_count: usize) -> Result<()> {
        if self.iterations > Self::MAX_ITERATIONS {
            let cause = format!("{} iterations; the limit is {}", self.iterations, Self::MAX_ITERATIONS);
            return Err(Error::new("mush", cause));
        }
        if !(0.0..=1.0).contains(&self.strength) {
            return Err(Error::new("mush", format!("its strength is {}, not from 0 to 1", self.strength)));
        }
        if !self.mask.is_empty() {
            check_count("vertices of the mush's mask", self.mask.len(), vertex_count)?;
        }
        check_finite("mush mask of vertex", &self.mask, 1)
    }
}
