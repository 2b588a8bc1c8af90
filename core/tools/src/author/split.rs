//! Splitting symmetrical shapes into their sides.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::shapes::Target;
use myoform_core::simplex::Definition;

use super::draft::Draft;
use super::falloff;
use super::items::{Id, Items, Kind, definition_of};
use super::sculpts::deltas_of;
use super::tokens::{self, SIDES};
use crate::editor::falloffs;

/// Splits each controller that has a falloff and its axis's token: `X` into `L` and `R`, `V` into `U` and `D`, `Z`
/// into `F` and `B`. Combos and traversals follow their sliders, left with left; one without the token stays whole
/// and reads both sides. Returns how many controllers were split.
pub fn split(scene: &mut Scene) -> Result<usize> {
    definition_of(scene)?;
    let mut changed = scene.clone();
    let count = (0..3).map(|axis| split_along(&mut changed, axis)).sum::<Result<_>>()?;
    *scene = changed;
    Ok(count)
}

fn split_along(scene: &mut Scene, axis: usize) -> Result<usize> {
    let (mut draft, [token, sides @ ..]) = (Draft::of(scene)?, SIDES[axis]);
    let former = draft.definition.clone();
    let splitting = to_split(&former, axis)?;
    let mut halves: HashMap<usize, [usize; 2]> = HashMap::new();
    for id in former.ids() {
        if !splitting.iter().any(|&(other, _)| other == id) {
            for settings in draft.definition.settings_mut(id) {
                let both = |&(slider, value): &(usize, f64)| {
                    halves
                        .get(&slider)
                        .map_or(vec![slider], |halves| halves.to_vec())
                        .into_iter()
                        .map(move |slider| (slider, value))
                };
                *settings = settings.iter().flat_map(both).collect();
            }
            continue;
        }
        let copies = [0, 1].map(|side| {
            let copy = draft.duplicate(id, |name| tokens::replace(name, token, sides[side]), true);
            for (slider, _) in draft.definition.settings_mut(copy).into_iter().flatten() {
                *slider = halves.get(slider).map_or(*slider, |halves| halves[side]);
            }
            copy.1
        });
        if id.0 == Kind::Slider {
            halves.insert(id.1, copies);
        }
    }
    draft.remove_controllers(&splitting.iter().map(|&(id, _)| id).collect::<Vec<_>>());

    let by_shape: BTreeMap<_, _> = splitting
        .iter()
        .flat_map(|&(id, falloff)| former.shapes_of(id).into_iter().map(move |shape| (shape, falloff)))
        .collect();
    scene.meshes.iter().try_for_each(|mesh| deltas_of(mesh, &former).map(drop))?;
    draft.commit(scene)?;
    for mesh in 0..scene.meshes.len() {
        let indices: HashMap<_, usize> =
            scene.meshes[mesh].shapes.iter().map(|shape| shape.name.clone()).zip(0..).collect();
        let mut cache = HashMap::new();
        for ((&shape, &falloff), side) in by_shape.iter().flat_map(|entry| [(entry, 0), (entry, 1)]) {
            let Some(&half) = indices.get(&tokens::replace(&former.shapes[shape].name, token, sides[side]))
            else {
                continue;
            };
            let first = match cache.entry(falloff) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(falloff::weights(&falloffs::list(&former)[falloff], axis, scene, mesh)?)
                }
            };
            let weight =
                |vertex: u32| if side == 0 { first[vertex as usize] } else { 1.0 - first[vertex as usize] };
            scene.meshes[mesh].shapes[half].targets.iter_mut().for_each(|target| scale(target, weight));
        }
    }
    Ok(splitting.len())
}

/// Each controller to split, with its falloff.
fn to_split(definition: &Definition, axis: usize) -> Result<Vec<(Id, usize)>> {
    let (token, all) = (SIDES[axis][0], falloffs::list(definition));
    let own = |id: Id| {
        let controller = definition.controller(id);
        falloffs::first_on_axis(&definition.progressions[controller.progression], &all, axis)
            .filter(|_| tokens::has(&controller.name, token))
    };
    let mut found = Vec::new();
    for (id, controller) in definition.controllers() {
        let of_sliders = definition.sliders_of(id).into_iter().map(|slider| own((Kind::Slider, slider)));
        let Some(falloff) = of_sliders.chain([own(id)]).flatten().min() else { continue };
        let has_token = tokens::has(&controller.name, token);
        let mut names = definition.shapes_of(id).into_iter().map(|shape| &definition.shapes[shape].name);
        if let Some(shape) = names.find(|shape| tokens::has(shape, token) != has_token) {
            return Err(id.0.error(
                &controller.name,
                format!("it and its shape {shape:?} must both have the word {token} or both lack it"),
            ));
        }
        found.extend(has_token.then_some((id, falloff)));
    }
    Ok(found)
}

/// Multiplies each delta by its weight, and drops the vertices whose weight is 0.
fn scale(target: &mut Target, weight: impl Fn(u32) -> f32) {
    let scaled = |deltas: &[[f32; 3]]| {
        let kept = deltas.iter().zip(&target.vertices).filter(|&(_, &vertex)| weight(vertex) != 0.0);
        kept.map(|(delta, &vertex)| delta.map(|number| number * weight(vertex))).collect()
    };
    (target.point_deltas, target.normal_deltas) =
        (scaled(&target.point_deltas), scaled(&target.normal_deltas));
    target.vertices.retain(|&vertex| weight(vertex) != 0.0);
}
