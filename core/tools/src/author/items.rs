//! Finding the parts of a definition.

use std::collections::HashSet;

use myoform_core::error::{Error, Result};
use myoform_core::scene::Scene;
use myoform_core::simplex::{Controller, Definition, Solver};

use crate::editor::groups;

/// A kind of thing in a definition. Names are unique within each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all; floaters are combos, and in-betweens are shapes")]
pub enum Kind {
    Slider,
    Combo,
    Traversal,
    Shape,
    Group,
}

pub(super) const CONTROLLERS: [Kind; 3] = [Kind::Slider, Kind::Combo, Kind::Traversal];

impl Kind {
    /// The kind's name, in lower case.
    pub fn word(self) -> &'static str {
        ["slider", "combo", "traversal", "shape", "group"][self as usize]
    }

    pub(super) fn error(self, name: &str, cause: impl std::fmt::Display) -> Error {
        Error::new(format!("{} {name:?}", self.word()), cause)
    }
}

/// A controller: its kind, and its place in that list.
pub(super) type Id = (Kind, usize);

pub(super) fn definition_of(scene: &Scene) -> Result<&Definition> {
    scene.simplex.as_ref().ok_or_else(|| Error::new("the rig", "it has no simplex definition"))
}

/// Look-ups of a definition's parts, by kind and by name.
pub(super) trait Items {
    fn controllers(&self) -> impl Iterator<Item = (Id, &Controller)>;
    fn controller(&self, id: Id) -> &Controller;
    fn controller_mut(&mut self, id: Id) -> &mut Controller;
    fn ids(&self) -> Vec<Id>;
    fn keys(&self, id: Id) -> &[(usize, f64)];
    /// The shapes that a controller drives, without the rest shape. A shape may be listed twice.
    fn shapes_of(&self, id: Id) -> Vec<usize>;
    /// The sliders that a controller reads. A slider may be listed twice.
    fn sliders_of(&self, id: Id) -> Vec<usize>;
    /// Each list of sliders and values that a controller has.
    fn settings_mut(&mut self, id: Id) -> Vec<&mut Vec<(usize, f64)>>;
    fn names(&self, kind: Kind) -> Vec<&str>;
    fn find(&self, kind: Kind, name: &str) -> Result<usize>;
    fn find_controller(&self, kind: Kind, name: &str) -> Result<Id>;
    /// Each name that two things of one kind share.
    fn repeated_names(&self) -> Vec<(Kind, &str)>;
    /// Compiles it, and also checks that its names are unique, as authoring needs.
    fn compile(&self) -> Result<Solver>;
}

impl Items for Definition {
    fn controllers(&self) -> impl Iterator<Item = (Id, &Controller)> {
        let counts = [self.sliders.len(), self.combos.len(), self.traversals.len()];
        let ids = CONTROLLERS
            .into_iter()
            .zip(counts)
            .flat_map(|(kind, count)| (0..count).map(move |index| (kind, index)));
        ids.map(|id| (id, self.controller(id)))
    }

    fn controller(&self, (kind, index): Id) -> &Controller {
        match kind {
            Kind::Slider => &self.sliders[index],
            Kind::Combo => &self.combos[index].controller,
            _ => &self.traversals[index].controller,
        }
    }

    fn controller_mut(&mut self, (kind, index): Id) -> &mut Controller {
        match kind {
            Kind::Slider => &mut self.sliders[index],
            Kind::Combo => &mut self.combos[index].controller,
            _ => &mut self.traversals[index].controller,
        }
    }

    fn ids(&self) -> Vec<Id> {
        self.controllers().map(|(id, _)| id).collect()
    }

    fn keys(&self, id: Id) -> &[(usize, f64)] {
        &self.progressions[self.controller(id).progression].keys
    }

    fn shapes_of(&self, id: Id) -> Vec<usize> {
        self.keys(id).iter().map(|&(shape, _)| shape).filter(|&shape| shape > 0).collect()
    }

    fn sliders_of(&self, (kind, index): Id) -> Vec<usize> {
        let sliders = |settings: &[(usize, f64)]| settings.iter().map(|&(slider, _)| slider).collect();
        match kind {
            Kind::Slider => vec![index],
            Kind::Combo => sliders(&self.combos[index].targets),
            _ => {
                let traversal = &self.traversals[index];
                sliders(&[&traversal.start[..], &traversal.end, &traversal.also_held].concat())
            }
        }
    }

    fn settings_mut(&mut self, (kind, index): Id) -> Vec<&mut Vec<(usize, f64)>> {
        match kind {
            Kind::Slider => Vec::new(),
            Kind::Combo => vec![&mut self.combos[index].targets],
            _ => {
                let traversal = &mut self.traversals[index];
                vec![&mut traversal.start, &mut traversal.end, &mut traversal.also_held]
            }
        }
    }

    fn names(&self, kind: Kind) -> Vec<&str> {
        match kind {
            Kind::Shape => self.shapes.iter().map(|shape| shape.name.as_str()).collect(),
            Kind::Group => groups::list(self).into_iter().map(|group| group.name).collect(),
            _ => self
                .controllers()
                .filter(|(id, _)| id.0 == kind)
                .map(|(_, controller)| controller.name.as_str())
                .collect(),
        }
    }

    fn find(&self, kind: Kind, name: &str) -> Result<usize> {
        self.names(kind)
            .iter()
            .position(|other| *other == name)
            .ok_or_else(|| kind.error(name, "there is none of that name"))
    }

    fn find_controller(&self, kind: Kind, name: &str) -> Result<Id> {
        if !CONTROLLERS.contains(&kind) {
            return Err(kind.error(name, "this needs a slider, a combo or a traversal"));
        }
        Ok((kind, self.find(kind, name)?))
    }

    fn repeated_names(&self) -> Vec<(Kind, &str)> {
        let repeats = |kind| {
            let mut seen = HashSet::new();
            self.names(kind).into_iter().filter(move |name| !seen.insert(*name)).map(move |name| (kind, name))
        };
        CONTROLLERS.into_iter().chain([Kind::Shape]).flat_map(repeats).collect()
    }

    fn compile(&self) -> Result<Solver> {
        match self.repeated_names().first() {
            Some((kind, name)) => Err(kind.error(name, "two would have this name")),
            None => Solver::new(self),
        }
    }
}

pub(super) fn check_name(kind: Kind, name: &str) -> Result<()> {
    if name.is_empty() { Err(kind.error(name, "a name cannot be empty")) } else { Ok(()) }
}

/// The names of all things of a kind in a scene's definition, if it has one.
pub fn names(scene: &Scene, kind: Kind) -> Vec<String> {
    scene.simplex.iter().flat_map(|definition| definition.names(kind)).map(Into::into).collect()
}
