//! Binding an engine's vertices to the rig's.

use myoform_core::scene::Mesh;
use myoform_formats::match_vertices;

use crate::args::{array, array_mut, given};
use crate::buffer::myo_input;
use crate::scene::myo_scene;
use crate::status::{guard, invalid, myo_status};

/// Appends to each mesh a copy of a vertex for each further normal that it has, so that a rig of the scene keeps the
/// hard edges in the normals that it writes. A mesh with faces and no normals gets smooth ones.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_split_hard_edges(scene: Option<&mut myo_scene>) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        if let std::borrow::Cow::Owned(split) = scene.content.with_hard_edges()? {
            *scene.edit() = split;
        }
        if scene.content.meshes.iter().any(Mesh::lacks_normals) {
            let meshes = scene.edit().meshes.iter_mut();
            meshes.filter(|mesh| mesh.lacks_normals()).try_for_each(Mesh::derive_missing_normals)?;
        }
        Ok(())
    })
}

/// Finds the vertex of a mesh that each of the engine's `points` copies, however they were split and reordered. They
/// match by rest position, and those in one place by their triangles. A point that is no vertex is an error.
///
/// `corners` has three indices of points for each triangle, counter-clockwise. `vertices` gets one entry for each point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_scene_match_vertices(
    scene: Option<&myo_scene>,
    mesh: usize,
    points: Option<&myo_input>,
    corners: *const u32,
    corner_count: usize,
    vertices: *mut u32,
) -> myo_status {
    guard(|| {
        let mesh = given(scene, "scene")?.mesh(mesh)?;
        // SAFETY: `points` has its count of elements, and `corners` has `corner_count`. Both are only read.
        let (points, corners) = unsafe {
            (given(points, "points")?.to_points("points")?, array(corners, corner_count, "corners")?)
        };
        let (triangles, []) = corners.as_chunks() else {
            return Err(invalid("corners", "their number must be a multiple of 3"));
        };
        let found = match_vertices(mesh, &points, triangles)?;
        // SAFETY: `vertices` has room for an entry for each point, and `corners` is no longer read.
        unsafe { array_mut(vertices, found.len(), "vertices") }?.copy_from_slice(&found);
        Ok(())
    })
}
