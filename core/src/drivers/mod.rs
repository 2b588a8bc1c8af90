//! What a pose drives besides itself.
//!
//! ```text
//! joints ─▶ interpolators ─▶ sliders ─▶ simplex ─▶ shapes
//!    │            └─────────────┴──────────┴─────────┴─▶ drives ─▶ joints, named outputs
//!    └─▶ twist joints
//! ```
//!
//! Joints are read as IK left them, before any is driven, so there are no cycles and the order of a list is free.

mod description;
mod interpolator;
mod joint;
mod offsets;
mod reader;
mod twist;

pub use description::{Drive, Drivers, Offset};
pub use interpolator::{Example, Interpolator, Measure, Rbf, RbfScratch};
pub use joint::Input;
pub(crate) use joint::Reading;
pub(crate) use offsets::{Offsets, Sum};
pub use reader::{Part, PoseReader, relative_rotation};
pub use twist::Twist;
pub(crate) use twist::Twister;
