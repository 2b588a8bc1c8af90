//! Making one side from the other.

use std::collections::HashMap;

use myoform_core::error::{Result, check_count, check_index};
use myoform_core::scene::Scene;
use myoform_core::shapes::Target;

use super::draft::Draft;
use super::items::{Id, Items, Kind};
use super::sculpts::{deltas_of, mesh_of, store};
use super::tokens::{self, SIDES};

/// A side, which has a word in names: `L`, `R`, `U`, `D`, `F` and `B`. Left and right may also be spelt out, or be
/// in lower case, as in `eyeBlinkLeft` and `brow.r`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Side {
    Left,
    Right,
    Up,
    Down,
    Front,
    Back,
}

impl Side {
    /// The axis that separates this side from its opposite: 0 for x, 1 for y and 2 for z.
    pub fn axis(self) -> usize {
        self as usize / 2
    }
}

/// Gives each controller of the side `from` a counterpart on the other side, unless it has one, and overwrites the
/// counterpart's deltas on `mesh` with mirrored ones. `opposites` has each vertex's mirror image. Returns the names
/// of the shapes written.
///
/// A combo that has both sides in its name is left alone.
pub fn mirror(scene: &mut Scene, mesh: usize, from: Side, opposites: &[u32]) -> Result<Vec<String>> {
    let (mut draft, surface, axis) = (Draft::of(scene)?, mesh_of(scene, mesh)?, from.axis());
    check_count("vertices of the symmetry map", opposites.len(), surface.points.len())?;
    opposites.iter().try_for_each(|&vertex| {
        check_index("vertex", vertex as usize, opposites.len())
            .map_err(|error| error.within("the symmetry map"))
    })?;
    let [own, other] = [0, 1].map(|flip| SIDES[axis][1 + (from as usize + flip) % 2]);
    let opposite = |name: &str| tokens::mirrored(name, axis, from as usize % 2);
    let is_one_sided = |name: &str| opposite(name).is_some();
    let counterpart = |name: &str| opposite(name).unwrap_or_else(|| name.into());

    let former = draft.definition.clone();
    let (deltas, mut mirrored) = (deltas_of(surface, &former)?, Vec::new());
    for (id, controller) in former.controllers().filter(|(_, controller)| is_one_sided(&controller.name)) {
        for shape in former.shapes_of(id) {
            let name = &former.shapes[shape].name;
            if !is_one_sided(name) {
                return Err(id.0.error(
                    &controller.name,
                    format!("its shape {name:?} must have the word {own} too, and not {other}"),
                ));
            }
            mirrored
                .extend(deltas[shape].map(|target| (counterpart(name), reflect(target, axis, opposites))));
        }
        match draft.definition.find(id.0, &counterpart(&controller.name)) {
            Ok(existing) => add_missing_keys(&mut draft, id, (id.0, existing), counterpart),
            Err(_) => {
                let copy = draft.duplicate(id, counterpart, false);
                let counterparts = former.sliders_of(id).into_iter().map(|slider| {
                    Ok((
                        slider,
                        draft.definition.find(Kind::Slider, &counterpart(&former.sliders[slider].name))?,
                    ))
                });
                let counterparts: HashMap<_, _> = counterparts.collect::<Result<_>>()?;
                draft
                    .definition
                    .settings_mut(copy)
                    .into_iter()
                    .flatten()
                    .for_each(|(slider, _)| *slider = counterparts[slider]);
            }
        }
    }
    draft.commit(scene)?;
    let names = mirrored.iter().map(|(name, _)| name.clone()).collect();
    store(&mut scene.meshes[mesh], mirrored).map(|()| names)
}

fn add_missing_keys(draft: &mut Draft, source: Id, counterpart: Id, rename: impl Fn(&str) -> String) {
    for (shape, position) in
        draft.definition.keys(source).to_vec().into_iter().filter(|&(shape, _)| shape > 0)
    {
        let name = rename(&draft.definition.shapes[shape].name);
        if draft.definition.find(Kind::Shape, &name).is_err() {
            let (key, progression) = (
                (draft.add_shape(name, None), position),
                draft.definition.controller(counterpart).progression,
            );
            draft.definition.progressions[progression].keys.push(key);
        }
    }
}

fn reflect(target: &Target, axis: usize, opposites: &[u32]) -> Target {
    let mut dense = vec![[0.0; 3]; opposites.len()];
    for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
        let flipped = (0..3).map(|own| if own == axis { -delta[own] } else { delta[own] });
        dense[vertex as usize].iter_mut().zip(flipped).for_each(|(sum, number)| *sum += number);
    }
    // Each vertex reads its opposite's delta, which also works where a seam splits the vertices of one side only.
    let moved = (0..)
        .zip(opposites)
        .map(|(vertex, &opposite)| (vertex, dense[opposite as usize]))
        .filter(|(_, delta)| *delta != [0.0; 3]);
    let (vertices, point_deltas) = moved.unzip();
    Target { at_weight: target.at_weight, vertices, point_deltas, normal_deltas: Vec::new() }
}
