//! Falloffs, which say how a shape is divided between two sides.

use myoform_core::simplex::{Definition, Progression};
use serde_json::{Value, json};

use super::lists::{self, FALLOFFS, list_mut};

const AXES: [&str; 3] = ["X", "Y", "Z"];
/// Where Blur's editor starts the handles of a planar falloff. With these its curve is very nearly smoothstep.
pub const DEFAULT_HANDLES: [f64; 2] = [0.33, 0.66];

/// One of a definition's falloffs.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    pub name: &'a str,
    /// The axis: 0 for x, 1 for y and 2 for z, or `None` if the falloff names no known axis.
    pub axis: Option<usize>,
    pub form: Form<'a>,
}

#[derive(Debug, Clone, Copy)]
pub enum Form<'a> {
    /// A curve along the axis, from 0 at `from` to 1 at `to`.
    Planar { from: f64, to: f64, handles: [f64; 2] },
    /// Weights that are painted on a mesh, under the falloff's name or this one.
    Painted { map: Option<&'a str> },
}

impl<'a> Entry<'a> {
    fn read(fields: &'a Value) -> Self {
        // What is left out has the value that Blur's editor would give it.
        let number = |key: &str, default: f64| fields[key].as_f64().unwrap_or(default);
        let planar = Form::Planar {
            from: number("minVal", -1.0),
            to: number("maxVal", 1.0),
            handles: [number("minHandle", DEFAULT_HANDLES[0]), number("maxHandle", DEFAULT_HANDLES[1])],
        };
        Self {
            name: fields["name"].as_str().unwrap_or_default(),
            axis: fields["axis"]
                .as_str()
                .and_then(|own| AXES.iter().position(|axis| own.eq_ignore_ascii_case(axis))),
            form: if fields["type"] == "map" {
                Form::Painted { map: fields["mapName"].as_str() }
            } else {
                planar
            },
        }
    }

    fn write(&self) -> Value {
        let (kind, [from, low, high, to], map) = match self.form {
            Form::Planar { from, to, handles: [low, high] } => {
                ("planar", [from, low, high, to].map(Some), None)
            }
            Form::Painted { map } => ("map", [None; 4], map),
        };
        json!({
            "name": self.name,
            "type": kind,
            "axis": self.axis.map(|axis| AXES[axis]),
            "minVal": from,
            "minHandle": low,
            "maxHandle": high,
            "maxVal": to,
            "mapName": map,
        })
    }
}

pub fn list(definition: &Definition) -> Vec<Entry<'_>> {
    lists::list(&definition.editor, FALLOFFS).iter().map(Entry::read).collect()
}

/// Adds a falloff, or changes the one of its name and keeps that one's other fields. Returns its index.
pub fn set(definition: &mut Definition, entry: &Entry) -> usize {
    let list = list_mut(&mut definition.editor, FALLOFFS);
    let index = list.iter().position(|other| other["name"] == entry.name).unwrap_or(list.len());
    list.resize(list.len().max(index + 1), json!({}));
    if let (Value::Object(own), Value::Object(new)) = (&mut list[index], entry.write()) {
        own.extend(new);
    }
    index
}

/// The lowest index among those of a progression's falloffs that are on `axis`.
pub fn first_on_axis(progression: &Progression, all: &[Entry], axis: usize) -> Option<usize> {
    let own = lists::list(&progression.editor, FALLOFFS).iter();
    let indices = own.filter_map(|index| usize::try_from(index.as_u64()?).ok());
    indices.filter(|&index| all.get(index).is_some_and(|entry| entry.axis == Some(axis))).min()
}

pub fn assign(progression: &mut Progression, falloff: usize) {
    list_mut(&mut progression.editor, FALLOFFS).push(falloff.into());
}

/// Restates the planar falloffs in another space. For each axis, `change` gives the axis that it becomes, and the
/// factor and the offset that take its coordinates there.
pub fn change_space(definition: &mut Definition, change: impl Fn(usize) -> (usize, f64, f64)) {
    let falloffs = definition.editor.get_mut(FALLOFFS).and_then(Value::as_array_mut);
    for fields in falloffs.into_iter().flatten().filter(|fields| fields["type"] == "planar") {
        let Some((axis, factor, offset)) = Entry::read(fields).axis.map(&change) else { continue };
        fields["axis"] = AXES[axis].into();
        for key in ["minVal", "maxVal"] {
            if let Some(value) = fields[key].as_f64() {
                fields[key] = (value * factor + offset).into();
            }
        }
    }
}
