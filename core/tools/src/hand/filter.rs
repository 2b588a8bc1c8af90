//! The 1€ filter: Casiez, Roussel and Vogel, 2012. It smooths what is slow, and lets what is fast through.

use std::f64::consts::TAU;

use myoform_core::error::{Error, Result};
use myoform_core::math::Vec3;

use super::landmarks::Landmarks;

/// The cutoff in hertz for a landmark at rest. Less removes more jitter, and lags more.
const MIN_CUTOFF: f64 = 1.0;
/// The hertz that are added for a speed of one palm length a second. More lags less in fast motion, and jitters more.
const CUTOFF_PER_SPEED: f64 = 3.0;
/// The cutoff for the estimate of that speed. More reacts sooner, and takes more noise for motion.
const SPEED_CUTOFF: f64 = 1.5;

/// Steadies one hand's landmarks from frame to frame.
#[derive(Debug, Clone, Default)]
pub struct Filter(Option<State>);

#[derive(Debug, Clone)]
struct State {
    time: f64,
    smooth: Landmarks,
    velocities: [Vec3; 21],
}

impl Filter {
    /// The landmarks seen at `time`, in seconds, steadied and measured from the wrist. It starts afresh when the
    /// side changes or the time does not rise. After an error it is as it was.
    pub fn smooth(&mut self, landmarks: &Landmarks, time: f64) -> Result<Landmarks> {
        if !time.is_finite() {
            return Err(Error::new("time", "is not finite"));
        }
        let palm = landmarks.palm()?;
        let seen = Landmarks { points: landmarks.points.map(|point| point - palm.wrist), ..*landmarks };
        let continues = |state: &&mut State| state.smooth.side == seen.side && time - state.time > 1e-6;
        let Some(state) = self.0.as_mut().filter(continues) else {
            return Ok(self.0.insert(State { time, smooth: seen, velocities: [Vec3::zeros(); 21] }).smooth);
        };
        let interval = time - std::mem::replace(&mut state.time, time);
        let alpha = |cutoff: f64| 1.0 - (-TAU * cutoff * interval).exp();
        for ((point, velocity), seen) in
            state.smooth.points.iter_mut().zip(&mut state.velocities).zip(seen.points)
        {
            *velocity = velocity.lerp(&((seen - *point) / interval), alpha(SPEED_CUTOFF));
            *point = point.lerp(&seen, alpha(MIN_CUTOFF + CUTOFF_PER_SPEED * velocity.norm() / palm.size));
        }
        Ok(state.smooth)
    }
}
