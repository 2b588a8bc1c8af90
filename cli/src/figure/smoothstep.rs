//! The easing that shapes the figure and its motion.

/// Rises smoothly from 0 to 1 as `x` goes from `from` to `to`.
pub fn ease(from: f64, to: f64, x: f64) -> f64 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
