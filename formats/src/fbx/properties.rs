//! The properties that users add to nodes, as glTF's extras.

use serde_json::{Value, json};
use ufbx::{Prop, PropFlags, PropType};

use super::values::place;
use crate::gltf::document::Object;
use crate::reader::Reader;

/// What exporters mark as the user's, though it is their own bookkeeping.
const EXPORTERS: [&str; 4] = ["MaxHandle", "currentUVSet", "filmboxTypeID", "lockInfluenceWeights"];

fn is_users(property: &Prop) -> bool {
    property.flags.has_any(PropFlags::USER_DEFINED) && !EXPORTERS.contains(&&*property.name)
}

/// glTF's entry for each node, up to the last that has such properties.
pub(super) fn nodes(sources: &[&ufbx::Node]) -> Vec<Value> {
    let entry = |node: &&ufbx::Node| {
        let own = node.element.props.props.iter().filter(|property| is_users(property));
        let extras: Object = own.map(|property| (property.name.to_string(), value(property))).collect();
        if extras.is_empty() { json!({}) } else { json!({ "extras": extras }) }
    };
    let mut entries: Vec<_> = sources.iter().map(entry).collect();
    entries
        .truncate(entries.iter().rposition(|entry| entry.get("extras").is_some()).map_or(0, |last| last + 1));
    entries
}

fn value(property: &Prop) -> Value {
    let ufbx::Vec4 { x, y, z, w } = property.value_vec4;
    match property.type_ {
        PropType::Boolean => (property.value_int != 0).into(),
        PropType::Integer => property.value_int.into(),
        PropType::ColorWithAlpha => json!([x, y, z, w]),
        PropType::Vector | PropType::Color => json!([x, y, z]),
        // The further values of a number are its bounds.
        _ if property
            .flags
            .has_any(PropFlags::VALUE_REAL | PropFlags::VALUE_VEC2 | PropFlags::VALUE_VEC3) =>
        {
            x.into()
        }
        _ => (*property.value_str).into(),
    }
}

/// Names the properties whose keys change them, other than those of a pose.
pub(super) fn note_keys(file: &ufbx::Scene, reader: &mut Reader) {
    for keyed in file.anim_layers.iter().flat_map(|layer| &layer.anim_props) {
        let is_kept_still = keyed.element.type_ == ufbx::ElementType::Material
            || (keyed.element.type_ == ufbx::ElementType::Node
                && ufbx::find_prop(&keyed.element.props, &keyed.prop_name).is_some_and(is_users));
        if is_kept_still
            && keyed.anim_value.curves.iter().flatten().any(|curve| curve.min_value < curve.max_value)
        {
            let (owner, name) = (place("object", &keyed.element), crate::error::quote(&keyed.prop_name));
            reader.omit(format!("{owner}: the keys of its property {name} are left out"));
        }
    }
}
