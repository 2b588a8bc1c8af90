//! The compiled solver, and one solve.

use std::ops::Range;

use super::combine::{Term, combine, greater, lesser, side};
use super::floaters::{Space, Walk};
use super::progression::{Curve, Deferred, Sums};
use super::{Combine, Mode};
use crate::error::{Error, Result, check_count, check_finite};

/// A [`Definition`](super::Definition), compiled.
///
/// Each combo, floater space and traversal is filed under one side of one slider that it needs, and is
/// not looked at while that side is inactive. When most sliders are active it is quicker to go through them all,
/// in an order that makes every branch predictable.
#[derive(Debug, Clone)]
pub struct Solver {
    pub(super) shape_count: usize,
    /// Sliders, combos and traversals.
    pub(super) controller_count: usize,
    pub(super) mode: Mode,
    pub(super) curves: Vec<Curve>,
    /// The progression of each enabled slider.
    pub(super) sliders: Vec<Option<usize>>,
    pub(super) terms: Vec<Term>,
    pub(super) spaces: Vec<Space>,
    pub(super) by_side: Vec<WorkList>,
    /// What can have an effect with every slider at 0.
    pub(super) always: WorkList,
    /// Everything that `by_side` holds, sorted so that items which take the same branches are together.
    pub(super) every_side: WorkList,
    /// The floaters' working memory, large enough for every space. Each scratch gets a copy.
    pub(super) walk: Walk,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct WorkList {
    pub simple: Vec<SimpleCombo>,
    pub combos: Vec<PlainCombo>,
    pub spaces: Vec<usize>,
    pub traversals: Vec<CompiledTraversal>,
    /// Sliders that give weight to a shape even at 0.
    pub idle_sliders: Vec<usize>,
}

/// The commonest kind of combo: the exact minimum of up to four sliders, driving one shape. It is solved without a
/// branch.
#[derive(Debug, Clone)]
pub(super) struct SimpleCombo {
    /// The sliders' sides. If there are fewer than four, they are repeated.
    pub sides: [u32; 4],
    pub shape: u32,
    pub slope: f64,
}

#[derive(Debug, Clone)]
pub(super) struct PlainCombo {
    pub terms: Range<usize>,
    pub combine: Combine,
    pub progression: usize,
}

#[derive(Debug, Clone)]
pub(super) struct CompiledTraversal {
    pub moving: Range<usize>,
    pub held: Range<usize>,
    pub combine: Combine,
    pub progression: usize,
}

/// Working memory for one [`Solver`]. It carries nothing from one solve to the next.
#[derive(Debug, Clone, Default)]
pub struct Scratch {
    /// The inputs, with disabled sliders at 0.
    values: Vec<f64>,
    /// How far each slider is along its positive and its negative side, from 0 to 1.
    sides: Vec<[f64; 2]>,
    /// The sliders that are not at 0.
    active: Vec<usize>,
    deferred: Vec<Deferred>,
    walk: Walk,
}

impl Solver {
    /// The number of inputs.
    pub fn slider_count(&self) -> usize {
        self.sliders.len()
    }

    /// The number of outputs, the rest shape included.
    pub fn shape_count(&self) -> usize {
        self.shape_count
    }

    /// Parts of the definition that solve, but not as their author can have meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Memory for [`Self::solve`].
    pub fn scratch(&self) -> Scratch {
        Scratch {
            values: vec![0.0; self.sliders.len()],
            sides: vec![[0.0; 2]; self.sliders.len()],
            active: vec![0; self.sliders.len()],
            deferred: vec![Deferred::default(); self.controller_count],
            walk: self.walk.clone(),
        }
    }

    /// Turns one value per slider into one weight per shape.
    ///
    /// The rest shape's weight is 1 less the largest magnitude of any controller. Allocates nothing. On an
    /// error the output is untouched.
    pub fn solve(&self, sliders: &[f64], weights: &mut [f64], scratch: &mut Scratch) -> Result<()> {
        check_count("slider values", sliders.len(), self.sliders.len())?;
        check_count("shape weights", weights.len(), self.shape_count)?;
        check_finite("slider", sliders, 1)?;
        let Scratch { values, sides, active, deferred, walk } = scratch;
        if deferred.len() != self.controller_count
            || values.len() != sliders.len()
            || walk.sizes() != self.walk.sizes()
        {
            return Err(Error::new("simplex scratch", "it was made for another definition"));
        }
        for ((value, &input), progression) in values.iter_mut().zip(sliders).zip(&self.sliders) {
            *value = if progression.is_some() { input } else { 0.0 };
        }
        for (sides, &value) in sides.iter_mut().zip(&*values) {
            *sides = [value, -value].map(|along| lesser(greater(along, 0.0), 1.0));
        }
        weights.fill(0.0);
        let sums = Sums { weights, deferred, deferred_count: 0 };
        let mut pass = Pass { solver: self, values, sides: sides.as_flattened(), sums, largest: 0.0 };
        let mut count = 0;
        for (slider, &value) in values.iter().enumerate() {
            active[count] = slider;
            count += usize::from(value != 0.0);
        }
        let active = &active[..count];
        for &slider in active {
            pass.drive_slider(slider);
        }
        for &slider in self.always.idle_sliders.iter().filter(|&&slider| values[slider] == 0.0) {
            pass.drive_slider(slider);
        }
        if 2 * count > values.len() {
            pass.visit(&self.every_side, walk);
        } else {
            for &slider in active {
                pass.visit(&self.by_side[side(slider, values[slider])], walk);
            }
        }
        pass.visit(&self.always, walk);
        let Pass { sums, largest, .. } = pass;
        sums.finish();
        weights[0] = 1.0 - largest;
        Ok(())
    }
}

/// One solve in progress.
struct Pass<'a> {
    solver: &'a Solver,
    values: &'a [f64],
    sides: &'a [f64],
    sums: Sums<'a>,
    largest: f64,
}

// The methods are inlined, so that the fields stay in registers.
impl Pass<'_> {
    #[inline(always)]
    fn drive_slider(&mut self, slider: usize) {
        if let Some(progression) = self.solver.sliders[slider] {
            self.drive(progression, self.values[slider], 1.0);
        }
    }

    #[inline(always)]
    fn visit(&mut self, work: &WorkList, walk: &mut Walk) {
        let (Solver { terms, spaces, mode, .. }, values) = (self.solver, self.values);
        for combo in &work.simple {
            let [a, b, c, d] = combo.sides.map(|side| self.sides[side as usize]);
            let value = lesser(lesser(a, b), lesser(c, d));
            self.largest = greater(value, self.largest);
            self.sums.weights[combo.shape as usize] += value * combo.slope;
        }
        for combo in &work.combos {
            self.drive(
                combo.progression,
                combine(&terms[combo.terms.clone()], values, combo.combine, *mode),
                1.0,
            );
        }
        for space in work.spaces.iter().map(|&space| &spaces[space]) {
            for (&progression, &value) in space.progressions.iter().zip(walk.solve(space, values)) {
                self.drive(progression, value, 1.0);
            }
        }
        for traversal in &work.traversals {
            let exactly =
                |range: &Range<usize>| combine(&terms[range.clone()], values, traversal.combine, Mode::Exact);
            let multiplier = if traversal.held.is_empty() { 1.0 } else { exactly(&traversal.held) };
            if multiplier != 0.0 {
                self.drive(traversal.progression, exactly(&traversal.moving), multiplier);
            }
        }
    }

    #[inline(always)]
    fn drive(&mut self, progression: usize, value: f64, multiplier: f64) {
        self.largest = greater((value * multiplier).abs(), self.largest);
        self.solver.curves[progression].emit(value, multiplier, &mut self.sums);
    }
}
