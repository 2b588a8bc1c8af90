//! Animation: keys in, a pose out.

mod check;
mod description;
mod sample;

pub use check::Layout;
pub use description::{Channel, Clip, Interpolation, Property, Target, Times};
pub(crate) use sample::Animated;
