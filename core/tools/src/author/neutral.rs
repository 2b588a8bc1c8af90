//! Changes the neutral of a face. Every shape keeps its deltas, so every sculpt takes the change.

use myoform_core::error::{Result, check_finite};
use myoform_core::math::{Vec3, widen};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::{Shape, Target};

use super::follow::followers;
use super::resculpt::Sculpted;
use super::sculpts::{Sculpt, mesh_of, tolerance};
use super::solve::dense;

/// Moves each mesh's points to its sculpt. Unless they are to be changed `alone`, meshes that ride on them follow.
pub fn set_neutral(scene: &mut Scene, sculpts: &[(usize, Sculpt)], alone: bool) -> Result<Sculpted> {
    let (mut moved, mut report) = (Vec::new(), Sculpted::default());
    for (mesh, sculpt) in sculpts {
        moved.push((*mesh, changed(mesh_of(scene, *mesh)?, &sculpt.offsets)?));
    }
    for (mesh, sculpt) in sculpts.iter().filter(|_| !alone) {
        for follower in followers(scene, *mesh, |other| moved.iter().all(|(done, _)| *done != other))? {
            let surface = &scene.meshes[follower.mesh];
            let change = follower.carry(&sculpt.offsets, tolerance(surface));
            if !change.vertices.is_empty() {
                moved.push((follower.mesh, changed(surface, &change)?));
                report.followers.push(surface.name.clone());
            }
        }
    }
    moved.into_iter().for_each(|(index, mesh)| scene.meshes[index] = mesh);
    Ok(report)
}

fn changed(former: &Mesh, change: &Target) -> Result<Mesh> {
    let count = former.points.len();
    change.check(count)?;
    // As a shape of its own, the change gets the turn of each normal, which leaves authored normals their edges.
    let mut mesh = former.clone();
    let shapes = std::mem::replace(
        &mut mesh.shapes,
        vec![Shape { targets: vec![change.clone()], ..Shape::default() }],
    );
    mesh.complete_normal_deltas()?;
    let turned = std::mem::replace(&mut mesh.shapes, shapes).remove(0).targets.remove(0);
    let moves = dense(Some(change), count);
    mesh.points.iter_mut().zip(moves).for_each(|(point, by)| *point = (widen(point) + by).cast().into());
    check_finite("vertex", mesh.points.as_flattened(), 3)?;
    if mesh.normals.is_empty() {
        return Ok(mesh);
    }

    let turns = dense(
        Some(&Target { point_deltas: turned.normal_deltas, normal_deltas: Vec::new(), ..turned }),
        count,
    );
    let is_turned = |vertex: usize| turns[vertex] != Vec3::zeros();
    let turn = |(normal, vertex): (&mut [f32; 3], usize)| {
        let turned = (widen(normal) + turns[vertex]).try_normalize(0.0).filter(|_| is_turned(vertex));
        *normal = turned.map_or(*normal, |turned| turned.cast().into());
    };
    mesh.normals.iter_mut().zip(0..).for_each(turn);
    mesh.shading
        .normals
        .iter_mut()
        .zip(mesh.faces.corners.iter().map(|&vertex| vertex as usize))
        .for_each(turn);
    for (vertex, [x, y, z, _]) in
        mesh.tangents.iter_mut().enumerate().filter(|&(vertex, _)| is_turned(vertex))
    {
        let (tangent, normal) = (widen(&[*x, *y, *z]), widen(&mesh.normals[vertex]));
        [*x, *y, *z] =
            (tangent - normal * normal.dot(&tangent)).try_normalize(0.0).unwrap_or(tangent).cast().into();
    }
    for target in mesh.shapes.iter_mut().flat_map(|shape| &mut shape.targets) {
        if target.vertices.iter().any(|&vertex| (vertex as usize) < count && is_turned(vertex as usize)) {
            forget_normals(target);
        }
    }
    mesh.complete_normal_deltas().map(|()| mesh)
}

/// Also drops the vertices that were listed for their normals alone, or each change would add another ring of them.
fn forget_normals(target: &mut Target) {
    let moves = target.vertices.iter().zip(&target.point_deltas).filter(|(_, delta)| **delta != [0.0; 3]);
    (target.vertices, target.point_deltas) = moves.map(|(vertex, delta)| (*vertex, *delta)).unzip();
    target.normal_deltas.clear();
}
