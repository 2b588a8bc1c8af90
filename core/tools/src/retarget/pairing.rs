//! Which skeletons are humanoids, once the user's map is taken into account, and how their joints pair up if they are not.

use std::collections::HashMap;

use myoform_core::error::{Error, Result, check_index};
use myoform_core::skeleton::{Anatomy, Node, NodeKind};

use crate::humanoid::body::Body;
use crate::humanoid::{Humanoid, parse};

pub(super) type Map = [(usize, Option<usize>)];
pub(super) type Side<'a> = (&'a [Node], &'a Anatomy<'a>);

/// How many joints a message names.
const MAX_LISTED: usize = 80;

pub(super) fn check(map: &Map, character: &[Node], motion: &[Node]) -> Result<()> {
    map.iter().try_for_each(|&(node, source)| {
        check_index("the character's node", node, character.len())?;
        source.map_or(Ok(()), |source| check_index("the motion's node", source, motion.len()))
    })
}

/// The character's body and the motion's. A skeleton with unknown names takes its limbs from the other's, through the map.
pub(super) fn bodies(character: Side, motion: Side, map: &Map) -> Option<[Body; 2]> {
    let forwards = |node: usize| map.iter().find(|pair| pair.0 == node).and_then(|pair| pair.1);
    let backwards = |source: usize| map.iter().find(|pair| pair.1 == Some(source)).map(|pair| pair.0);
    let [own, other] = [character, motion].map(|(nodes, anatomy)| Humanoid::recognise(nodes, anatomy));
    let own = own.or_else(|| carry(other?, None, backwards))?;
    let other = carry(own, other, forwards)?;
    Some([Body::new(own, character.0, character.1)?, Body::new(other, motion.0, motion.1)?])
}

/// The limbs of `from` on the other skeleton: the counterparts that are given, and otherwise those that are `known`.
fn carry(
    from: Humanoid,
    known: Option<Humanoid>,
    counterpart: impl Fn(usize) -> Option<usize>,
) -> Option<Humanoid> {
    let limbs = |from: [[usize; 3]; 2], known: Option<[[usize; 3]; 2]>| {
        let limb = |side: usize| {
            let [upper, middle, end] =
                [0, 1, 2].map(|at| counterpart(from[side][at]).or(known.map(|known| known[side][at])));
            Some([upper?, middle?, end?])
        };
        Some([limb(0)?, limb(1)?])
    };
    Some(Humanoid {
        arms: limbs(from.arms, known.map(|known| known.arms))?,
        legs: limbs(from.legs, known.map(|known| known.legs))?,
        head: from.head.and_then(&counterpart).or(known.and_then(|known| known.head)),
    })
}

fn joints(nodes: &[Node]) -> impl Iterator<Item = (usize, &Node)> {
    nodes.iter().enumerate().filter(|(_, node)| node.kind == NodeKind::Joint)
}

/// For skeletons that are not both humanoids: the joints of one name, or all in order if they have none.
pub(super) fn by_name(character: Side, motion: Side, map: &Map) -> Result<Vec<[usize; 2]>> {
    let mut named = HashMap::<_, Vec<_>>::new();
    joints(motion.0).for_each(|(index, node)| named.entry(parse(&node.name)).or_default().push(index));
    named.values_mut().for_each(|nodes| nodes.reverse());
    let found = joints(character.0)
        .filter_map(|(index, node)| Some([index, named.get_mut(&parse(&node.name))?.pop()?]));
    let mut pairs: Vec<_> = found.collect();
    if 2 * pairs.len() <= joints(character.0).count() {
        if map.is_empty() {
            return Err(mismatch(character, motion));
        }
        pairs.clear();
    }
    pairs.retain(|pair| map.iter().all(|given| given.0 != pair[0]));
    pairs.extend(map.iter().filter_map(|&(node, source)| Some([node, source?])));
    Ok(pairs)
}

fn mismatch(character: Side, motion: Side) -> Error {
    let [character, motion] = [character, motion].map(|(nodes, anatomy)| {
        let mut names: Vec<_> = joints(nodes).map(|(_, node)| format!("{:?}", node.name)).collect();
        if names.len() > MAX_LISTED {
            let rest = format!("and {} more", names.len() - MAX_LISTED);
            names.splice(MAX_LISTED.., [rest]);
        }
        let is_known = Humanoid::recognise(nodes, anatomy).is_some();
        let kind = if is_known { "is a humanoid" } else { "has no arms and legs with known names" };
        format!("{kind}: {}", if names.is_empty() { "it has no joints".into() } else { names.join(", ") })
    });
    let cause =
        format!("they cannot be matched without a map. The character {character}. The motion {motion}");
    Error::new("skeletons", cause)
}
