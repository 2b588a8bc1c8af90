//! Drivers as JSON, in the format `myoform-drivers-1`. It has names for nodes and degrees for angles.

use std::io::{self, Write};

use myoform_core::drivers::{Drive, Drivers, Example, Input, Interpolator, Measure, Offset, Twist};
use myoform_core::math::{Quat, Vec3, quat_from_matrix, quat_from_xyzw};
use myoform_core::skeleton::{Anatomy, Node, RotateOrder, Skeleton};
use serde_json::{Value, json};

use crate::Result;
use crate::ik::{Names, check_format, only};
use crate::json::Json;

pub(crate) const FORMAT: &str = "myoform-drivers-1";

pub(crate) fn from_json(root: Json, nodes: &[Node]) -> Result<Drivers> {
    check_format(root, FORMAT, "a list of drivers")?;
    only(root, &["format", "sliders", "twists", "interpolators", "drives"])?;
    let skeleton = Skeleton::new(nodes).map_err(|error| root.error(error))?;
    let rig = Joints { nodes, names: Names::new(nodes, "the rig"), anatomy: Anatomy::new(&skeleton) };
    Ok(Drivers {
        sliders: root.get("sliders").optional_list(|name| name.text().map(Into::into))?,
        twists: root.get("twists").optional_list(|entry| rig.twist(entry))?,
        interpolators: root.get("interpolators").optional_list(|entry| rig.interpolator(entry))?,
        drives: root.get("drives").optional_list(|entry| rig.drive(entry))?,
    })
}

/// What names are looked up in, and defaults measured on.
struct Joints<'a> {
    nodes: &'a [Node],
    names: Names<'a>,
    anatomy: Anatomy<'a>,
}

impl Joints<'_> {
    /// A node, or an object that may also have its axis and rest.
    fn input(&self, entry: Json, measured: impl Fn(usize) -> Input) -> Result<Input> {
        if !entry.value.is_object() {
            return self.names.node(entry).map(measured);
        }
        only(entry, &["node", "axis", "rest"])?;
        let Input { node, axis, rest } = measured(self.names.node(entry.get("node"))?);
        Ok(Input {
            node,
            axis: entry.get("axis").or(axis, vector)?,
            rest: entry.get("rest").or(rest, rotation)?,
        })
    }

    fn twist(&self, entry: Json) -> Result<Twist> {
        only(entry, &["node", "source", "share"])?;
        let (node, share) = (self.names.node(entry.get("node"))?, entry.get("share").number()?);
        let measured = |source| Twist::new(self.nodes, &self.anatomy, node, source, share).source;
        Ok(Twist { node, source: self.input(entry.get("source"), measured)?, share })
    }

    fn interpolator(&self, entry: Json) -> Result<Interpolator> {
        only(entry, &["joints", "by", "poses"])?;
        let example = |pose: Json| {
            only(pose, &["name", "turns"])?;
            Ok(Example { name: pose.get("name").text()?.into(), turns: pose.get("turns").list(rotation)? })
        };
        let measured = |node| Input::new(self.nodes, &self.anatomy, node);
        Ok(Interpolator {
            inputs: entry.get("joints").list(|joint| self.input(joint, measured))?,
            measure: entry.get("by").or(Measure::default(), |word| word.keyword(&Measure::NAMED))?,
            examples: entry.get("poses").list(example)?,
        })
    }

    fn drive(&self, entry: Json) -> Result<Drive> {
        only(entry, &["weight", "joints", "outputs"])?;
        let offset = |joint: Json| {
            only(joint, &["node", "translation", "rotation", "scale"])?;
            let part = |key| joint.get(key).or(Vec3::zeros(), vector);
            Ok(Offset {
                node: self.names.node(joint.get("node"))?,
                translation: part("translation")?,
                rotation: part("rotation")?.map(f64::to_radians),
                scale: part("scale")?,
            })
        };
        let gains = |gains: Json| {
            gains.object()?.keys().map(|name| Ok((name.clone(), gains.get(name).number()?))).collect()
        };
        Ok(Drive {
            weight: entry.get("weight").text()?.into(),
            joints: entry.get("joints").optional_list(offset)?,
            outputs: entry.get("outputs").or(Vec::new(), gains)?,
        })
    }
}

fn vector(json: Json) -> Result<Vec3> {
    json.numbers().map(Vec3::from)
}

/// A quaternion, or degrees about x, then y, then z.
fn rotation(json: Json) -> Result<Quat> {
    if json.items()?.len() == 4 {
        return json.numbers().map(quat_from_xyzw);
    }
    Ok(quat_from_matrix(&RotateOrder::Xyz.matrix(&vector(json)?.map(f64::to_radians))))
}

/// Writes `drivers`, whose indices are into `nodes`, with every digit and one entry a line.
pub fn write_drivers(out: &mut dyn Write, drivers: &Drivers, nodes: &[Node]) -> io::Result<()> {
    let names = Names::new(nodes, "the rig");
    let node = |index: usize| match nodes.get(index) {
        Some(node) if names.is_unique(&node.name) => json!(node.name),
        _ => json!(index),
    };
    let input = |own: &Input| json!({ "node": node(own.node), "axis": own.axis.as_slice(), "rest": own.rest.coords.as_slice() });
    let twist =
        |own: &Twist| json!({ "node": node(own.node), "source": input(&own.source), "share": own.share });
    let pose = |Example { name, turns }: &Example| json!({ "name": name, "turns": Value::from_iter(turns.iter().map(|turn| turn.coords.as_slice())) });
    let interpolator = |Interpolator { inputs, measure, examples }: &Interpolator| {
        let (joints, poses) =
            (Value::from_iter(inputs.iter().map(input)), Value::from_iter(examples.iter().map(pose)));
        json!({ "joints": joints, "by": measure.name(), "poses": poses })
    };
    let offset = |own: &Offset| {
        let parts = [
            ("translation", own.translation),
            ("rotation", own.rotation.map(f64::to_degrees)),
            ("scale", own.scale),
        ];
        let parts = parts.into_iter().filter(|(_, part)| *part != Vec3::zeros());
        Value::from_iter(
            [("node", node(own.node))]
                .into_iter()
                .chain(parts.map(|(key, part)| (key, part.as_slice().into()))),
        )
    };
    let drive = |Drive { weight, joints, outputs }: &Drive| {
        let total =
            |name: &String| outputs.iter().filter(|other| other.0 == *name).map(|other| other.1).sum::<f64>();
        let outputs = Value::from_iter(outputs.iter().map(|(name, _)| (name.as_str(), total(name))));
        json!({ "weight": weight, "joints": Value::from_iter(joints.iter().map(offset)), "outputs": outputs })
    };
    write!(out, "{{\n  \"format\": \"{FORMAT}\",\n  \"sliders\": {}", json!(drivers.sliders))?;
    let lists: [(&str, Vec<Value>); 3] = [
        ("twists", drivers.twists.iter().map(twist).collect()),
        ("interpolators", drivers.interpolators.iter().map(interpolator).collect()),
        ("drives", drivers.drives.iter().map(drive).collect()),
    ];
    for (key, entries) in lists {
        let lines = Vec::from_iter(entries.iter().map(|entry| format!("\n    {entry}"))).join(",");
        write!(out, ",\n  \"{key}\": [{lines}{}]", if entries.is_empty() { "" } else { "\n  " })?;
    }
    writeln!(out, "\n}}")
}
