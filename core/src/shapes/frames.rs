//! Compresses a vertex animation into a few shapes with animated weights.
//!
//! It is a greedy low-rank approximation, by Gram-Schmidt with pivoting: the residual of the frame with the largest
//! vertex error becomes the next shape, and its projection is subtracted from every frame.

use crate::error::{Error, Result, check_finite};
use crate::math::widen;

/// A shape, and its animation.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AnimatedShape {
    /// For each vertex.
    pub deltas: Vec<[f32; 3]>,
    /// For each frame.
    pub weights: Vec<f64>,
}

/// Finds at most `max_shapes` shapes whose weighted sum is within `tolerance` of every delta, frame after frame.
///
/// There are never more shapes than frames.
pub fn from_frames(
    deltas: &[[f32; 3]],
    frame_count: usize,
    tolerance: f64,
    max_shapes: usize,
) -> Result<Vec<AnimatedShape>> {
    check_finite("delta", deltas.as_flattened(), 3)?;
    if !(0.0..f64::INFINITY).contains(&tolerance) {
        return Err(Error::new("tolerance", "it must be finite, and 0 or more"));
    }
    if !deltas.len().is_multiple_of(frame_count) {
        return Err(Error::new("deltas", format!("{} do not make {frame_count} frames", deltas.len())));
    }
    let (mut residuals, mut found) = (deltas.to_vec(), Vec::new());
    while found.len() < max_shapes.min(frame_count) {
        let errors = residuals.iter().map(|delta| widen(delta).norm()).enumerate();
        let worst = errors.filter(|&(_, error)| error > tolerance).max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((worst, _)) = worst else { break };
        let vertex_count = deltas.len() / frame_count;
        let shape = residuals[worst - worst % vertex_count..][..vertex_count].to_vec();
        let along = |frame: &[[f32; 3]]| -> f64 {
            frame.iter().zip(&shape).map(|(a, b)| widen(a).dot(&widen(b))).sum()
        };
        let square = along(&shape);
        let take_out = |frame: &mut [[f32; 3]]| {
            let weight = along(frame) / square;
            for (residual, delta) in frame.iter_mut().zip(&shape) {
                *residual = (widen(residual) - widen(delta) * weight).cast().into();
            }
            weight
        };
        let weights = residuals.chunks_mut(vertex_count).map(take_out).collect();
        found.push(AnimatedShape { deltas: shape, weights });
    }
    Ok(found)
}
