//! Finds a rig's wrists and the joints of their fingers.

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Anatomy, Node};

use super::{MIDDLE, Side};
use crate::humanoid::{self, parse};

const FINGERS: [&[&str]; 5] = [&["thumb"], &["index"], &["middle", "mid"], &["ring"], &["little", "pinky"]];
/// WebXR's joints are siblings, and only these words tell their order.
const ALONG: [&str; 5] = ["metacarpal", "proximal", "intermediate", "distal", "tip"];

pub(super) struct Chains {
    pub wrist: usize,
    /// If the names tell it.
    pub side: Option<Side>,
    pub fingers: [Chain; 5],
}

pub(super) struct Chain {
    /// A metacarpal, which moves with the palm.
    pub in_palm: Option<usize>,
    /// Three, and any that follow them.
    pub joints: Vec<usize>,
}

impl Chain {
    /// From all of a finger's nodes in order.
    fn new(mut joints: Vec<usize>, wrist: usize, is_thumb: bool, anatomy: &Anatomy) -> Option<Self> {
        // A metacarpal is at least about as long as it is far from the wrist, and a finger's first bone about half.
        let is_long =
            |pair: &[usize]| distance(anatomy, pair[0], pair[1]) > 0.75 * distance(anatomy, wrist, pair[0]);
        let in_palm = (!is_thumb && joints.len() > 3 && is_long(&joints)).then(|| joints.remove(0));
        let has_bones =
            joints.len() >= 3 && joints[..3].windows(2).all(|pair| distance(anatomy, pair[0], pair[1]) > 0.0);
        has_bones.then_some(Self { in_palm, joints })
    }

    /// Its three joints and its tip, which is guessed if the rig has none.
    pub fn points(&self, anatomy: &Anatomy) -> [Vec3; 4] {
        let position = |node: usize| anatomy.matrix(node).translation;
        let [first, second, last] = [0, 1, 2].map(|joint| position(self.joints[joint]));
        let tip = self.joints.get(3).map(|&node| position(node));
        let tip = tip.filter(|tip| (tip - last).norm() > 0.1 * (last - second).norm());
        [first, second, last, tip.unwrap_or(last + 0.9 * (last - second))]
    }
}

fn distance(anatomy: &Anatomy, a: usize, b: usize) -> f64 {
    (anatomy.matrix(a).translation - anatomy.matrix(b).translation).norm()
}

struct Search<'a> {
    nodes: &'a [Node],
    anatomy: &'a Anatomy<'a>,
    names: Vec<(humanoid::Side, String)>,
    children: Vec<Vec<usize>>,
}

pub(super) fn find(nodes: &[Node], anatomy: &Anatomy) -> Vec<Chains> {
    let mut children = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.parent.into_iter().for_each(|parent| children[parent].push(index));
    }
    let search =
        Search { nodes, anatomy, children, names: nodes.iter().map(|node| parse(&node.name)).collect() };
    let sides = [humanoid::Side::Left, humanoid::Side::Right, humanoid::Side::Middle];
    let named: Vec<_> = sides.into_iter().filter_map(|side| search.by_name(side)).collect();
    if named.is_empty() { (0..nodes.len()).filter_map(|node| search.by_shape(node)).collect() } else { named }
}

impl Search<'_> {
    fn by_name(&self, side: humanoid::Side) -> Option<Chains> {
        // Rigify holds each finger several times over.
        let deforms = |node: &usize| self.nodes[*node].name.starts_with("DEF-");
        let mut own: Vec<_> = (0..self.nodes.len()).filter(|&node| self.names[node].0 == side).collect();
        if own.iter().any(deforms) {
            own.retain(deforms);
        }
        let fingers: Vec<_> =
            FINGERS.iter().map(|words| self.named_finger(&own, words)).collect::<Option<_>>()?;
        let is_wrist = |node: &usize| ["hand", "wrist"].contains(&self.names[*node].1.as_str());
        let above = self.anatomy.lineage(fingers[MIDDLE][0]).filter(|node| own.contains(node));
        let wrist = above.chain(own.iter().copied()).find(is_wrist);
        self.chains(wrist.or_else(|| self.anatomy.fork(fingers[0][0], fingers[MIDDLE][0]))?, fingers)
    }

    fn named_finger(&self, among: &[usize], words: &[&str]) -> Option<Vec<usize>> {
        let name = |node: usize| &self.names[node].1;
        let is_named = |node: usize, word: &str| {
            // "hand" or Rigify's "f" may come before the word, but a "spring" or an "eyelidmid" is no finger.
            name(node).split_once(word).is_some_and(|(before, _)| {
                ["", "f"].contains(&before) || before.ends_with("hand") || before.ends_with("finger")
            })
        };
        let mut found: Vec<_> =
            among.iter().copied().filter(|&node| words.iter().any(|word| is_named(node, word))).collect();
        let rank = |node: usize| ALONG.iter().position(|word| name(node).contains(word));
        found.sort_by_cached_key(|&node| (self.anatomy.lineage(node).count(), rank(node), name(node)));
        let line = self.line_from(*found.first()?);
        let parent = self.nodes[found[0]].parent;
        found.retain(|&node| self.nodes[node].parent == parent);
        Some(if line.len() >= 3 { line } else { found })
    }

    /// It, its first child, and so on to the end of a finger.
    fn line_from(&self, node: usize) -> Vec<usize> {
        let next = |node: &usize| {
            self.children[*node].iter().copied().min_by_key(|&child| self.children[child].is_empty())
        };
        std::iter::successors(Some(node), next).take(7).collect()
    }

    /// Five short chains from one joint, of which four run side by side.
    fn by_shape(&self, wrist: usize) -> Option<Chains> {
        let lines = self.children[wrist].iter().map(|&child| self.line_from(child));
        let mut fingers: Vec<_> = lines.filter(|line| line.len() >= 3).collect();
        let is_foot = ["foot", "toe", "ankle", "ball"].iter().any(|word| self.names[wrist].1.contains(word));
        if is_foot || fingers.len() != 5 || fingers.iter().any(|line| line.len() > 6) {
            return None;
        }
        let knuckle =
            |line: &Vec<usize>| Some(Chain::new(line.clone(), wrist, false, self.anatomy)?.joints[0]);
        let sort_from = |fingers: &mut [Vec<usize>], from: usize| {
            let key =
                |line: &Vec<usize>| knuckle(line).map_or(0.0, |node| distance(self.anatomy, from, node));
            fingers.sort_by(|a, b| key(a).total_cmp(&key(b)));
        };
        sort_from(&mut fingers, wrist);
        let thumb = fingers[0][1];
        sort_from(&mut fingers[1..], thumb);
        let chains = self.chains(wrist, fingers)?;
        let direction = |finger: usize| {
            let [base, _, _, tip] = chains.fingers[finger].points(self.anatomy);
            tip - base
        };
        (1..5).all(|finger| direction(finger).angle(&direction(MIDDLE)) < 0.8).then_some(chains)
    }

    fn chains(&self, wrist: usize, fingers: Vec<Vec<usize>>) -> Option<Chains> {
        let chain = |(finger, joints)| Chain::new(joints, wrist, finger == 0, self.anatomy);
        let fingers: Vec<_> = fingers.into_iter().enumerate().map(chain).collect::<Option<_>>()?;
        let side = [wrist, fingers[0].joints[0]].into_iter().find_map(|node| match self.names[node].0 {
            humanoid::Side::Left => Some(Side::Left),
            humanoid::Side::Right => Some(Side::Right),
            humanoid::Side::Middle => None,
        });
        Some(Chains { wrist, side, fingers: fingers.try_into().ok()? })
    }
}
