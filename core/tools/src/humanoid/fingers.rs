//! Finds a rig's wrists and the joints of their fingers, by keywords in their names or else by the shape of the tree.

use myoform_core::math::Vec3;
use myoform_core::skeleton::{Anatomy, Node};

use super::names::{Side, parse};

pub(crate) const INDEX: usize = 1;
pub(crate) const MIDDLE: usize = 2;
pub(crate) const LITTLE: usize = 4;

const FINGERS: [&[&str]; 5] = [&["thumb"], &["index"], &["middle", "mid"], &["ring"], &["little", "pinky"]];
/// The words for a bone inside the palm, which many skeletons lack.
const PALM: [&str; 3] = ["inhand", "metacarpal", "palm"];
/// A first bone that is longer than this fraction of its distance from the wrist is a metacarpal. For real ones the
/// ratio is about 1 or more, and for a finger's first bone about a half.
const METACARPAL_RATIO: f64 = 0.75;
/// WebXR's joints are siblings, and only these words tell their order.
const ALONG: [&str; 5] = ["metacarpal", "proximal", "intermediate", "distal", "tip"];
/// A tip node must be this far from the last joint, as a fraction of the bone before. A nearer one gives no reliable
/// direction, so the tip is then guessed at `GUESSED_TIP_LENGTH`, which is about a human's proportion.
const MIN_TIP_LENGTH: f64 = 0.1;
const GUESSED_TIP_LENGTH: f64 = 0.9;
/// A longer chain is not taken for a finger by its shape. More would take tails and tentacles for fingers.
const MAX_FINGER_NODES: usize = 6;
/// The radians by which a finger may diverge from the middle one, in a hand that is found by its shape. More accepts
/// widely spread hands, and also things that are no hands.
const MAX_SPLAY: f64 = 0.8;

pub(crate) struct Chains {
    pub wrist: usize,
    /// `Middle` if the names do not say.
    pub side: Side,
    pub fingers: [Chain; 5],
}

pub(crate) struct Chain {
    /// A metacarpal, which moves with the palm.
    pub in_palm: Option<usize>,
    /// The finger's three joints, and any nodes that follow them.
    pub joints: Vec<usize>,
}

impl Chain {
    /// Its three joints and its tip, which is guessed if the rig has none.
    pub fn points(&self, anatomy: &Anatomy) -> [Vec3; 4] {
        let position = |node: usize| anatomy.matrix(node).translation;
        let [first, second, last] = [0, 1, 2].map(|joint| position(self.joints[joint]));
        let tip = self.joints.get(3).map(|&node| position(node));
        let tip = tip.filter(|tip| (tip - last).norm() > MIN_TIP_LENGTH * (last - second).norm());
        [first, second, last, tip.unwrap_or(last + GUESSED_TIP_LENGTH * (last - second))]
    }
}

fn distance(anatomy: &Anatomy, a: usize, b: usize) -> f64 {
    (anatomy.matrix(a).translation - anatomy.matrix(b).translation).norm()
}

struct Search<'a> {
    nodes: &'a [Node],
    anatomy: &'a Anatomy<'a>,
    names: Vec<(Side, String)>,
    children: Vec<Vec<usize>>,
}

/// The three joints of each finger below `wrist`, from the thumb on. A hand may lack any of its fingers.
pub(crate) fn on_wrist(wrist: usize, nodes: &[Node], anatomy: &Anatomy) -> [Option<[usize; 3]>; 5] {
    let search = Search::new(nodes, anatomy);
    let is_below = |&node: &usize| anatomy.is_joint(node) && anatomy.is_above(wrist, node);
    let below: Vec<_> = (0..nodes.len()).filter(is_below).collect();
    std::array::from_fn(|finger| {
        // Below a wrist the finger's word is enough, whatever prefix its maker puts before it.
        let nodes =
            search.named_finger(&below, |name| FINGERS[finger].iter().any(|word| name.contains(word)))?;
        let joints = *search.chain(nodes, wrist, finger == 0)?.joints.first_chunk()?;
        joints.iter().all(|&node| anatomy.is_joint(node)).then_some(joints)
    })
}

/// Whether a joint anywhere in a skeleton is named as the finger with these `words`. "hand" or Rigify's "f" may come
/// before the word, but a "spring" or an "eyelidmid" is no finger.
fn is_finger_name(name: &str, words: &[&str]) -> bool {
    let mut prefixes = words.iter().filter_map(|word| Some(name.split_once(word)?.0));
    prefixes
        .any(|before| ["", "f"].contains(&before) || before.ends_with("hand") || before.ends_with("finger"))
}

/// Every hand that has all five fingers, by the names of its joints or else by its shape.
pub(crate) fn find_hands(nodes: &[Node], anatomy: &Anatomy) -> Vec<Chains> {
    let search = Search::new(nodes, anatomy);
    let sides = [Side::Left, Side::Right, Side::Middle];
    let named: Vec<_> = sides.into_iter().filter_map(|side| search.by_name(side)).collect();
    if named.is_empty() { (0..nodes.len()).filter_map(|node| search.by_shape(node)).collect() } else { named }
}

impl<'a> Search<'a> {
    fn new(nodes: &'a [Node], anatomy: &'a Anatomy) -> Self {
        let mut children = vec![Vec::new(); nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            node.parent.into_iter().for_each(|parent| children[parent].push(index));
        }
        Self { nodes, anatomy, children, names: nodes.iter().map(|node| parse(&node.name)).collect() }
    }

    /// Sorts a finger's nodes, which are in order, into its metacarpal and its joints.
    fn chain(&self, mut joints: Vec<usize>, wrist: usize, is_thumb: bool) -> Option<Chain> {
        let anatomy = self.anatomy;
        let is_named = |node: usize| PALM.iter().any(|word| self.names[node].1.contains(word));
        let is_long = |pair: &[usize]| {
            distance(anatomy, pair[0], pair[1]) > METACARPAL_RATIO * distance(anatomy, wrist, pair[0])
        };
        // Four nodes that are numbered from 1 are three joints and a tip, however short the palm is.
        let is_numbered = joints.len() == 4 && self.names[joints[1]].1.ends_with('2');
        let has_metacarpal = joints.len() > 3 && (is_named(joints[0]) || !is_numbered && is_long(&joints));
        let in_palm = (has_metacarpal && !is_thumb).then(|| joints.remove(0));
        let has_bones =
            joints.len() >= 3 && joints[..3].windows(2).all(|pair| distance(anatomy, pair[0], pair[1]) > 0.0);
        has_bones.then_some(Chain { in_palm, joints })
    }

    fn by_name(&self, side: Side) -> Option<Chains> {
        // Rigify has several copies of each finger, of which only the `DEF-` bones deform the mesh.
        let deforms = |node: &usize| self.nodes[*node].name.starts_with("DEF-");
        let mut own: Vec<_> = (0..self.nodes.len()).filter(|&node| self.names[node].0 == side).collect();
        if own.iter().any(deforms) {
            own.retain(deforms);
        }
        let fingers: Vec<_> = FINGERS
            .iter()
            .map(|words| self.named_finger(&own, |name| is_finger_name(name, words)))
            .collect::<Option<_>>()?;
        let is_wrist = |node: &usize| ["hand", "wrist"].contains(&self.names[*node].1.as_str());
        let above = self.anatomy.path_to_root(fingers[MIDDLE][0]).filter(|node| own.contains(node));
        let wrist = above.chain(own.iter().copied()).find(is_wrist);
        self.chains(
            wrist.or_else(|| self.anatomy.common_ancestor(fingers[0][0], fingers[MIDDLE][0]))?,
            fingers,
        )
    }

    /// One finger's nodes, in order, from those of `among` whose names pass `is_named`.
    fn named_finger(&self, among: &[usize], is_named: impl Fn(&str) -> bool) -> Option<Vec<usize>> {
        let name = |node: usize| &self.names[node].1;
        let mut found: Vec<_> = among.iter().copied().filter(|&node| is_named(name(node))).collect();
        let rank = |node: usize| ALONG.iter().position(|word| name(node).contains(word));
        found.sort_by_cached_key(|&node| (self.anatomy.path_to_root(node).count(), rank(node), name(node)));
        let line = self.line_from(*found.first()?);
        let parent = self.nodes[found[0]].parent;
        found.retain(|&node| self.nodes[node].parent == parent);
        Some(if line.len() >= 3 { line } else { found })
    }

    /// `node`, its first child, and so on to the end of a finger.
    fn line_from(&self, node: usize) -> Vec<usize> {
        let next = |node: &usize| {
            self.children[*node].iter().copied().min_by_key(|&child| self.children[child].is_empty())
        };
        std::iter::successors(Some(node), next).take(MAX_FINGER_NODES + 1).collect()
    }

    /// Takes `wrist` for a hand if five short chains start at it, of which four run side by side.
    fn by_shape(&self, wrist: usize) -> Option<Chains> {
        let lines = self.children[wrist].iter().map(|&child| self.line_from(child));
        let mut fingers: Vec<_> = lines.filter(|line| line.len() >= 3).collect();
        let is_foot = ["foot", "toe", "ankle", "ball"].iter().any(|word| self.names[wrist].1.contains(word));
        if is_foot || fingers.len() != 5 || fingers.iter().any(|line| line.len() > MAX_FINGER_NODES) {
            return None;
        }
        let knuckle = |line: &Vec<usize>| Some(self.chain(line.clone(), wrist, false)?.joints[0]);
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
        (1..5).all(|finger| direction(finger).angle(&direction(MIDDLE)) < MAX_SPLAY).then_some(chains)
    }

    fn chains(&self, wrist: usize, fingers: Vec<Vec<usize>>) -> Option<Chains> {
        let chain = |(finger, joints)| self.chain(joints, wrist, finger == 0);
        let fingers: Vec<_> = fingers.into_iter().enumerate().map(chain).collect::<Option<_>>()?;
        let side = [wrist, fingers[0].joints[0]]
            .map(|node| self.names[node].0)
            .into_iter()
            .find(|&side| side != Side::Middle)
            .unwrap_or(Side::Middle);
        Some(Chains { wrist, side, fingers: fingers.try_into().ok()? })
    }
}
