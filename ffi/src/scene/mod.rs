//! A scene: a description to load, build, read and save.

mod files;
mod handle;
mod json;
mod names;
#[cfg(feature = "tools")]
mod proposal;
#[cfg(feature = "tools")]
mod retarget;
#[cfg(feature = "tools")]
mod save;
#[cfg(feature = "tools")]
mod shading;
#[cfg(feature = "tools")]
mod take;
#[cfg(feature = "tools")]
mod tangents;
#[cfg(feature = "tools")]
mod transfer;

pub use self::{files::*, handle::*, json::*, names::*};
#[cfg(feature = "tools")]
pub use self::{proposal::*, retarget::*, save::*, shading::*, take::*, tangents::*, transfer::*};
