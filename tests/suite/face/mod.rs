//! Whole faces: their symmetry, their several meshes, their takes and their audits.

mod audit;
mod meshes;
mod symmetry;
mod takes;

use myoform_core::Backend;
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_formats::{Disk, load};
use myoform_tests::data::external;

/// The scanned head, in centimetres on a node that scales it to metres, with its shapes and no sliders.
fn ict() -> Option<Scene> {
    Some(load(&external("data/faces/ict_face.glb")?, &Disk).unwrap().content)
}

/// Each mesh in the world, with these sliders at 1.
fn posed(scene: &Scene, sliders: &[&str]) -> Vec<Vec<[f32; 3]>> {
    let rig = Rig::new(scene).unwrap();
    let (mut pose, mut meshes) = (rig.pose(), rig.outputs());
    pose.sliders = scene.slider_names().iter().map(|name| f64::from(sliders.contains(name))).collect();
    rig.evaluate(&pose, &mut rig.instance(), &mut meshes, &Backend::default()).unwrap();
    meshes.into_iter().map(|mesh| mesh.points).collect()
}
