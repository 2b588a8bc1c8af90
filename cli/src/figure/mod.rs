//! The demo's character, generated from nothing: 1.6 m tall, +Y up, facing +Z.

mod body;
mod expressions;
mod face;
mod gait;
mod motion;
mod skeleton;
mod smoothstep;
mod surface_nets;

use myoform_core::clip::Clip;
use myoform_core::scene::{Axis, Scene};
use myoform_core::{Result, ik};

pub use motion::hand_goal;

/// A walk and a run for the figure.
pub fn gaits() -> [Clip; 2] {
    gait::GAITS.map(|gait| gait.clip(&skeleton::bones()))
}

/// The figure, with one clip and one IK handle, which [`hand_goal`] is for.
pub fn build() -> Result<Scene> {
    let bones = skeleton::bones();
    let mut face = face::mesh(&face::Expression::default());
    face.attachment = myoform_core::scene::Attachment::Node(skeleton::index(&bones, "Head"));
    let simplex = expressions::rig(&mut face)?;
    let mut meshes = vec![body::mesh(&bones), face];
    meshes.iter_mut().try_for_each(|mesh| mesh.derive_missing_normals())?;
    Ok(Scene {
        nodes: skeleton::nodes(&bones),
        meshes,
        clips: vec![motion::greeting(&bones)],
        simplex: Some(simplex),
        ik: ik::Setup {
            handles: vec![ik::Handle::at(skeleton::index(&bones, "RightHand"))],
            ..ik::Setup::default()
        },
        metres_per_unit: Some(1.0),
        up: Some(Axis::Y),
        ..Scene::default()
    })
}
