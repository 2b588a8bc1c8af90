//! Inverse kinematics: turns joints until handles reach their goals.

mod chains;
mod dense;
mod differential;
mod step;

use serde::{Deserialize, Serialize};

pub use differential::{Outcome, Scratch, Solver};

/// Which nodes can be sent to a goal, and how.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The nodes that take goals. A solve gets one optional goal for each, in this order.
    pub handles: Vec<usize>,
    /// How each step is found.
    pub method: Method,
    /// Tikhonov's damping, as a fraction of the longest chain's length. The pseudo-inverse has none.
    pub damping: f64,
}

impl Default for Setup {
    fn default() -> Self {
        Self { handles: Vec::new(), method: Method::default(), damping: 0.01 }
    }
}

/// How a step `Δθ` is found from the Jacobian `J` and the handles' errors `e`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Method {
    /// `(JᵀJ + αI) Δθ = Jᵀe`: one equation for each angle.
    Tikhonov,
    /// `Δθ = J⁺e`, with singular values near zero left out.
    PseudoInverse,
    /// `Δθ = Jᵀ(JJᵀ + αI)⁻¹e`: Tikhonov's step from three equations for each handle.
    #[default]
    Kernel,
}
