//! Finds the limbs of a humanoid by the names of its joints.

use myoform_core::skeleton::{Anatomy, Node};

use super::names::{Side, parse};

/// The names of a limb's three joints, without side, case or separators. "Shoulder" and "hip" come last,
/// because most skeletons use them for the joint above.
type LimbNames = [&'static [&'static str]; 3];
const ARM: LimbNames = [
    &["arm", "upperarm", "uparm", "shldr", "humerus", "shoulder"],
    &["forearm", "lowerarm", "lowarm", "loarm", "elbow", "radius"],
    &["hand", "wrist"],
];
const LEG: LimbNames = [
    &["upleg", "upperleg", "thigh", "femur", "hip"],
    &["leg", "lowerleg", "lowleg", "loleg", "calf", "shin", "knee", "tibia"],
    &["foot", "ankle"],
];
/// Rigify's head is the last bone of its spine.
const HEAD: &[&str] = &["head", "spine006"];

/// Limbs are three joints from the body outwards; left comes before right.
#[derive(Clone, Copy)]
pub(crate) struct Humanoid {
    pub arms: [[usize; 3]; 2],
    pub legs: [[usize; 3]; 2],
    pub head: Option<usize>,
}

impl Humanoid {
    pub fn recognise(nodes: &[Node], anatomy: &Anatomy) -> Option<Self> {
        let names: Vec<_> = nodes.iter().map(|node| parse(&node.name)).collect();
        let named = |wanted: &[&str], side: Side, among: &[usize]| {
            let is = |node: usize, name: &str| {
                anatomy.is_joint(node) && names[node].0 == side && names[node].1 == name
            };
            wanted
                .iter()
                .flat_map(|name| among.iter().copied().filter(move |&node| is(node, name)))
                .collect::<Vec<_>>()
        };
        // Rigify has several copies of each limb, so the `DEF-` bones, which deform the mesh, are tried first.
        let mut all: Vec<_> = (0..nodes.len()).collect();
        all.sort_by_key(|&node| !nodes[node].name.starts_with("DEF-"));
        let limb = |[upper, middle, end]: LimbNames, side| {
            let above = |wanted, node| {
                named(wanted, side, &anatomy.path_to_root(node).skip(1).collect::<Vec<_>>()).first().copied()
            };
            named(end, side, &all).into_iter().find_map(|end| {
                let middle = above(middle, end)?;
                Some([above(upper, middle)?, middle, end])
            })
        };
        let pair = |names| Some([limb(names, Side::Left)?, limb(names, Side::Right)?]);
        let (arms, legs, heads) = (pair(ARM)?, pair(LEG)?, named(HEAD, Side::Middle, &all));
        let chest = anatomy.common_ancestor(arms[0][0], arms[1][0]);
        let is_on_chest = |head: &&usize| anatomy.path_to_root(**head).any(|node| Some(node) == chest);
        Some(Self { arms, legs, head: heads.iter().find(is_on_chest).or(heads.first()).copied() })
    }
}
