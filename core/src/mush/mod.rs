//! Delta mush: smooths a deformed mesh, and puts back the detail that the same smoothing takes from the
//! undeformed one.
//!
//! After Mancewicz, Derksen, Rijpkema and Wilson, "Delta mush: smoothing deformations while preserving detail",
//! 2014. The frames that carry the detail stretch with the surface here, so that a scaled limb keeps its shape.

mod description;
mod musher;
mod topology;

pub use description::Mush;
pub use musher::{Musher, Options, Scratch};
