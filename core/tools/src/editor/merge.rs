//! Keeps the groups and falloffs of two definitions meaningful when they are merged.

use myoform_core::simplex::{Definition, EditorFields};
use serde_json::Value;

use super::groups::TYPES;
use super::lists::{FALLOFFS, GROUP, GROUPS, controllers_mut, list};

/// Gives both definitions the same groups and falloffs. Of two with one name, that of `base` stays.
pub fn unite(base: &mut Definition, other: &mut Definition) {
    let mut groups = union(base, other, GROUPS);
    // Blur's editor counts on this order.
    groups.sort_by_key(|group| TYPES[1..].iter().position(|&kind| group["type"] == kind));
    let falloffs = union(base, other, FALLOFFS);
    for definition in [base, other] {
        let new_groups = replace_list(&mut definition.editor, GROUPS, &groups);
        let new_falloffs = replace_list(&mut definition.editor, FALLOFFS, &falloffs);
        for group in
            controllers_mut(definition).filter_map(|(_, controller)| controller.editor.get_mut(GROUP))
        {
            renumber(group, &new_groups);
        }
        let lists = definition.progressions.iter_mut().filter_map(|entry| entry.editor.get_mut(FALLOFFS));
        lists.filter_map(Value::as_array_mut).flatten().for_each(|falloff| renumber(falloff, &new_falloffs));
    }
}

fn is_same_entry(a: &Value, b: &Value) -> bool {
    a["name"] == b["name"] && a["type"] == b["type"]
}

fn union(base: &Definition, other: &Definition, key: &str) -> Vec<Value> {
    let kept = list(&base.editor, key);
    let added =
        list(&other.editor, key).iter().filter(|entry| !kept.iter().any(|old| is_same_entry(old, entry)));
    kept.iter().chain(added).cloned().collect()
}

/// Returns the new index of each old entry.
fn replace_list(editor: &mut EditorFields, key: &str, entries: &[Value]) -> Vec<usize> {
    let find = |old| entries.iter().position(|entry| is_same_entry(old, entry));
    let indices = list(editor, key).iter().filter_map(find).collect();
    if !entries.is_empty() {
        editor.insert(key.into(), entries.into());
    }
    indices
}

fn renumber(index: &mut Value, new_indices: &[usize]) {
    if let Some(&new) = index.as_u64().and_then(|old| new_indices.get(old as usize)) {
        *index = new.into();
    }
}
