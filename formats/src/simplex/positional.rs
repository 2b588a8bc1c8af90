//! Encoding 1, whose entries are lists. Their editor data gets the field names of the later encodings.

use myoform_core::simplex::{
    Combine, Combo, Controller, Definition, EditorFields, Interpolation, NamedShape, Progression,
};
use serde_json::Value;

use super::fields::{interpolation, pairs};
use crate::Result;
use crate::json::Json;
use crate::reader::Reader;

/// Everything but the traversals, which are objects in every encoding.
pub(super) fn read(root: Json, mut editor: EditorFields, reader: &mut Reader) -> Result<Definition> {
    if let Some(Value::Array(groups)) = editor.get_mut("groups") {
        for group in groups.iter_mut().filter(|group| group.is_string()) {
            *group = serde_json::json!({ "name": group });
        }
    }
    if let Some(Value::Array(falloffs)) = editor.get_mut("falloffs") {
        for falloff in falloffs.iter_mut().filter(|falloff| falloff.is_array()) {
            let names = falloff_fields(&falloff[1]);
            *falloff =
                names.iter().enumerate().map(|(index, &name)| (name, falloff[index].clone())).collect();
        }
    }
    let shape = |name: Json| Ok(NamedShape { name: name.text()?.into(), editor: EditorFields::new() });
    let combo = |entry: Json| {
        Ok(Combo {
            controller: controller(entry, 3)?,
            targets: pairs(entry.at(2), "sliders")?,
            combine: Combine::Min,
        })
    };
    Ok(Definition {
        shapes: root.get("shapes").list(shape)?,
        progressions: root.get("progressions").list(|entry| progression(entry, reader))?,
        sliders: root.get("sliders").list(|entry| controller(entry, 2))?,
        combos: root.get("combos").optional_list(combo)?,
        editor,
        ..Definition::default()
    })
}

/// The entries of a falloff of this type, in order.
pub(super) fn falloff_fields(kind: &Value) -> &'static [&'static str] {
    match kind.as_str() {
        Some("map") => &["name", "type", "mapName"],
        _ => &["name", "type", "axis", "maxVal", "maxHandle", "minHandle", "minVal"],
    }
}

fn field(name: &str, json: Json) -> EditorFields {
    json.present().map(|json| (name.to_owned(), json.value.clone())).into_iter().collect()
}

fn progression(entry: Json, reader: &mut Reader) -> Result<Progression> {
    let name = entry.at(0).text()?.into();
    let shapes = entry.at(1).list(|shape| shape.index_into("shapes"))?;
    let positions = entry.at(2).list(Json::number)?;
    if shapes.len() != positions.len() {
        return Err(entry.error(format!("it has {} shapes but {} positions", shapes.len(), positions.len())));
    }
    let interpolation = interpolation(entry.at(3), reader);
    if interpolation == Interpolation::SplitSpline {
        reader
            .warn(entry.at(3), "splitspline is honoured, but in encoding 1 Blur's solver reads it as spline");
    }
    Ok(Progression {
        name,
        keys: shapes.into_iter().zip(positions).collect(),
        interpolation,
        editor: field("falloffs", entry.at(4)),
    })
}

fn controller(entry: Json, group_at: usize) -> Result<Controller> {
    let controller = Controller::new(entry.at(0).text()?, entry.at(1).index_into("progressions")?);
    Ok(Controller { editor: field("group", entry.at(group_at)), ..controller })
}
