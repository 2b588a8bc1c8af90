//! The scene that holds the target's meshes, with the source's sliders and one of the two skeletons.

use std::collections::{HashMap, HashSet};

use myoform_core::clip::{Channel, Clip, Target};
use myoform_core::drivers::Drivers;
use myoform_core::error::{Error, Result};
use myoform_core::math::Affine;
use myoform_core::scene::{Attachment, Scene};
use myoform_core::skeleton::{Node, NodeKind, Transform};
use serde_json::{Map, Value, json};

use super::sculpts::Sculpts;
use super::shapes::Places;
use super::world::World;
use crate::editor::falloffs;
use crate::join;

/// The source without its meshes and what belongs to them, and `moved` into the target's world.
fn controls(source: &Scene, moved: &Affine) -> Scene {
    let mut scene = Scene {
        nodes: source.nodes.clone(),
        simplex: source.simplex.clone(),
        readers: source.readers.clone(),
        drivers: source.drivers.clone(),
        ..Scene::default()
    };
    if *moved != Affine::IDENTITY {
        let root = scene.nodes.len();
        scene.nodes.iter_mut().for_each(|node| node.parent = node.parent.or(Some(root)));
        let transform = Transform::from_matrix(*moved);
        scene.nodes.push(Node {
            name: "transfer".into(),
            kind: NodeKind::Other,
            transform,
            ..Node::default()
        });
    }
    scene
}

/// Restates the planar falloffs for the target's first mesh, each along the nearest axis.
fn move_falloffs(scene: &mut Scene, worlds: [&World; 2], to_target: &Affine) {
    let has_shapes = worlds[0].scene.meshes.iter().position(|mesh| !mesh.shapes.is_empty());
    let (Some(definition), Some(mesh)) = (&mut scene.simplex, has_shapes) else { return };
    let map = worlds[1].matrices[0].inverse().unwrap_or_default() * *to_target * worlds[0].matrices[mesh];
    falloffs::change_space(definition, |from| {
        let to = map.linear.column(from).iamax();
        (to, map.linear[(to, from)], map.translation[to])
    });
}

/// The target, with the source's sliders and drivers merged into its own by name.
pub fn on_own_skeleton(worlds: [&World; 2], to_target: &Affine, notes: &mut Vec<String>) -> Result<Scene> {
    let (mut scene, mut face) = (worlds[1].scene.clone(), controls(worlds[0].scene, to_target));
    move_falloffs(&mut face, worlds, to_target);
    if let Err(error) = join::attach(&mut scene.clone(), &Scene { simplex: None, ..face.clone() }) {
        notes.push(format!(
            "the source's pose readers, interpolators, twist joints and driven joints are left out, so nothing drives \
             its pose-space correctives ({error})"
        ));
        let Drivers { sliders, mut drives, .. } = std::mem::take(&mut face.drivers);
        let is_example = |name: &str| worlds[0].scene.drivers.examples().any(|example| example.name == name);
        drives.retain(|drive| !drive.outputs.is_empty() && !is_example(&drive.weight));
        drives.iter_mut().for_each(|drive| drive.joints.clear());
        (face.drivers, face.readers) = (Drivers { sliders, drives, ..Drivers::default() }, Vec::new());
    }
    join::attach(&mut scene, &face)
        .map_err(|error| error.within("merging the source's sliders into the target's"))?;
    Ok(scene)
}

/// The source's skeleton, clips and set-ups, with the target's meshes, materials, units and axes.
pub fn on_source_skeleton(
    worlds: [&World; 2],
    [moved, to_target]: [&Affine; 2],
    notes: &mut Vec<String>,
) -> Result<Scene> {
    let [source, target] = worlds.map(|world| world.scene);
    let mut scene = Scene {
        meshes: target.meshes.clone(),
        clips: source.clips.clone(),
        ik: source.ik.clone(),
        levels: source.levels.clone(),
        human_bones: source.human_bones.clone(),
        falloff_maps: target.falloff_maps.clone(),
        appearance: target.appearance.clone(),
        metres_per_unit: target.metres_per_unit,
        up: target.up,
        front: target.front,
        ..controls(source, moved)
    };
    if *moved == Affine::IDENTITY {
        // The two share one world, so what the source says of it holds where the target says nothing.
        scene.metres_per_unit = scene.metres_per_unit.or(source.metres_per_unit);
        (scene.up, scene.front) = (scene.up.or(source.up), scene.front.or(source.front));
    } else {
        notes.push(
            "the skeleton is under a new node, \"transfer\", which takes it to the target's units and axes"
                .into(),
        );
        if !std::mem::take(&mut scene.ik.obstacles).is_empty() {
            notes.push("the obstacles of the source's IK set-up are left out".into());
        }
    }
    scene.levels.iter_mut().for_each(|level| level.meshes = None);
    for clip in &mut scene.clips {
        clip.channels.retain(|channel| !matches!(channel.target, Target::Shapes { .. }));
    }
    scene.meshes.iter_mut().for_each(|mesh| mesh.attachment = Attachment::World);
    move_falloffs(&mut scene, worlds, to_target);
    let own = Scene { simplex: target.simplex.clone(), ..Scene::default() };
    join::attach(&mut scene, &own)
        .map_err(|error| error.within("merging the target's sliders into the source's"))?;
    if !target.joints().is_empty() || !target.clips.is_empty() {
        notes.push("the target's own joints and clips are left out, with all that they drive".into());
    }
    rehouse(&mut scene)?;
    Ok(scene)
}

/// A mesh from glTF finds its materials through its node. Those nodes are added after the skeleton's, and the rest of
/// the document's tree is removed.
fn rehouse(scene: &mut Scene) -> Result<()> {
    if scene.appearance.gltf.is_empty() {
        return Ok(());
    }
    let mut document: Map<String, Value> = serde_json::from_str(&scene.appearance.gltf)
        .map_err(|error| Error::new("the target's materials", error))?;
    let former = document.remove("nodes").unwrap_or_default();
    let (mut nodes, mut places) = (vec![json!({}); scene.nodes.len()], HashMap::new());
    for mesh in &mut scene.meshes {
        let Some((node, _)) = &mut mesh.gltf_source else { continue };
        *node = *places.entry(*node).or_insert_with(|| {
            nodes.push(json!({ "mesh": former[*node]["mesh"] }));
            scene.nodes.push(Node { name: mesh.name.clone(), kind: NodeKind::Other, ..Node::default() });
            nodes.len() - 1
        });
    }
    document.retain(|key, _| !["scene", "scenes", "skins", "animations", "cameras"].contains(&key.as_str()));
    if let Some(Value::Object(extensions)) = document.get_mut("extensions") {
        extensions.retain(|name, _| name.starts_with("KHR_materials"));
    }
    document.insert("nodes".into(), nodes.into());
    scene.appearance.gltf = Value::from(document).to_string();
    Ok(())
}

/// Carries the keys of shapes. A scene that is on its own skeleton also gets those of sliders, in new clips.
pub fn add_keys(
    scene: &mut Scene,
    sculpts: &Sculpts,
    places: &Places,
    has_clips: bool,
    notes: &mut Vec<String>,
) {
    let source = sculpts.world.scene;
    let copies =
        sculpts.shapes.iter().enumerate().flat_map(|(shape, named)| {
            named.copies.iter().map(move |&(mesh, index, _)| ((mesh, index), shape))
        });
    let shapes: HashMap<_, _> = copies.collect();
    let sliders = |scene: &Scene| Vec::from_iter(scene.slider_names().into_iter().map(String::from));
    let (theirs, ours, mut drops_joints) = (sliders(source), sliders(scene), false);
    for (index, clip) in source.clips.iter().enumerate() {
        let (mut channels, mut keyed) = (Vec::new(), HashSet::new());
        // A later channel overrides an earlier one, so the last of each shape is kept.
        for channel in clip.channels.iter().rev() {
            match channel.target {
                Target::Shapes { mesh, first, count } => {
                    let columns =
                        (0..count).filter_map(|column| Some((column, *shapes.get(&(mesh, first + column))?)));
                    for (column, shape) in columns.filter(|&(_, shape)| keyed.insert(shape)) {
                        let values: Vec<_> =
                            channel.values.iter().skip(column).step_by(count).copied().collect();
                        channels.extend(places.iter().enumerate().filter_map(|(mesh, places)| {
                            let target = Target::Shapes { mesh, first: *places.get(shape)?, count: 1 };
                            let (interpolation, times) = (channel.interpolation, channel.times.clone());
                            Some(Channel { target, interpolation, times, values: values.clone() })
                        }));
                    }
                }
                _ if has_clips => {}
                Target::Slider(slider) => {
                    let own = ours.iter().position(|name| Some(name) == theirs.get(slider));
                    channels
                        .extend(own.map(|own| Channel { target: Target::Slider(own), ..channel.clone() }));
                }
                _ => drops_joints = true,
            }
        }
        channels.reverse();
        if has_clips {
            scene.clips[index].channels.extend(channels);
        } else if !channels.is_empty() {
            let Clip { start, end, frame_time, .. } = *clip;
            scene.clips.push(Clip { name: clip.name.clone(), start, end, frame_time, channels });
        }
    }
    if drops_joints {
        notes.push("the source's clips bring the keys of shapes and sliders, but not those of nodes".into());
    }
}
