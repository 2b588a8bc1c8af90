//! Mirrors a clip. Each joint takes the mirror image of its opposite's turn from the bind pose, so the sides' axes
//! need not agree.

use std::collections::HashMap;

use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Bounds, Mat3, Vec3};
use myoform_core::scene::Scene;

use super::frames::Frames;
use super::travel::Body;
use crate::humanoid::recognise;
use crate::humanoid::skin::bind_pose;
use crate::sides::{opposite, side_of};

/// On average, joints lie within this fraction of the skeleton's size from their opposites' mirror images.
const MAX_ASYMMETRY: f64 = 0.03;
/// A plane whose normal has this cosine with an axis is taken to be across that axis.
const NEAR_AXIS: f64 = 0.9;

pub(super) fn mirror(scene: &Scene, body: &Body, frames: &mut Frames) -> Result<()> {
    let (skeleton, pairs) = (&frames.skeleton, pairs(scene)?);
    let stored = skeleton.world_pose().matrices().to_vec();
    let bound = bind_pose(scene, skeleton).unwrap_or_else(|| stored.clone());
    let mut opposites: Vec<_> = (0..scene.nodes.len()).collect();
    pairs.iter().for_each(|&[left, right]| (opposites[left], opposites[right]) = (right, left));
    let across =
        |pose: &[Affine]| pairs.iter().map(|own| pose[own[0]].translation - pose[own[1]].translation).sum();
    let middle = pairs.as_flattened().iter().map(|&node| bound[node].translation).sum::<Vec3>();
    let at_bind = reflection(across(&bound), middle / (2 * pairs.len()) as f64, 1.0);
    let in_world = reflection(body.level(across(&stored)), stored[body.hips].translation, NEAR_AXIS);
    let (Some(at_bind), Some(in_world)) = (at_bind, in_world) else {
        return Err(Error::new("the skeleton", "no joints are named as a left and a right one"));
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
    let (sliders, shapes) = (
        opposite_names(&scene.slider_names()),
        scene
            .meshes
            .iter()
            .map(|mesh| opposite_names(&Vec::from_iter(mesh.shapes.iter().map(|shape| shape.name.as_str())))),
    );
    let (shapes, rest) = (Vec::from_iter(shapes), skeleton.stored_pose());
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
        pose.sliders = sliders.iter().map(|&other| before.sliders[other]).collect();
        for ((weights, before), opposites) in
            pose.shape_weights.iter_mut().zip(&before.shape_weights).zip(&shapes)
        {
            *weights = opposites.iter().map(|&other| before[other]).collect();
        }
    }
    Ok(())
}

/// Each left node with its right one: by their names, and by the parts of a humanoid.
fn pairs(scene: &Scene) -> Result<Vec<[usize; 2]>> {
    let named: Vec<_> = scene.nodes.iter().map(|node| node.name.clone()).zip(0..).collect();
    let (mut pairs, mut is_paired) = (Vec::new(), vec![false; scene.nodes.len()]);
    for all in [recognise(scene)?.map(|found| found.parts).unwrap_or_default(), named] {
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
