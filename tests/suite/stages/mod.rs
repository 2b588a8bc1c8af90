//! Each stage alone, against plain references and its own promises.

mod armature;
mod clips;
mod differential_ik;
mod kinematics;
mod layouts;
mod levels;
mod memory;
mod mush;
mod ranges;
mod shapes;
mod skin;
mod soft_mode;
mod steps;
mod tangents;
