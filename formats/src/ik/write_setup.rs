//! Writes an IK set-up for editing and diffing: one entry a line, short numbers, and no default spelt out.

use std::io::{self, Write};

use myoform_core::ik::{Handle, Joint, Limits, Obstacle, Setup, Sphere};
use myoform_core::math::{Quat, Vec3};
use myoform_core::skeleton::Node;
use serde_json::{Value, json};

use super::read_setup::{Names, order_name};
use super::{AXES, METHODS, SETUP_FORMAT};

/// Writes `setup`, whose indices are into `nodes`, to about seven digits.
pub fn write_ik_setup(out: &mut dyn Write, setup: &Setup, nodes: &[Node]) -> io::Result<()> {
    let names = Names::new(nodes);
    let node = |index: usize| match nodes.get(index) {
        Some(node) if names.is_unique(&node.name) => json!(node.name),
        _ => json!(index),
    };
    let method = METHODS.iter().find(|(_, method)| *method == setup.method).map(|(name, _)| name);
    write!(out, "{{\n  \"format\": \"{SETUP_FORMAT}\",\n  \"method\": {},", json!(method))?;
    write!(out, "\n  \"damping\": {},\n  \"floating_root\": {}", number(setup.damping), setup.floating_root)?;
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
            if let Some(fields) = entry.as_object_mut() {
                fields.retain(|_, value| !value.is_null());
            }
            write!(out, "{}\n    {entry}", if index > 0 { "," } else { "" })?;
        }
        write!(out, "{}]", if entries.is_empty() { "" } else { "\n  " })?;
    }
    writeln!(out, "\n}}")
}

fn number(number: f64) -> Value {
    json!(format!("{number:.6e}").parse().unwrap_or(number) + 0.0)
}

/// Rounding noise beside a larger entry becomes zero.
fn numbers<'a>(entries: impl IntoIterator<Item = &'a f64> + Copy) -> Value {
    let noise = 1e-9 * entries.into_iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    entries.into_iter().map(|&entry| number(if entry.abs() < noise { 0.0 } else { entry })).collect()
}

fn degrees<const N: usize>(radians: [f64; N]) -> Value {
    numbers(&radians.map(f64::to_degrees))
}

fn rotation(rotation: &Quat) -> Option<Value> {
    (rotation.imag().norm() > 1e-9).then(|| numbers(&rotation.coords))
}

fn handle(handle: &Handle, node: &impl Fn(usize) -> Value) -> Value {
    json!({
        "node": node(handle.node),
        "offset": (handle.offset != Vec3::zeros()).then(|| numbers(&handle.offset)),
        "limb": handle.limb.map(|limb| limb.map(node)),
        "soft": (handle.soft != 0.0).then(|| number(handle.soft)),
        "stretch": (handle.stretch != 0.0).then(|| number(handle.stretch)),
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
    let stiffness =
        |each: [f64; 3]| if each == [each[0]; 3] { number(each[0]) } else { json!(each.map(number)) };
    json!({
        "node": node(joint.node),
        kind: limits,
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
        "radius": number(sphere.radius),
        "ignores": (!ignores.is_empty()).then_some(ignores),
    })
}

fn obstacle(obstacle: &Obstacle) -> Value {
    match obstacle {
        Obstacle::Floor { up, height } => {
            json!({ "type": "floor", "up": numbers(up), "height": number(*height) })
        }
        Obstacle::Sphere { centre, radius } => {
            json!({ "type": "sphere", "centre": numbers(centre), "radius": number(*radius) })
        }
        Obstacle::Capsule { from, to, radius } => {
            json!({ "type": "capsule", "from": numbers(from), "to": numbers(to), "radius": number(*radius) })
        }
    }
}
