//! One module per command.

pub mod author;
pub mod bake;
pub mod clip;
pub mod compile;
pub mod convert;
pub mod corrective;
pub mod decompose;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod drivers;
pub mod eval;
pub mod ik;
pub mod info;
pub mod level;
pub mod render;
pub mod simplex;
pub mod transfer;
pub mod view;
