//! What tracking carries from one frame to the next.

use crate::error::{Error, Result};
use crate::skeleton::{Skeleton, Transform};

/// The previous frame of [`Mode::Tracking`](super::Mode::Tracking). It is an input like any other, so a solve stays a
/// pure function. The default is empty, as before the first frame.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct History {
    /// The previous frame's local transforms after IK. If it is empty, the next frame is solved cold.
    pub result: Vec<Transform>,
    /// The same before IK, so that animation passes through without lag. If it is empty, the input is taken not to
    /// have changed.
    pub input: Vec<Transform>,
    /// The previous frame's [`Outcome::residual`](super::Outcome::residual), so that catching up with a goal is not
    /// taken for fast motion.
    pub residual: f64,
}

impl History {
    /// Whether it holds no frame.
    pub fn is_empty(&self) -> bool {
        self.result.is_empty()
    }

    /// Replaces the frame that it holds. Allocates the first time only.
    pub fn record(&mut self, input: &[Transform], result: &[Transform], residual: f64) {
        input.clone_into(&mut self.input);
        result.clone_into(&mut self.result);
        self.residual = residual;
    }

    pub(super) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        if !(self.residual >= 0.0 && self.residual.is_finite()) {
            return Err(Error::new("the previous residual", "must be 0 or more"));
        }
        skeleton.check_pose(&self.result).map_err(|error| error.within("the previous pose"))?;
        if !self.input.is_empty() {
            skeleton.check_pose(&self.input).map_err(|error| error.within("the previous input"))?;
        }
        Ok(())
    }
}
