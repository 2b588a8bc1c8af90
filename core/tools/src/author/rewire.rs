//! Updates everything in a scene that refers to its definition, after that has changed.

use std::collections::{HashMap, HashSet};

use myoform_core::clip::{Channel, Target};
use myoform_core::drivers::PoseReader;
use myoform_core::error::Result;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::simplex::Definition;

use super::items::{Items, Kind};

/// For each former name, the names that stand for it now: none if it was deleted, two if it was split.
type Renames = HashMap<String, Vec<String>>;

/// Each origin is the index that a slider or a shape had in the scene's former definition.
pub(super) fn rewire(
    scene: &mut Scene,
    definition: Definition,
    slider_origins: &[Option<usize>],
    shape_origins: &[Option<usize>],
) -> Result<()> {
    let renames = |kind, origins: &[Option<usize>]| {
        let former = scene.simplex.as_ref().map(|former| former.names(kind)).unwrap_or_default();
        let mut renames: Renames = former.iter().map(|&name| (name.into(), Vec::new())).collect();
        for (name, origin) in definition.names(kind).into_iter().zip(origins) {
            let list = origin.and_then(|origin| renames.get_mut(*former.get(origin)?));
            list.into_iter().for_each(|list| list.push(name.into()));
        }
        renames
    };
    let (sliders, shapes) = (renames(Kind::Slider, slider_origins), renames(Kind::Shape, shape_origins));
    let new_shape_names: HashSet<_> = shapes.values().flatten().collect();
    for mesh in &scene.meshes {
        if let Some(own) = mesh
            .shapes
            .iter()
            .find(|own| !shapes.contains_key(&own.name) && new_shape_names.contains(&own.name))
        {
            return Err(
                Kind::Shape.error(&own.name, format!("mesh {:?} has another of this name", mesh.name))
            );
        }
    }

    let places: Vec<_> = scene.meshes.iter_mut().map(|mesh| rewire_mesh(mesh, &shapes)).collect();
    let combos = combo_renames(scene, &definition);
    scene.keeping_slider_keys(|scene| {
        rewire_clips(scene, slider_origins, &places);
        scene.simplex = Some(definition);
    });
    let weight = |name: &str| [&sliders, &shapes, &combos].into_iter().find_map(|own| own.get(name)).cloned();
    scene.drivers.rename_weights(|name| weight(name).unwrap_or_else(|| vec![name.into()]));
    for names in scene.levels.iter_mut().filter_map(|level| level.shapes.as_mut()) {
        *names = names.iter().flat_map(|name| new_names(name, &shapes)).collect();
    }
    let readers = scene.readers.iter().flat_map(|reader| {
        new_names(&reader.slider, &sliders).into_iter().map(|slider| PoseReader { slider, ..reader.clone() })
    });
    scene.readers = readers.collect();
    Ok(())
}

/// The combos and traversals that have lost their names. If there are as many as before, they were renamed.
fn combo_renames(scene: &Scene, definition: &Definition) -> Renames {
    let names = |own: &Definition| {
        [Kind::Combo, Kind::Traversal]
            .map(|kind| own.names(kind))
            .concat()
            .into_iter()
            .map(String::from)
            .collect()
    };
    let (former, present): (Vec<_>, Vec<_>) =
        (scene.simplex.as_ref().map(names).unwrap_or_default(), names(definition));
    let kept: HashSet<_> = present.iter().collect();
    let lost = former.iter().enumerate().filter(|(_, name)| !kept.contains(name));
    let successor =
        |at: usize| Vec::from_iter(present.get(at).filter(|_| present.len() == former.len()).cloned());
    lost.map(|(at, name)| (name.clone(), successor(at))).collect()
}

/// `places` has, for each mesh, the new indices of each former shape.
fn rewire_clips(scene: &mut Scene, slider_origins: &[Option<usize>], places: &[Vec<Vec<usize>>]) {
    for clip in &mut scene.clips {
        let channels =
            std::mem::take(&mut clip.channels).into_iter().flat_map(|channel| match channel.target {
                Target::Slider(former) => {
                    let renames =
                        (0..slider_origins.len()).filter(|&slider| slider_origins[slider] == Some(former));
                    renames
                        .map(|slider| Channel { target: Target::Slider(slider), ..channel.clone() })
                        .collect()
                }
                Target::Shapes { mesh, first, count } => {
                    match places.get(mesh).and_then(|places| places.get(first..first.checked_add(count)?)) {
                        Some(places) => rewire_channel(channel, mesh, first, places),
                        None => vec![channel],
                    }
                }
                _ => vec![channel],
            });
        clip.channels = channels.collect();
    }
}

/// The names that replace `name`. One that the definition never had is kept as it is.
fn new_names(name: &str, renames: &Renames) -> Vec<String> {
    renames.get(name).cloned().unwrap_or_else(|| vec![name.into()])
}

/// Returns the new indices of each former shape.
fn rewire_mesh(mesh: &mut Mesh, renames: &Renames) -> Vec<Vec<usize>> {
    let mut places = Vec::new();
    for shape in std::mem::take(&mut mesh.shapes) {
        let (first, names) = (mesh.shapes.len(), new_names(&shape.name, renames));
        mesh.shapes.extend(std::iter::repeat_n(shape, names.len()));
        mesh.shapes[first..].iter_mut().zip(names).for_each(|(shape, name)| shape.name = name);
        places.push((first..mesh.shapes.len()).collect());
    }
    places
}

/// Splits a channel into one for each shape, if the indices of its shapes have changed.
fn rewire_channel(channel: Channel, mesh: usize, first: usize, places: &[Vec<usize>]) -> Vec<Channel> {
    if (first..).zip(places).all(|(former, places)| places[..] == [former]) {
        return vec![channel];
    }
    let alone = |column: usize, first: usize| Channel {
        target: Target::Shapes { mesh, first, count: 1 },
        values: channel.values.iter().skip(column).step_by(places.len()).copied().collect(),
        times: channel.times.clone(),
        interpolation: channel.interpolation,
    };
    places
        .iter()
        .enumerate()
        .flat_map(|(column, own)| own.iter().map(move |&place| (column, place)))
        .map(|(column, place)| alone(column, place))
        .collect()
}
