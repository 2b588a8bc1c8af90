//! Seeded geometry.

use fastrand::Rng;
use myoform_core::math::{Quat, Vec3};

/// Uniform between `low` and `high`.
pub fn between(rng: &mut Rng, low: f64, high: f64) -> f64 {
    low + (high - low) * rng.f64()
}

/// Uniform in the cube from `-extent` to `extent`.
pub fn vector(rng: &mut Rng, extent: f64) -> Vec3 {
    Vec3::from_fn(|_, _| between(rng, -extent, extent))
}

/// Uniform on the unit sphere.
pub fn direction(rng: &mut Rng) -> Vec3 {
    let (height, (sin, cos)) = (between(rng, -1.0, 1.0), between(rng, 0.0, std::f64::consts::TAU).sin_cos());
    let radius = (1.0 - height * height).sqrt();
    Vec3::new(radius * cos, radius * sin, height)
}

/// About any axis, by up to `degrees`.
pub fn rotation(rng: &mut Rng, degrees: f64) -> Quat {
    Quat::from_scaled_axis(direction(rng) * between(rng, 0.0, degrees.to_radians()))
}
