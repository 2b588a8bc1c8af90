//! Adding to a definition, renaming, enabling and deleting.

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::simplex::{
    Combine, Combo, Controller, Definition, Interpolation, Mode, Progression, Traversal,
};

use super::draft::Draft;
use super::groups::{delete_group, members, rename_group};
use super::items::{CONTROLLERS, Id, Items, Kind, check_name};
use super::poses::{Poses, is_same};
use super::tokens::{self, key_name};
use crate::editor::groups;

/// Keys this close count as being at one position, which is refused.
const SAME_POSITION: f64 = 1e-6;

/// A slider, a combo or a traversal to be added. It refers to sliders by name.
#[derive(Debug, Clone, Default)]
pub struct NewController<'a> {
    /// The controller's name, which its shape gets too. A traversal's shape lies halfway along, so it gets `_50`
    /// after it.
    pub name: &'a str,
    /// For a combo, its targets; any value other than ±1 makes it a floater. For a traversal, the pose at which it
    /// ends.
    pub pose: Vec<(&'a str, f64)>,
    /// Where a traversal starts.
    pub start: Vec<(&'a str, f64)>,
    /// How a combo or a traversal combines its sliders' values.
    pub combine: Combine,
    /// How the shapes' weights are interpolated between the keys.
    pub interpolation: Interpolation,
}

/// Adds a controller with one shape, which is not sculpted yet. A scene without a definition gets one.
pub fn add_controller(scene: &mut Scene, kind: Kind, new: &NewController) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let position = if kind == Kind::Traversal { 0.5 } else { 1.0 };
    let mut keys = vec![(0, 0.0), (draft.add_shape(key_name(new.name, position), None), position)];
    keys.extend((kind == Kind::Traversal).then_some((0, 1.0)));
    draft.push_controller(kind, new, keys)?;
    if let (Kind::Combo, [earlier @ .., _]) = (kind, &draft.definition.combos[..]) {
        let pose = |combo| draft.definition.pose_at((kind, combo), 1.0);
        if let Some(same) = (0..earlier.len()).find(|&combo| is_same(&pose(combo), &pose(earlier.len()))) {
            return Err(kind.error(
                new.name,
                format!("combo {:?} has that pose already", earlier[same].controller.name),
            ));
        }
    }
    draft.commit_keeping_sculpts(scene, &[])
}

impl Draft {
    pub(super) fn push_controller(
        &mut self,
        kind: Kind,
        new: &NewController,
        keys: Vec<(usize, f64)>,
    ) -> Result<()> {
        let NewController { name, combine, interpolation, .. } = *new;
        check_name(kind, name)?;
        let settings = |named: &[(&str, f64)]| -> Result<Vec<_>> {
            named
                .iter()
                .map(|&(slider, value)| Ok((self.definition.find(Kind::Slider, slider)?, value)))
                .collect()
        };
        let (end, start) = (settings(&new.pose)?, settings(&new.start)?);
        let fits = match kind {
            Kind::Slider => end.is_empty() && start.is_empty(),
            Kind::Combo => {
                start.is_empty() && end.iter().all(|(_, target)| *target != 0.0 && target.abs() <= 1.0)
            }
            _ => kind == Kind::Traversal,
        };
        if !fits {
            return Err(kind.error(name, "a slider has no pose, a combo has targets within ±1 but not 0, and only a traversal has a start"));
        }
        let definition = &mut self.definition;
        let mut controller = Controller::new(name, definition.progressions.len());
        groups::assign(&mut controller, groups::default_for(definition, kind as usize));
        definition.progressions.push(Progression {
            name: name.into(),
            keys,
            interpolation,
            ..Progression::default()
        });
        match kind {
            Kind::Slider => {
                definition.sliders.push(controller);
                self.slider_origins.push(None);
            }
            Kind::Combo => definition.combos.push(Combo { controller, targets: end, combine }),
            _ => definition.traversals.push(Traversal {
                controller,
                start,
                end,
                also_held: Vec::new(),
                combine,
            }),
        }
        Ok(())
    }
}

/// Adds an in-between or a negative side to a controller, and returns the shape's name, such as `smile_50`.
///
/// Between existing keys it starts as the mesh looked there. Beyond them it is not sculpted yet.
pub fn add_key(scene: &mut Scene, kind: Kind, controller: &str, position: f64) -> Result<String> {
    let mut draft = Draft::of(scene)?;
    let id = draft.definition.find_controller(kind, controller)?;
    let positions: Vec<_> = draft.definition.keys(id).iter().map(|&(_, position)| position).collect();
    if positions.iter().any(|other| (other - position).abs() < SAME_POSITION) {
        return Err(kind.error(controller, format!("it has a key at {position} already")));
    }
    let name = key_name(controller, position);
    let shape = draft.add_shape(name.clone(), None);
    let progression = draft.definition.controller(id).progression;
    let keys = &mut draft.definition.progressions[progression].keys;
    keys.insert(
        positions.iter().position(|&other| other > position).unwrap_or(positions.len()),
        (shape, position),
    );
    let is_between =
        positions.iter().any(|&other| other < position) && positions.iter().any(|&other| other > position);
    draft.commit_keeping_sculpts(scene, is_between.then_some(shape).as_slice()).map(|()| name)
}

/// Renames something, on the meshes too. The shapes, combos and traversals that depend on a controller follow
/// where their names have its name between underscores.
pub fn rename(scene: &mut Scene, kind: Kind, name: &str, new_name: &str) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let (index, definition) = (draft.definition.find(kind, name)?, &mut draft.definition);
    check_name(kind, new_name)?;
    match kind {
        Kind::Group => rename_group(definition, index, new_name)?,
        Kind::Shape => definition.shapes[index].name = new_name.into(),
        _ => {
            let former = definition.clone();
            for id in dependants(&former, (kind, index)) {
                // Renaming `smile` must not change the names of combos on another slider such as `smile_wide`.
                let others = former.sliders_of(id).into_iter().map(|slider| &former.sliders[slider].name);
                let longer: Vec<_> = others
                    .filter(|other| *other != name && tokens::replace(other, name, "") != **other)
                    .collect();
                let follow = |text: &str| {
                    if longer.is_empty() || kind != Kind::Slider {
                        tokens::replace(text, name, new_name)
                    } else {
                        text.into()
                    }
                };
                let Controller { name, progression, .. } = former.controller(id);
                definition.controller_mut(id).name = follow(name);
                definition.progressions[*progression].name = follow(&former.progressions[*progression].name);
                former
                    .shapes_of(id)
                    .into_iter()
                    .for_each(|shape| definition.shapes[shape].name = follow(&former.shapes[shape].name));
            }
        }
    }
    draft.commit(scene)
}

/// A controller and, if it is a slider, those that read it.
fn dependants(definition: &Definition, id: Id) -> Vec<Id> {
    let reads = |other: Id| id.0 == Kind::Slider && definition.sliders_of(other).contains(&id.1);
    definition.ids().into_iter().filter(|&other| other == id || reads(other)).collect()
}

/// Switches a controller, or all of a group, on or off. No delta changes, so switching back restores the rig.
pub fn set_enabled(scene: &mut Scene, kind: Kind, name: &str, enabled: bool) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let definition = &mut draft.definition;
    let ids = match kind {
        Kind::Group => members(definition, definition.find(kind, name)?),
        _ => vec![definition.find_controller(kind, name)?],
    };
    ids.into_iter().for_each(|id| definition.controller_mut(id).enabled = enabled);
    draft.commit(scene)
}

/// Deletes an item, from the meshes, clips and levels too, and keeps the remaining sculpts. Deleting a slider also
/// deletes the combos, traversals and pose readers that use it. A group's members move to another group.
pub fn delete(scene: &mut Scene, kind: Kind, name: &str) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let index = draft.definition.find(kind, name)?;
    match kind {
        _ if CONTROLLERS.contains(&kind) => {
            draft.remove_controllers(&dependants(&draft.definition, (kind, index)))
        }
        Kind::Group => delete_group(&mut draft.definition, index)?,
        _ if index == 0 => return Err(kind.error(name, "the rest shape cannot be deleted")),
        _ => draft
            .retain_shapes(&(0..draft.shape_origins.len()).map(|shape| shape != index).collect::<Vec<_>>()),
    }
    draft.commit_keeping_sculpts(scene, &[])
}

/// Changes the solve mode. That changes weights between the corners of the sliders, and so the sculpts of
/// in-betweens, floaters and traversals, unless `keep_sculpts` has the deltas solved again.
pub fn set_mode(scene: &mut Scene, mode: Mode, keep_sculpts: bool) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    draft.definition.mode = mode;
    if keep_sculpts { draft.commit_keeping_sculpts(scene, &[]) } else { draft.commit(scene) }
}
