//! Adding, replacing and removing correctives.

use myoform_core::clip::Target;
use myoform_core::drivers::{Example, Interpolator};
use myoform_core::error::{Error, Result, check_index};
use myoform_core::scene::Scene;
use myoform_core::shapes::Shape;

use super::poses::{Corrective, list, sculpts, shape_of, stored_inputs};
use super::solve::hit;

/// Adds correctives, each in the place of any that has its name, and keeps all the others hit.
///
/// One that stays in its pose also keeps its sculpts on the meshes that it does not name.
pub fn add(scene: &mut Scene, added: &[Corrective]) -> Result<()> {
    let (mut edited, mut all) = (scene.clone(), sculpts(scene)?);
    for new in added {
        let old = all.iter().position(|old| old.name == new.name).map(|old| all.remove(old));
        if old.is_none() && !new.meshes.is_empty() {
            check_free(scene, &new.name)?;
        }
        let mut new = new.clone();
        if let Some(old) = old.filter(|old| is_same_pose(old, &new)) {
            let others: Vec<_> =
                old.meshes.into_iter().filter(|old| new.meshes.iter().all(|new| new.0 != old.0)).collect();
            new.meshes.extend(others);
        }
        place(&mut edited, &new)?;
        all.push(new);
    }
    hit(&mut edited, &all).map(|()| *scene = edited)
}

/// Makes `correctives` the only ones, and solves all their shapes anew. The scene need not have had them, so this
/// also puts those of one character on another.
pub fn set_all(scene: &mut Scene, correctives: &[Corrective]) -> Result<()> {
    let mut edited = scene.clone();
    for old in list(scene)?.iter().filter(|old| correctives.iter().all(|new| new.name != old.name)) {
        take_out(&mut edited, &old.name);
    }
    // Poses may trade places, so none of the old ones may stay to collide with a new one.
    edited.drivers.interpolators.iter_mut().for_each(|interpolator| interpolator.examples.clear());
    for corrective in correctives {
        place(&mut edited, corrective)?;
        for mesh in &mut edited.meshes {
            if let Some(shape) = shape_of(mesh, &corrective.name).filter(|_| !corrective.meshes.is_empty()) {
                mesh.shapes[shape].targets = Shape::from_dense("", &[], &[]).targets;
            }
        }
    }
    edited.drivers.interpolators.retain(|interpolator| !interpolator.examples.is_empty());
    hit(&mut edited, correctives).map(|()| *scene = edited)
}

/// Removes a pose with its shapes and its drives, and keeps the others hit. A slider of its name keeps those.
pub fn remove(scene: &mut Scene, name: &str) -> Result<()> {
    if scene.drivers.examples().all(|example| example.name != name) {
        return Err(Error::new(format!("corrective {name:?}"), "there is none of that name"));
    }
    keeping(scene, |scene| {
        take_out(scene, name);
        Ok(())
    })
}

/// Makes a change that moves the meshes in the correctives' poses, such as new helper joints or another skinning
/// method, and solves the correctives again so that each still hits its sculpt.
pub fn keeping<T>(scene: &mut Scene, change: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
    let (mut edited, mut all) = (scene.clone(), sculpts(scene)?);
    let outcome = change(&mut edited)?;
    all.retain(|old| edited.drivers.examples().any(|example| example.name == old.name));
    hit(&mut edited, &all)?;
    *scene = edited;
    Ok(outcome)
}

fn check_free(scene: &Scene, name: &str) -> Result<()> {
    let is_shape = scene.meshes.iter().flat_map(|mesh| &mesh.shapes).any(|shape| shape.name == name);
    match is_shape || scene.slider_names().contains(&name) {
        true => Err(Error::new(
            format!("corrective {name:?}"),
            "a shape or a slider has that name; choose another",
        )),
        false => Ok(()),
    }
}

fn is_same_pose(a: &Corrective, b: &Corrective) -> bool {
    let is_in_b = |(node, turn): &(usize, _)| {
        b.turns.iter().any(|other| other.0 == *node && other.1.angle_to(turn) < 1e-6)
    };
    a.turns.len() == b.turns.len() && a.turns.iter().all(is_in_b)
}

/// Gives the scene the pose, and a shape on each of the meshes, which keeps any deltas that it has.
fn place(scene: &mut Scene, Corrective { name, measure, turns, meshes }: &Corrective) -> Result<()> {
    let fault = |cause| Err(Error::new(format!("corrective {name:?}"), cause));
    let mut turns = turns.clone();
    turns.sort_by_key(|(node, _)| *node);
    if name.is_empty() || turns.is_empty() {
        return fault("it needs a name, and a joint that is turned");
    }
    if turns.array_windows().any(|[a, b]| a.0 == b.0) {
        return fault("it turns one joint twice");
    }
    let stored = stored_inputs(scene, turns.iter().map(|(node, _)| *node))?;
    let interpolators = &mut scene.drivers.interpolators;
    let reads_them = |own: &Interpolator| {
        let is_read = |(node, _): &(usize, _)| own.inputs.iter().any(|input| input.node == *node);
        own.measure == *measure && own.inputs.len() == turns.len() && turns.iter().all(is_read)
    };
    let index = interpolators.iter().position(reads_them).unwrap_or_else(|| {
        interpolators.push(Interpolator { inputs: stored.clone(), measure: *measure, examples: Vec::new() });
        interpolators.len() - 1
    });
    let from_rest = interpolators[index].inputs.iter().filter_map(|input| {
        let (stored, (_, turn)) = stored.iter().zip(&turns).find(|(stored, _)| stored.node == input.node)?;
        Some(input.rest.inverse() * stored.rest * turn)
    });
    let example = Example { name: name.clone(), turns: from_rest.collect() };
    let had_examples: Vec<_> = interpolators.iter().map(|own| !own.examples.is_empty()).collect();
    interpolators.iter_mut().for_each(|own| own.examples.retain(|old| old.name != *name));
    interpolators[index].examples.push(example);
    let mut had_examples = had_examples.into_iter();
    interpolators.retain(|own| had_examples.next() == Some(false) || !own.examples.is_empty());

    for &(mesh, _) in meshes {
        check_index("mesh", mesh, scene.meshes.len())?;
        let mesh = &mut scene.meshes[mesh];
        if shape_of(mesh, name).is_none() {
            if mesh.shapes.iter().any(|shape| shape.name == *name) {
                return fault("the shape of that name has in-betweens");
            }
            mesh.shapes.push(Shape::from_dense(name, &[], &[]));
        }
    }
    Ok(())
}

fn take_out(scene: &mut Scene, name: &str) {
    let drivers = &mut scene.drivers;
    drivers.interpolators.iter_mut().for_each(|own| own.examples.retain(|example| example.name != name));
    drivers.interpolators.retain(|own| !own.examples.is_empty());
    let is_defined =
        scene.simplex.iter().flat_map(|definition| &definition.shapes).any(|shape| shape.name == name);
    if is_defined || scene.slider_names().contains(&name) {
        return;
    }
    scene.drivers.drives.retain(|drive| drive.weight != name);
    scene
        .levels
        .iter_mut()
        .flat_map(|level| &mut level.shapes)
        .for_each(|names| names.retain(|own| own != name));
    for mesh in 0..scene.meshes.len() {
        if let Some(shape) = shape_of(&scene.meshes[mesh], name) {
            remove_shape(scene, mesh, shape);
        }
    }
}

/// Removes a shape, and its column from the clips' keys.
fn remove_shape(scene: &mut Scene, from: usize, shape: usize) {
    scene.meshes[from].shapes.remove(shape);
    for clip in &mut scene.clips {
        clip.channels.retain_mut(|channel| {
            let Target::Shapes { mesh, first, count } = &mut channel.target else { return true };
            if *mesh == from && shape < *first {
                *first -= 1;
            } else if *mesh == from && shape < *first + *count {
                let mut shapes = (*first..*first + *count).cycle();
                channel.values.retain(|_| shapes.next() != Some(shape));
                *count -= 1;
            }
            *count > 0
        });
    }
}
