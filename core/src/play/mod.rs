//! Poses for a game: clips that are compiled to floats, blended, and turned into matrices in the character's own space.
//!
//! A [`Player`] is a scene's skeleton and skins, and an [`Animation`] is a clip compiled for it. Nothing is kept from
//! frame to frame: [`Player::pose`] takes each [`Layer`]'s time, and [`advance`] moves those times on.

mod advance;
mod aim;
mod animation;
mod binding;
mod compile;
mod extract;
mod layer;
mod likeness;
mod plain;
mod player;
mod posed;
mod reduce;
mod root;
mod timeline;

pub use advance::advance;
pub use aim::{Look, Reach};
pub use animation::Animation;
pub use compile::{Options, Reference};
pub use layer::{Blend, Layer, Mask};
pub use player::Player;
pub use posed::{Palette, Posed, Scratch};
pub use root::{Motion, RootMotion};
