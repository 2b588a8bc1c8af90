//! Starts a definition from the shapes that meshes already have.

use std::collections::{BTreeSet, HashMap};

use myoform_core::error::{Error, Result};
use myoform_core::scene::Scene;
use myoform_core::shapes::Target;

use super::add::infer;
use super::sculpts::{Indistinct, Keep, Sculpt, System, mesh_of, solve_sculpts, store};
use super::tokens::key_name;

/// Gives a scene the definition that the names of the `meshes`' own shapes describe; see [`infer`].
///
/// If `are_sculpts` is set, each shape is the whole face at its pose, and the correctives are solved for. Otherwise
/// the shapes are correctives already. A shape's own in-betweens become shapes such as `smile_50`. The definition
/// drives the shapes of its names on every mesh, so those are adopted too.
pub fn adopt_shapes(
    scene: &mut Scene,
    meshes: &[usize],
    sliders: &[&str],
    are_sculpts: bool,
) -> Result<Indistinct> {
    if scene.simplex.is_some() {
        return Err(Error::new("the rig", "it has a simplex definition already"));
    }
    let mut adopted = BTreeSet::new();
    for &mesh in meshes {
        adopted.extend(mesh_of(scene, mesh)?.shapes.iter().map(|shape| &shape.name));
    }
    // A name is listed as often as one mesh has it, so that a repeat is reported.
    let (mut sculpts, mut counts) = (Vec::new(), HashMap::<String, usize>::new());
    for mesh in &scene.meshes {
        let (mut own, mut own_counts) = (Vec::new(), HashMap::<String, usize>::new());
        for shape in mesh.shapes.iter().filter(|shape| adopted.contains(&shape.name)) {
            own.extend(shape.targets.iter().map(|target| Sculpt {
                shape: key_name(&shape.name, target.at_weight),
                offsets: Target { at_weight: 1.0, ..target.clone() },
            }));
        }
        own.iter().for_each(|sculpt| *own_counts.entry(sculpt.shape.clone()).or_default() += 1);
        for (name, count) in own_counts {
            counts.entry(name).and_modify(|most| *most = count.max(*most)).or_insert(count);
        }
        sculpts.push(own);
    }
    let names: Vec<_> =
        counts.iter().flat_map(|(name, &count)| std::iter::repeat_n(name.as_str(), count)).collect();
    let definition = infer(&names, sliders)?;
    let system = System::new(&definition)?;
    let mut built = Scene { meshes: scene.meshes.clone(), simplex: Some(definition), ..Scene::default() };
    let mut indistinct = Vec::new();
    for (mesh, own) in sculpts.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
        store(
            &mut built.meshes[mesh],
            own.iter().map(|sculpt| (sculpt.shape.clone(), sculpt.offsets.clone())),
        )?;
        if are_sculpts {
            indistinct.extend(solve_sculpts(
                &mut built,
                mesh,
                &Vec::from_iter(own),
                &system,
                Keep::Sculpts,
                &[],
            )?);
        }
    }
    scene.meshes = built.meshes;
    scene.keeping_slider_keys(|scene| scene.simplex = built.simplex);
    Ok(indistinct)
}

/// Gives a scene a definition in which each of its shapes is a slider, whatever its name suggests.
pub fn adopt_as_sliders(scene: &mut Scene) -> Result<()> {
    let shapes = scene.meshes.iter().flat_map(|mesh| &mesh.shapes);
    let names: BTreeSet<_> = shapes.map(|shape| shape.name.clone()).collect();
    let (meshes, sliders) = (super::face_meshes(scene), Vec::from_iter(names.iter().map(String::as_str)));
    adopt_shapes(scene, &meshes, &sliders, false).map(drop)
}
