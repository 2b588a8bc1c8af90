//! Reads an IK set-up. The file has names for nodes and degrees for angles.

use std::collections::HashMap;

use myoform_core::ik::{Handle, Joint, Limits, Obstacle, Setup, Sphere};
use myoform_core::math::{Quat, Vec3, quat_from_xyzw};
use myoform_core::skeleton::{Node, RotateOrder};

use super::fields::{AXES, METHODS, SETUP_FORMAT, check_format, positive, vector};
use crate::Result;
use crate::error::quote;
use crate::json::{self, Json};
use crate::reader::Reader;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader, nodes: &[Node]) -> Result<Setup> {
    from_json(Json::new(&json::parse(bytes, reader)?), nodes)
}

pub(crate) fn from_json(root: Json, nodes: &[Node]) -> Result<Setup> {
    check_format(root, SETUP_FORMAT, "an IK set-up")?;
    let lists = ["handles", "joints", "spheres", "excluded_pairs", "obstacles"];
    only(root, &[&["format", "method", "damping", "floating_root", "guessed_spheres"][..], &lists].concat())?;
    let (names, defaults) = (Names::new(nodes, "the rig"), Setup::default());
    Ok(Setup {
        method: root.get("method").or(defaults.method, |method| method.keyword(&METHODS))?,
        damping: root.get("damping").or(defaults.damping, positive)?,
        floating_root: root.get("floating_root").or(false, Json::flag)?,
        handles: root.get("handles").optional_list(|entry| handle(entry, &names))?,
        joints: root.get("joints").optional_list(|entry| joint(entry, &names))?,
        spheres: root.get("spheres").optional_list(|entry| sphere(entry, &names))?,
        guessed_spheres: root.get("guessed_spheres").or(false, Json::flag)?,
        excluded_pairs: root.get("excluded_pairs").optional_list(|pair| names.pair(pair))?,
        obstacles: root.get("obstacles").optional_list(obstacle)?,
    })
}

pub(crate) struct Names<'a> {
    /// `None` for a name that several nodes share.
    nodes: HashMap<&'a str, Option<usize>>,
    count: usize,
    owner: &'static str,
}

impl<'a> Names<'a> {
    pub fn new(nodes: &'a [Node], owner: &'static str) -> Self {
        let mut names = Self { nodes: HashMap::new(), count: nodes.len(), owner };
        for (index, node) in nodes.iter().enumerate().filter(|(_, node)| !node.name.is_empty()) {
            names.nodes.entry(&node.name).and_modify(|found| *found = None).or_insert(Some(index));
        }
        names
    }

    pub fn is_unique(&self, name: &str) -> bool {
        matches!(self.nodes.get(name), Some(Some(_)))
    }

    pub fn node(&self, json: Json) -> Result<usize> {
        if json.value.is_number() {
            let missing =
                || json.error(format!("{} has only {} nodes, counted from 0", self.owner, self.count));
            return Some(json.count()?).filter(|&node| node < self.count).ok_or_else(missing);
        }
        self.named(json.text()?).map_err(|cause| json.error(cause))
    }

    pub fn named(&self, name: &str) -> std::result::Result<usize, String> {
        match self.nodes.get(name) {
            Some(Some(node)) => Ok(*node),
            Some(None) => Err(format!("several nodes are named {}; give one's index", quote(name))),
            None => Err(format!("{} has no node named {}", self.owner, quote(name))),
        }
    }

    fn pair(&self, json: Json) -> Result<[usize; 2]> {
        let [first, second] = json.tuple()?;
        Ok([self.node(first)?, self.node(second)?])
    }
}

/// Refuses any key but the `known` ones and "comment", so that a misspelt key is not taken for a missing one.
pub(crate) fn only(object: Json, known: &[&str]) -> Result<()> {
    match object.other_fields(known)?.map(|(key, _)| key).find(|key| !key.eq_ignore_ascii_case("comment")) {
        Some(key) => {
            Err(object.error(format!("the key {} is unknown; expected {}", quote(key), known.join(", "))))
        }
        None => Ok(()),
    }
}

fn handle(entry: Json, names: &Names) -> Result<Handle> {
    only(entry, &["node", "offset", "limb", "soft", "stretch"])?;
    Ok(Handle {
        node: names.node(entry.get("node"))?,
        offset: entry.get("offset").or(Vec3::zeros(), vector)?,
        limb: entry.get("limb").or(None, |limb| names.pair(limb).map(Some))?,
        soft: entry.get("soft").or(0.0, Json::number)?,
        stretch: entry.get("stretch").or(0.0, Json::number)?,
    })
}

fn joint(entry: Json, names: &Names) -> Result<Joint> {
    only(
        entry,
        &["node", "euler", "swing_twist", "guessed", "stiffness", "locked", "pre_bend", "rest", "axes"],
    )?;
    let locked = entry.get("locked").optional_list(|axis| axis.keyword(&AXES))?;
    let stiffness = |json: Json| match json.value.is_array() {
        true => Ok(Some([positive(json.tuple::<3>()?[0])?, positive(json.at(1))?, positive(json.at(2))?])),
        false => Ok(Some([positive(json)?; 3])),
    };
    Ok(Joint {
        node: names.node(entry.get("node"))?,
        limits: limits(entry)?,
        guessed: entry.get("guessed").or(false, Json::flag)?,
        rest: entry.get("rest").or(Quat::identity(), rotation)?,
        axes: entry.get("axes").or(Quat::identity(), rotation)?,
        stiffness: entry.get("stiffness").or(None, stiffness)?,
        locked: [0, 1, 2].map(|axis| locked.contains(&axis)),
        pre_bend: entry.get("pre_bend").or([0.0; 3], Json::numbers)?.map(f64::to_radians),
    })
}

fn limits(joint: Json) -> Result<Limits> {
    let range = |json: Json| json.numbers::<2>().map(|range| range.map(f64::to_radians));
    match (joint.get("euler").present(), joint.get("swing_twist").present()) {
        (None, None) => Ok(Limits::Free),
        (Some(euler), None) => {
            only(euler, &["order", "x", "y", "z"])?;
            let orders = RotateOrder::ALL.map(|order| (order_name(order), order));
            let order = euler
                .get("order")
                .keyword(&orders.each_ref().map(|(name, order)| (name.as_str(), *order)))?;
            let [x, y, z] = ["x", "y", "z"].map(|axis| euler.get(axis).present().map(range).transpose());
            Ok(Limits::Euler { order, x: x?, y: y?, z: z? })
        }
        (None, Some(cone)) => {
            let keys = ["twist", "swing_y", "swing_z"];
            only(cone, &keys)?;
            let [twist, swing_y, swing_z] = keys.map(|key| range(cone.get(key)));
            Ok(Limits::SwingTwist { twist: twist?, swing_y: swing_y?, swing_z: swing_z? })
        }
        (Some(_), Some(_)) => Err(joint.error("it has both \"euler\" and \"swing_twist\" limits")),
    }
}

pub(super) fn order_name(order: RotateOrder) -> String {
    order.axes().map(|axis| AXES[axis].0).concat()
}

fn rotation(json: Json) -> Result<Quat> {
    match json.numbers()? {
        [0.0, 0.0, 0.0, 0.0] => Err(json.error("a quaternion of zeros is no rotation")),
        xyzw => Ok(quat_from_xyzw(xyzw)),
    }
}

fn sphere(entry: Json, names: &Names) -> Result<Sphere> {
    only(entry, &["node", "offset", "radius", "ignores"])?;
    Ok(Sphere {
        node: names.node(entry.get("node"))?,
        offset: entry.get("offset").or(Vec3::zeros(), vector)?,
        radius: positive(entry.get("radius"))?,
        ignores: entry.get("ignores").optional_list(|node| names.node(node))?,
    })
}

fn obstacle(entry: Json) -> Result<Obstacle> {
    let (point, radius) = (|key| vector(entry.get(key)), || positive(entry.get("radius")));
    let shapes: [(_, &[_]); 3] = [
        ("floor", &["type", "up", "height"]),
        ("sphere", &["type", "centre", "radius"]),
        ("capsule", &["type", "from", "to", "radius"]),
    ];
    let (shape, keys) = entry.get("type").keyword(&shapes.map(|shape| (shape.0, shape)))?;
    only(entry, keys)?;
    Ok(match shape {
        "floor" => Obstacle::Floor { up: point("up")?, height: entry.get("height").or(0.0, Json::number)? },
        "sphere" => Obstacle::Sphere { centre: point("centre")?, radius: radius()? },
        _ => Obstacle::Capsule { from: point("from")?, to: point("to")?, radius: radius()? },
    })
}
