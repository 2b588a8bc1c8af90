//! Makes a corrective for the other side of the body. The sides are compared in the bind pose, since a stored pose is
//! often a frame of a walk.

use myoform_core::drivers::relative_rotation;
use myoform_core::error::{Error, Result, check_index, label};
use myoform_core::math::{Affine, Bounds, Mat3, Quat, Vec3, polar_rotation, rotation_vector, widen};
use myoform_core::scene::Scene;
use myoform_core::shapes::Shape;
use myoform_core::skeleton::{Anatomy, Skeleton};

use super::edit::add;
use super::poses::{Corrective, Poser, list, posed_points, shape_of, stored_inputs};
use crate::humanoid::skin::bind_pose;
use crate::symmetry;

/// A joint may lie this fraction of the skeleton's size from its counterpart's mirror image.
const JOINT_SLACK: f64 = 0.01;

/// Adds the mirror image of a corrective as `new_name`, in the place of any that has that name. `axis` is the one that
/// separates the sides of the mesh before it is skinned, 0 for x.
///
/// What is mirrored is all that correctives add in that pose before skinning, so the sides' weights may differ.
pub fn mirror(scene: &mut Scene, name: &str, new_name: &str, axis: usize) -> Result<()> {
    check_index("axis", axis, 3)?;
    let all = list(scene)?;
    let fault = |cause| Error::new(format!("corrective {name:?}"), cause);
    let source =
        all.iter().find(|own| own.name == name).ok_or_else(|| fault("there is none of that name"))?;
    if name == new_name {
        return Err(fault("its mirror image needs another name"));
    }
    let flip = Mat3::from_diagonal(&Vec3::from_fn(|own, _| if own == axis { -1.0 } else { 1.0 }));
    let (turns, mut poser) = (mirrored_turns(scene, &source.turns, &flip)?, Poser::new(scene)?);
    poser.pose(&source.turns)?;

    // A copy in which one shape, always on, stands in for the correctives.
    let mut mirrored = scene.clone();
    for &(index, _) in &source.meshes {
        let mesh = &mut mirrored.meshes[index];
        let opposites = symmetry::find(mesh, axis)
            .map_err(|error| error.within(label("mesh", index, &mesh.name)))?
            .opposites;
        let mut sum = vec![Vec3::zeros(); mesh.points.len()];
        for shape in Vec::from_iter(all.iter().filter_map(|own| shape_of(mesh, &own.name))) {
            let (target, weight) =
                (mesh.shapes[shape].targets.remove(0), poser.instance.shape_weights()[index][shape]);
            let deltas = target.vertices.iter().zip(&target.point_deltas);
            deltas.for_each(|(&vertex, delta)| sum[vertex as usize] += widen(delta) * weight);
        }
        let deltas =
            Vec::from_iter(opposites.iter().map(|&opposite| (flip * sum[opposite as usize]).cast().into()));
        mesh.shapes.push(Shape { weight: 1.0, ..Shape::from_dense("", &deltas, &[]) });
    }
    let mut points = posed_points(&mirrored, &turns)?;
    let meshes = source.meshes.iter().map(|&(mesh, _)| (mesh, std::mem::take(&mut points[mesh]))).collect();
    add(scene, &[Corrective { name: new_name.into(), measure: source.measure, turns, meshes }])
}

fn mirrored_turns(scene: &Scene, turns: &[(usize, Quat)], flip: &Mat3) -> Result<Vec<(usize, Quat)>> {
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    let bound = bind_pose(scene, &skeleton).unwrap_or_else(|| anatomy.matrices().into());
    let bounds = Bounds::of(scene.joints().into_iter().map(|node| bound[node].translation));
    // The turn from a joint's bind pose to its stored one.
    let to_stored = |node: usize| -> Result<Quat> {
        let stored = stored_inputs(scene, [node].into_iter())?[0].rest;
        let at_bind =
            skeleton.parent(node).map_or(stored, |parent| relative_rotation(&bound[node], &bound[parent]));
        Ok(at_bind.inverse() * stored)
    };
    let mirrored = |&(node, turn): &(usize, Quat)| {
        let Affine { linear, translation } = &bound[node];
        let image = bounds.middle() + flip * (translation - bounds.middle());
        // Twist joints and helpers share a joint's place, but not its depth and the length of what it carries.
        let depth = |node| anatomy.path_to_root(node).count();
        let gap = |other: usize| {
            (bound[other].translation - image).norm() / bounds.diagonal().max(f64::MIN_POSITIVE)
        };
        let carried = |other: usize| {
            anatomy.subtree_lengths[other] / anatomy.subtree_lengths[node].max(f64::MIN_POSITIVE)
        };
        let unlikeness = |other: usize| gap(other) + (carried(other) - carried(node)).abs();
        let near =
            (0..scene.nodes.len()).filter(|&other| gap(other) <= JOINT_SLACK && depth(other) == depth(node));
        let other = near.min_by(|&a, &b| unlikeness(a).total_cmp(&unlikeness(b))).ok_or_else(|| {
            Error::new(
                label("node", node, &scene.nodes[node].name),
                "no joint lies at its mirror image in the bind pose",
            )
        })?;
        // An axis of rotation is the same for a map and for its negative, of which one is a rotation.
        let across = polar_rotation(&bound[other].linear).transpose() * -flip * polar_rotation(linear);
        let from_bind = Quat::from_scaled_axis(across * rotation_vector(&(to_stored(node)? * turn)));
        Ok((other, to_stored(other)?.inverse() * from_bind))
    };
    turns.iter().map(mirrored).collect()
}
