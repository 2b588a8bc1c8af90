//! Rewrites a document of encoding 3 in encoding 2 or 1, or says what they cannot hold.

use std::collections::BTreeMap;

use myoform_core::simplex::{Combine, Definition, EditorFields, Interpolation, Traversal};
use serde_json::{Value, json};

use super::fields::{MULTIPLIER, PROGRESS};
use super::positional::falloff_fields;
use crate::error::quote;

type Pose = BTreeMap<usize, f64>;

/// Encoding 2 names a traversal's sliders through two controls.
pub(super) fn to_encoding_2(document: &mut EditorFields, definition: &Definition) -> Result<(), String> {
    let entries = entries(document, "traversals").filter_map(Value::as_object_mut);
    for (entry, traversal) in entries.zip(&definition.traversals) {
        let controls = controls(traversal, definition).map_err(|cause| {
            format!("traversal {}: only encoding 3 can hold {cause}", quote(&traversal.controller.name))
        })?;
        entry.retain(|key, _| !["start", "end", "alsoHeld", "solveType"].contains(&key.as_str()));
        let keys = [PROGRESS, MULTIPLIER].into_iter().flatten().map(String::from);
        entry.extend(keys.zip(controls.into_iter().flatten()));
    }
    document.insert("encodingVersion".into(), 2.into());
    Ok(())
}

/// Encoding 1 has lists in the place of objects, and so no colours and no unknown fields in its entries.
pub(super) fn to_encoding_1(document: &mut EditorFields, definition: &Definition) -> Result<(), String> {
    check_encoding_1(definition)?;
    to_encoding_2(document, definition)?;
    let or = |value: &Value, default: Value| if value.is_null() { default } else { value.clone() };
    let combo_group = usize::from(entries(document, "groups").count() > 1);
    let mut rewrite = |key, list: &dyn Fn(&Value) -> Value| {
        entries(document, key).filter(|entry| entry.is_object()).for_each(|entry| *entry = list(entry));
    };
    rewrite("shapes", &|shape| shape["name"].clone());
    rewrite("groups", &|group| group["name"].clone());
    rewrite("falloffs", &|falloff| {
        falloff_fields(&falloff["type"]).iter().map(|key| falloff[key].clone()).collect()
    });
    rewrite("progressions", &|entry| {
        let pairs = entry["pairs"].as_array().into_iter().flatten();
        let [shapes, positions] = [0, 1].map(|at| pairs.clone().map(|pair| &pair[at]).collect::<Vec<_>>());
        json!([entry["name"], shapes, positions, entry["interp"], or(&entry["falloffs"], json!([]))])
    });
    rewrite("sliders", &|entry| json!([entry["name"], entry["prog"], or(&entry["group"], json!(0))]));
    rewrite("combos", &|entry| {
        json!([entry["name"], entry["prog"], entry["pairs"], or(&entry["group"], json!(combo_group))])
    });
    document.insert("encodingVersion".into(), 1.into());
    Ok(())
}

fn entries<'a>(document: &'a mut EditorFields, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    document.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn check_encoding_1(definition: &Definition) -> Result<(), String> {
    let Definition { progressions, sliders, combos, traversals, .. } = definition;
    let refuse =
        |kind, name: &str, what| Err(format!("{kind} {}: encoding 1 cannot hold {what}", quote(name)));
    let mut controllers = (sliders.iter().map(|slider| ("slider", slider)))
        .chain(combos.iter().map(|combo| ("combo", &combo.controller)))
        .chain(traversals.iter().map(|traversal| ("traversal", &traversal.controller)));
    if let Some((kind, controller)) = controllers.find(|(_, controller)| !controller.enabled) {
        return refuse(kind, &controller.name, "that it is disabled");
    }
    if let Some(combo) = combos.iter().find(|combo| combo.combine != Combine::Min && !combo.is_floater()) {
        return refuse("combo", &combo.controller.name, "a solve type other than min");
    }
    match progressions.iter().find(|progression| progression.interpolation == Interpolation::SplitSpline) {
        Some(split) => {
            refuse("progression", &split.name, "splitspline, which Blur's solver would read as spline")
        }
        None => Ok(()),
    }
}

/// The type, index and flip of the control that moves, and of the one that is held.
fn controls(traversal: &Traversal, definition: &Definition) -> Result<[[Value; 3]; 2], &'static str> {
    if traversal.combine != Combine::Min {
        return Err("a solve type other than min");
    }
    let [start, end, mut held] = [&traversal.start, &traversal.end, &traversal.also_held]
        .map(|pairs| Pose::from_iter(pairs.iter().copied()));
    let mut moving = Pose::new();
    for &slider in start.keys().chain(end.keys()) {
        match [&start, &end].map(|pose| pose.get(&slider).copied().unwrap_or_default()) {
            [from, to] if from == to => held.insert(slider, to),
            [0.0, to] => moving.insert(slider, to),
            _ => return Err("a slider that moves from anywhere but 0"),
        };
    }
    let control = |pose: &Pose| match pose.first_key_value() {
        Some((slider, value)) if pose.len() == 1 && value.abs() == 1.0 => {
            Some([json!("Slider"), json!(slider), json!(*value < 0.0)])
        }
        _ => {
            let mut poses =
                definition.combos.iter().map(|combo| Pose::from_iter(combo.targets.iter().copied()));
            poses.position(|other| other == *pose).map(|combo| [json!("Combo"), json!(combo), json!(false)])
        }
    };
    Ok([
        control(&moving).ok_or("moving sliders that are neither one slider at ±1 nor a combo's")?,
        control(&held).ok_or("held sliders that are neither one slider at ±1 nor a combo's")?,
    ])
}
