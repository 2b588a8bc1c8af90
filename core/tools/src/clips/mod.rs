//! Sets of clips for an engine: adding takes in a batch, naming clips, and editing them.

mod edit;
mod frames;
mod looping;
mod mirror;
mod names;
mod takes;
mod travel;
mod trim;

pub use edit::{Edit, Travel, edit};
pub(crate) use names::unused_name;
pub use names::{make_names_unique, name_clip};
pub use takes::{Batch, Limits, Take, TakeReport, add, fit};
