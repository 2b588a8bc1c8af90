//! Sets up the transfer between skeletons that are not both humanoids, joint by joint.
//!
//! Skeletons of one rig have the same joint axes, and then orientations are copied, whatever the stored poses. With
//! other axes the stored poses must be alike, apart from the way they face, and each joint turns from there as its
//! counterpart does. Either way a bone takes the direction of the motion's.

use std::collections::{BTreeMap, HashMap};

use myoform_core::math::{Mat3, Quat, Vec3, polar_rotation, quat_from_matrix, rotation_between};
use myoform_core::scene::{Axis, Scene};

use super::pairing::{self, Map};
use super::source::Source;
use super::transfer::{Link, Position, Transfer};
use crate::humanoid::survey::Survey;

/// Two skeletons agree if this fraction of their bones are within this many radians of each other. Looser bounds
/// accept more, and may twist the bones that differ.
const AGREEING: f64 = 0.75;
const ALIKE: f64 = 0.45;

/// A joint and the paired one above it, on the character and on the motion.
struct Bone {
    top: [usize; 2],
    /// The vector from the upper joint to the lower, in each stored pose.
    vectors: [Vec3; 2],
}

/// `Err` says why the skeletons do not match.
pub(super) fn transfer(
    character: &Scene,
    source: &Source,
    [own, other]: [&Survey; 2],
    map: &Map,
) -> Result<Transfer, &'static str> {
    let pairs = pairs([own, other], map)?;
    let above = |node: usize| own.ancestors(node).find_map(|above| Some([above, *pairs.get(&above)?]));
    let bone = |(&node, &from): (&usize, &usize)| {
        let top = above(node)?;
        Some(Bone {
            top,
            vectors: [
                own.position(node) - own.position(top[0]),
                other.position(from) - other.position(top[1]),
            ],
        })
    };
    let nested =
        pairs.iter().filter(|&(&node, &from)| above(node).is_none_or(|top| other.is_within(from, top[1])));
    if map.is_empty() && (nested.count() as f64) < AGREEING * pairs.len() as f64 {
        return Err("their joints of like names hang together differently");
    }
    let bones: Vec<_> = pairs.iter().filter_map(bone).collect();
    let mut below = HashMap::<_, Vec<_>>::new();
    bones.iter().for_each(|bone| below.entry(bone.top[0]).or_default().push(bone));
    let is_stem =
        |node: usize| own.ancestors(node).all(|above| below.get(&above).is_none_or(|bones| bones.len() == 1));
    // The distance from a root on the floor to the body is no bone, and changes as the creature moves.
    let has_length = |bone: &&Bone| bone.vectors.iter().all(|vector| vector.norm() > 0.0);
    let is_rigid = |bone: &&Bone| {
        !is_stem(bone.top[0]) || below[&bone.top[0]].len() > 1 || below.values().all(|bones| bones.len() == 1)
    };
    let rigid: Vec<_> = bones.iter().filter(has_length).filter(is_rigid).collect();

    let ups = [source.scene.up, character.up].map(|up| up.map(Axis::direction));
    let turn = ups[0].zip(ups[1]).map_or_else(Quat::identity, |(from, to)| rotation_between(&from, &to));
    let agree = |rotation: &dyn Fn(&Bone) -> Quat| {
        let alike =
            rigid.iter().filter(|bone| (rotation(bone) * bone.vectors[0]).angle(&bone.vectors[1]) < ALIKE);
        alike.count() as f64 >= AGREEING * rigid.len() as f64
    };
    let by_axes = |[node, from]: [usize; 2]| {
        other.stored[from].orientation() * own.stored[node].orientation().inverse()
    };
    let facing = facing(&rigid, turn.inverse());
    let (has_same_axes, has_same_pose) =
        (!rigid.is_empty() && agree(&|bone| by_axes(bone.top)), agree(&|_| facing));
    if !has_same_axes && !has_same_pose && map.is_empty() {
        return Err("their joints have other axes and their stored poses differ");
    }

    let length = |side: usize| rigid.iter().map(|bone| bone.vectors[side].norm()).sum::<f64>();
    let scale = Some(length(0) / length(1)).filter(|scale| scale.is_normal()).unwrap_or(1.0);
    let up = ups[1].or(ups[0]).unwrap_or_else(Vec3::y);
    let link = |(&node, &from): (&usize, &usize)| {
        // This takes the character's joint from its stored orientation to the one that matches the motion's stored pose.
        let mut matching = if has_same_axes { by_axes([node, from]) } else { facing };
        if let Some([bone]) = below
            .get(&node)
            .map(|bones| &bones[..])
            .filter(|bones| has_length(&bones[0]) && is_rigid(&bones[0]))
        {
            matching = rotation_between(&(matching * bone.vectors[0]), &bone.vectors[1]) * matching;
        }
        let rise = (own.position(node) - turn * other.position(from) * scale).dot(&up);
        let travels = above(node).is_none() || is_stem(node) && below.values().any(|bones| bones.len() > 1);
        let position = if travels {
            Position::Travels(up * rise * f64::from(has_same_pose))
        } else {
            Position::sliding(other, from, above(node).map(|top| top[1]))
        };
        let own_offset = (matching * own.stored[node].orientation()).inverse();
        (node, Link::new(from, other.stored[from].orientation().inverse(), own_offset, position))
    };
    let unit_scales = source.skeleton.stored_pose().iter().map(|local| local.scale).collect();
    Ok(Transfer { links: pairs.iter().map(link).collect(), path: None, turn, scale, unit_scales })
}

/// For each joint of the character, its counterpart by name or by the map.
fn pairs([own, other]: [&Survey; 2], map: &Map) -> Result<BTreeMap<usize, usize>, &'static str> {
    let mut pairs: BTreeMap<_, _> = pairing::by_name(own, other).into_iter().map(Into::into).collect();
    if 2 * pairs.len() <= own.joints().count() {
        if map.is_empty() {
            return Err("they are not both humanoids and share too few names");
        }
        pairs.clear();
    }
    for &(node, from) in map {
        pairs.remove(&node);
        pairs.extend(from.map(|from| (node, from)));
    }
    Ok(pairs)
}

/// The rotation that best takes the character's stored bones to the motion's (Wahba's problem). `expected` settles
/// what they leave open, and is preferred unless they clearly face another way.
fn facing(bones: &[&Bone], expected: Quat) -> Quat {
    let outer = |bone: &&Bone| bone.vectors[1].normalize() * bone.vectors[0].normalize().transpose();
    let sum = bones.iter().map(outer).sum::<Mat3>() + expected.to_rotation_matrix().into_inner() * 1e-9;
    let Some(nalgebra::SVD { u: Some(mut left), v_t: Some(right), .. }) =
        sum.try_svd(true, true, f64::EPSILON, 100)
    else {
        return expected;
    };
    if (left * right).determinant() < 0.0 {
        left.column_mut(2).neg_mut();
    }
    let best = quat_from_matrix(&polar_rotation(&(left * right)));
    if best.angle_to(&expected) < ALIKE { expected } else { best }
}
