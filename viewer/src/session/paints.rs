//! Numbers for each vertex, mesh after mesh, which the page shows as colour.

use myoform_core::math::widen;
use myoform_core::scene::{Attachment, Scene};

/// A node's normalised weight.
pub fn weights(scene: &Scene, node: usize) -> Vec<f32> {
    let mut weights = Vec::new();
    for mesh in &scene.meshes {
        let Attachment::Skin(skin) = &mesh.attachment else {
            let fraction = f32::from(mesh.attachment == Attachment::Node(node));
            weights.extend(std::iter::repeat_n(fraction, mesh.points.len()));
            continue;
        };
        weights.extend(skin.weights.vertices().map(|influences| {
            let own =
                influences.iter().filter(|influence| skin.joints[influence.joint as usize].node == node);
            let total: f32 = influences.iter().map(|influence| influence.weight).sum();
            if total > 0.0 { own.map(|influence| influence.weight).sum::<f32>() / total } else { 0.0 }
        }));
    }
    weights
}

/// The longest of a shape's deltas, among its in-betweens, as a fraction of the longest on any vertex.
pub fn reach(scene: &Scene, name: &str) -> Vec<f32> {
    let mut lengths = Vec::new();
    for mesh in &scene.meshes {
        let first = lengths.len();
        lengths.resize(first + mesh.points.len(), 0.0_f32);
        let shapes = mesh.shapes.iter().enumerate();
        let named = shapes.filter(|(index, shape)| super::controls::shape_label(&shape.name, *index) == name);
        for target in named.flat_map(|(_, shape)| &shape.targets) {
            for (&vertex, delta) in target.vertices.iter().zip(&target.point_deltas) {
                let length = &mut lengths[first + vertex as usize];
                *length = length.max(widen(delta).norm() as f32);
            }
        }
    }
    let longest = lengths.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    lengths.iter().map(|length| length / longest).collect()
}
