//! Which limbs the two skeletons have once the user's map is taken into account, and which joints share a name.

use std::collections::HashMap;

use myoform_core::error::{Error, Result, check_index};
use myoform_core::skeleton::Node;

use crate::humanoid::Humanoid;
use crate::humanoid::names::Name;
use crate::humanoid::survey::Survey;
use crate::wording::listed;

pub(super) type Map = [(usize, Option<usize>)];

/// How many joints a message names.
const MAX_LISTED: usize = 80;

pub(super) fn check(map: &Map, character: &[Node], motion: &[Node]) -> Result<()> {
    map.iter().try_for_each(|&(node, source)| {
        check_index("the character's node", node, character.len())?;
        source.map_or(Ok(()), |source| check_index("the motion's node", source, motion.len()))
    })
}

/// The limbs of the character and of the motion. The map carries them from the skeleton that is surer to the other.
pub(super) fn limbs(
    own: Option<Humanoid>,
    other: Option<Humanoid>,
    own_is_surer: bool,
    map: &Map,
) -> Option<[Humanoid; 2]> {
    let forwards = |node: usize| map.iter().find(|pair| pair.0 == node).and_then(|pair| pair.1);
    let backwards = |source: usize| map.iter().find(|pair| pair.1 == Some(source)).map(|pair| pair.0);
    let own = own.filter(|_| own_is_surer).or_else(|| carry(other?, own, backwards))?;
    Some([own, carry(own, other, forwards)?])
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

fn own_joints(survey: &Survey) -> impl Iterator<Item = usize> {
    survey.joints().take_while(|&node| node < survey.own_count)
}

/// Pairs the joints of the same name, and namesakes in the order of the files. Numbers are ignored if that pairs more,
/// since converters append running numbers.
pub(super) fn by_name(character: &Survey, motion: &Survey) -> Vec<[usize; 2]> {
    let by = |spelling: fn(&Name) -> &str| {
        let mut named = HashMap::<_, Vec<_>>::new();
        for node in own_joints(motion) {
            named.entry((motion.names[node].side, spelling(&motion.names[node]))).or_default().push(node);
        }
        named.values_mut().for_each(|nodes| nodes.reverse());
        let counterpart = |node: usize| {
            let name = &character.names[node];
            Some([node, named.get_mut(&(name.side, spelling(name)))?.pop()?])
        };
        own_joints(character).filter_map(counterpart).collect::<Vec<_>>()
    };
    let (exact, loose) = (by(|name| &name.key), by(|name| &name.text));
    if 2 * exact.len() > loose.len() { exact } else { loose }
}

/// The error for skeletons that cannot be matched, with each one's joints. `is_humanoid` is for each of them.
pub(super) fn mismatch(cause: &str, surveys: [&Survey; 2], is_humanoid: [bool; 2]) -> Error {
    let [character, motion] = [0, 1].map(|side| {
        let names: Vec<_> =
            own_joints(surveys[side]).map(|node| format!("{:?}", surveys[side].nodes[node].name)).collect();
        let kind = if is_humanoid[side] { "is a humanoid" } else { "has no arms and legs of a humanoid" };
        format!(
            "{kind}: {}",
            if names.is_empty() { "it has no joints".into() } else { listed(names, MAX_LISTED) }
        )
    });
    Error::new(
        "skeletons",
        format!(
            "they cannot be matched without a map, because {cause}. The character {character}. The motion {motion}"
        ),
    )
}
