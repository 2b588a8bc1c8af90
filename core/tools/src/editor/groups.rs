//! Groups of controllers. One list holds those of sliders, combos and traversals, in that order, and a controller's
//! *type* is its place in that order.

use myoform_core::simplex::{Controller, Definition};
use serde_json::{Value, json};

use super::lists::{self, GROUP, GROUPS, controllers_mut, list_mut};

pub(super) const TYPES: [&str; 3] = ["Slider", "Combo", "Traversal"];

#[derive(Debug, Clone, Copy)]
pub struct Group<'a> {
    pub name: &'a str,
    type_name: Option<&'a str>,
}

impl Group<'_> {
    /// Whether it can hold controllers of this type. Blur's encoding 1 gives groups no type, and those hold any.
    pub fn suits(&self, controller_type: usize) -> bool {
        self.type_name.is_none_or(|own| own == TYPES[controller_type])
    }
}

pub fn list(definition: &Definition) -> Vec<Group<'_>> {
    let entries = lists::list(&definition.editor, GROUPS).iter();
    entries
        .map(|entry| Group {
            name: entry["name"].as_str().unwrap_or_default(),
            type_name: entry["type"].as_str(),
        })
        .collect()
}

/// Gives a definition that has no groups one for each type, which is where controllers without a group belong.
pub fn ensure_defaults(definition: &mut Definition) {
    let groups = list_mut(&mut definition.editor, GROUPS);
    if groups.is_empty() {
        groups.extend(
            (0..TYPES.len()).map(|controller_type| entry(&default_name(controller_type), controller_type)),
        );
    }
}

fn default_name(controller_type: usize) -> String {
    format!("{}s", TYPES[controller_type])
}

fn entry(name: &str, controller_type: usize) -> Value {
    json!({ "name": name, "type": TYPES[controller_type] })
}

/// The index of a controller's group.
pub fn of(controller: &Controller, controller_type: usize) -> usize {
    controller.editor.get(GROUP).and_then(Value::as_u64).map_or(controller_type, |group| group as usize)
}

pub fn assign(controller: &mut Controller, group: usize) {
    controller.editor.insert(GROUP.into(), group.into());
}

/// The first group that suits this type. One is added if none does.
pub fn default_for(definition: &mut Definition, controller_type: usize) -> usize {
    ensure_defaults(definition);
    let found = list(definition).iter().position(|group| group.suits(controller_type));
    found.unwrap_or_else(|| insert(definition, &default_name(controller_type), controller_type))
}

/// Adds a group after the others of its type, and returns its index.
pub fn insert(definition: &mut Definition, name: &str, controller_type: usize) -> usize {
    let groups = list_mut(&mut definition.editor, GROUPS);
    let is_later = |group: &Value| TYPES[controller_type + 1..].iter().any(|later| group["type"] == *later);
    let place = groups.iter().position(is_later).unwrap_or(groups.len());
    groups.insert(place, entry(name, controller_type));
    renumber(definition, |group| group.saturating_add(usize::from(group >= place)));
    place
}

pub fn rename(definition: &mut Definition, group: usize, name: &str) {
    if let Some(fields) = list_mut(&mut definition.editor, GROUPS)[group].as_object_mut() {
        fields.insert("name".into(), name.into());
    }
}

/// Removes a group, which must have no members.
pub fn remove(definition: &mut Definition, group: usize) {
    list_mut(&mut definition.editor, GROUPS).remove(group);
    renumber(definition, |other| other - usize::from(other > group));
}

fn renumber(definition: &mut Definition, new_index: impl Fn(usize) -> usize) {
    for (controller_type, controller) in controllers_mut(definition) {
        let former = of(controller, controller_type);
        if new_index(former) != former {
            assign(controller, new_index(former));
        }
    }
}
