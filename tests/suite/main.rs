//! Suites that cross crates.

mod author;
mod body;
mod correctives;
mod drivers;
mod expected;
mod face;
mod formats;
mod hand;
mod ik;
mod join;
mod play;
mod prepare;
mod released;
mod retarget;
mod rig_file;
mod ship;
mod stages;
mod transfer;
