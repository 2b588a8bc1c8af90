//! A scene: a description to load, build, read and save.

#[cfg(feature = "tools")]
mod bake;
#[cfg(feature = "tools")]
mod clips;
#[cfg(feature = "tools")]
mod decompose;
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

#[cfg(feature = "tools")]
pub use self::{
    bake::*, clips::*, decompose::*, proposal::*, retarget::*, save::*, shading::*, take::*, tangents::*,
    transfer::*,
};
pub use self::{files::*, handle::*, json::*, names::*};
