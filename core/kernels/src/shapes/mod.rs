//! Sparse blendshapes: `p' = p + Σ wᵢ Δᵢ`.

mod deltas;
mod sum;

pub use sum::{PackedTarget, add};
