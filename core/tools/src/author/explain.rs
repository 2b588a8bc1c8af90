//! Which controllers produce each weight.

use myoform_core::error::Result;
use myoform_core::simplex::{Definition, Interpolation, NamedShape, Progression, Solver};

use super::items::{Items, Kind};
use super::poses::{dense, weights_at};

/// One controller's part in one shape's weight.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Contribution {
    /// The shape's name.
    pub shape: String,
    /// What it adds to the shape's weight.
    pub weight: f64,
    /// What the controller is.
    pub kind: Kind,
    /// The controller's name.
    pub controller: String,
    /// The controller's own value; for a traversal, times its scale.
    pub value: f64,
}

/// Every contribution at these slider values, in the order of the shapes.
pub fn explain(definition: &Definition, sliders: &[f64]) -> Result<Vec<Contribution>> {
    Solver::new(definition)?;
    // Solving a copy in which every controller has shapes of its own separates the controllers' contributions.
    let ids = definition.ids();
    let solve_with = |progressions: Vec<Progression>, count: usize| {
        let mut copy =
            Definition { progressions, shapes: vec![NamedShape::default(); count + 1], ..definition.clone() };
        ids.iter().enumerate().for_each(|(own, &id)| copy.controller_mut(id).progression = own);
        weights_at(&Solver::new(&copy)?, sliders)
    };
    let ramp = |own: usize| Progression {
        keys: vec![(0, 0.0), (own + 1, 1.0)],
        interpolation: Interpolation::Linear,
        ..Progression::default()
    };
    let values = dense(&solve_with((0..ids.len()).map(ramp).collect(), ids.len())?, ids.len() + 1);

    let (mut sources, mut progressions) = (Vec::new(), Vec::new());
    for (own, &id) in ids.iter().enumerate() {
        let mut progression = definition.progressions[definition.controller(id).progression].clone();
        for (shape, _) in progression.keys.iter_mut().filter(|(shape, _)| *shape > 0) {
            sources.push((*shape, own));
            *shape = sources.len();
        }
        progressions.push(progression);
    }
    let mut found: Vec<_> = solve_with(progressions, sources.len())?
        .into_iter()
        .map(|(key, weight)| (sources[key - 1], weight))
        .collect();
    found.sort_by_key(|&(source, _)| source);
    let contribution = |((shape, own), weight): ((usize, usize), f64)| Contribution {
        shape: definition.shapes[shape].name.clone(),
        weight,
        kind: ids[own].0,
        controller: definition.controller(ids[own]).name.clone(),
        value: values[own + 1],
    };
    Ok(found.into_iter().map(contribution).collect())
}
