//! Authoring shape combinations, on a scene.

mod edit;
mod inspect;
mod sculpts;
mod shape_at;
mod sides;
mod upkeep;

pub use self::{edit::*, inspect::*, sculpts::*, shape_at::*, sides::*, upkeep::*};
