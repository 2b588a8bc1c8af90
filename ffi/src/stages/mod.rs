//! Each stage alone, for hosts that chain them in a graph of their own.

mod armature;
mod drag;
mod hand;
mod ik;
mod mush;
mod shapes;
mod simplex;
mod skeleton;
mod skin;
mod spares;

pub use self::{armature::*, drag::*, hand::*, ik::*, mush::*, shapes::*, simplex::*, skeleton::*, skin::*};
