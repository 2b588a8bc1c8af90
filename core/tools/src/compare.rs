//! Compares two skeletons.
//!
//! Joints are matched by name, then as parts of a humanoid, and the rest by their place in the tree. A longest increasing subsequence of the
//! matches then gives the fewest joints that are out of order.

use std::collections::{HashMap, VecDeque};

use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;
use serde::Serialize;

use crate::humanoid::recognise;

/// Bones are equally long within this fraction of the longest. Less reports the rounding of numbers in files.
const TOLERANCE: f64 = 1e-4;

/// One way in which the second skeleton departs from the first.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// `name`, `missing`, `extra`, `order`, `parent` or `length`.
    pub kind: &'static str,
    /// The joint's index in the first skeleton, unless it is an extra one.
    pub joint: Option<usize>,
    /// The difference in words.
    pub text: String,
}

/// Matches joints by name, and those left over by their part of a humanoid or their place in the tree.
pub fn compare(first: &Scene, second: &Scene) -> myoform_core::Result<Vec<Difference>> {
    let units = first.metres_per_unit.zip(second.metres_per_unit);
    let (a, b) = (Side::new(first, 1.0)?, Side::new(second, units.map_or(1.0, |(a, b)| b / a))?);
    let matches = matches(&a.joints, &b.joints);
    let in_order = longest_increasing_subsequence(&matches);
    let tolerance = TOLERANCE * a.lengths.iter().copied().fold(0.0, f64::max);

    let mut differences = Vec::new();
    let mut matched = vec![false; b.joints.len()];
    for (index, &counterpart) in matches.iter().enumerate() {
        let mut differs = |kind, how: String| {
            let text = format!("{} {how}", a.label(Some(index)));
            differences.push(Difference { kind, joint: Some(index), text });
        };
        let Some(counterpart) = counterpart else {
            differs("missing", "is only in the first".into());
            continue;
        };
        matched[counterpart] = true;
        let (own, other) = (&a.joints[index], &b.joints[counterpart]);
        if own.name != other.name {
            differs("name", format!("is named {:?} in the second", other.name));
        }
        if !in_order[index] {
            differs("order", format!("is joint {index} in the first and {counterpart} in the second"));
        }
        let (before, after) = (a.lengths[index], b.lengths[counterpart]);
        if own.parent.map(|parent| matches[parent]) != other.parent.map(Some) {
            let (before, after) = (a.label(own.parent), b.label(other.parent));
            differs("parent", format!("hangs from {before} in the first and from {after} in the second"));
        } else if (before - after).abs() > tolerance {
            let digits = (-tolerance.log10()).ceil().clamp(0.0, 9.0) as usize;
            differs(
                "length",
                format!(
                    "is {before:.digits$} from its parent in the first and {after:.digits$} in the second"
                ),
            );
        }
    }
    differences.extend((0..matched.len()).filter(|&index| !matched[index]).map(|index| Difference {
        kind: "extra",
        joint: None,
        text: format!("{} is only in the second", b.label(Some(index))),
    }));
    Ok(differences)
}

struct Joint<'a> {
    name: &'a str,
    /// What it is of a humanoid.
    part: Option<String>,
    /// The nearest joint above, in the same list.
    parent: Option<usize>,
}

struct Side<'a> {
    joints: Vec<Joint<'a>>,
    /// From each joint to its parent, in the stored pose.
    lengths: Vec<f64>,
}

impl<'a> Side<'a> {
    fn new(scene: &'a Scene, scale: f64) -> myoform_core::Result<Self> {
        let world = Skeleton::new(&scene.nodes)?.world_pose();
        let (nodes, parents) = (scene.joints(), scene.joint_parents());
        let position = |node: usize| world.matrices()[node].translation * scale;
        let length = |&node: &usize| {
            parents[node].map_or(0.0, |parent| (position(node) - position(nodes[parent])).norm())
        };
        let parts = recognise(scene).ok().flatten().into_iter().flat_map(|body| body.parts);
        let mut parts: HashMap<_, _> = parts.map(|(part, node)| (node, part)).collect();
        let joint = |&node: &usize| Joint {
            name: &scene.nodes[node].name,
            part: parts.remove(&node),
            parent: parents[node],
        };
        Ok(Self { joints: nodes.iter().map(joint).collect(), lengths: nodes.iter().map(length).collect() })
    }

    fn label(&self, joint: Option<usize>) -> String {
        match joint.map(|index| (index, self.joints[index].name)) {
            None => "nothing".into(),
            Some((index, "")) => format!("joint {index}"),
            Some((_, name)) => format!("{name:?}"),
        }
    }
}

/// For each of `first`, its counterpart in `second`.
fn matches(first: &[Joint], second: &[Joint]) -> Vec<Option<usize>> {
    let mut by_name = HashMap::<&str, VecDeque<usize>>::new();
    second
        .iter()
        .enumerate()
        .for_each(|(index, joint)| by_name.entry(joint.name).or_default().push_back(index));
    let mut matches: Vec<_> = first.iter().map(|joint| by_name.get_mut(joint.name)?.pop_front()).collect();

    let mut left_over: Vec<_> = by_name.into_values().flatten().collect();
    left_over.sort_unstable();
    // One skeleton may have a joint that the other lacks, such as a hip of no length, which would shift a whole limb.
    for (joint, found) in
        first.iter().zip(&mut matches).filter(|(joint, found)| joint.part.is_some() && found.is_none())
    {
        *found = left_over
            .iter()
            .position(|&other| second[other].part == joint.part)
            .map(|at| left_over.remove(at));
    }
    let mut by_parent = HashMap::<_, VecDeque<usize>>::new();
    left_over
        .into_iter()
        .for_each(|index| by_parent.entry(second[index].parent).or_default().push_back(index));
    let mut children = HashMap::<_, Vec<usize>>::new();
    first.iter().enumerate().for_each(|(index, joint)| children.entry(joint.parent).or_default().push(index));

    // The match works from the roots down, so that a whole renamed limb is recognised.
    let mut parents = vec![None];
    while let Some(parent) = parents.pop() {
        for &child in children.get(&parent).into_iter().flatten() {
            let other_parent = parent.map_or(Some(None), |parent: usize| matches[parent].map(Some));
            matches[child] = matches[child].or_else(|| by_parent.get_mut(&other_parent?)?.pop_front());
            parents.push(Some(child));
        }
    }
    matches
}

/// Marks a longest increasing subsequence, by patience sorting, so that one moved joint is one difference.
fn longest_increasing_subsequence(values: &[Option<usize>]) -> Vec<bool> {
    // `ends[n]` ends the run of n + 1 values whose last is the smallest.
    let (mut ends, mut before) = (Vec::<usize>::new(), vec![None; values.len()]);
    for index in (0..values.len()).filter(|&index| values[index].is_some()) {
        let length = ends.partition_point(|&end| values[end] < values[index]);
        before[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut marks = vec![false; values.len()];
    std::iter::successors(ends.last().copied(), |&index| before[index]).for_each(|index| marks[index] = true);
    marks
}
