use std::mem::MaybeUninit;

use myoform_tools::tangents;

use super::handle::myo_scene;
use crate::args::given;
use crate::status::{guard, myo_status};

/// Replaces the tangents of a mesh that has normals and UVs with those of MikkTSpace.
///
/// A vertex has one tangent, so one that lies on a seam of the UVs and is not split there suits only one side of it.
/// `on_seams`, which may be null, gets their number.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_make_tangents(
    scene: Option<&mut myo_scene>,
    mesh: usize,
    on_seams: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        scene.mesh(mesh)?;
        let count = scene.change(|scene| Ok(tangents::make(&mut scene.meshes[mesh])?))?;
        on_seams.map(|slot| slot.write(count));
        Ok(())
    })
}
