//! Authoring shape combinations, on a scene.

mod edit;
mod inspect;
mod sculpts;
mod sides;

use std::mem::MaybeUninit;

pub use self::{edit::*, inspect::*, sculpts::*, sides::*};
use crate::blob::{self, myo_blob};
use crate::status::Result;

/// A host that passed null does not want it.
fn report(slot: Option<&mut MaybeUninit<myo_blob>>, value: &impl serde::Serialize) -> Result<()> {
    slot.map_or(Ok(()), |slot| blob::fill(slot, |out| Ok(serde_json::to_writer(out, value)?)))
}
