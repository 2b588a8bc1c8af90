//! Samples the surface that joints carry, in the stored pose: stratified by area, and uniformly within each triangle.

use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::error::Result;
use myoform_core::math::Vec3;
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Mesh, Scene};
use myoform_core::skeleton::Anatomy;

/// On a person this gives about one sample every two centimetres. More resolve thinner parts, and the time of the fit
/// grows with their square.
const SAMPLES: usize = 5000;

pub(super) struct Sample {
    pub point: Vec3,
    /// The outward unit normal.
    pub normal: Vec3,
    /// The joint with the largest skin weight at the nearest corner of its triangle.
    pub node: usize,
}

struct Triangle {
    corners: [Vec3; 3],
    nodes: [usize; 3],
}

impl Triangle {
    /// The normal, with a length of twice the area.
    fn area(&self) -> Vec3 {
        (self.corners[1] - self.corners[0]).cross(&(self.corners[2] - self.corners[0]))
    }
}

/// Returns the samples, and the area that they stand for.
pub(super) fn sample(scene: &Scene, rig: &Rig, anatomy: &Anatomy) -> Result<(Vec<Sample>, f64)> {
    let mut outputs = rig.outputs();
    rig.evaluate(&rig.pose(), &mut rig.instance(), &mut outputs, &Backend::default())?;

    let mut triangles = Vec::new();
    for (mesh, output) in scene.meshes.iter().zip(&outputs) {
        let (carriers, first) = (carriers(mesh, anatomy), triangles.len());
        for face in mesh.faces.ranges().map(|range| &mesh.faces.corners[range]) {
            for edge in face[1..].windows(2) {
                let vertices = [face[0], edge[0], edge[1]].map(|vertex| vertex as usize);
                if let [Some(a), Some(b), Some(c)] = vertices.map(|vertex| carriers[vertex]) {
                    let corners = vertices.map(|vertex| output.points[vertex].map(f64::from).into());
                    triangles.push(Triangle { corners, nodes: [a, b, c] });
                }
            }
        }
        turn_outwards(&mut triangles[first..]);
    }

    let spacing = triangles.iter().map(|triangle| triangle.area().norm()).sum::<f64>() / SAMPLES as f64;
    let (mut samples, mut covered, mut rng) = (Vec::with_capacity(SAMPLES), 0.0, Rng::with_seed(1));
    for triangle in triangles.iter().filter(|_| spacing.is_normal()) {
        covered += triangle.area().norm();
        while (samples.len() as f64 + 0.5) * spacing < covered {
            let (along, across) = (rng.f64().sqrt(), rng.f64());
            let barycentric = Vec3::new(1.0 - along, along * across, along * (1.0 - across));
            samples.push(Sample {
                point: triangle
                    .corners
                    .iter()
                    .zip(&barycentric)
                    .map(|(corner, weight)| corner * *weight)
                    .sum(),
                normal: triangle.area().normalize(),
                node: triangle.nodes[barycentric.imax()],
            });
        }
    }
    Ok((samples, 0.5 * covered))
}

/// For each vertex, the joint that carries it.
fn carriers(mesh: &Mesh, anatomy: &Anatomy) -> Vec<Option<usize>> {
    match &mesh.attachment {
        Attachment::World => vec![None; mesh.points.len()],
        Attachment::Node(node) => {
            vec![anatomy.path_to_root(*node).find(|&node| anatomy.is_joint(node)); mesh.points.len()]
        }
        Attachment::Skin(skin) => (skin.weights.vertices())
            .map(|influences| influences.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)))
            .map(|strongest| {
                Some(skin.joints[strongest.filter(|influence| influence.weight > 0.0)?.joint as usize].node)
            })
            .collect(),
    }
}

/// Reverses the triangles if their signed volume is negative, as that of a mirrored mesh is.
fn turn_outwards(triangles: &mut [Triangle]) {
    let middle = triangles.iter().map(|triangle| triangle.corners[0]).sum::<Vec3>() / triangles.len() as f64;
    if triangles.iter().map(|triangle| triangle.area().dot(&(triangle.corners[0] - middle))).sum::<f64>()
        < 0.0
    {
        for triangle in triangles {
            triangle.corners.swap(1, 2);
            triangle.nodes.swap(1, 2);
        }
    }
}
