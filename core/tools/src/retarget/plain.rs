//! Sets up the transfer between skeletons that are not both humanoids.

use std::collections::{BTreeMap, HashMap};

use myoform_core::math::{Quat, Vec3, rotation_between};
use myoform_core::scene::Axis;
use myoform_core::skeleton::Anatomy;

use super::character::Character;
use super::source::Source;
use super::transfer::{Link, Path, Transfer};

/// Each joint turns from the stored pose as its counterpart does.
pub(super) fn transfer(
    character: &Character,
    source: &Source,
    anatomy: &Anatomy,
    pairs: &[[usize; 2]],
) -> Transfer {
    let (own, other) = (anatomy.matrices(), source.stored().world);
    let ups = [source.scene.up, character.scene.up].map(|up| up.map(Axis::direction));
    let turn = ups[0].zip(ups[1]).map_or_else(Quat::identity, |(from, to)| rotation_between(&from, &to));
    let counterparts: HashMap<_, _> = pairs.iter().map(|&[node, source]| (node, source)).collect();
    let (mut lengths, mut paths, mut links) = ([0.0; 2], Vec::new(), BTreeMap::new());
    for &[node, from] in pairs {
        let offset = (turn * other[from].orientation()).inverse();
        links.insert(
            node,
            Link {
                between: ([from; 2], 0.0),
                offsets: [offset; 2],
                own_offset: own[node].orientation().inverse(),
            },
        );
        match anatomy.path_to_root(node).skip(1).find_map(|above| Some((above, *counterparts.get(&above)?))) {
            Some((above, other_above)) => {
                lengths[0] += (own[node].translation - own[above].translation).norm();
                lengths[1] += (other[from].translation - other[other_above].translation).norm();
            }
            None => paths.push(Path { node, own: [node; 2], other: [from; 2], offset: Vec3::zeros() }),
        }
    }
    let scale = Some(lengths[0] / lengths[1]).filter(|scale| scale.is_normal()).unwrap_or(1.0);
    Transfer { links, paths, turn, scale, keyed: Vec::new(), followers: Vec::new(), gait: None }
}
