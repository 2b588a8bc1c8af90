//! Authoring shape combinations, on a scene.

mod edit;
mod inspect;
mod sculpts;
mod sides;

pub use self::{edit::*, inspect::*, sculpts::*, sides::*};
