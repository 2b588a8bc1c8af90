//! Makes a corrective for the other side of the body.

use myoform_core::error::{Error, Result, check_index, label};
use myoform_core::math::{Affine, Bounds, Mat3, Quat, Vec3, polar_rotation, rotation_vector, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::skeleton::{Anatomy, Skeleton};

use super::edit::add;
use super::poses::{Corrective, posed_points, sculpts, shape_of};
use crate::symmetry::counterparts;

/// A joint may lie this fraction of the skeleton's size from its counterpart's mirror image.
const JOINT_SLACK: f64 = 0.01;

/// Adds the mirror image of a corrective as `new_name`, in the place of any that has that name. `axis` is the one of
/// the world that separates the sides, 0 for x. The stored pose must be symmetrical.
///
/// What is mirrored is the sculpt's offset from the bare skin, so the two sides' weights may differ a little.
pub fn mirror(scene: &mut Scene, name: &str, new_name: &str, axis: usize) -> Result<()> {
    check_index("axis", axis, 3)?;
    let all = sculpts(scene)?;
    let fault = |cause| Error::new(format!("corrective {name:?}"), cause);
    let source =
        all.iter().find(|own| own.name == name).ok_or_else(|| fault("there is none of that name"))?;
    if name == new_name {
        return Err(fault("its mirror image needs another name"));
    }
    let mut bare = scene.clone();
    for mesh in &mut bare.meshes {
        for shape in Vec::from_iter(all.iter().filter_map(|own| shape_of(mesh, &own.name))) {
            mesh.shapes[shape].targets.clear();
        }
    }
    let flip = Mat3::from_diagonal(&Vec3::from_fn(|own, _| if own == axis { -1.0 } else { 1.0 }));
    let turns = mirrored_turns(scene, &source.turns, &flip)?;
    let (rest, here, there) =
        (posed_points(&bare, &[])?, posed_points(&bare, &source.turns)?, posed_points(&bare, &turns)?);
    let meshes = source.meshes.iter().map(|(index, sculpt)| {
        let Mesh { name, faces, weld, .. } = &scene.meshes[*index];
        let standing = Mesh {
            points: rest[*index].clone(),
            faces: faces.clone(),
            weld: weld.clone(),
            ..Mesh::default()
        };
        let opposites =
            counterparts(&standing, axis).map_err(|error| error.within(label("mesh", *index, name)))?;
        let points = there[*index].iter().zip(opposites).map(|(point, opposite)| {
            let offset = widen(&sculpt[opposite as usize]) - widen(&here[*index][opposite as usize]);
            (widen(point) + flip * offset).cast().into()
        });
        Ok((*index, points.collect()))
    });
    let meshes = meshes.collect::<Result<_>>()?;
    add(scene, &[Corrective { name: new_name.into(), measure: source.measure, turns, meshes }])
}

fn mirrored_turns(scene: &Scene, turns: &[(usize, Quat)], flip: &Mat3) -> Result<Vec<(usize, Quat)>> {
    let skeleton = Skeleton::new(&scene.nodes)?;
    let anatomy = Anatomy::new(&skeleton);
    let bounds = Bounds::of(scene.joints().into_iter().map(|node| anatomy.matrix(node).translation));
    let mirrored = |&(node, turn): &(usize, Quat)| {
        let Affine { linear, translation } = anatomy.matrix(node);
        let image = bounds.middle() + flip * (translation - bounds.middle());
        // Twist joints and helpers share a joint's place, but not its depth and the length of what it carries.
        let depth = |node| anatomy.path_to_root(node).count();
        let gap = |other: usize| (anatomy.matrix(other).translation - image).norm();
        let unlikeness = |other: usize| {
            gap(other) + (anatomy.subtree_lengths[other] - anatomy.subtree_lengths[node]).abs()
        };
        let near = (0..scene.nodes.len())
            .filter(|&other| gap(other) <= JOINT_SLACK * bounds.diagonal() && depth(other) == depth(node));
        let other = near.min_by(|&a, &b| unlikeness(a).total_cmp(&unlikeness(b))).ok_or_else(|| {
            Error::new(
                label("node", node, &scene.nodes[node].name),
                "no joint lies at its mirror image in the stored pose",
            )
        })?;
        // An axis of rotation is the same for a map and for its negative, of which one is a rotation.
        let across =
            polar_rotation(&anatomy.matrix(other).linear).transpose() * -flip * polar_rotation(linear);
        Ok((other, Quat::from_scaled_axis(across * rotation_vector(&turn))))
    };
    turns.iter().map(mirrored).collect()
}
