//! A vertex cache.

use std::borrow::Cow;
use std::io::{self, Write};

use myoform_core::rig::{MeshOutput, Rig};

use super::mesh::{Polygons, transform};
use super::write::{Archive, Timing};
use crate::Bake;
use crate::bake::distinct_names;

/// Writes each mesh with its faces, its UVs and every frame's points and normals, in the scene's units and axes.
pub fn write_alembic(out: &mut dyn Write, bake: &Bake) -> io::Result<()> {
    let meshes = &bake.scene().meshes;
    if meshes.iter().all(|mesh| mesh.points.is_empty()) {
        return Err(io::Error::other("there is no mesh to cache"));
    }
    let shaded = bake.scene().with_hard_edges().map_err(io::Error::other)?;
    let rig =
        matches!(shaded, Cow::Owned(_)).then(|| Rig::new(&shaded)).transpose().map_err(io::Error::other)?;
    let bake = rig.as_ref().map_or(bake.clone(), |rig| bake.of(&shaded, rig));
    let mut player = bake.player(1)?;
    // The clip's start decides the winding, so that every range of its frames gets the same.
    let world = player.solve_at(bake.time_of_frame(0), None)?.world_matrices();
    let drawn =
        meshes.iter().zip(&shaded.meshes).enumerate().filter(|(_, (mesh, _))| !mesh.points.is_empty());
    let drawn = drawn.map(|(index, (mesh, shaded))| {
        let shaded = (!shaded.normals.is_empty() && !mesh.faces.sizes.is_empty()).then_some(shaded);
        (index, Polygons { mesh, shaded, is_mirrored: mesh.is_mirrored(world) })
    });
    let drawn: Vec<_> = drawn.collect();

    let lengths: Vec<_> = drawn.iter().flat_map(|(_, polygons)| polygons.lengths()).collect();
    let timing = Timing { start: bake.time_of_frame(bake.frames.start), step: bake.frame_time() };
    let mut archive = Archive::begin(out, &lengths, bake.frames.len(), Some(timing))?;
    for frame in bake.frames.clone() {
        player.solve(frame)?;
        for (index, polygons) in &drawn {
            let MeshOutput { points, normals, .. } = player.deform(*index, polygons.shaded.is_some())?;
            polygons.push(&mut archive, points, normals)?;
        }
    }
    let names = meshes.iter().map(|mesh| &*mesh.name);
    let names = distinct_names(names, "mesh", |c| if c == '/' || c.is_control() { '_' } else { c });
    let objects = drawn.iter().map(|(index, polygons)| {
        let shape = polygons.object(&format!("{}Shape", names[*index]), &mut archive);
        transform(&names[*index], polygons.mesh.is_hidden, Vec::new(), shape)
    });
    let objects = objects.collect();
    archive.finish(objects)
}
