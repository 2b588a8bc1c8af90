use std::collections::HashMap;
use std::io::{self, Write};

use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Target;
use myoform_core::simplex::Definition;

use crate::alembic::layout::element::STRING;
use crate::alembic::mesh::{Polygons, floats, transform};
use crate::alembic::write::{Archive, Property, Samples};
use crate::error::quote;
use crate::write_simplex;

/// Writes the scene's simplex definition with one of its meshes, that mesh's shapes and its painted falloffs.
///
/// A shape that the mesh lacks is written at rest, and one that the definition lacks is left out. One with
/// in-betweens of its own is an error, because a `.smpx` has one sample for each shape.
pub fn write_smpx(out: &mut dyn Write, scene: &Scene, mesh: usize) -> io::Result<()> {
    let definition = scene.simplex.as_ref().filter(|definition| !definition.shapes.is_empty());
    let definition = definition.ok_or_else(|| io::Error::other("the rig has no simplex definition"))?;
    let surface =
        scene.meshes.get(mesh).ok_or_else(|| io::Error::other(format!("the rig has no mesh {mesh}")))?;
    surface.check_surface().map_err(io::Error::other)?;
    let targets = targets(surface, definition)?;

    let system = definition.editor.get("systemName").and_then(|name| name.as_str());
    let system = system.filter(|name| !name.is_empty()).unwrap_or("Face");
    let name = if surface.name.is_empty() { system } else { &surface.name };
    let user = Property::compound(".userProperties", "", user_properties(scene, definition, mesh)?);
    let polygons = Polygons { mesh: surface, shaded: None, is_mirrored: false };
    let mut archive = Archive::begin(out, &Vec::from_iter(polygons.lengths()), targets.len(), None)?;
    targets.iter().try_for_each(|targets| polygons.push(&mut archive, &positions(surface, targets), &[]))?;
    let child = polygons.object(name, &mut archive);
    archive.finish(vec![transform(system, false, vec![user], child)])
}

/// What each of the definition's shapes drives on the mesh.
fn targets<'a>(mesh: &'a Mesh, definition: &Definition) -> io::Result<Vec<Vec<&'a Target>>> {
    let mut named = HashMap::<&str, Vec<_>>::new();
    mesh.shapes.iter().for_each(|shape| named.entry(&shape.name).or_default().push(shape));
    let mut all = vec![Vec::new(); definition.shapes.len()];
    for (output, targets) in definition.shapes.iter().zip(&mut all).skip(1) {
        let refuse = |cause: String| io::Error::other(format!("shape {}: {cause}", quote(&output.name)));
        for shape in named.get(&*output.name).into_iter().flatten() {
            if shape.targets.len() > 1 {
                return Err(refuse("it has in-betweens of its own, which a .smpx cannot hold".into()));
            }
            for target in &shape.targets {
                target.check(mesh.points.len()).map_err(|error| refuse(error.to_string()))?;
                targets.push(target);
            }
        }
    }
    Ok(all)
}

fn user_properties(scene: &Scene, definition: &Definition, mesh: usize) -> io::Result<Vec<Property>> {
    let mut text = Vec::new();
    write_simplex(&mut text, definition)?;
    text.push(0);
    let mut properties = vec![Property::scalar("simplex", "", Samples::constant(STRING, 1, text))];
    let mut maps = Vec::new();
    for map in scene.falloff_maps.iter().filter(|map| map.mesh == mesh) {
        if map.name.is_empty() || map.weights.len() != scene.meshes[mesh].points.len() {
            let name = quote(&map.name);
            return Err(io::Error::other(format!(
                "falloff map {name}: it needs a name and a weight for each vertex"
            )));
        }
        maps.push(Property::array(&map.name, "", floats(1, &map.weights)));
    }
    properties.extend((!maps.is_empty()).then(|| Property::compound("falloffs", "", maps)));
    Ok(properties)
}

/// The mesh's points at a weight of 1.
fn positions(mesh: &Mesh, targets: &[&Target]) -> Vec<[f32; 3]> {
    let mut points = mesh.points.clone();
    for target in targets {
        for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
            let point = points[vertex as usize].iter_mut();
            point.zip(delta).for_each(|(x, delta)| *x += delta / target.at_weight as f32);
        }
    }
    points
}
