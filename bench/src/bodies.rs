//! The skinned meshes and their poses.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use myoform_core::math::{Affine, Quat, Vec3};
use myoform_core::skeleton::{Inherit, Node, Skeleton};
use myoform_core::skin::{Influence, Weights};
use myoform_tests::{data, random};

pub struct Body {
    pub nodes: Vec<Node>,
    pub points: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub weights: Weights,
}

/// A humanoid of 100 joints, 1.8 units tall.
pub fn humanoid() -> Vec<Node> {
    let mut nodes = vec![Node::joint("root", None, Vec3::y() * 0.9)];
    let mut chain = |from: usize, count: usize, span: [f64; 3]| {
        (0..count).fold(from, |parent, _| {
            nodes.push(Node::joint(
                format!("joint{}", nodes.len()),
                Some(parent),
                Vec3::from(span) / count as f64,
            ));
            nodes.len() - 1
        })
    };
    let chest = chain(0, 9, [0.0, 0.55, 0.0]);
    chain(chest, 6, [0.0, 0.35, 0.0]);
    for side in [1.0, -1.0] {
        chain(0, 10, [0.2 * side, -0.9, 0.0]);
        let wrist = chain(chest, 12, [0.7 * side, 0.0, 0.0]);
        for finger in -2..=2 {
            chain(wrist, 4, [0.15 * side, 0.0, 0.03 * f64::from(finger)]);
        }
    }
    nodes
}

impl Body {
    /// A tube along each bone, ring by ring. Each vertex has four influences: the nearest along the skeleton.
    pub fn tubes(count: usize, rng: &mut Rng) -> Result<Self> {
        const RING: usize = 25;
        let nodes = humanoid();
        let world = Skeleton::new(&nodes)?.world_pose();
        let position = |joint: usize| world.matrices()[joint].translation;
        let neighbours = |joint: usize| {
            let children = (0..nodes.len()).filter(|&other| nodes[other].parent == Some(joint));
            children.chain(nodes[joint].parent).collect::<Vec<_>>()
        };
        let (mut points, mut normals, mut weights) = (Vec::new(), Vec::new(), Weights::default());
        let per_bone = count.div_ceil(nodes.len() - 1);
        for (joint, parent) in (0..nodes.len()).filter_map(|joint| Some((joint, nodes[joint].parent?))) {
            let mut nearest: Vec<_> =
                [joint, parent].into_iter().flat_map(neighbours).flat_map(neighbours).collect();
            nearest.extend([joint, parent].into_iter().flat_map(neighbours));
            nearest.sort_unstable();
            nearest.dedup();
            let bone = position(joint) - position(parent);
            let frame = Quat::rotation_between(&Vec3::z(), &bone).unwrap_or_default();
            for index in 0..per_bone.min(count - points.len()) {
                let (sin, cos) = (TAU * (index % RING) as f64 / RING as f64).sin_cos();
                let normal = frame * Vec3::new(cos, sin, 0.0);
                let point = position(parent)
                    + bone * ((index / RING * RING) as f64 / per_bone as f64)
                    + normal * 0.02;
                let distance = |joint: usize| (position(joint) - point).norm();
                nearest.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
                let influences: Vec<_> = nearest[..4]
                    .iter()
                    .map(|&joint| (joint, (0.5 + rng.f64()) / distance(joint).powi(2)))
                    .collect();
                let total: f64 = influences.iter().map(|weight| weight.1).sum();
                weights.push(influences.iter().map(|&(joint, weight)| Influence {
                    joint: joint as u32,
                    weight: (weight / total) as f32,
                }));
                points.push(point.cast().into());
                normals.push(normal.cast().into());
            }
        }
        Ok(Self { nodes, points, normals, weights })
    }

    /// The MakeHuman body that the driver has left in `folder`, repeated to `count` vertices.
    pub fn makehuman(folder: &Path, count: usize) -> Self {
        let json = data::json(folder.join("makehuman.json"));
        let joints: Vec<(Option<usize>, [f64; 3])> = data::parse(&json["joints"]);
        let node = |&(parent, head): &(Option<usize>, [f64; 3])| {
            Node::joint(
                "",
                parent,
                Vec3::from(head) - parent.map_or_else(Vec3::zeros, |parent| joints[parent].1.into()),
            )
        };
        let points: Vec<[f32; 3]> = data::parse(&json["points"]);
        let weights: Vec<Vec<(u32, f32)>> = data::parse(&json["weights"]);
        let tiled = weights.iter().cycle().take(count);
        Self {
            nodes: joints.iter().map(node).collect(),
            points: points.into_iter().cycle().take(count).collect(),
            normals: Vec::new(),
            weights: tiled
                .map(|influences| influences.iter().map(|&(joint, weight)| Influence { joint, weight }))
                .collect(),
        }
    }

    pub fn shuffle(&mut self, rng: &mut Rng) {
        let mut vertices: Vec<_> =
            self.points.iter().copied().zip(self.normals.clone()).zip(self.weights.vertices()).collect();
        rng.shuffle(&mut vertices);
        let weights = vertices.iter().map(|(_, influences)| influences.iter().copied()).collect();
        (self.points, self.normals) = vertices.into_iter().map(|(vertex, _)| vertex).unzip();
        self.weights = weights;
    }

    /// Skin matrices with every joint turned by up to 90° and, if `scaled`, every third scaled unevenly.
    pub fn pose(&self, scaled: bool, rng: &mut Rng) -> Result<Vec<Affine>> {
        // Otherwise a scale would compound down each chain, and every joint would have one.
        let compensated = |node: &Node| Node { inherit: Inherit::IgnoreParentScale, ..node.clone() };
        let skeleton = Skeleton::new(&self.nodes.iter().map(compensated).collect::<Vec<_>>())?;
        let (bind, mut world) = (skeleton.world_pose(), skeleton.world_pose());
        let mut locals = skeleton.stored_pose().to_vec();
        for (index, local) in locals.iter_mut().enumerate() {
            local.rotation.set(random::rotation(rng, 90.0));
            if scaled && index % 3 == 0 {
                local.scale += random::vector(rng, 0.4);
            }
        }
        skeleton.forward(&locals, &mut world)?;
        let pairs = world.matrices().iter().zip(bind.matrices());
        Ok(pairs.map(|(world, bind)| *world * Affine::from_translation(-bind.translation)).collect())
    }

    /// The mean number of distinct joints in sixteen consecutive vertices.
    pub fn joints_per_block(&self) -> f64 {
        let vertices: Vec<_> = self.weights.vertices().collect();
        let distinct = |block: &[&[Influence]]| {
            block
                .concat()
                .iter()
                .map(|influence| influence.joint)
                .collect::<std::collections::HashSet<_>>()
                .len()
        };
        vertices.chunks(16).map(distinct).sum::<usize>() as f64 / vertices.len().div_ceil(16) as f64
    }
}
