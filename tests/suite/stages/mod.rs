//! Each stage alone, against plain references and its own promises.

mod clips;
mod differential_ik;
mod kinematics;
mod levels;
mod memory;
mod mush;
mod ranges;
mod shapes;
mod skin;
mod soft_mode;
mod steps;
