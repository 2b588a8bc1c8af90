//! Samples the outer skin that joints carry: stratified by area, and uniformly within each triangle. Layers that lie
//! under others are left out.

use std::collections::HashSet;

use fastrand::Rng;
use myoform_core::math::Vec3;
use myoform_core::scene::Scene;

use super::hull::Hull;
use crate::humanoid::skin::carriers;

/// On a person this gives about one sample every 7 mm. More keep spheres inside finer detail, and take longer.
const SAMPLES: usize = 40_000;
/// A sample is tested this many pixels of the hull to either side. With less, rounding hides it behind itself.
const OFFSET: f64 = 1.5;
/// A side that is exposed less than this is buried. With less, skin that shows through a cuff counts as outer skin.
const BURIED: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub point: Vec3,
    /// The unit normal on its more exposed side.
    pub normal: Vec3,
    /// The joint with the largest skin weight at the nearest corner of its triangle.
    pub node: usize,
}

pub(super) struct Surface {
    pub samples: Vec<Sample>,
    /// The area that the samples stand for.
    pub area: f64,
    pub hull: Hull,
}

/// `points` has each mesh's posed points, and `joint_of` gives the joint that moves a node.
pub(super) fn sample(scene: &Scene, points: &[Vec<Vec3>], joint_of: &[Option<usize>]) -> Option<Surface> {
    let (mut triangles, mut nodes, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (mesh, points) in scene.meshes.iter().zip(points) {
        let carriers = carriers(mesh);
        for face in mesh.faces.ranges().map(|range| &mesh.faces.corners[range]) {
            for edge in face[1..].windows(2) {
                let vertices = [face[0], edge[0], edge[1]].map(|vertex| vertex as usize);
                if let [Some(a), Some(b), Some(c)] = vertices.map(|vertex| joint_of[carriers[vertex]?]) {
                    // The back of a two-sided face is no further skin.
                    let mut corners = vertices.map(|vertex| points[vertex].data.0[0].map(f64::to_bits));
                    corners.sort_unstable();
                    if seen.insert(corners) {
                        triangles.push(vertices.map(|vertex| points[vertex]));
                        nodes.push([a, b, c]);
                    }
                }
            }
        }
    }
    let normal = |[a, b, c]: &[Vec3; 3]| (b - a).cross(&(c - a));
    let spacing =
        triangles.iter().map(|triangle| normal(triangle).norm() / 2.0).sum::<f64>() / SAMPLES as f64;
    if !spacing.is_normal() {
        return None;
    }
    let hull = Hull::new(&triangles);
    let (mut samples, mut drawn, mut covered, mut rng) = (Vec::new(), 0.5, 0.0, Rng::with_seed(1));
    for (triangle, nodes) in triangles.iter().zip(nodes) {
        covered += normal(triangle).norm() / 2.0;
        while drawn * spacing < covered {
            drawn += 1.0;
            let (along, across) = (rng.f64().sqrt(), rng.f64());
            let barycentric = Vec3::new(1.0 - along, along * across, along * (1.0 - across));
            let point: Vec3 =
                triangle.iter().zip(&barycentric).map(|(corner, weight)| corner * *weight).sum();
            let normal = normal(triangle).normalize();
            let [front, back] =
                [OFFSET, -OFFSET].map(|by| hull.exposure(&(point + normal * by * hull.pixel)));
            if front.max(back) > BURIED {
                let normal = if front >= back { normal } else { -normal };
                samples.push(Sample { point, normal, node: nodes[barycentric.imax()] });
            }
        }
    }
    // Any part of the list is then an even sample of the whole.
    rng.shuffle(&mut samples);
    Some(Surface { area: spacing * samples.len() as f64, samples, hull })
}
