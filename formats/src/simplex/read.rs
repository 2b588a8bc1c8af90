//! Reads a definition in any encoding, and rows of slider values.

use std::collections::HashSet;

use myoform_core::simplex::{
    Combine, Combo, Controller, Definition, EditorFields, Mode, NamedShape, Progression, Traversal,
};

use super::fields::{MULTIPLIER, PROGRESS, interpolation, keyword, pairs};
use super::positional;
use crate::Result;
use crate::json::{self, Json};
use crate::reader::Reader;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Definition> {
    from_json(Json::new(&json::parse(bytes, reader)?), reader)
}

pub(crate) fn from_json(root: Json, reader: &mut Reader) -> Result<Definition> {
    let editor = other_fields(
        root,
        &[
            "encodingVersion",
            "shapes",
            "progressions",
            "sliders",
            "combos",
            "traversals",
            "solveMode",
            "normalizeTraversals",
        ],
    )?;
    if root.get("sliders").present().is_none() && root.get("progressions").present().is_none() {
        return Err(
            root.error("it is not a simplex definition: it has no \"sliders\" and no \"progressions\"")
        );
    }
    let version = root.get("encodingVersion");
    let mut definition = match version.or(1, Json::count)? {
        1 => positional::read(root, editor, reader)?,
        2 | 3 => Definition {
            shapes: root.get("shapes").list(|shape| {
                Ok(NamedShape { name: name(shape)?, editor: other_fields(shape, &["name"])? })
            })?,
            progressions: root.get("progressions").list(|entry| progression(entry, reader))?,
            sliders: root.get("sliders").list(|entry| controller(entry, &[]))?,
            combos: root.get("combos").optional_list(|entry| combo(entry, reader))?,
            editor,
            ..Definition::default()
        },
        other => return Err(version.error(format!("version {other} is unknown; 1 to 3 can be read"))),
    };
    definition.traversals =
        root.get("traversals").optional_list(|entry| traversal(entry, &definition.combos, reader))?;
    definition.normalize_traversals = root.get("normalizeTraversals").or(false, Json::flag)?;
    let modes = [("exact", Mode::Exact), ("smooth", Mode::Smooth), ("soft", Mode::Soft)];
    definition.mode = root.get("solveMode").or(Mode::Exact, |mode| mode.keyword(&modes))?;
    Ok(definition)
}

pub(crate) fn read_rows(bytes: &[u8], reader: &mut Reader, slider_count: usize) -> Result<Vec<Vec<f64>>> {
    Json::new(&json::parse(bytes, reader)?).list(|row| match row.list(Json::number)? {
        values if values.len() == slider_count => Ok(values),
        values => Err(row
            .error(format!("it has {} values, but the definition has {slider_count} sliders", values.len()))),
    })
}

fn other_fields(object: Json, known: &[&str]) -> Result<EditorFields> {
    Ok(object.other_fields(known)?.map(|(key, value)| (key.clone(), value.clone())).collect())
}

fn name(object: Json) -> Result<String> {
    object.get("name").text().map(String::from)
}

fn combine(object: Json, reader: &mut Reader) -> Combine {
    use Combine::{AllMul, ExtMul, Min, MulAvgAll, MulAvgExt};
    let meanings = [
        ("min", Min),
        ("allMul", AllMul),
        ("extMul", ExtMul),
        ("mulAvgExt", MulAvgExt),
        ("mulAvgAll", MulAvgAll),
        ("None", Min),
    ];
    keyword(object.get("solveType"), &meanings, reader)
}

fn progression(json: Json, reader: &mut Reader) -> Result<Progression> {
    Ok(Progression {
        editor: other_fields(json, &["name", "pairs", "interp"])?,
        name: name(json)?,
        keys: pairs(json.get("pairs"), "shapes")?,
        interpolation: interpolation(json.get("interp"), reader),
    })
}

fn controller(json: Json, own_fields: &[&str]) -> Result<Controller> {
    Ok(Controller {
        editor: other_fields(json, &[&["name", "prog", "enabled"], own_fields].concat())?,
        name: name(json)?,
        progression: json.get("prog").index_into("progressions")?,
        enabled: json.get("enabled").or(true, Json::flag)?,
    })
}

fn combo(json: Json, reader: &mut Reader) -> Result<Combo> {
    Ok(Combo {
        controller: controller(json, &["pairs", "solveType"])?,
        targets: pairs(json.get("pairs"), "sliders")?,
        combine: combine(json, reader),
    })
}

/// Either form is taken in any encoding, because Blur's editor writes the newer one into version 1.
fn traversal(json: Json, combos: &[Combo], reader: &mut Reader) -> Result<Traversal> {
    if json.get("progressType").present().is_none() {
        return Ok(Traversal {
            controller: controller(json, &["start", "end", "alsoHeld", "solveType"])?,
            start: pairs(json.get("start"), "sliders")?,
            end: pairs(json.get("end"), "sliders")?,
            also_held: json.get("alsoHeld").or(Vec::new(), |held| pairs(held, "sliders"))?,
            combine: combine(json, reader),
        });
    }
    let pose = |fields: [&'static str; 3]| -> Result<Vec<(usize, f64)>> {
        let [kind, control, flip] = fields.map(|field| json.get(field));
        let pose = if kind.keyword(&[("Slider", false), ("Combo", true)])? {
            combos[control.index_into("combos")?].targets.clone()
        } else {
            vec![(control.index_into("sliders")?, if flip.flag()? { -1.0 } else { 1.0 })]
        };
        reader.budget.spend::<[(usize, f64); 8]>(pose.len(), control)?;
        Ok(pose)
    };
    let (moving, held) = (pose(PROGRESS)?, pose(MULTIPLIER)?);
    let movers: HashSet<_> = moving.iter().map(|&(slider, _)| slider).collect();
    let (also_held, held): (Vec<_>, Vec<_>) =
        held.into_iter().partition(|(slider, _)| movers.contains(slider));
    Ok(Traversal {
        controller: controller(json, &[PROGRESS, MULTIPLIER].concat())?,
        start: held.clone(),
        end: [held, moving].concat(),
        also_held,
        combine: Combine::Min,
    })
}
