//! Finds the joints of a hand's fingers: from the file's own map, by keywords in their names, or by their shape.

use myoform_core::math::Vec3;

use super::names::{Name, Role, Side};
use super::survey::Survey;

pub(crate) const INDEX: usize = 1;
pub(crate) const MIDDLE: usize = 2;
pub(crate) const LITTLE: usize = 4;

/// The names in VRM 1.0 of each finger's three joints, without the side.
pub(super) const STATED: [[&str; 3]; 5] = [
    ["ThumbMetacarpal", "ThumbProximal", "ThumbDistal"],
    ["IndexProximal", "IndexIntermediate", "IndexDistal"],
    ["MiddleProximal", "MiddleIntermediate", "MiddleDistal"],
    ["RingProximal", "RingIntermediate", "RingDistal"],
    ["LittleProximal", "LittleIntermediate", "LittleDistal"],
];
const FINGERS: [&str; 5] =
    ["thumb 親指", "index pointer forefinger 人指 人差", "mid 中指", "ring 薬指", "little pinky 小指"];
/// The words for a bone inside the palm, which many skeletons lack.
const PALM: &str = "inhand carpal palm";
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

/// A hand's fingers, thumb first. One with fewer than three joints is `None`.
pub(crate) type Fingers = [Option<Chain>; 5];

pub(crate) struct Chains {
    pub wrist: usize,
    /// `Middle` if it is not known.
    pub side: Side,
    pub fingers: [Chain; 5],
}

#[derive(Debug, Clone)]
pub(crate) struct Chain {
    /// A metacarpal, which moves with the palm.
    pub in_palm: Option<usize>,
    /// The finger's three joints, and any nodes that follow them.
    pub joints: Vec<usize>,
}

impl Chain {
    /// Its three joints and its tip, which is guessed if the rig has none.
    pub fn points(&self, survey: &Survey) -> [Vec3; 4] {
        let [first, second, last] = [0, 1, 2].map(|joint| survey.position(self.joints[joint]));
        let tip = self.joints.get(3).map(|&node| survey.position(node));
        let tip = tip.filter(|tip| (tip - last).norm() > MIN_TIP_LENGTH * (last - second).norm());
        [first, second, last, tip.unwrap_or(last + GUESSED_TIP_LENGTH * (last - second))]
    }

    /// Sorts a finger's nodes, which are in order, into its metacarpal and its joints.
    fn new(survey: &Survey, mut joints: Vec<usize>, wrist: usize, is_thumb: bool) -> Option<Self> {
        // MakeHuman's BVH files have a filler before each joint that does not start at its parent's end.
        joints.retain(|&node| !survey.nodes[node].name.starts_with("__"));
        let is_long = |pair: &[usize]| {
            survey.distance(pair[0], pair[1]) > METACARPAL_RATIO * survey.distance(wrist, pair[0])
        };
        // Four nodes that are numbered from 1 are three joints and a tip, however short the palm is.
        let is_numbered = joints.len() == 4 && survey.names[joints[1]].key.ends_with('2');
        let has_metacarpal =
            joints.len() > 3 && (survey.names[joints[0]].contains(PALM) || !is_numbered && is_long(&joints));
        let in_palm = (has_metacarpal && !is_thumb).then(|| joints.remove(0));
        let has_bones =
            joints.len() >= 3 && joints[..3].windows(2).all(|pair| survey.distance(pair[0], pair[1]) > 0.0);
        has_bones.then_some(Self { in_palm, joints })
    }
}

/// The fingers below `wrist`, from the thumb on. A hand may lack any of them. `stated` finds a part by its VRM name.
pub(super) fn on_wrist(survey: &Survey, wrist: usize, stated: impl Fn(&str) -> Option<usize>) -> Fingers {
    let from_map = STATED.map(|names| {
        let [first, second, last] = names.map(&stated);
        Some(Chain { in_palm: None, joints: [vec![first?, second?], line_from(survey, last?)].concat() })
    });
    if from_map.iter().any(Option::is_some) {
        return from_map;
    }
    let below =
        deforming(survey, survey.subtree(wrist).into_iter().skip(1).filter(|&node| survey.is_joint(node)));
    // Below a wrist the finger's word is enough, whatever prefix its maker puts before it.
    let mut lines = FINGERS.map(|words| named_finger(survey, &below, |name| name.contains(words)));
    if lines[1..].iter().all(Option::is_none) {
        let mut by_shape = by_shape(survey, wrist).into_iter();
        lines = lines.map(|named| by_shape.next().or(named));
    }
    let mut finger = 0..;
    lines.map(|line| {
        let is_thumb = finger.next() == Some(0);
        Chain::new(survey, line?, wrist, is_thumb)
            .filter(|chain| chain.joints[..3].iter().all(|&node| survey.is_joint(node)))
    })
}

/// Every hand that has all five fingers: those of the body, or else any by the names of its joints or by its shape.
/// `body` has the wrists and their fingers.
pub(crate) fn find_hands(survey: &Survey, body: Option<([usize; 2], &[Fingers; 2])>) -> Vec<Chains> {
    let sides = [Side::Left, Side::Right, Side::Middle];
    let of_body = (0..2).filter_map(|side| {
        let fingers: Vec<_> = body?.1[side].iter().cloned().collect::<Option<_>>()?;
        Some(Chains { wrist: body?.0[side], side: sides[side], fingers: fingers.try_into().ok()? })
    });
    let mut hands: Vec<_> = of_body.collect();
    if hands.is_empty() {
        hands.extend(sides.into_iter().filter_map(|side| by_name(survey, side)));
    }
    if hands.is_empty() {
        let is_foot = |node: usize| survey.names[node].is(&[Role::Foot, Role::Ankle, Role::Toe]);
        let wrists = (0..survey.own_count).filter(|&node| survey.children[node].len() >= 5 && !is_foot(node));
        hands.extend(wrists.filter_map(|wrist| chains(survey, wrist, by_shape(survey, wrist))));
    }
    hands
}

/// Rigify has several copies of each finger, of which only the `DEF-` bones deform the mesh.
fn deforming(survey: &Survey, nodes: impl Iterator<Item = usize>) -> Vec<usize> {
    let deforms = |node: &usize| survey.nodes[*node].name.starts_with("DEF-");
    let mut nodes: Vec<_> = nodes.collect();
    if nodes.iter().any(deforms) {
        nodes.retain(deforms);
    }
    nodes
}

/// Whether a joint anywhere in a skeleton is named as the finger with these `words`. "hand" or Rigify's "f" may come
/// before the word, but a "spring" or an "eyelidmid" is no finger.
fn is_finger_name(name: &Name, words: &str) -> bool {
    let mut prefixes = words.split(' ').filter_map(|word| Some(name.text.split_once(word)?.0));
    prefixes
        .any(|before| ["", "f"].contains(&before) || before.ends_with("hand") || before.ends_with("finger"))
}

fn by_name(survey: &Survey, side: Side) -> Option<Chains> {
    let own = deforming(survey, (0..survey.own_count).filter(|&node| survey.names[node].side == side));
    let fingers = FINGERS.iter().map(|words| named_finger(survey, &own, |name| is_finger_name(name, words)));
    let fingers: Vec<_> = fingers.collect::<Option<_>>()?;
    let is_wrist = |node: &usize| ["hand", "wrist"].contains(&survey.names[*node].key.as_str());
    let above = survey.ancestors(fingers[MIDDLE][0]).filter(|node| own.contains(node));
    let wrist = above.chain(own.iter().copied()).find(is_wrist);
    chains(survey, wrist.or_else(|| survey.common_ancestor(fingers[0][0], fingers[MIDDLE][0]))?, fingers)
}

/// One finger's nodes, in order, from those of `among` whose names pass `is_named`.
fn named_finger(survey: &Survey, among: &[usize], is_named: impl Fn(&Name) -> bool) -> Option<Vec<usize>> {
    let name = |node: usize| &survey.names[node];
    let mut found: Vec<_> = among.iter().copied().filter(|&node| is_named(name(node))).collect();
    let rank = |node: usize| ALONG.iter().position(|word| name(node).contains(word));
    found.sort_by_cached_key(|&node| (survey.ancestors(node).count(), rank(node), &name(node).key));
    let line = line_from(survey, *found.first()?);
    let parent = survey.nodes[found[0]].parent;
    found.retain(|&node| survey.nodes[node].parent == parent);
    Some(if line.len() >= 3 { line } else { found })
}

/// `node`, its first child, and so on to the end of a finger.
fn line_from(survey: &Survey, node: usize) -> Vec<usize> {
    let next = |node: &usize| {
        let own = survey.children[*node].iter().copied().filter(|&child| child < survey.own_count);
        own.min_by_key(|&child| survey.children[child].is_empty())
    };
    std::iter::successors(Some(node), next).take(MAX_FINGER_NODES + 1).collect()
}

/// The fingers of a hand whose names say nothing, from the thumb on: three to five short chains, of which all but
/// the thumb run side by side. Otherwise there are none.
fn by_shape(survey: &Survey, wrist: usize) -> Vec<Vec<usize>> {
    // Fingers may hang from a bone of the palm that several share.
    let starts = survey.children[wrist].iter().flat_map(|child| match &survey.children[*child][..] {
        several @ [_, _, ..] => several,
        _ => std::slice::from_ref(child),
    });
    let mut fingers: Vec<_> =
        starts.map(|&start| line_from(survey, start)).filter(|line| line.len() >= 3).collect();
    if !(3..=5).contains(&fingers.len()) || fingers.iter().any(|line| line.len() > MAX_FINGER_NODES) {
        return Vec::new();
    }
    let chain = |line: &Vec<usize>| Chain::new(survey, line.clone(), wrist, false);
    let sort_from = |fingers: &mut [Vec<usize>], from: usize| {
        let key = |line: &Vec<usize>| chain(line).map_or(0.0, |chain| survey.distance(from, chain.joints[0]));
        fingers.sort_by(|a, b| key(a).total_cmp(&key(b)));
    };
    sort_from(&mut fingers, wrist);
    fingers.sort_by_key(|line| !survey.names[line[0]].contains(FINGERS[0]));
    let thumb = fingers[0][1];
    sort_from(&mut fingers[1..], thumb);
    let direction = |line: &Vec<usize>| survey.position(line[2]) - survey.position(line[0]);
    let is_hand =
        fingers[1..].iter().all(|line| direction(line).angle(&direction(&fingers[MIDDLE])) < MAX_SPLAY);
    if is_hand { fingers } else { Vec::new() }
}

fn chains(survey: &Survey, wrist: usize, fingers: Vec<Vec<usize>>) -> Option<Chains> {
    let chain = |(finger, joints)| Chain::new(survey, joints, wrist, finger == 0);
    let fingers: Vec<_> = fingers.into_iter().enumerate().map(chain).collect::<Option<_>>()?;
    let mut sides = [wrist, fingers.first()?.joints[0]].map(|node| survey.names[node].side).into_iter();
    let side = sides.find(|&side| side != Side::Middle).unwrap_or(Side::Middle);
    Some(Chains { wrist, side, fingers: fingers.try_into().ok()? })
}
