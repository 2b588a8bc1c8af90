//! Authoring shape combinations: from sculpts to a rig that hits every one.
//!
//! A scene stores each shape as *deltas*. A shape's *pose* is the slider values at its key, and its *sculpt* is
//! the whole mesh at that pose. Artists think in sculpts, so a change to one shape keeps the other sculpts as
//! they are, by solving for new deltas. A shape that no mesh has is not sculpted yet,
//! and simply shows what the other shapes produce.
//!
//! Everything goes by name, so names must be unique. A function that fails leaves the scene as it was.

mod add;
mod adopt;
mod check;
pub(crate) mod combinations;
mod compatibility;
mod draft;
mod edit;
mod explain;
mod facs;
mod falloff;
mod fit;
mod follow;
mod gram;
mod groups;
mod intake;
mod items;
mod meshes;
mod mirror;
mod neutral;
mod posed;
mod poses;
mod readings;
mod resculpt;
mod rewire;
mod sculpts;
mod shape_at;
mod solve;
mod split;
mod tokens;

pub use add::{add_shapes, infer};
pub use adopt::{adopt_as_sliders, adopt_shapes};
pub use check::{Finding, Severity, check};
pub use compatibility::{check_compatible, check_space};
pub use edit::{NewController, add_controller, add_key, delete, rename, set_enabled, set_mode};
pub use explain::{Contribution, explain};
pub use falloff::{Falloff, add_falloff};
pub use fit::{Fit, fit};
pub use groups::{add_group, set_group};
pub use intake::{Intake, Taken};
pub use items::{Kind, names};
pub use meshes::face_meshes;
pub use mirror::{Mirrored, Side, mirror, mirror_face};
pub use neutral::set_neutral;
pub use posed::{sculpt_made_at, set_posed_sculpt};
pub use resculpt::{Sculpted, Sculpting, sculpt};
pub(crate) use sculpts::poses_of_all;
pub use sculpts::{Indistinct, Sculpt, extract, pose_of, set_sculpts};
pub use shape_at::find_or_add_shape;
pub use split::split;
