//! The lists among a definition's editor fields.

use myoform_core::simplex::{Controller, Definition, EditorFields};
use serde_json::Value;

pub(super) const GROUPS: &str = "groups";
pub(super) const FALLOFFS: &str = "falloffs";
/// The key of a controller's index into the groups.
pub(super) const GROUP: &str = "group";

/// The list under `key`, which is empty if there is none.
pub(super) fn list<'a>(editor: &'a EditorFields, key: &str) -> &'a [Value] {
    editor.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Makes the list if there is none.
pub(super) fn list_mut<'a>(editor: &'a mut EditorFields, key: &str) -> &'a mut Vec<Value> {
    let entry = editor.entry(key).or_insert(Value::Null);
    if !entry.is_array() {
        *entry = Value::Array(Vec::new());
    }
    entry.as_array_mut().expect("it has just been made a list")
}

/// Every controller, after its type: 0 for a slider, 1 for a combo and 2 for a traversal.
pub(super) fn controllers_mut(definition: &mut Definition) -> impl Iterator<Item = (usize, &mut Controller)> {
    (definition.sliders.iter_mut().map(|slider| (0, slider)))
        .chain(definition.combos.iter_mut().map(|combo| (1, &mut combo.controller)))
        .chain(definition.traversals.iter_mut().map(|traversal| (2, &mut traversal.controller)))
}
