//! Carries per-vertex data through a correspondence, which lists the source's candidates for each vertex.

use std::collections::HashSet;

use myoform_core::error::{Error, Result};
use myoform_core::math::{Vec3, widen};
use myoform_core::scene::{FalloffMap, Mesh};
use myoform_core::shapes::{Shape, Target};

use super::alignment::Alignment;

/// Gives `mesh` the shapes of `source`, and returns how many took the place of deltas that it had.
pub(super) fn shapes(
    source: &Mesh,
    alignment: &Alignment,
    candidates: &[Vec<u32>],
    tolerance: f64,
    mesh: &mut Mesh,
) -> Result<usize> {
    let covered = candidates.iter().zip(0..).filter(|(candidates, _)| !candidates.is_empty());
    let covered: Vec<_> = covered.map(|(candidates, vertex)| (vertex, &candidates[..])).collect();
    let (mut deltas, mut replaced) = (vec![Vec3::zeros(); source.points.len()], 0);
    // Names may repeat, so each of the mesh's shapes is replaced at most once.
    let mut taken = HashSet::new();
    for shape in &source.shapes {
        let targets = shape.targets.iter().map(|target| {
            for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
                deltas[vertex as usize] += alignment.turn(&widen(delta));
            }
            let gathered = gather(&deltas, &covered, tolerance, &shape.name);
            target.vertices.iter().for_each(|&vertex| deltas[vertex as usize] = Vec3::zeros());
            Ok(Target { at_weight: target.at_weight, ..gathered? })
        });
        let shape = Shape {
            name: shape.name.clone(),
            weight: shape.weight,
            targets: targets.collect::<Result<_>>()?,
        };
        let same_name =
            (0..mesh.shapes.len()).find(|at| mesh.shapes[*at].name == shape.name && !taken.contains(at));
        taken.insert(same_name.unwrap_or(mesh.shapes.len()));
        match same_name {
            Some(index) => replaced += usize::from(overlay(&mut mesh.shapes[index], shape, candidates)?),
            None => mesh.shapes.push(shape),
        }
    }
    Ok(replaced)
}

fn gather(deltas: &[Vec3], covered: &[(u32, &[u32])], tolerance: f64, shape: &str) -> Result<Target> {
    let mut target = Target::default();
    for &(vertex, candidates) in covered {
        let (first, delta) = (candidates[0], deltas[candidates[0] as usize]);
        if let Some(other) =
            candidates[1..].iter().find(|&&other| (deltas[other as usize] - delta).norm() > tolerance)
        {
            let cause = format!(
                "it could be the face's vertex {first} or {other}, which coincide but part in shape {shape:?}, \
                 and the polygons around it do not say which; keep them unmerged, or a little apart at rest"
            );
            return Err(Error::new(format!("vertex {vertex}"), cause));
        }
        if delta != Vec3::zeros() {
            target.vertices.push(vertex);
            target.point_deltas.push(delta.cast().into());
        }
    }
    Ok(target)
}

/// Replaces `old` on the vertices that have candidates, and returns whether it moved any of them.
fn overlay(old: &mut Shape, mut new: Shape, candidates: &[Vec<u32>]) -> Result<bool> {
    let mut overlaps = false;
    for target in &old.targets {
        let moved = target.vertices.iter().zip(&target.point_deltas).filter(|(_, delta)| **delta != [0.0; 3]);
        for (&vertex, &delta) in moved {
            if !candidates[vertex as usize].is_empty() {
                overlaps = true;
                continue;
            }
            match &mut new.targets[..] {
                [only] if old.targets.len() == 1 && only.at_weight == target.at_weight => {
                    only.vertices.push(vertex);
                    only.point_deltas.push(delta);
                }
                _ => {
                    let cause =
                        "it also moves vertices outside the face, and the two have different in-betweens";
                    return Err(Error::new(format!("shape {:?}", old.name), cause));
                }
            }
        }
    }
    old.targets = new.targets;
    Ok(overlaps)
}

/// Paints `source` onto the map of its name on `mesh`. A new map splits evenly where the face does not reach.
pub(super) fn falloff_map(
    source: &FalloffMap,
    candidates: &[Vec<u32>],
    mesh: usize,
    maps: &mut Vec<FalloffMap>,
) {
    let index =
        maps.iter().position(|map| map.mesh == mesh && map.name == source.name).unwrap_or_else(|| {
            maps.push(FalloffMap { name: source.name.clone(), mesh, weights: vec![0.5; candidates.len()] });
            maps.len() - 1
        });
    for (weight, candidates) in maps[index].weights.iter_mut().zip(candidates) {
        *weight = candidates.first().map_or(*weight, |&vertex| source.weights[vertex as usize]);
    }
}
