//! Writes an IK set-up for editing and diffing: one entry a line, short numbers, and no default spelt out.

use std::io::{self, Write};

use myoform_core::ik::{Handle, Joint, Limits, Obstacle, Setup, Sphere};
use myoform_core::math::{Quat, Vec3};
use myoform_core::skeleton::Node;
use serde_json::{Value, json};

use super::fields::{AXES, METHODS, SETUP_FORMAT};
use super::read_setup::{Names, order_name};

/// Writes `setup`, whose indices are into `nodes`, to about seven digits.
pub fn write_ik_setup(out: &mut dyn Write, setup: &Setup, nodes: &[Node]) -> io::Result<()> {
    write(out, setup, nodes, shorten)
}

/// As [`write_ik_setup`], but with every digit.
pub fn write_exact_ik_setup(out: &mut dyn Write, setup: &Setup, nodes: &[Node]) -> io::Result<()> {
    write(out, setup, nodes, |_| {})
}

fn write(out: &mut dyn Write, setup: &Setup, nodes: &[Node], round: fn(&mut Value)) -> io::Result<()> {
    let mut damping = json!(setup.damping);
    round(&mut damping);
    let names = Names::new(nodes, "the rig");
    let node = |index: usize| match nodes.get(index) {
        Some(node) if names.is_unique(&node.name) => json!(node.name),
        _ => json!(index),
    };
    let method = METHODS.iter().find(|(_, method)| *method == setup.method).map(|(name, _)| name);
    write!(out, "{{\n  \"format\": \"{SETUP_FORMAT}\",\n  \"method\": {},", json!(method))?;
    write!(out, "\n  \"damping\": {},\n  \"floating_root\": {}", damping, setup.floating_root)?;
    if setup.guessed_spheres {
        write!(out, ",\n  \"guessed_spheres\": true")?;
    }
    let lists: [(&str, Vec<Value>); 5] = [
        ("handles", setup.handles.iter().map(|entry| handle(entry, &node)).collect()),
        ("obstacles", setup.obstacles.iter().map(obstacle).collect()),
        ("joints", setup.joints.iter().map(|entry| joint(entry, &node)).collect()),
        ("spheres", setup.spheres.iter().map(|entry| sphere(entry, &node)).collect()),
        ("excluded_pairs", setup.excluded_pairs.iter().map(|pair| json!(pair.map(node))).collect()),
    ];
    for (key, mut entries) in lists {
        write!(out, ",\n  \"{key}\": [")?;
        for (index, entry) in entries.iter_mut().enumerate() {
            round(entry);
            if let Some(fields) = entry.as_object_mut() {
                fields.retain(|_, value| !value.is_null());
            }
            write!(out, "{}\n    {entry}", if index > 0 { "," } else { "" })?;
        }
        write!(out, "{}]", if entries.is_empty() { "" } else { "\n  " })?;
    }
    writeln!(out, "\n}}")
}

/// Rounds every number to seven digits. An entry that is negligible beside the rest of its list becomes zero, and an
/// identity rotation becomes null, which is then left out.
fn shorten(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let exact = number.as_f64().unwrap_or_default();
            *value = json!(format!("{exact:.6e}").parse().unwrap_or(exact) + 0.0);
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let magnitude = |entry: &Value| entry.as_f64().filter(|_| entry.is_f64()).map(f64::abs);
                if let Some(entries) = field.as_array_mut().filter(|_| key != "stiffness") {
                    let noise = 1e-9 * entries.iter().filter_map(magnitude).fold(0.0, f64::max);
                    let is_noise = |entry: &&mut Value| magnitude(entry).is_some_and(|size| size < noise);
                    entries.iter_mut().filter(is_noise).for_each(|entry| *entry = json!(0.0));
                }
                shorten(field);
                if *field == json!([0.0, 0.0, 0.0, 1.0]) {
                    *field = Value::Null;
                }
            }
        }
        Value::Array(entries) => entries.iter_mut().for_each(shorten),
        _ => {}
    }
}

fn numbers<'a>(entries: impl IntoIterator<Item = &'a f64>) -> Value {
    entries.into_iter().copied().collect()
}

/// Converts to degrees, choosing where possible a value that reads back as exactly the same radians.
fn degrees<const N: usize>(radians: [f64; N]) -> Value {
    numbers(&radians.map(|radians| {
        let degrees = radians.to_degrees();
        let mut near = [degrees, degrees.next_up(), degrees.next_down()].into_iter();
        near.find(|degrees| degrees.to_radians() == radians).unwrap_or(degrees)
    }))
}

fn rotation(rotation: &Quat) -> Option<Value> {
    (rotation.imag() != Vec3::zeros()).then(|| numbers(&rotation.coords))
}

fn handle(handle: &Handle, node: &impl Fn(usize) -> Value) -> Value {
    json!({
        "node": node(handle.node),
        "offset": (handle.offset != Vec3::zeros()).then(|| numbers(&handle.offset)),
        "limb": handle.limb.map(|limb| limb.map(node)),
        "soft": (handle.soft != 0.0).then_some(handle.soft),
        "stretch": (handle.stretch != 0.0).then_some(handle.stretch),
    })
}

fn joint(joint: &Joint, node: &impl Fn(usize) -> Value) -> Value {
    let (kind, limits) = match joint.limits {
        Limits::Free => ("euler", Value::Null),
        Limits::Euler { order, x, y, z } => {
            let [x, y, z] = [x, y, z].map(|range| range.map(degrees));
            ("euler", json!({ "order": order_name(order), "x": x, "y": y, "z": z }))
        }
        Limits::SwingTwist { twist, swing_y, swing_z } => {
            let [twist, swing_y, swing_z] = [twist, swing_y, swing_z].map(degrees);
            ("swing_twist", json!({ "twist": twist, "swing_y": swing_y, "swing_z": swing_z }))
        }
    };
    let locked: Vec<_> = AXES.iter().filter(|(_, axis)| joint.locked[*axis]).map(|(name, _)| name).collect();
    let stiffness = |each: [f64; 3]| if each == [each[0]; 3] { json!(each[0]) } else { json!(each) };
    json!({
        "node": node(joint.node),
        kind: limits,
        "guessed": joint.guessed.then_some(true),
        "stiffness": joint.stiffness.map(stiffness),
        "locked": (!locked.is_empty()).then_some(locked),
        "pre_bend": (joint.pre_bend != [0.0; 3]).then(|| degrees(joint.pre_bend)),
        "rest": rotation(&joint.rest),
        "axes": rotation(&joint.axes),
    })
}

fn sphere(sphere: &Sphere, node: &impl Fn(usize) -> Value) -> Value {
    let ignores: Vec<_> = sphere.ignores.iter().copied().map(node).collect();
    json!({
        "node": node(sphere.node),
        "offset": numbers(&sphere.offset),
        "radius": sphere.radius,
        "ignores": (!ignores.is_empty()).then_some(ignores),
    })
}

fn obstacle(obstacle: &Obstacle) -> Value {
    match obstacle {
        Obstacle::Floor { up, height } => {
            json!({ "type": "floor", "up": numbers(up), "height": height })
        }
        Obstacle::Sphere { centre, radius } => {
            json!({ "type": "sphere", "centre": numbers(centre), "radius": radius })
        }
        Obstacle::Capsule { from, to, radius } => {
            json!({ "type": "capsule", "from": numbers(from), "to": numbers(to), "radius": radius })
        }
    }
}
