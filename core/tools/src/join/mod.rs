//! Finds the same vertices in two copies of a surface, to carry shapes from one to the other.
//!
//! Copies differ in the order of their vertices, in seams and triangulation, and in units and axes. Vertices are
//! matched by position, and those that share a position by their neighbours.

mod alignment;
mod correspondence;
mod definitions;
mod drivers;
mod points;
mod report;
mod transfer;

pub use report::Joined;

use myoform_core::error::{Error, Result, check_count, check_index, label};
use myoform_core::math::{Bounds, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::simplex::Solver;

use crate::editor::falloffs;
use alignment::Alignment;
pub(crate) use correspondence::Matcher;
pub(crate) use points::{Points, TOLERANCE};

/// Gives the meshes of `scene` the shapes and painted falloffs of `face`, and merges its simplex definition and
/// its drivers into the scene's by name. On an error `scene` is unchanged.
///
/// Each mesh of `face` must be found whole: as a mesh, as a part of one, or spread over several. It may be scaled,
/// moved and turned by right angles. Where a mesh already has a shape of the same name, the face's replaces it on
/// the vertices that the face covers. The shapes get no normal deltas: [`prepare`](crate::prepare::prepare) adds them.
pub fn attach(scene: &mut Scene, face: &Scene) -> Result<Vec<Joined>> {
    check(scene).map_err(|error| error.within("the character"))?;
    check(face)?;
    let (mut joined, mut reports) = (scene.clone(), Vec::new());
    for (index, source) in face.meshes.iter().enumerate() {
        let found = attach_mesh(&mut joined, face, index);
        reports.extend(found.map_err(|error| error.within(label("mesh", index, &source.name)))?);
    }
    if let Some(mut definition) = face.simplex.clone() {
        if let Some(report) = reports.first() {
            falloffs::change_space(&mut definition, |from| {
                let to = report.axes.column(from).iamax();
                (to, report.axes[(to, from)] * report.scale, report.offset[to])
            });
        }
        joined.keeping_slider_keys(|joined| match &mut joined.simplex {
            Some(existing) => definitions::merge(existing, definition),
            None => {
                joined.simplex = Some(definition);
                Ok(())
            }
        })?;
    }
    drivers::merge(&mut joined, face, reports.first())?;
    *scene = joined;
    Ok(reports)
}

fn check(scene: &Scene) -> Result<()> {
    for (index, mesh) in scene.meshes.iter().enumerate() {
        let mut targets = mesh.shapes.iter().flat_map(|shape| &shape.targets);
        mesh.check_surface()
            .and_then(|()| targets.try_for_each(|target| target.check(mesh.points.len())))
            .map_err(|error| error.within(label("mesh", index, &mesh.name)))?;
    }
    for (index, map) in scene.falloff_maps.iter().enumerate() {
        check_index("mesh", map.mesh, scene.meshes.len())
            .and_then(|()| check_count("weights", map.weights.len(), scene.meshes[map.mesh].points.len()))
            .map_err(|error| error.within(label("falloff map", index, &map.name)))?;
    }
    scene.simplex.iter().try_for_each(|definition| Solver::new(definition).map(drop))
}

fn attach_mesh(scene: &mut Scene, face: &Scene, source_index: usize) -> Result<Vec<Joined>> {
    let source = &face.meshes[source_index];
    let alignment = Alignment::find(source, &scene.meshes)?;
    let placed: Vec<_> = source.points.iter().map(|point| alignment.apply(&widen(point))).collect();
    let tolerance = TOLERANCE * Bounds::of(placed.iter().copied()).diagonal();
    let matcher = Matcher::new(&placed, &source.faces, tolerance);
    let candidates = scene.meshes.iter().enumerate().map(|(index, mesh)| {
        let candidates = matcher.same_order(mesh).map_or_else(|| matcher.candidates(mesh), Ok);
        candidates.map_err(|error| error.within(character_mesh(index, mesh)))
    });
    let candidates = candidates.collect::<Result<Vec<_>>>()?;

    let mut reports = Vec::new();
    for index in covered_meshes(&scene.meshes, &candidates) {
        let (mesh, candidates) = (&mut scene.meshes[index], &candidates[index]);
        let replaced = transfer::shapes(source, &alignment, candidates, tolerance, mesh)
            .map_err(|error| error.within(character_mesh(index, mesh)))?;
        for map in face.falloff_maps.iter().filter(|map| map.mesh == source_index) {
            transfer::falloff_map(map, candidates, index, &mut scene.falloff_maps);
        }
        let vertex_map: Vec<_> = candidates.iter().map(|candidates| candidates.first().copied()).collect();
        let distances = mesh
            .points
            .iter()
            .zip(&vertex_map)
            .filter_map(|(point, &found)| Some((widen(point) - placed[found? as usize]).norm()));
        reports.push(Joined {
            mesh: index,
            name: mesh.name.clone(),
            matched: vertex_map.iter().flatten().count(),
            scale: alignment.scale,
            axes: alignment.axes,
            offset: alignment.offset,
            worst_distance: distances.fold(0.0, f64::max),
            replaced,
            vertex_map,
        });
    }
    if reports.is_empty() {
        return Err(Error::new("polygons", "the character has their vertices, but joins them differently"));
    }
    Ok(reports)
}

/// The meshes that share a polygon with the face. One that only touches it is another surface, unless it is a
/// primitive of the same glTF mesh, which would tear if it stayed behind.
fn covered_meshes(meshes: &[Mesh], candidates: &[Vec<Vec<u32>>]) -> Vec<usize> {
    let touches = |index: usize| candidates[index].iter().any(|candidates| !candidates.is_empty());
    let shares_polygon = |&index: &usize| {
        let faces = &meshes[index].faces;
        let is_matched = |&vertex: &u32| !candidates[index][vertex as usize].is_empty();
        faces.sizes.is_empty() || faces.ranges().any(|face| faces.corners[face].iter().all(is_matched))
    };
    let touching: Vec<_> = (0..meshes.len()).filter(|&index| touches(index)).collect();
    let sharing: Vec<_> = touching.iter().copied().filter(shares_polygon).collect();
    let node = |index: usize| meshes[index].gltf_source.map(|(node, _)| node);
    let is_covered = |&index: &usize| {
        sharing.iter().any(|&other| other == index || node(index).is_some() && node(index) == node(other))
    };
    touching.into_iter().filter(is_covered).collect()
}

fn character_mesh(index: usize, mesh: &Mesh) -> String {
    label("on the character's mesh", index, &mesh.name)
}
