//! The combination solver: slider values in, shape weights out.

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

/// The tolerance of Blur's solver, which results must follow.
const EPSILON: f64 = 1e-6;
