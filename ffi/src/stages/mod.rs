//! Each stage alone, for hosts that chain them in a graph of their own.

mod armature;
mod drag;
#[cfg(feature = "tools")]
mod hand;
mod ik;
mod interpolator;
mod mush;
mod shapes;
mod simplex;
mod skeleton;
mod skin;

#[cfg(feature = "tools")]
pub use self::hand::*;
pub use self::{
    armature::*, drag::*, ik::*, interpolator::*, mush::*, shapes::*, simplex::*, skeleton::*, skin::*,
};
