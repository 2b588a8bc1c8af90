//! Carries a face's drivers to its character, whose joints are found by name.

use myoform_core::drivers::Drivers;
use myoform_core::error::{Error, Result};
use myoform_core::math::{Affine, Mat3, Quat};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use super::Joined;

/// What `scene` has under the same name, or for the same twist joint, is replaced. Offsets, axes and turns are
/// converted so that they mean the same in the character's joints, whatever their axes and units.
pub(super) fn merge(scene: &mut Scene, face: &Scene, report: Option<&Joined>) -> Result<()> {
    if face.drivers.is_empty() && face.readers.is_empty() {
        return Ok(());
    }
    let find = |node: usize| {
        let name = face.nodes.get(node).map_or("", |node| &node.name);
        match Vec::from_iter((0..scene.nodes.len()).filter(|&own| scene.nodes[own].name == name))[..] {
            [only] if node < face.nodes.len() => Ok(only),
            ref found => Err(Error::new(
                format!("node {name:?}"),
                format!("the face's drivers need it, and the character has {} of this name", found.len()),
            )),
        }
    };
    let (from, to) = (Skeleton::new(&face.nodes)?.world_pose(), Skeleton::new(&scene.nodes)?.world_pose());
    let placing = report.map_or(Mat3::identity(), |report| report.axes * report.scale);
    // From the frame of a node of the face to that of a node of the character. `None` is the world.
    let between = |theirs: Option<usize>, ours: Option<usize>| {
        let linear =
            |world: &[Affine], node: Option<usize>| node.map_or(Mat3::identity(), |node| world[node].linear);
        linear(to.matrices(), ours).try_inverse().unwrap_or_default()
            * placing
            * linear(from.matrices(), theirs)
    };
    let turn =
        |theirs, ours| -> Quat { Affine { linear: between(theirs, ours), ..Affine::IDENTITY }.orientation() };
    let frames = |node: usize| -> Result<_> {
        let own = find(node)?;
        Ok((own, turn(Some(node), Some(own)), (face.nodes[node].parent, scene.nodes[own].parent)))
    };

    let mut added = face.drivers.clone();
    for offset in added.drives.iter_mut().flat_map(|drive| &mut drive.joints) {
        let (own, axes, parents) = frames(offset.node)?;
        offset.translation = between(parents.0, parents.1) * offset.translation;
        offset.scale = axes.to_rotation_matrix().matrix().map(|entry| entry * entry) * offset.scale;
        (offset.node, offset.rotation) = (own, axes * offset.rotation);
    }
    for interpolator in &mut added.interpolators {
        for (index, input) in interpolator.inputs.iter().enumerate() {
            let (_, axes, _) = frames(input.node)?;
            let turns = interpolator.examples.iter_mut().filter_map(|example| example.turns.get_mut(index));
            turns.for_each(|turn| *turn = axes * *turn * axes.inverse());
        }
    }
    added.twists.iter_mut().try_for_each(|twist| find(twist.node).map(|own| twist.node = own))?;
    let inputs = added.interpolators.iter_mut().flat_map(|interpolator| &mut interpolator.inputs);
    for input in inputs.chain(added.twists.iter_mut().map(|twist| &mut twist.source)) {
        let (own, axes, parents) = frames(input.node)?;
        input.rest = turn(parents.0, parents.1) * input.rest * axes.inverse();
        (input.node, input.axis) = (own, axes * input.axis);
    }
    let mut readers = face.readers.clone();
    for reader in &mut readers {
        let ((own, axes, _), reference) = (frames(reader.node)?, reader.reference.map(find).transpose()?);
        let outer = turn(reader.reference, reference);
        [reader.rest, reader.target] = [reader.rest, reader.target].map(|pose| outer * pose * axes.inverse());
        (reader.node, reader.reference, reader.axis) = (own, reference, axes * reader.axis);
    }
    scene.readers.retain(|own| readers.iter().all(|new| new.slider != own.slider));
    scene.readers.extend(readers);
    overlay(&mut scene.drivers, added);
    Ok(())
}

fn overlay(own: &mut Drivers, mut added: Drivers) {
    added.sliders.retain(|name| !own.sliders.contains(name));
    own.twists.retain(|twist| added.twists.iter().all(|new| new.node != twist.node));
    own.drives.retain(|drive| added.drives.iter().all(|new| new.weight != drive.weight));
    for interpolator in &mut own.interpolators {
        interpolator.examples.retain(|example| added.examples().all(|new| new.name != example.name));
    }
    own.interpolators.retain(|interpolator| !interpolator.examples.is_empty());
    own.sliders.extend(added.sliders);
    own.twists.extend(added.twists);
    own.interpolators.extend(added.interpolators);
    own.drives.extend(added.drives);
}
