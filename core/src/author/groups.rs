//! Groups, which only editors read. One list holds those of sliders, combos and traversals, in that order.

use serde_json::{Value, json};

use super::draft::Draft;
use super::edit::check_name;
use super::items::{CONTROLLERS, Id, Kind};
use crate::error::Result;
use crate::scene::Scene;
use crate::simplex::Definition;

const TYPES: [&str; 3] = ["Slider", "Combo", "Traversal"];

/// Adds a group for controllers of one kind.
pub fn add_group(scene: &mut Scene, kind: Kind, name: &str) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    draft.definition.groups_mut();
    draft.definition.check_group_name(name)?;
    if !CONTROLLERS.contains(&kind) {
        return Err(Kind::Group.error(name, "it must be for sliders, combos or traversals"));
    }
    draft.definition.insert_group(kind, name);
    draft.commit(scene)
}

/// Moves a controller to a group of its kind.
pub fn set_group(scene: &mut Scene, kind: Kind, controller: &str, group: &str) -> Result<()> {
    let mut draft = Draft::of(scene)?;
    let definition = &mut draft.definition;
    let (id, index) = (definition.find_controller(kind, controller)?, definition.find(Kind::Group, group)?);
    if !definition.suits(index, kind) {
        return Err(Kind::Group.error(group, format!("it is not for {}s", kind.word())));
    }
    definition.controller_mut(id).editor.insert("group".into(), index.into());
    draft.commit(scene)
}

impl Definition {
    /// A definition that has none gets the three that its controllers' default indices mean.
    pub(super) fn groups_mut(&mut self) -> &mut Vec<Value> {
        if self.editor_list("groups").is_empty() {
            self.editor.insert(
                "groups".into(),
                TYPES.iter().map(|kind| json!({ "name": format!("{kind}s"), "type": kind })).collect(),
            );
        }
        self.editor["groups"].as_array_mut().expect("it is a list by now")
    }

    /// Encoding 1 gives groups no type, and then they suit anything.
    fn suits(&self, group: usize, kind: Kind) -> bool {
        self.editor_list("groups")[group]["type"].as_str().is_none_or(|own| own == TYPES[kind as usize])
    }

    fn group_of(&self, id: Id) -> usize {
        let own = self.controller(id).editor.get("group").and_then(Value::as_u64);
        own.map_or(id.0 as usize, |group| group as usize)
    }

    pub(super) fn members(&self, group: usize) -> Vec<Id> {
        self.ids().into_iter().filter(|&id| self.group_of(id) == group).collect()
    }

    pub(super) fn default_group(&mut self, kind: Kind) -> usize {
        let count = self.groups_mut().len();
        (0..count)
            .find(|&group| self.suits(group, kind))
            .unwrap_or_else(|| self.insert_group(kind, &format!("{}s", TYPES[kind as usize])))
    }

    fn insert_group(&mut self, kind: Kind, name: &str) -> usize {
        let groups = self.groups_mut();
        let is_later = |group: &Value| TYPES[kind as usize + 1..].iter().any(|later| group["type"] == *later);
        let place = groups.iter().position(is_later).unwrap_or(groups.len());
        groups.insert(place, json!({ "name": name, "type": TYPES[kind as usize] }));
        self.regroup(|group| group.saturating_add(usize::from(group >= place)));
        place
    }

    fn regroup(&mut self, new_index: impl Fn(usize) -> usize) {
        for id in self.ids() {
            let (former, group) = (self.group_of(id), new_index(self.group_of(id)));
            if group != former {
                self.controller_mut(id).editor.insert("group".into(), group.into());
            }
        }
    }

    fn check_group_name(&self, name: &str) -> Result<()> {
        check_name(Kind::Group, name)?;
        if self.find(Kind::Group, name).is_ok() {
            Err(Kind::Group.error(name, "two would have this name"))
        } else {
            Ok(())
        }
    }

    pub(super) fn rename_group(&mut self, group: usize, name: &str) -> Result<()> {
        self.check_group_name(name)?;
        self.groups_mut()[group]
            .as_object_mut()
            .into_iter()
            .for_each(|fields| _ = fields.insert("name".into(), name.into()));
        Ok(())
    }

    pub(super) fn delete_group(&mut self, group: usize) -> Result<()> {
        for id in self.members(group) {
            let other = (0..self.editor_list("groups").len())
                .find(|&other| other != group && self.suits(other, id.0));
            let other = other.ok_or_else(|| {
                Kind::Group
                    .error(self.names(Kind::Group)[group], "its members have no other group to move to")
            })?;
            self.controller_mut(id).editor.insert("group".into(), other.into());
        }
        self.groups_mut().remove(group);
        self.regroup(|other| other - usize::from(other > group));
        Ok(())
    }
}
