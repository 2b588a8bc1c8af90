//! Adding, renaming and deleting groups, and moving controllers between them.

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::simplex::Definition;

use super::draft::Draft;
use super::items::{CONTROLLERS, Id, Items, Kind, check_name};
use crate::editor::groups;

/// Adds a group for controllers of one kind.
pub fn add_group(scene: &mut Scene, kind: Kind, name: &str) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    groups::ensure_defaults(&mut draft.definition);
    check_new_name(&draft.definition, name)?;
    if !CONTROLLERS.contains(&kind) {
        return Err(Kind::Group.error(name, "it must be for sliders, combos or traversals"));
    }
    groups::insert(&mut draft.definition, name, kind as usize);
    draft.commit(scene)
}

/// Moves a controller to a group of its kind.
pub fn set_group(scene: &mut Scene, kind: Kind, controller: &str, group: &str) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let definition = &mut draft.definition;
    let (id, index) = (definition.find_controller(kind, controller)?, definition.find(Kind::Group, group)?);
    if !groups::list(definition)[index].suits(kind as usize) {
        return Err(Kind::Group.error(group, format!("it is not for {}s", kind.word())));
    }
    groups::assign(definition.controller_mut(id), index);
    draft.commit(scene)
}

pub(super) fn members(definition: &Definition, group: usize) -> Vec<Id> {
    let is_member = |&id: &Id| groups::of(definition.controller(id), id.0 as usize) == group;
    definition.ids().into_iter().filter(is_member).collect()
}

fn check_new_name(definition: &Definition, name: &str) -> Result<()> {
    check_name(Kind::Group, name)?;
    match definition.find(Kind::Group, name) {
        Ok(_) => Err(Kind::Group.error(name, "two would have this name")),
        Err(_) => Ok(()),
    }
}

pub(super) fn rename_group(definition: &mut Definition, group: usize, name: &str) -> Result<()> {
    check_new_name(definition, name).map(|()| groups::rename(definition, group, name))
}

/// Deletes a group, and moves its members to the first other group of their kind.
pub(super) fn delete_group(definition: &mut Definition, group: usize) -> Result<()> {
    for id in members(definition, group) {
        let list = groups::list(definition);
        let other = (0..list.len()).find(|&other| other != group && list[other].suits(id.0 as usize));
        let other = other.ok_or_else(|| {
            Kind::Group.error(list[group].name, "its members have no other group to move to")
        })?;
        groups::assign(definition.controller_mut(id), other);
    }
    groups::remove(definition, group);
    Ok(())
}
