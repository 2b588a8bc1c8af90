//! Sets of IK problems (`ik-problems-1`): a rig of hinges, and for each problem a reference pose and targets.

use myoform_core::ik::{Handle, Joint, Limits, Problem, ProblemSet, Setup, Sphere};
use myoform_core::math::Vec3;
use myoform_core::skeleton::{Node, RotateOrder, Rotation};

use super::fields::{AXES, check_format, positive, vector};
use crate::json::{self, Json};
use crate::reader::Reader;
use crate::{Result, limits};

/// A hinge whose range ends at zero is taken for a knee or an elbow, and starts bent by this fraction of its range.
/// Less leaves it nearer the singular straight pose; more takes it further from the reference pose.
const PRE_BEND: f64 = 0.35;

pub(crate) fn read(bytes: &[u8], reader: &mut Reader) -> Result<ProblemSet> {
    let document = json::parse(bytes, reader)?;
    let root = Json::new(&document);
    check_format(root, "ik-problems-1", "a set of IK problems")?;
    let (description, mut rig) = (root.get("rig"), Rig::default());
    for joint in description.get("joints").items()? {
        rig.add_joint(joint)?;
    }
    let point =
        |entry: Json| Ok::<_, crate::Error>((rig.node(entry.get("joint"))?, vector(entry.get("offset"))?));
    let setup = Setup {
        handles: description
            .get("effectors")
            .list(|entry| point(entry).map(|(node, offset)| Handle { offset, ..Handle::at(node) }))?,
        spheres: description.get("spheres").optional_list(|entry| {
            let (node, offset) = point(entry)?;
            Ok(Sphere { node, offset, radius: positive(entry.get("radius"))?, ignores: Vec::new() })
        })?,
        excluded_pairs: description.get("excluded_pairs").optional_list(|pair| {
            let [first, second] = pair.tuple()?;
            Ok([rig.node(first)?, rig.node(second)?])
        })?,
        joints: rig.joints,
        ..Setup::default()
    };
    let problems =
        root.get("problems").list(|entry| problem(entry, rig.hinges.len(), setup.handles.len()))?;
    Ok(ProblemSet { nodes: rig.nodes, setup, hinges: rig.hinges, problems })
}

#[derive(Default)]
struct Rig {
    nodes: Vec<Node>,
    joints: Vec<Joint>,
    hinges: Vec<(usize, usize)>,
    /// For each of the file's joints, the last of its nodes.
    frames: Vec<usize>,
}

struct Hinge {
    axis: usize,
    range: [f64; 2],
    weight: f64,
}

impl Rig {
    fn node(&self, json: Json) -> Result<usize> {
        let missing = || json.error(format!("must name one of the {} joints before it", self.frames.len()));
        self.frames.get(json.count()?).copied().ok_or_else(missing)
    }

    /// A joint that turns twice about one axis takes more than one node.
    fn add_joint(&mut self, joint: Json) -> Result<()> {
        let parent = joint.get("parent");
        let mut parent = if parent.number()? == -1.0 { None } else { Some(self.node(parent)?) };
        let (name, mut offset) = (joint.get("name").or("", Json::text)?, vector(joint.get("offset"))?);
        let hinges = joint.get("dofs").optional_list(hinge)?;
        let mut rest = &hinges[..];
        loop {
            let repeats =
                |&index: &usize| rest[..index].iter().any(|earlier| earlier.axis == rest[index].axis);
            let (taken, left) = rest.split_at((0..rest.len()).find(repeats).unwrap_or(rest.len()));
            self.add_node(Node::joint(name, parent, offset), taken);
            limits::check("nodes", self.nodes.len(), limits::NODES).map_err(|cause| joint.error(cause))?;
            (parent, offset, rest) = (Some(self.nodes.len() - 1), Vec3::zeros(), left);
            if rest.is_empty() {
                self.frames.extend(parent);
                return Ok(());
            }
        }
    }

    /// `hinges` have distinct axes, the outermost first.
    fn add_node(&mut self, mut node: Node, hinges: &[Hinge]) {
        let index = self.nodes.len();
        let fits = |order: &RotateOrder| {
            order.axes().iter().rev().zip(hinges).all(|(axis, hinge)| *axis == hinge.axis)
        };
        let order = RotateOrder::ALL.into_iter().find(fits).unwrap_or_default();
        let (mut ranges, mut stiffness, mut pre_bend) = ([Some([0.0; 2]); 3], [1.0; 3], [0.0; 3]);
        for &Hinge { axis, range, weight } in hinges {
            (ranges[axis], stiffness[axis]) = (Some(range), weight);
            pre_bend[axis] = if range.contains(&0.0) { PRE_BEND * (range[0] + range[1]) } else { 0.0 };
            self.hinges.push((index, axis));
        }
        let [x, y, z] = ranges;
        self.joints.push(match hinges {
            [] => Joint { locked: [true; 3], ..Joint::new(index, Limits::Free) },
            _ => Joint {
                stiffness: Some(stiffness),
                pre_bend,
                ..Joint::new(index, Limits::Euler { order, x, y, z })
            },
        });
        node.transform.rotation = Rotation::Euler { angles: Vec3::zeros(), order };
        self.nodes.push(node);
    }
}

fn hinge(dof: Json) -> Result<Hinge> {
    let range = [dof.get("min").number()?, dof.get("max").number()?];
    if range[0] > range[1] {
        return Err(dof.error(format!("its min, {}, lies above its max, {}", range[0], range[1])));
    }
    Ok(Hinge { axis: dof.get("axis").keyword(&AXES)?, range, weight: positive(dof.get("weight"))? })
}

fn problem(entry: Json, angles: usize, effectors: usize) -> Result<Problem> {
    let reference = entry.get("reference").list(Json::number)?;
    if reference.len() != angles {
        return Err(entry
            .get("reference")
            .error(format!("it has {} angles, but the rig has {angles}", reference.len())));
    }
    let mut listed = std::collections::HashSet::new();
    let handles = entry.get("effectors").list(|json| match json.count()? {
        handle if handle >= effectors => {
            Err(json.error(format!("the rig has only {effectors} effectors, counted from 0")))
        }
        handle if !listed.insert(handle) => Err(json.error(format!("effector {handle} is listed twice"))),
        handle => Ok(handle),
    })?;
    let targets = entry.get("targets").list(vector)?;
    if targets.len() != handles.len() {
        return Err(entry.error(format!("it has {} effectors but {} targets", handles.len(), targets.len())));
    }
    let follows = entry.get("frame").or(0, Json::count)? > 0;
    Ok(Problem { reference, targets: handles.into_iter().zip(targets).collect(), follows })
}
