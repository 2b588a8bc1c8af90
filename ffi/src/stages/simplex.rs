use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use myoform_core::simplex::{Mode, Scratch, Solver};

use crate::args::{array, array_mut, choose, given, hand_over};
use crate::blob::{c_text, lines};
use crate::scene::read_simplex;
use crate::spares::Spares;
use crate::status::{destroy, guard, invalid, myo_status};

/// One of MYO_SOLVE_*: how plain `min` combos are solved.
pub type myo_solve_mode = u32;
/// As the definition says.
pub const MYO_SOLVE_AS_STORED: myo_solve_mode = 0;
/// The smallest slider.
pub const MYO_SOLVE_EXACT: myo_solve_mode = 1;
/// Blur's smoothing.
pub const MYO_SOLVE_SMOOTH: myo_solve_mode = 2;
/// No corners, with any number of sliders.
pub const MYO_SOLVE_SOFT: myo_solve_mode = 3;
pub(crate) const MODES: [Option<Mode>; 4] = [None, Some(Mode::Exact), Some(Mode::Smooth), Some(Mode::Soft)];

/// The combination solver alone: sliders in, shape weights out. For their names, give the same JSON to a scene.
pub struct myo_simplex {
    solver: Solver,
    warnings: CString,
    spares: Spares<Scratch>,
}

/// Compiles a simplex definition.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_simplex_create(
    json: *const c_char,
    mode: myo_solve_mode,
    simplex: Option<&mut MaybeUninit<*mut myo_simplex>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `json` is a simplex definition that ends in NUL, and the solver keeps no pointer into it.
        let (slot, mut loaded) = (given(simplex, "simplex")?, unsafe { read_simplex(json) }?);
        loaded.content.mode = choose(mode, &MODES, "mode")?.unwrap_or(loaded.content.mode);
        let solver = Solver::new(&loaded.content)?;
        let warnings = c_text(&(lines(&loaded.warnings) + &lines(solver.warnings())));
        hand_over(slot, myo_simplex { spares: Spares::new(solver.scratch()), warnings, solver })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_simplex_destroy(simplex: Option<Box<myo_simplex>>) {
    destroy(simplex);
}

/// The numbers of inputs and outputs. The first output is the rest shape.
#[unsafe(no_mangle)]
pub extern "C" fn myo_simplex_get_counts(
    simplex: Option<&myo_simplex>,
    slider_count: Option<&mut MaybeUninit<usize>>,
    shape_count: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        let solver = &given(simplex, "simplex")?.solver;
        let (sliders, shapes) = (given(slider_count, "slider_count")?, given(shape_count, "shape_count")?);
        sliders.write(solver.slider_count());
        shapes.write(solver.shape_count());
        Ok(())
    })
}

/// Warnings about a definition that solves, but probably not as its author meant: one line each, or "". The text
/// lasts as long as `simplex`.
#[unsafe(no_mangle)]
pub extern "C" fn myo_simplex_get_warnings(
    simplex: Option<&myo_simplex>,
    text: Option<&mut MaybeUninit<*const c_char>>,
) -> myo_status {
    guard(|| {
        given(text, "text")?.write(given(simplex, "simplex")?.warnings.as_ptr());
        Ok(())
    })
}

/// Turns a value for every slider into a weight for every shape. The two arrays must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_simplex_solve(
    simplex: Option<&myo_simplex>,
    sliders: *const f64,
    slider_count: usize,
    weights: *mut f64,
    shape_count: usize,
) -> myo_status {
    guard(|| {
        let myo_simplex { solver, spares, .. } = given(simplex, "simplex")?;
        if sliders < weights.wrapping_add(shape_count)
            && weights.cast_const() < sliders.wrapping_add(slider_count)
        {
            return Err(invalid("weights", "they overlap the sliders"));
        }
        // SAFETY: each array has its count, and they were just shown not to overlap, so the mutable borrow is
        // exclusive.
        let (sliders, weights) = unsafe {
            (array(sliders, slider_count, "sliders")?, array_mut(weights, shape_count, "weights")?)
        };
        Ok(spares.with(|| solver.scratch(), |scratch| solver.solve(sliders, weights, scratch))?)
    })
}
