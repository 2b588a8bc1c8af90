//! Puts every shape behind a slider, so that it can still be set and keyed once it is gone from the meshes.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use myoform_core::clip::{Channel, Interpolation, Target};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::{self, Shape};
use myoform_core::simplex::{self, Controller, Definition, NamedShape, Progression};

use crate::clips::unused_name;
use crate::wording::listed;

const MAX_LISTED: usize = 8;

/// The result deforms as `scene` does. Each of its shapes is one of the definition's, or has the name of a slider of
/// the drivers' or of an example pose. No shape of the definition has the name of a slider or a pose, which would
/// hide it from a drive.
pub(super) fn behind_sliders(scene: &Scene, notes: &mut Vec<String>) -> Scene {
    let mut scene = scene.clone();
    for mesh in &mut scene.meshes {
        for (index, shape) in mesh.shapes.iter_mut().enumerate().filter(|(_, shape)| shape.name.is_empty()) {
            shape.name = format!("{}[{index}]", mesh.name);
        }
    }
    let keys = take_shape_keys(&mut scene);
    let mut names: [BTreeSet<String>; 4] = Default::default();
    let [folded, zeroed, lost, unlike] = &mut names;
    scene.meshes.iter_mut().for_each(|mesh| fold_stored_weights(mesh, folded, zeroed));
    scene.keeping_slider_keys(add_sliders);
    let sliders: HashMap<_, _> = scene.slider_names().into_iter().map(String::from).zip(0..).collect();
    for (clip, keys) in scene.clips.iter_mut().zip(keys) {
        for (name, channel) in keys {
            let Some(&slider) = sliders.get(&name) else {
                lost.extend(channel.values.iter().any(|&value| value != 0.0).then_some(name));
                continue;
            };
            let channel = Channel { target: Target::Slider(slider), ..channel };
            match clip.channels.iter_mut().find(|own| own.target == channel.target) {
                None => clip.channels.push(channel),
                Some(own) if own.values.iter().all(|&value| value == 0.0) => *own = channel,
                Some(own) => unlike.extend((*own != channel).then_some(name)),
            }
        }
    }
    rename_hidden_shapes(&mut scene);
    let remarks = [
        "the stored weights of these shapes are now in the mesh, and their sliders add to that",
        "these shapes have in-betweens, and their sliders start at 0 and not at their stored weights",
        "clips key these shapes, which have no slider of their own, so those keys are left out",
        "a clip has unlike keys for these shapes, which share one slider and take the first",
    ];
    for (remark, names) in remarks.iter().zip(names).filter(|(_, names)| !names.is_empty()) {
        let names = names.iter().map(|name| format!("{name:?}")).collect();
        notes.push(format!("{remark}: {}", listed(names, MAX_LISTED)));
    }
    scene
}

/// For each clip, the keys of each shape, less the stored weight that goes into the mesh.
fn take_shape_keys(scene: &mut Scene) -> Vec<Vec<(String, Channel)>> {
    let mut all = Vec::new();
    for clip in &mut scene.clips {
        let mut keys = Vec::new();
        for channel in clip.channels.extract_if(.., |own| matches!(own.target, Target::Shapes { .. })) {
            let Target::Shapes { mesh, first, count } = channel.target else { continue };
            for (place, shape) in scene.meshes[mesh].shapes[first..][..count].iter().enumerate() {
                let stored = if shape.targets.len() == 1 { shape.weight as f32 } else { 0.0 };
                let is_slope = |at: usize| channel.interpolation == Interpolation::Cubic && at % 3 != 1;
                let values = channel.values.iter().skip(place).step_by(count).enumerate();
                let values = values.map(|(at, value)| if is_slope(at) { *value } else { value - stored });
                let times = channel.times.clone();
                keys.push((shape.name.clone(), Channel { values: values.collect(), times, ..channel }));
            }
        }
        all.push(keys);
    }
    all
}

fn fold_stored_weights(mesh: &mut Mesh, folded: &mut BTreeSet<String>, zeroed: &mut BTreeSet<String>) {
    for shape in mesh.shapes.iter_mut().filter(|shape| shape.weight != 0.0) {
        let weight = std::mem::take(&mut shape.weight);
        let [target] = &shape.targets[..] else {
            zeroed.insert(shape.name.clone());
            continue;
        };
        let factor = (weight / target.at_weight) as f32;
        for (vectors, deltas) in
            [(&mut mesh.points, &target.point_deltas), (&mut mesh.normals, &target.normal_deltas)]
        {
            for (&vertex, delta) in target.vertices.iter().zip(deltas) {
                let numbers = vectors.get_mut(vertex as usize).into_iter().flatten();
                numbers.zip(delta).for_each(|(number, delta)| *number += factor * delta);
            }
        }
        folded.insert(shape.name.clone());
    }
}

fn add_sliders(scene: &mut Scene) {
    let defined = scene.simplex.iter().flat_map(|definition| &definition.shapes).map(|shape| &shape.name);
    let driven = defined.chain(scene.drivers.examples().map(|example| &example.name));
    let mut taken: HashSet<_> = driven.cloned().collect();
    let sliders: HashSet<_> = scene.slider_names().into_iter().map(String::from).collect();
    // For each free shape, the weights at which any mesh has a target.
    let (mut order, mut stops) = (Vec::new(), BTreeMap::<String, Vec<f64>>::new());
    for shape in scene.meshes.iter().flat_map(|mesh| &mesh.shapes).filter(|own| !taken.contains(&own.name)) {
        order.extend((!stops.contains_key(&shape.name)).then(|| shape.name.clone()));
        let own = stops.entry(shape.name.clone()).or_default();
        own.extend(shape.targets.iter().map(|target| target.at_weight));
        own.sort_by(f64::total_cmp);
        own.dedup();
    }
    taken.extend(order.iter().cloned());
    for name in order.into_iter().filter(|name| !sliders.contains(name)) {
        match &stops[&name][..] {
            [] | [_] => scene.drivers.sliders.push(name),
            stops => add_progression(scene, &name, stops, &mut taken),
        }
    }
}

/// Makes a shape's own in-betweens the keys of a slider.
fn add_progression(scene: &mut Scene, name: &str, stops: &[f64], taken: &mut HashSet<String>) {
    let named = |name: String| NamedShape { name, ..NamedShape::default() };
    let rest = || Definition { shapes: vec![named(unused_name("Rest", taken))], ..Definition::default() };
    let definition = scene.simplex.get_or_insert_with(rest);
    let mut keys = vec![(0, 0.0)];
    for &stop in stops {
        let key_name = unused_name(&format!("{name}@{}", stop as f32), taken);
        for mesh in &mut scene.meshes {
            let own = mesh.shapes.iter().filter(|shape| shape.name == name);
            let targets: Vec<_> = own.map(|shape| target_at(shape, stop)).collect();
            let shape = |target| Shape { name: key_name.clone(), weight: 0.0, targets: vec![target] };
            mesh.shapes.extend(targets.into_iter().map(shape));
        }
        keys.push((definition.shapes.len(), stop));
        definition.shapes.push(named(key_name.clone()));
        let lists = scene.levels.iter_mut().flat_map(|level| &mut level.shapes);
        lists.filter(|kept| kept.iter().any(|own| own == name)).for_each(|kept| kept.push(key_name.clone()));
        taken.insert(key_name);
    }
    scene.meshes.iter_mut().for_each(|mesh| mesh.shapes.retain(|shape| shape.name != name));
    definition.sliders.push(Controller::new(name, definition.progressions.len()));
    let interpolation = simplex::Interpolation::Linear;
    definition.progressions.push(Progression { keys, interpolation, ..Progression::default() });
}

/// The deltas of a shape at any weight.
fn target_at(shape: &Shape, weight: f64) -> shapes::Target {
    let mut knots: Vec<_> = shape.targets.iter().map(|own| (own.at_weight, Some(own))).collect();
    knots.push((0.0, None));
    knots.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut blend = shapes::Target { at_weight: 1.0, ..shapes::Target::default() };
    let Some(&[low, high]) = knots.windows(2).find(|ends| weight <= ends[1].0).or(knots.windows(2).last())
    else {
        return blend;
    };
    let along = ((weight - low.0) / (high.0 - low.0)) as f32;
    for (target, share) in [(low.1, 1.0 - along), (high.1, along)] {
        if let Some(target) = target.filter(|_| share != 0.0) {
            blend.vertices.extend(&target.vertices);
            blend.point_deltas.extend(target.point_deltas.iter().map(|delta| delta.map(|x| x * share)));
        }
    }
    blend
}

fn rename_hidden_shapes(scene: &mut Scene) {
    let examples = scene.drivers.examples().map(|example| example.name.as_str());
    let hiding: HashSet<_> = scene.slider_names().into_iter().chain(examples).map(String::from).collect();
    let Some(definition) = &mut scene.simplex else { return };
    let mut taken = hiding.clone();
    taken.extend(definition.shapes.iter().map(|shape| shape.name.clone()));
    let mut renamed = HashMap::new();
    for shape in definition.shapes.iter_mut().skip(1).filter(|shape| hiding.contains(&shape.name)) {
        let name = unused_name(&format!("{}Shape", shape.name), &taken);
        taken.insert(name.clone());
        renamed.insert(std::mem::replace(&mut shape.name, name.clone()), name);
    }
    let on_meshes = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.shapes).map(|shape| &mut shape.name);
    for name in on_meshes.chain(scene.levels.iter_mut().flat_map(|level| &mut level.shapes).flatten()) {
        renamed.get(name).into_iter().for_each(|new| name.clone_from(new));
    }
}
