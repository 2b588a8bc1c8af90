//! Writes a simplex definition, one entry a line.

use std::io::{self, Write};

use myoform_core::simplex::{Combine, Controller, Definition, EditorFields, Interpolation, Mode};
use serde_json::{Value, json};

use super::older;

/// Writes `definition` with every field that it was read with, and with the top-level keys that Blur's
/// editor needs.
pub fn write_simplex(out: &mut dyn Write, definition: &Definition) -> io::Result<()> {
    write_simplex_in_encoding(out, definition, 3)
}

/// As [`write_simplex`], in Blur's encoding 1, 2 or 3. What an older one cannot hold is an error that names it,
/// and nothing is written; but encoding 1 drops the colours and unknown fields of entries.
pub fn write_simplex_in_encoding(
    out: &mut dyn Write,
    definition: &Definition,
    encoding: u8,
) -> io::Result<()> {
    let mut document = document(definition);
    let groups =
        ["Slider", "Combo", "Traversal"].map(|kind| json!({ "name": format!("{kind}s"), "type": kind }));
    let needed = [
        ("systemName", json!("Face")),
        ("clusterName", json!("Shape")),
        ("groups", json!(groups)),
        ("falloffs", json!([])),
    ];
    for (key, value) in needed {
        document.entry(key).or_insert(value);
    }
    match encoding {
        1 => older::to_encoding_1(&mut document, definition),
        2 => older::to_encoding_2(&mut document, definition),
        3 => Ok(()),
        _ => Err(format!("encoding {encoding} is unknown; 1 to 3 can be written")),
    }
    .map_err(io::Error::other)?;
    for (ordinal, (key, value)) in document.iter().enumerate() {
        write!(out, "{}\n  {}: ", if ordinal > 0 { "," } else { "{" }, json!(key))?;
        let Some(entries) = value.as_array().filter(|entries| !entries.is_empty()) else {
            write!(out, "{value}")?;
            continue;
        };
        for (index, entry) in entries.iter().enumerate() {
            write!(out, "{}\n    {entry}", if index > 0 { "," } else { "[" })?;
        }
        write!(out, "\n  ]")?;
    }
    writeln!(out, "\n}}")
}

/// The JSON document that reads back as exactly `definition`.
pub(crate) fn document(definition: &Definition) -> EditorFields {
    let shapes = definition.shapes.iter().map(|shape| object([("name", json!(shape.name))], &shape.editor));
    let progressions = definition.progressions.iter().map(|progression| {
        let interp = match progression.interpolation {
            Interpolation::Linear => "linear",
            Interpolation::Spline => "spline",
            Interpolation::SplitSpline => "splitspline",
        };
        let own = [
            ("name", json!(progression.name)),
            ("pairs", json!(progression.keys)),
            ("interp", json!(interp)),
        ];
        object(own, &progression.editor)
    });
    let combos = definition.combos.iter().map(|combo| {
        controller(
            &combo.controller,
            [("pairs", json!(combo.targets)), ("solveType", solve_type(combo.combine))],
        )
    });
    let traversals = definition.traversals.iter().map(|traversal| {
        let own = [
            ("start", json!(traversal.start)),
            ("end", json!(traversal.end)),
            ("alsoHeld", json!((!traversal.also_held.is_empty()).then_some(&traversal.also_held))),
            ("solveType", solve_type(traversal.combine)),
        ];
        controller(&traversal.controller, own)
    });
    let mode = match definition.mode {
        Mode::Exact => None,
        Mode::Smooth => Some("smooth"),
        Mode::Soft => Some("soft"),
    };
    let own = [
        ("encodingVersion", json!(3)),
        ("solveMode", json!(mode)),
        ("normalizeTraversals", json!(definition.normalize_traversals.then_some(true))),
        ("shapes", shapes.collect()),
        ("progressions", progressions.collect()),
        ("sliders", definition.sliders.iter().map(|slider| controller(slider, [])).collect()),
        ("combos", combos.collect()),
        ("traversals", traversals.collect()),
    ];
    object(own, &definition.editor)
}

/// Leaves out those of `own` that are null.
fn object<'a>(own: impl IntoIterator<Item = (&'a str, Value)>, editor: &EditorFields) -> EditorFields {
    let own = own.into_iter().filter(|(_, value)| !value.is_null());
    let mut object: EditorFields = own.map(|(key, value)| (key.into(), value)).collect();
    for (key, value) in editor {
        object.entry(key).or_insert_with(|| value.clone());
    }
    object
}

fn controller<const N: usize>(controller: &Controller, own: [(&str, Value); N]) -> EditorFields {
    let common = [("name", json!(controller.name)), ("prog", json!(controller.progression))];
    object(common.into_iter().chain(own).chain([("enabled", json!(controller.enabled))]), &controller.editor)
}

fn solve_type(combine: Combine) -> Value {
    json!(match combine {
        Combine::Min => "min",
        Combine::AllMul => "allMul",
        Combine::ExtMul => "extMul",
        Combine::MulAvgExt => "mulAvgExt",
        Combine::MulAvgAll => "mulAvgAll",
    })
}
