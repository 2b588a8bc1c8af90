//! Copies a motion's shape weights and sliders to those of the character that have the same names.

use std::collections::{BTreeMap, BTreeSet};

use myoform_core::clip::{Channel, Target, Times};
use myoform_core::scene::Scene;

use super::source::Source;

/// The channels for the character, and the names of the moving ones that it has no place for.
pub(super) fn channels(character: &Scene, source: &Source) -> (Vec<Channel>, BTreeSet<String>) {
    let mut targets = BTreeMap::<_, Vec<_>>::new();
    for (mesh, own) in character.meshes.iter().enumerate() {
        for first in 0..own.shapes.len() {
            let target = Target::Shapes { mesh, first, count: 1 };
            targets.entry(name(character, target).map(|name| key(&name))).or_default().push(target);
        }
    }
    // A slider drives the shapes of its name, so it takes their place.
    for slider in (0..character.slider_names().len()).map(Target::Slider) {
        targets.insert(name(character, slider).map(|name| key(&name)), vec![slider]);
    }

    let (mut found, mut unmatched) = (BTreeMap::new(), BTreeSet::new());
    for channel in &source.clip.channels {
        let parts: Vec<_> = match channel.target {
            Target::Shapes { mesh, first, count } => {
                (first..first + count).map(|first| Target::Shapes { mesh, first, count: 1 }).collect()
            }
            Target::Slider(_) => vec![channel.target],
            _ => continue,
        };
        for (place, name) in
            parts.iter().enumerate().filter_map(|(place, &part)| Some((place, name(source.scene, part)?)))
        {
            let values: Vec<_> = channel.values.iter().skip(place).step_by(parts.len()).copied().collect();
            let (key, moves) = (Some(key(&name)), values.iter().any(|&value| value != 0.0));
            if !targets.contains_key(&key) {
                unmatched.extend(moves.then_some(name));
            } else if moves || !found.contains_key(&key) {
                found.insert(key, Channel { values, times: times(source, &channel.times), ..*channel });
            }
        }
    }
    let copies = found
        .iter()
        .flat_map(|(key, channel)| targets[key].iter().map(|&target| Channel { target, ..channel.clone() }));
    (copies.collect(), unmatched)
}

/// The name of a slider or a shape. A shape that has none goes by its mesh and its index.
fn name(scene: &Scene, target: Target) -> Option<String> {
    match target {
        Target::Slider(slider) => scene.slider_names().get(slider).map(|&name| name.into()),
        Target::Shapes { mesh, first, .. } => {
            let mesh = scene.meshes.get(mesh)?;
            let name = &mesh.shapes.get(first)?.name;
            Some(if name.is_empty() { format!("{}[{first}]", mesh.name) } else { name.clone() })
        }
        _ => None,
    }
}

/// Exporters change the case of names, and Maya puts the deformer's name before them, as in `blendShape1.smile`.
fn key(name: &str) -> String {
    let name = name.to_lowercase();
    name.split_once('.')
        .filter(|(deformer, _)| deformer.contains("shape"))
        .map_or(&name[..], |parts| parts.1)
        .into()
}

/// The keys' times, counted from the start of the retargeted clip.
fn times(source: &Source, times: &Times) -> Times {
    let listed = match times {
        Times::Frames(count) => (0..*count).map(|frame| source.clip.time_of_frame(frame)).collect(),
        Times::Listed(times) => times.clone(),
    };
    Times::Listed(listed.iter().map(|time| time - source.start()).collect())
}
