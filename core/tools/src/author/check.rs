//! Finds the faults of a definition, and the places where it solves differently from Blur's solver.

use std::collections::{BTreeMap, HashSet};

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Combine, Combo, Controller, Definition, Mode, NamedShape, Progression, Solver};

use super::items::{Items, Kind, definition_of};
use super::poses::{Poses, Terms, dense, is_same, weights_at};

/// A shape with less weight than this counts as not firing. It only has to exceed the solver's rounding.
const MIN_FIRING_WEIGHT: f64 = 1e-6;
/// The order of floaters is reported if it changes a weight by more than this. Less reports changes that nobody sees.
const MIN_ORDER_EFFECT: f64 = 1e-3;
/// The test of that order samples this many inputs, divided by the number of floaters but at least
/// `MIN_ORDER_SAMPLES`. More samples find narrower differences, and take longer.
const ORDER_BUDGET: usize = 2000;
const MIN_ORDER_SAMPLES: usize = 20;
/// Slider values this close count as equal, as they do in the solver.
const SAME_VALUE: f64 = 1e-6;

/// Something that the author of a rig should know.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// The part, and what is the matter with it.
    pub message: String,
}

/// How much a finding matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The rig does not do what its author can have meant.
    Problem,
    /// It may be meant, but could surprise.
    Note,
    /// Blur's solver would give other weights.
    Difference,
}

impl Severity {
    /// The severity's name, in lower case.
    pub fn word(self) -> &'static str {
        ["problem", "note", "difference"][self as usize]
    }
}

struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, severity: Severity, kind: Kind, name: &str, cause: &str) {
        self.0.push(Finding { severity, message: kind.error(name, cause).to_string() });
    }
}

/// Checks a scene's definition, and returns the findings with the problems first.
pub fn check(scene: &Scene) -> Result<Vec<Finding>> {
    let definition = definition_of(scene)?;
    let solver = Solver::new(definition)?;
    let mut findings = Findings(
        solver
            .warnings()
            .iter()
            .map(|warning| Finding { severity: Severity::Problem, message: warning.clone() })
            .collect(),
    );
    for (kind, name) in definition.repeated_names() {
        findings.add(Severity::Problem, kind, name, "two have this name");
    }
    check_shapes(scene, definition, &solver, &mut findings)?;
    check_floaters(definition, &mut findings)?;
    check_traversals(definition, &mut findings);
    let is_plain_min = |combo: &Combo| combo.combine == Combine::Min && !combo.is_floater();
    let mode = match definition.mode {
        _ if !definition.combos.iter().any(is_plain_min) => None,
        Mode::Exact => None,
        Mode::Smooth => {
            Some("the solve mode: Blur's solver does not read it from the file; switch its exact solve off")
        }
        Mode::Soft => Some("the solve mode: Blur's solver has no soft mode"),
    };
    findings
        .0
        .extend(mode.map(|message| Finding { severity: Severity::Difference, message: message.into() }));
    for reader in &scene.readers {
        findings.add(
            Severity::Difference,
            Kind::Slider,
            &reader.slider,
            "a pose reader drives it, and Blur's solver has none",
        );
    }
    findings.0.sort_by_key(|finding| finding.severity);
    Ok(findings.0)
}

fn check_shapes(
    scene: &Scene,
    definition: &Definition,
    solver: &Solver,
    findings: &mut Findings,
) -> Result<()> {
    let poses = definition.poses();
    let sculpted: HashSet<_> =
        scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|shape| &shape.name).collect();
    let mut is_switched_on = vec![false; poses.len()];
    for (id, controller) in definition.controllers() {
        let is_on = controller.enabled
            && definition.sliders_of(id).iter().all(|&slider| definition.sliders[slider].enabled);
        definition.shapes_of(id).into_iter().for_each(|shape| is_switched_on[shape] |= is_on);
    }
    for (shape, NamedShape { name, .. }) in definition.shapes.iter().enumerate().skip(1) {
        let mut add = |severity, cause: &str| findings.add(severity, Kind::Shape, name, cause);
        let Some(pose) = &poses[shape] else {
            add(Severity::Problem, "it never fires: nothing drives it");
            continue;
        };
        if !is_switched_on[shape] {
            add(Severity::Note, "its controller, or a slider of that, is disabled");
        } else if weights_at(solver, &dense(pose, solver.slider_count()))?
            .iter()
            .all(|&(other, weight)| other != shape || weight.abs() < MIN_FIRING_WEIGHT)
        {
            add(Severity::Problem, "it never fires at its own pose");
        }
        if let Some(duplicate) =
            (1..shape).find(|&other| poses[other].as_ref().is_some_and(|other| is_same(other, pose)))
        {
            add(
                Severity::Problem,
                &format!(
                    "it has the pose of {:?}, so no sculpt can tell them apart",
                    definition.shapes[duplicate].name
                ),
            );
        }
        if !scene.meshes.is_empty() && !sculpted.contains(name) {
            add(Severity::Note, "no mesh has it: it is not sculpted yet");
        }
    }
    Ok(())
}

fn check_floaters(definition: &Definition, findings: &mut Findings) -> Result<()> {
    let mut spaces = BTreeMap::<Vec<_>, Vec<(&str, Terms)>>::new();
    for (index, floater) in definition.combos.iter().enumerate().filter(|(_, combo)| combo.is_floater()) {
        let (name, pose) = (&floater.controller.name, definition.pose_at((Kind::Combo, index), 1.0));
        if pose.iter().any(|&(_, target)| target < 0.0) {
            findings.add(
                Severity::Difference,
                Kind::Combo,
                name,
                "Blur's solver mishandles a floater with a negative target",
            );
        }
        if !floater.controller.enabled || pose.iter().any(|&(slider, _)| !definition.sliders[slider].enabled)
        {
            findings.add(
                Severity::Difference,
                Kind::Combo,
                name,
                "Blur's solver fires a floater although it or its slider is disabled",
            );
        } else {
            spaces
                .entry(pose.iter().map(|&(slider, target)| (slider, target < 0.0)).collect())
                .or_default()
                .push((name, pose));
        }
    }
    for floaters in spaces.values().filter(|floaters| floaters.len() > 1) {
        let gap = order_dependence(&floaters.iter().map(|(_, pose)| pose).collect::<Vec<_>>())?;
        if gap > MIN_ORDER_EFFECT {
            let others: Vec<_> = floaters[1..].iter().map(|(name, _)| format!("{name:?}")).collect();
            let cause = format!(
                "its order with {} matters: reversed, a weight changes by as much as {gap:.2}",
                others.join(", ")
            );
            findings.add(Severity::Note, Kind::Combo, floaters[0].0, &cause);
        }
    }
    Ok(())
}

/// The largest change in a weight when the floaters of one space are reversed, over a spread of inputs.
fn order_dependence(poses: &[&Terms]) -> Result<f64> {
    let (count, axes) = (poses.len(), poses[0].len());

    let floater = |(index, pose): (usize, &&Terms)| Combo {
        controller: Controller::new("", index + 1),
        targets: pose.iter().map(|(_, target)| target.abs()).enumerate().collect(),
        combine: Combine::Min,
    };
    let mut space = Definition {
        shapes: vec![NamedShape::default(); count + 1],
        progressions: (0..=count)
            .map(|shape| Progression { keys: vec![(0, 0.0), (shape, 1.0)], ..Progression::default() })
            .collect(),
        sliders: vec![Controller::new("", 0); axes],
        combos: poses.iter().enumerate().map(floater).collect(),
        ..Definition::default()
    };
    let forwards = Solver::new(&space)?;
    space.combos.reverse();
    let (backwards, mut gap) = (Solver::new(&space)?, 0.0);
    for sample in 1..=(ORDER_BUDGET / count).max(MIN_ORDER_SAMPLES) {
        // The fractional parts of multiples of irrational numbers (a Kronecker sequence) fill the cube evenly.
        let inputs: Vec<_> =
            (0..axes).map(|axis| (sample as f64 * (axis as f64 + 2.5).ln()).fract()).collect();
        let [a, b] = [weights_at(&forwards, &inputs)?, weights_at(&backwards, &inputs)?]
            .map(|terms| dense(&terms, count + 1));
        gap = a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(gap, f64::max);
    }
    Ok(gap)
}

fn check_traversals(definition: &Definition, findings: &mut Findings) {
    for (index, traversal) in definition.traversals.iter().enumerate() {
        let mut add =
            |severity, cause| findings.add(severity, Kind::Traversal, &traversal.controller.name, cause);
        let id = (Kind::Traversal, index);
        let [start, end] =
            [0.0, 1.0].map(|position| dense(&definition.pose_at(id, position), definition.sliders.len()));
        let sliders = definition.sliders_of(id);
        let is_held = |slider: usize| (end[slider] - start[slider]).abs() <= SAME_VALUE;
        let span = |&slider: &usize| if is_held(slider) { end[slider] } else { end[slider] - start[slider] };
        if sliders.iter().map(span).any(|span| (span.abs() - 1.0).abs() > SAME_VALUE) {
            match definition.normalize_traversals {
                true => add(
                    Severity::Difference,
                    "a span or a held value is not ±1, and Blur's solver does not normalise it",
                ),
                false => add(
                    Severity::Problem,
                    "a span or a held value is not ±1, so it is not at full strength at its end; set \"normalizeTraversals\": true",
                ),
            }
        }
        if !traversal.also_held.is_empty() {
            add(
                Severity::Difference,
                "a slider is both held and moving, which Blur's solver reads only in encodings 1 and 2",
            );
        } else if !sliders.into_iter().any(is_held) {
            add(Severity::Difference, "nothing is held, and then Blur's solver gives infinite weights");
        }
    }
}
