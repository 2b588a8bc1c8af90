//! A definition that is being changed, and where its parts came from.

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, NamedShape};

use super::items::{Id, Items, Kind};
use super::poses::{Terms, weights_at_each};
use super::rewire::rewire;
use super::sculpts::{System, deltas_of, named, sculpted_anywhere, store, tolerance};
use super::solve::{Equation, Wanted, solve};
use crate::editor::groups;

pub(super) struct Draft {
    pub definition: Definition,
    /// For each slider, its index in the scene's definition, or `None` if it is new.
    pub slider_origins: Vec<Option<usize>>,
    /// For each shape, its index in the scene's definition, or `None` if it is new.
    pub shape_origins: Vec<Option<usize>>,
}

impl Draft {
    /// Starts from a copy of the scene's definition, or from an empty one if it has none.
    pub fn of(scene: &Scene) -> Result<Self> {
        let definition = scene.simplex.clone().unwrap_or_else(empty_definition);
        definition.compile()?;
        let same = |count| (0..count).map(Some).collect();
        Ok(Self {
            slider_origins: same(definition.sliders.len()),
            shape_origins: same(definition.shapes.len()),
            definition,
        })
    }

    pub fn add_shape(&mut self, name: String, origin: Option<usize>) -> usize {
        let editor = origin.map(|origin| self.definition.shapes[origin].editor.clone()).unwrap_or_default();
        self.definition.shapes.push(NamedShape { name, editor });
        self.shape_origins.push(origin);
        self.shape_origins.len() - 1
    }

    /// Appends a copy of a controller, with copies of its progression and its shapes, all renamed.
    /// A copy that `inherits` takes the original's deltas and animation.
    pub fn duplicate(&mut self, id: Id, rename: impl Fn(&str) -> String, inherits: bool) -> Id {
        let mut controller = self.definition.controller(id).clone();
        let mut progression = self.definition.progressions[controller.progression].clone();
        for (shape, _) in progression.keys.iter_mut().filter(|(shape, _)| *shape > 0) {
            let name = rename(&self.definition.shapes[*shape].name);
            // A shape that recurs, or that several controllers share, is copied once.
            let copied =
                self.definition.find(Kind::Shape, &name).ok().filter(|&copy| {
                    !inherits || (copy != *shape && self.shape_origins[copy] == Some(*shape))
                });
            *shape = copied.unwrap_or_else(|| self.add_shape(name, Some(*shape).filter(|_| inherits)));
        }
        let Definition { progressions, sliders, combos, traversals, .. } = &mut self.definition;
        (progression.name, controller.name) = (rename(&progression.name), rename(&controller.name));
        controller.progression = progressions.len();
        progressions.push(progression);
        let count = match id.0 {
            Kind::Slider => {
                self.slider_origins.push(self.slider_origins[id.1].filter(|_| inherits));
                sliders.push(controller.clone());
                sliders.len()
            }
            Kind::Combo => {
                combos.push(combos[id.1].clone());
                combos.len()
            }
            _ => {
                traversals.push(traversals[id.1].clone());
                traversals.len()
            }
        };
        *self.definition.controller_mut((id.0, count - 1)) = controller;
        (id.0, count - 1)
    }

    /// Removes controllers, and the progressions and shapes that only they used. No remaining controller may read a
    /// removed slider.
    pub fn remove_controllers(&mut self, removed: &[Id]) {
        let definition = &mut self.definition;
        let mut keeps_progression = vec![true; definition.progressions.len()];
        removed.iter().for_each(|&id| keeps_progression[definition.controller(id).progression] = false);
        for (_, controller) in definition.controllers().filter(|(id, _)| !removed.contains(id)) {
            keeps_progression[controller.progression] = true;
        }
        let mut keeps_shape = vec![true; definition.shapes.len()];
        for pass in [false, true] {
            let progressions =
                definition.progressions.iter().zip(&keeps_progression).filter(|&(_, &keeps)| keeps == pass);
            progressions
                .flat_map(|(progression, _)| &progression.keys)
                .for_each(|&(shape, _)| keeps_shape[shape] = pass || shape == 0);
        }
        let keeps =
            |kind, count| (0..count).map(|index| !removed.contains(&(kind, index))).collect::<Vec<_>>();
        let keeps_slider = keeps(Kind::Slider, definition.sliders.len());
        retain(&keeps(Kind::Combo, definition.combos.len()), &mut definition.combos);
        retain(&keeps(Kind::Traversal, definition.traversals.len()), &mut definition.traversals);
        retain(&keeps_slider, &mut self.slider_origins);
        let sliders = retain(&keeps_slider, &mut definition.sliders);
        let progressions = retain(&keeps_progression, &mut definition.progressions);
        for id in definition.ids() {
            let controller = definition.controller_mut(id);
            controller.progression = progressions[controller.progression];
            definition
                .settings_mut(id)
                .into_iter()
                .flatten()
                .for_each(|(slider, _)| *slider = sliders[*slider]);
        }
        self.retain_shapes(&keeps_shape);
    }

    /// Removes the shapes that are not marked in `keeps`, and their keys.
    pub fn retain_shapes(&mut self, keeps: &[bool]) {
        retain(keeps, &mut self.shape_origins);
        let shapes = retain(keeps, &mut self.definition.shapes);
        for progression in &mut self.definition.progressions {
            progression.keys.retain(|&(shape, _)| keeps[shape]);
            progression.keys.iter_mut().for_each(|(shape, _)| *shape = shapes[*shape]);
        }
    }

    /// Puts the definition into the scene. Deltas stay as they are.
    pub fn commit(self, scene: &mut Scene) -> Result<()> {
        self.definition.compile()?;
        rewire(scene, self.definition, &self.slider_origins, &self.shape_origins)
    }

    /// Puts the definition into the scene, and solves for the deltas that keep every sculpt. A shape in `filled`
    /// gets as its sculpt what the mesh looked like at its pose.
    pub fn commit_keeping_sculpts(self, scene: &mut Scene, filled: &[usize]) -> Result<()> {
        let Some(former) = &scene.simplex else { return self.commit(scene) };
        let (system, former_solver, count) =
            (System::new(&self.definition)?, former.compile()?, self.shape_origins.len());
        // Shapes that are gone are numbered after those that stay.
        let mut indices: Vec<_> = (count..count + former.shapes.len()).collect();
        self.shape_origins
            .iter()
            .enumerate()
            .filter_map(|(shape, origin)| Some((shape, (*origin)?)))
            .for_each(|(shape, origin)| indices[origin] = shape);
        let former_pose = |pose: &Option<Terms>| {
            let settings = pose.iter().flatten();
            settings.filter_map(|&(slider, value)| Some((self.slider_origins[slider]?, value))).collect()
        };
        let mut before = weights_at_each(&former_solver, system.poses.iter().map(former_pose))?;
        before.iter_mut().flatten().for_each(|(shape, _)| *shape = indices[*shape]);

        let (mut changes, mut is_sculpted) = (Vec::new(), vec![false; count + former.shapes.len()]);
        sculpted_anywhere(scene)?.into_iter().for_each(|shape| is_sculpted[indices[shape]] = true);
        for mesh in &scene.meshes {
            mesh.check_surface()?;
            let mut old = vec![None; count + former.shapes.len()];
            deltas_of(mesh, former)?
                .into_iter()
                .zip(&indices)
                .for_each(|(deltas, &shape)| old[shape] = deltas);
            let equation = |shape: usize| {
                // A shape that the mesh already has under a new key's name is taken as it is.
                let is_filled = filled.contains(&shape)
                    && mesh.shapes.iter().all(|own| own.name != self.definition.shapes[shape].name);
                let is_sculpted = system.poses[shape].is_some() && (is_sculpted[shape] || is_filled);
                is_sculpted.then(|| Equation {
                    shape,
                    weights: &system.rows[shape],
                    sculpt: Wanted::AsBefore(&before[shape]),
                })
            };
            let solution = solve(
                &(0..count).map(equation).collect::<Vec<_>>(),
                &old,
                mesh.points.len(),
                tolerance(mesh),
            );
            changes.push(named(solution.deltas, &self.definition)?);
        }
        rewire(scene, self.definition, &self.slider_origins, &self.shape_origins)?;
        scene
            .meshes
            .iter_mut()
            .zip(changes)
            .filter(|(_, deltas)| !deltas.is_empty())
            .try_for_each(|(mesh, deltas)| store(mesh, deltas))
    }
}

/// Keeps the items that are marked in `keeps`, and returns a map from their old indices to their new ones.
fn retain<T>(keeps: &[bool], items: &mut Vec<T>) -> Vec<usize> {
    let mut each = keeps.iter();
    items.retain(|_| each.next() == Some(&true));
    keeps
        .iter()
        .scan(0, |count, &keeps| Some(std::mem::replace(count, *count + usize::from(keeps))))
        .collect()
}

/// A definition with the rest shape and the usual groups.
fn empty_definition() -> Definition {
    let shapes = vec![NamedShape { name: "Rest_Face".into(), ..NamedShape::default() }];
    let mut definition = Definition { shapes, normalize_traversals: true, ..Definition::default() };
    groups::ensure_defaults(&mut definition);
    definition
}
