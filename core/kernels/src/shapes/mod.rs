//! Sparse blendshapes: `p' = p + Σ wᵢ Δᵢ`.

mod deltas;
mod sum;

pub use deltas::TILE;
pub use sum::{PackedTarget, add, touches};
