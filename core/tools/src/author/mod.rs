//! Authoring shape combinations: from sculpts to a rig that hits every one.
//!
//! A scene stores each shape as *deltas*. A shape's *pose* is the slider values at its key, and its *sculpt* is
//! the whole mesh at that pose. Artists think in sculpts, so a change to one shape keeps the other sculpts as
//! they are, by solving for new deltas. A shape that a mesh does not have is not sculpted there yet,
//! and simply shows what the other shapes produce.
//!
//! Everything goes by name, so names must be unique. A function that fails leaves the scene as it was.

mod adopt;
mod check;
mod compatibility;
mod draft;
mod edit;
mod explain;
mod falloff;
mod fit;
mod gram;
mod groups;
mod infer;
mod items;
mod mirror;
mod posed;
mod poses;
mod rewire;
mod sculpts;
mod shape_at;
mod solve;
mod split;
mod tokens;

pub use adopt::adopt_shapes;
pub use check::{Finding, Severity, check};
pub use compatibility::check_compatible;
pub use edit::{NewController, add_controller, add_key, delete, rename, set_enabled, set_mode};
pub use explain::{Contribution, explain};
pub use falloff::{Falloff, add_falloff};
pub use fit::{Fit, fit};
pub use groups::{add_group, set_group};
pub use infer::infer;
pub use items::Kind;
pub use mirror::{Side, mirror};
pub use posed::set_posed_sculpt;
pub use sculpts::{Indistinct, Sculpt, extract, pose_of, set_sculpts};
pub use shape_at::find_or_add_shape;
pub use split::split;

/// The name with left and right exchanged, if it is of one side.
pub fn opposite_name(name: &str) -> Option<String> {
    (0..2).find_map(|side| tokens::mirrored(name, 0, side))
}
