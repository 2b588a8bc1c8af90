//! Checks a [`Definition`] and lays it out for the [`Solver`].

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::combine::{Term, side};
use super::floaters::{Space, Walk};
use super::progression::Curve;
use super::solver::{CompiledTraversal, PlainCombo, SimpleCombo, Solver, WorkList};
use super::{Combine, Combo, Controller, Definition, EPSILON, Mode, Traversal};
use crate::error::{Error, Result, check_index, label};

/// Bounds the time of a solve, which grows with the square of the floaters in one space.
const MAX_FLOATERS_IN_A_SPACE: usize = 1024;

impl Solver {
    /// Compiles `definition`, all of it or nothing.
    pub fn new(definition: &Definition) -> Result<Self> {
        if definition.shapes.is_empty() {
            return Err(Error::new("shapes", "there are none; the first must be the rest shape"));
        }
        let curves = definition.progressions.iter().enumerate().map(|(index, progression)| {
            Curve::new(progression, definition.shapes.len())
                .map_err(|error| error.within(label("progression", index, &progression.name)))
        });
        let curves: Vec<_> = curves.collect::<Result<_>>()?;
        let mut compiler = Compiler {
            definition,
            rests_at_zero: curves.iter().map(Curve::rests_at_zero).collect(),
            solver: Self {
                shape_count: definition.shapes.len(),
                controller_count: definition.sliders.len()
                    + definition.combos.len()
                    + definition.traversals.len(),
                mode: definition.mode,
                curves,
                sliders: Vec::new(),
                terms: Vec::new(),
                spaces: Vec::new(),
                by_side: vec![WorkList::default(); 2 * definition.sliders.len()],
                always: WorkList::default(),
                every_side: WorkList::default(),
                walk: Walk::default(),
                warnings: Vec::new(),
            },
            combo_counts: vec![0; definition.sliders.len()],
            space_of_sides: HashMap::new(),
        };
        for (index, slider) in definition.sliders.iter().enumerate() {
            compiler
                .check(slider, &[])
                .map_err(|error| error.within(label("slider", index, &slider.name)))?;
            compiler.solver.sliders.push(slider.enabled.then_some(slider.progression));
            if slider.enabled && !compiler.rests_at_zero[slider.progression] {
                compiler.solver.always.idle_sliders.push(index);
            }
        }
        for &(slider, _) in definition.combos.iter().flat_map(|combo| &combo.targets) {
            compiler.combo_counts.get_mut(slider).into_iter().for_each(|count| *count += 1);
        }
        for (index, combo) in definition.combos.iter().enumerate() {
            compiler.add_combo(combo, &label("combo", index, &combo.controller.name))?;
        }
        for (index, traversal) in definition.traversals.iter().enumerate() {
            compiler.add_traversal(traversal, &label("traversal", index, &traversal.controller.name))?;
        }
        Ok(compiler.finish())
    }
}

struct Compiler<'a> {
    definition: &'a Definition,
    solver: Solver,
    rests_at_zero: Vec<bool>,
    /// In how many combos each slider takes part.
    combo_counts: Vec<usize>,
    space_of_sides: HashMap<Vec<Option<usize>>, usize>,
}

impl Compiler<'_> {
    fn check(&self, controller: &Controller, poses: &[&[(usize, f64)]]) -> Result<()> {
        check_index("progression", controller.progression, self.solver.curves.len())?;
        for &(slider, value) in poses.iter().copied().flatten() {
            check_index("slider", slider, self.definition.sliders.len())?;
            if !value.is_finite() {
                return Err(Error::new(format!("slider {slider}"), "its value is not finite"));
            }
        }
        Ok(())
    }

    /// The work list for an item that has no effect unless all of `required` are above 0.
    ///
    /// It is the list of the slider with the fewest combos. Sliders that many combos use, such as the jaw's, tend to
    /// be active, so their lists are seldom skipped.
    fn work<'t>(&mut self, required: impl IntoIterator<Item = &'t Term>) -> &mut WorkList {
        match required.into_iter().filter_map(Term::side).min_by_key(|side| self.combo_counts[side / 2]) {
            Some(side) => &mut self.solver.by_side[side],
            None => &mut self.solver.always,
        }
    }

    fn store(&mut self, terms: &[Term]) -> Range<usize> {
        self.solver.terms.extend(terms);
        self.solver.terms.len() - terms.len()..self.solver.terms.len()
    }

    fn warn(&mut self, place: &str, cause: &str) {
        self.solver.warnings.push(format!("{place}: {cause}"));
    }

    fn add_combo(&mut self, combo: &Combo, place: &str) -> Result<()> {
        self.check(&combo.controller, &[&combo.targets]).map_err(|error| error.within(place))?;
        if combo.targets.is_empty() {
            return Err(Error::new(place, "it names no slider"));
        }
        if !combo.controller.enabled {
            return Ok(());
        }
        if combo.is_floater() {
            return self.add_floater(combo, place);
        }
        if combo.targets.iter().any(|&(_, target)| target.abs() <= EPSILON) {
            self.warn(place, "a target of 0 acts as 1");
        }
        let terms: Vec<_> =
            combo.targets.iter().map(|&(slider, target)| Term::towards(slider, target)).collect();
        let progression = combo.controller.progression;
        if let (Curve::Ramp { shape, slope }, Combine::Min, Mode::Exact, ..=4) =
            (&self.solver.curves[progression], combo.combine, self.solver.mode, terms.len())
        {
            let sides = std::array::from_fn(|index| terms[index % terms.len()])
                .map(|term| side(term.slider, term.scale) as u32);
            let simple = SimpleCombo { sides, shape: *shape as u32, slope: *slope };
            self.work(&terms).simple.push(simple);
            return Ok(());
        }
        let plain = PlainCombo { terms: self.store(&terms), combine: combo.combine, progression };
        let skippable = self.rests_at_zero[progression];
        self.work(terms.iter().filter(|_| skippable)).combos.push(plain);
        Ok(())
    }

    fn add_floater(&mut self, combo: &Combo, place: &str) -> Result<()> {
        let targets = by_slider(&combo.targets, place)?;
        let axes: Vec<_> = targets.iter().map(|(&slider, &target)| Term::towards(slider, target)).collect();
        let point: Vec<_> = targets.values().map(|target| target.abs()).collect();
        let spaces = &mut self.solver.spaces;
        let index = *self.space_of_sides.entry(axes.iter().map(Term::side).collect()).or_insert_with(|| {
            spaces.push(Space { axes, progressions: Vec::new(), points: Vec::new() });
            spaces.len() - 1
        });
        let space = &mut spaces[index];
        if space.progressions.len() == MAX_FLOATERS_IN_A_SPACE {
            return Err(Error::new(
                place,
                format!("more than {MAX_FLOATERS_IN_A_SPACE} floaters share its sliders"),
            ));
        }
        let is_same = |other: &[f64]| other.iter().zip(&point).all(|(a, b)| (a - b).abs() <= EPSILON);
        let is_duplicate = space.points.chunks_exact(point.len()).any(is_same);
        space.progressions.push(combo.controller.progression);
        space.points.extend(&point);
        if is_duplicate {
            self.warn(place, "an earlier floater has the same pose, so only one of them can fire there");
        }
        if point.iter().any(|&target| target <= EPSILON || target > 1.0 + EPSILON) {
            self.warn(place, "a floater with a target of 0, or beyond ±1, does not fire at its own pose");
        }
        Ok(())
    }

    fn add_traversal(&mut self, traversal: &Traversal, place: &str) -> Result<()> {
        let Traversal { controller, start, end, also_held, combine } = traversal;
        self.check(controller, &[start, end, also_held]).map_err(|error| error.within(place))?;
        let mut spans: BTreeMap<_, _> =
            by_slider(start, place)?.into_iter().map(|(s, from)| (s, (from, 0.0))).collect();
        for (slider, to) in by_slider(end, place)? {
            spans.entry(slider).or_insert((0.0, 0.0)).1 = to;
        }
        let normalize = self.definition.normalize_traversals;
        let (mut moving, mut held) = (Vec::new(), Vec::new());
        let holds = also_held.iter().map(|&(slider, value)| (slider, (value, value)));
        for (slider, (from, to)) in spans.into_iter().chain(holds) {
            let (terms, offset) =
                if (to - from).abs() > EPSILON { (&mut moving, from) } else { (&mut held, 0.0) };
            let span = to - offset;
            if !normalize {
                terms.push(Term { offset, ..Term::towards(slider, span) });
            } else if span.abs() > EPSILON {
                terms.push(Term { slider, offset, scale: span.recip() });
            }
        }
        if moving.is_empty() {
            return Err(Error::new(place, "no slider differs between its start and its end"));
        }
        if controller.enabled {
            let progression = controller.progression;
            let compiled = CompiledTraversal {
                moving: self.store(&moving),
                held: self.store(&held),
                combine: *combine,
                progression,
            };
            let skippable = self.rests_at_zero[progression];
            self.work(held.iter().chain(moving.iter().filter(|_| skippable))).traversals.push(compiled);
        }
        Ok(())
    }

    fn finish(mut self) -> Solver {
        let spaces = std::mem::take(&mut self.solver.spaces);
        for (index, space) in spaces.iter().enumerate() {
            self.solver.walk.reserve(space);
            let skippable = space.progressions.iter().all(|&progression| self.rests_at_zero[progression]);
            self.work(space.axes.iter().filter(|_| skippable)).spaces.push(index);
        }
        let mut every_side = WorkList::default();
        for work in &self.solver.by_side {
            every_side.simple.extend_from_slice(&work.simple);
            every_side.combos.extend_from_slice(&work.combos);
            every_side.spaces.extend_from_slice(&work.spaces);
            every_side.traversals.extend_from_slice(&work.traversals);
        }
        let is_ramp = |progression: usize| matches!(self.solver.curves[progression], Curve::Ramp { .. });
        every_side
            .combos
            .sort_by_key(|combo| (is_ramp(combo.progression), combo.combine as u8, combo.terms.len()));
        Solver { spaces, every_side, ..self.solver }
    }
}

fn by_slider(pose: &[(usize, f64)], place: &str) -> Result<BTreeMap<usize, f64>> {
    let mut values = BTreeMap::new();
    for &(slider, value) in pose {
        if values.insert(slider, value).is_some_and(|earlier| earlier != value) {
            return Err(Error::new(place, format!("it gives slider {slider} two values")));
        }
    }
    Ok(values)
}
