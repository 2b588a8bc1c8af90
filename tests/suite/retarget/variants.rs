//! What riggers and exporters add to a generated humanoid. None of it changes how the build's own joints move.

use std::f64::consts::TAU;

use fastrand::Rng;
use myoform_core::math::{Affine, Vec3, rotation_between};
use myoform_core::scene::{self, Attachment, Mesh, Scene, SkinJoint};
use myoform_core::skeleton::{Node, Skeleton, Transform};
use myoform_core::skin::Influence;

use super::figure::Build;

/// Radii in metres, of the trunk and of a limb.
pub const TRUNK: f64 = 0.12;
pub const LIMB: f64 = 0.045;

pub fn stored(scene: &Scene) -> Vec<Affine> {
    Skeleton::new(&scene.nodes).unwrap().world_pose().matrices().into()
}

pub fn add(scene: &mut Scene, name: &str, parent: Option<usize>, translation: Vec3) -> usize {
    scene.nodes.push(Node::joint(name, parent, translation));
    scene.nodes.len() - 1
}

/// Puts a joint between `child` and its parent, at this fraction of the way.
pub fn insert(scene: &mut Scene, name: &str, child: usize, fraction: f64) -> usize {
    let Node { parent, transform, .. } = scene.nodes[child];
    let added = add(scene, name, parent, transform.translation * fraction);
    scene.nodes[child].parent = Some(added);
    scene.nodes[child].transform.translation *= 1.0 - fraction;
    added
}

/// Keeps the node's stored place in the world. Its keys would no longer fit.
pub fn reparent(scene: &mut Scene, node: usize, parent: Option<usize>) {
    let world = stored(scene);
    let local = parent.map_or(Affine::IDENTITY, |parent| world[parent].inverse().unwrap()) * world[node];
    (scene.nodes[node].parent, scene.nodes[node].transform) = (parent, Transform::from_matrix(local));
}

pub fn add_root(scene: &mut Scene) -> usize {
    insert(scene, "root", 0, 0.0)
}

pub fn add_twist_joints(build: &Build, scene: &mut Scene, suffix: &str) {
    for child in [0, 1].into_iter().flat_map(|side| [2, 3, 8].map(|part| build.limb(side, part))) {
        insert(scene, &format!("{}{suffix}", scene.nodes[child - 1].name), child, 0.5);
    }
}

/// Adds any of: twist joints, a root, a pelvis of its own, and chains for hair, a skirt and a tail.
pub fn add_extra_joints(build: &Build, scene: &mut Scene, rng: &mut Rng) {
    if rng.bool() {
        add_twist_joints(build, scene, "_twist");
    }
    if rng.bool() {
        add_root(scene);
    }
    if rng.bool() {
        let pelvis = add(scene, "pelvis", Some(0), Vec3::zeros());
        [0, 1].into_iter().for_each(|side| scene.nodes[build.limb(side, 7)].parent = Some(pelvis));
    }
    for (name, mut parent) in
        [("hair_L", build.chest() + 2), ("hair_R", build.chest() + 2), ("skirt", 0), ("Bone", 0)]
    {
        for link in 0..rng.usize(..5) {
            parent = add(scene, &format!("{name}{link}"), Some(parent), Vec3::x() * 0.2 * build.scale[0]);
        }
    }
}

pub fn hang_clavicles_from_neck(build: &Build, scene: &mut Scene) {
    [0, 1].into_iter().for_each(|side| reparent(scene, build.limb(side, 0), Some(build.chest() + 1)));
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Skin {
    Closed,
    /// The limbs are tubes without ends.
    Open,
    InsideOut,
    TwoSided,
    /// A second skin lies inside the first.
    Layered,
    /// The sides of the chest are weighted to the upper arms.
    BadlyWeighted,
}

impl Skin {
    pub const ALL: [Self; 6] =
        [Self::Closed, Self::Open, Self::InsideOut, Self::TwoSided, Self::Layered, Self::BadlyWeighted];
}

/// The cylinders that [`dress`] makes: the joint that carries each, the one at its other end, and its radius.
pub fn cylinders(build: &Build) -> Vec<(usize, usize, f64)> {
    let limbs = [0, 1].into_iter().flat_map(|side| [1, 2, 7, 8].map(|part| build.limb(side, part)));
    let limbs = limbs.map(|joint| (joint, joint + 1, LIMB * build.scale[0]));
    limbs.chain([(1, build.chest() + 1, TRUNK * build.scale[0])]).collect()
}

/// Adds a skin of cylinders, with a block under each ankle whose sole is at zero.
pub fn dress(build: &Build, scene: &mut Scene, kind: Skin) {
    const SPOKES: u32 = 24;
    const RINGS: u32 = 6;
    let (world, mut mesh, mut skin) = (stored(scene), Mesh::default(), scene::Skin::default());
    let (size, up) = (build.scale[0], build.turn() * Vec3::y());
    skin.joints.extend(
        world
            .iter()
            .enumerate()
            .map(|(node, matrix)| SkinJoint { node, inverse_bind: matrix.inverse().unwrap() }),
    );
    let ends = |(from, to, radius): (usize, usize, f64)| {
        (from, [world[from].translation, world[to].translation], radius)
    };
    let feet = [0, 1].map(|side| build.limb(side, 9)).map(|ankle| {
        (ankle, [world[ankle].translation, world[ankle].translation - up * 0.08 * size], LIMB * size)
    });
    let layers: &[f64] = if kind == Skin::Layered { &[1.0, 0.7] } else { &[1.0] };
    for (joint, [from, to], radius) in cylinders(build).into_iter().map(ends).chain(feet) {
        for layer in layers {
            let (first, turn) = (mesh.points.len() as u32, rotation_between(&Vec3::z(), &(to - from)));
            let at = |ring: u32, spoke: u32| first + ring * SPOKES + spoke % SPOKES;
            let mut faces = Vec::new();
            for (ring, spoke) in (0..=RINGS).flat_map(|ring| (0..SPOKES).map(move |spoke| (ring, spoke))) {
                let (sin, cos) = (TAU * f64::from(spoke) / f64::from(SPOKES)).sin_cos();
                let point = from.lerp(&to, f64::from(ring) / f64::from(RINGS))
                    + turn * Vec3::new(cos, sin, 0.0) * radius * *layer;
                let is_side = kind == Skin::BadlyWeighted
                    && joint == 1
                    && ring >= RINGS / 2
                    && point.x.abs() > 0.3 * radius;
                let joint = if is_side { build.limb(usize::from(point.x < 0.0), 1) } else { joint };
                mesh.points.push(point.cast().into());
                skin.weights.push([Influence { joint: joint as u32, weight: 1.0 }]);
                faces.extend((ring < RINGS).then(|| {
                    vec![at(ring, spoke), at(ring, spoke + 1), at(ring + 1, spoke + 1), at(ring + 1, spoke)]
                }));
            }
            if kind != Skin::Open || joint == 1 {
                faces.push((0..SPOKES).rev().map(|spoke| at(0, spoke)).collect());
                faces.push((0..SPOKES).map(|spoke| at(RINGS, spoke)).collect());
            }
            for face in faces {
                if kind != Skin::InsideOut {
                    mesh.faces.push(face.iter().copied());
                }
                if [Skin::InsideOut, Skin::TwoSided].contains(&kind) {
                    mesh.faces.push(face.into_iter().rev());
                }
            }
        }
    }
    scene.meshes.push(Mesh { attachment: Attachment::Skin(Box::new(skin)), ..mesh });
}
