//! Mirrors a clip. Each joint takes the mirror image of its opposite's turn from the bind pose, so the sides' axes
//! need not agree.

use std::collections::{HashMap, HashSet};

use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Bounds, Mat3, Vec3};
use myoform_core::scene::Scene;

use super::frames::Frames;
use super::travel::Body;
use crate::humanoid::recognise;
use crate::humanoid::skin::bind_pose;
use crate::sides::{opposite, side_of};
use crate::wording::listed;

/// On average, joints lie within this fraction of the skeleton's size from their opposites' mirror images.
const MAX_ASYMMETRY: f64 = 0.03;
/// A plane whose normal has this cosine with an axis is taken to be across that axis.
const NEAR_AXIS: f64 = 0.9;

/// Returns a note for the user if something stays on its side.
pub(super) fn mirror(scene: &Scene, body: Option<&Body>, frames: &mut Frames) -> Result<Option<String>> {
    let (has_sided_weights, pairs) = (mirror_weights(scene, frames), pairs(scene)?);
    let keyed = Vec::from_iter((0..scene.nodes.len()).filter(|&node| frames.keyed[node].contains(&true)));
    let (remark, stay) = match body.filter(|_| !pairs.is_empty()) {
        Some(body) => {
            mirror_nodes(scene, body, &pairs, frames)?;
            let paired: HashSet<_> = pairs.as_flattened().iter().collect();
            let is_alone =
                |node: &usize| side_of(&scene.nodes[*node].name).is_some() && !paired.contains(node);
            (
                "these nodes have no opposite, so their motion stays on their side",
                keyed.into_iter().filter(is_alone).collect(),
            )
        }
        None if has_sided_weights => {
            ("no joints have sides, so the weights are mirrored and these nodes are not", keyed)
        }
        None => {
            return Err(Error::new(
                "the rig",
                "no joints, sliders or shapes are named as a left and a right one",
            ));
        }
    };
    let names = Vec::from_iter(stay.iter().map(|&node| format!("{:?}", scene.nodes[node].name)));
    Ok((!names.is_empty()).then(|| format!("{remark}: {}", listed(names, 8))))
}

/// Returns whether any slider or shape has an opposite.
fn mirror_weights(scene: &Scene, frames: &mut Frames) -> bool {
    let shapes =
        scene.meshes.iter().map(|mesh| Vec::from_iter(mesh.shapes.iter().map(|own| own.name.as_str())));
    let opposites =
        Vec::from_iter([scene.slider_names()].into_iter().chain(shapes).map(|names| opposite_names(&names)));
    for pose in &mut frames.poses {
        for (weights, opposites) in
            [&mut pose.sliders].into_iter().chain(&mut pose.shape_weights).zip(&opposites)
        {
            *weights = opposites.iter().map(|&other| weights[other]).collect();
        }
    }
    opposites.iter().any(|all| all.iter().enumerate().any(|(own, &other)| own != other))
}

fn mirror_nodes(scene: &Scene, body: &Body, pairs: &[[usize; 2]], frames: &mut Frames) -> Result<()> {
    let skeleton = &frames.skeleton;
    let stored = skeleton.world_pose().matrices().to_vec();
    let bound = bind_pose(scene, skeleton).unwrap_or_else(|| stored.clone());
    let mut opposites: Vec<_> = (0..scene.nodes.len()).collect();
    pairs.iter().for_each(|&[left, right]| (opposites[left], opposites[right]) = (right, left));
    let across: Vec3 = pairs.iter().map(|own| bound[own[0]].translation - bound[own[1]].translation).sum();
    let middle = pairs.as_flattened().iter().map(|&node| bound[node].translation).sum::<Vec3>();
    let at_bind = reflection(across, middle / (2 * pairs.len()) as f64, 1.0);
    // The stored pose may be a stride, in which the limbs say nothing of where the sides are.
    let to_world = stored[body.hips] * bound[body.hips].inverse().unwrap_or_default();
    let in_world = reflection(body.level(to_world.linear * across), stored[body.hips].translation, NEAR_AXIS);
    let (Some(at_bind), Some(in_world)) = (at_bind, in_world) else {
        return Err(Error::new("the skeleton", "its left and right joints do not lie side by side"));
    };
    let gap =
        |own: &[usize; 2]| (at_bind.apply(&bound[own[0]].translation) - bound[own[1]].translation).norm();
    let size = Bounds::of(scene.joints().iter().map(|&node| bound[node].translation)).diagonal();
    if pairs.iter().map(gap).sum::<f64>() > MAX_ASYMMETRY * size * pairs.len() as f64 {
        return Err(Error::new("the skeleton", "its sides are not mirror images in its rest pose"));
    }
    let to_opposite =
        |(node, &other): (usize, &usize)| bound[other].inverse().unwrap_or_default() * at_bind * bound[node];
    let to_opposite: Vec<_> = opposites.iter().enumerate().map(to_opposite).collect();
    let is_moved: Vec<_> = (0..opposites.len()).map(|node| frames.is_moved(node)).collect();
    let rest = skeleton.stored_pose();
    for frame in 0..frames.poses.len() {
        let (before, mut world) = (frames.poses[frame].clone(), skeleton.world_pose());
        let (placed, pose) = (frames.place(&before.nodes), &mut frames.poses[frame]);
        for &node in skeleton.parents_first() {
            let (other, is_keyed) = (opposites[node], |node: usize| frames.keyed[node].contains(&true));
            let wanted = in_world * placed.matrices()[other] * to_opposite[node];
            if is_keyed(node) || is_keyed(other) {
                let axes = Mat3::from_fn(|row, column| {
                    to_opposite[node].linear.column(row).normalize()[column].powi(2)
                });
                let stretch = before.nodes[other].scale.component_div(&rest[other].scale).add_scalar(-1.0);
                pose.nodes[node] = rest[node];
                pose.nodes[node].scale += rest[node].scale.component_mul(&(axes * stretch));
                skeleton.place(&[node], &pose.nodes, &mut world);
                skeleton.turn_to(node, &wanted.orientation(), &mut pose.nodes, &mut world);
            }
            skeleton.place(&[node], &pose.nodes, &mut world);
            if is_moved[other] {
                let by = wanted.translation - world.matrices()[node].translation;
                skeleton.shift(node, &by, &mut pose.nodes, &mut world);
            }
        }
    }
    Ok(())
}

/// Each left node with its right one: by the parts of a humanoid, and by their names. Joints come first, since a
/// mesh's node may have a joint's name.
fn pairs(scene: &Scene) -> Result<Vec<[usize; 2]>> {
    let named: Vec<_> = scene.nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
    let joints = Vec::from_iter(scene.joints().into_iter().map(|node| named[node].clone()));
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; scene.nodes.len()]);
    let (parts, stems) =
        (recognise(scene)?.map(|found| found.parts).unwrap_or_default(), unnumbered(&joints));
    for mut all in [parts, joints, named, stems] {
        all.retain(|own| !is_paired[own.1]);
        let names: Vec<_> = all.iter().map(|own| own.0.as_str()).collect();
        for (own, other) in opposite_names(&names).into_iter().enumerate() {
            let pair = [all[own].1, all[other].1];
            if own != other && side_of(names[own]) == Some(0) && pair.iter().all(|&node| !is_paired[node]) {
                pair.iter().for_each(|&node| is_paired[node] = true);
                pairs.push(pair);
            }
        }
    }
    Ok(pairs)
}

/// Some exporters end each name with the node's number, as in `LeftEar_09` and `RightEar_012`. These are the names
/// that are still unique without it.
fn unnumbered(named: &[(String, usize)]) -> Vec<(String, usize)> {
    let stems = named.iter().filter_map(|(name, node)| {
        let (stem, number) = name.rsplit_once('_')?;
        number.parse::<u32>().is_ok().then_some((stem, *node))
    });
    let mut stems: Vec<_> = stems.collect();
    stems.sort_unstable();
    let unique = stems.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1);
    unique.map(|same| (same[0].0.to_owned(), same[0].1)).collect()
}

/// For each name, the place of the other side's, or else its own.
fn opposite_names(names: &[&str]) -> Vec<usize> {
    let places: HashMap<_, _> = names.iter().copied().zip(0..).collect();
    let other = |(own, name): (usize, &&str)| {
        side_of(name).and_then(|_| places.get(opposite(name).as_str()).copied()).unwrap_or(own)
    };
    names.iter().enumerate().map(other).collect()
}

/// In the plane through `point`. A `normal` that has at least this `cosine` with an axis becomes that axis.
fn reflection(normal: Vec3, point: Vec3, cosine: f64) -> Option<Affine> {
    let normal = normal.try_normalize(0.0)?;
    let normal = if normal.amax() >= cosine { Vec3::ith(normal.iamax(), 1.0) } else { normal };
    let linear = Mat3::identity() - normal * normal.transpose() * 2.0;
    Some(Affine { linear, translation: point - linear * point })
}
