//! The combination solver, which turns slider values into shape weights.
//!
//! It evaluates the definitions of Blur Studio's Simplex. Each slider, combo and traversal gets a value from the
//! sliders, and its progression turns that value into the weights of its shapes. `docs/simplex.md` has the formulas.

mod combine;
mod compile;
mod definition;
mod floaters;
mod progression;
mod reduce;
mod solver;

pub use definition::{
    Combine, Combo, Controller, Definition, EditorFields, Interpolation, Mode, NamedShape, Progression,
    Slider, Traversal,
};
pub use solver::{Scratch, Solver};

/// Values this close count as equal. It must stay the tolerance of Blur's solver, so that results agree.
const EPSILON: f64 = 1e-6;
