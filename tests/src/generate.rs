//! Seeded inputs for the deformers and the rig. They are awkward on purpose, unlike the benchmark's.

use fastrand::Rng;
use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::mesh::Faces;
use myoform_core::scene::{Attachment, Axis, Mesh, Scene, Skin, SkinJoint};
use myoform_core::shapes::{Shape, Target};
use myoform_core::simplex::{Combine, Combo, Controller, Definition, NamedShape, Progression, Traversal};
use myoform_core::skeleton::{Node, Skeleton};
use myoform_core::skin::{self, Influence, Weights};
use myoform_core::{clip, ik};

use crate::random::{between, direction, rotation, vector};

/// Points in the cube from −1 to 1.
pub fn points(rng: &mut Rng, count: usize) -> Vec<[f32; 3]> {
    (0..count).map(|_| vector(rng, 1.0).cast().into()).collect()
}

/// Normals of unit length.
pub fn normals(rng: &mut Rng, count: usize) -> Vec<[f32; 3]> {
    (0..count).map(|_| direction(rng).cast().into()).collect()
}

/// Skin matrices that turn by up to `degrees`. Every other one is stretched by up to `stretch`, with shear.
pub fn matrices(rng: &mut Rng, count: usize, degrees: f64, stretch: f64) -> Vec<Affine> {
    let matrix = |joint: usize| {
        let mut turn = |degrees| rotation(rng, degrees).to_rotation_matrix().into_inner();
        let (turned, axes) = (turn(degrees), turn(180.0));
        let scale = Vec3::repeat(1.0) + vector(rng, if joint % 2 == 1 { stretch } else { 0.0 });
        let linear = turned * axes * Mat3::from_diagonal(&scale) * axes.transpose();
        Affine { linear, translation: vector(rng, 1.0) }
    };
    (0..count).map(matrix).collect()
}

/// Up to `max_influences` distinct influences on each vertex, not normalised, and sometimes none.
///
/// They come from a window of `spread` joints that slides along the mesh: a narrow one gives the kernels
/// coherent blocks, and a wide one scattered ones.
pub fn weights(
    rng: &mut Rng,
    vertex_count: usize,
    joint_count: usize,
    max_influences: usize,
    spread: usize,
) -> Weights {
    let mut weights = Weights::default();
    for vertex in 0..vertex_count {
        let first = vertex * (joint_count - spread + 1) / vertex_count;
        let count = if rng.u8(..40) == 0 { 0 } else { rng.usize(1..=max_influences) };
        let mut joints = rng.choose_multiple(first..first + spread, count);
        rng.shuffle(&mut joints);
        let influence = |joint| Influence { joint: joint as u32, weight: between(rng, 0.02, 2.0) as f32 };
        weights.push(joints.into_iter().map(influence));
        weights.dqs_shares.push(rng.f32());
    }
    weights
}

/// A shape that moves runs and single vertices, in no order, some of them twice.
pub fn shape(rng: &mut Rng, name: &str, vertex_count: usize, runs: usize) -> Shape {
    let mut vertices = Vec::new();
    for _ in 0..runs {
        let first = rng.u32(..vertex_count as u32);
        let length = if rng.bool() { 1 } else { rng.u32(1..200) };
        vertices.extend(first..(first + length).min(vertex_count as u32));
    }
    let mut deltas = || vertices.iter().map(|_| vector(rng, 0.05).cast().into()).collect();
    let (point_deltas, normal_deltas) = (deltas(), deltas());
    let target = Target { at_weight: 1.0, vertices, point_deltas, normal_deltas };
    Shape { name: name.into(), weight: 0.0, targets: vec![target] }
}

/// A character that uses every stage: a column of ten joints with branches, one skinned mesh, two sliders
/// with a combo, a floater and a traversal, one clip, and a handle at the top of the column.
pub fn character(joint_count: usize, vertex_count: usize, method: skin::Method) -> Scene {
    let rng = &mut Rng::with_seed(0);
    let joint = |index: usize| {
        let parent = if index < 10 { index.checked_sub(1) } else { Some(index - 10) };
        let along = if index < 10 { Vec3::y() } else { Vec3::x() };
        Node::joint(format!("joint{index}"), parent, along * 0.15 + vector(rng, 0.02))
    };
    let nodes: Vec<_> = (0..joint_count).map(joint).collect();
    let bind = Skeleton::new(&nodes).unwrap().world_pose();
    let bound = |(node, world): (usize, &Affine)| SkinJoint { node, inverse_bind: world.inverse().unwrap() };
    let skin = Skin {
        joints: bind.matrices().iter().enumerate().map(bound).collect(),
        weights: weights(rng, vertex_count, joint_count, 4, 5),
        options: skin::Options { method, ..skin::Options::default() },
        placement: None,
    };
    let simplex = sliders();
    let mesh = Mesh {
        name: "body".into(),
        points: points(rng, vertex_count),
        normals: normals(rng, vertex_count),
        shapes: simplex.shapes[1..].iter().map(|named| shape(rng, &named.name, vertex_count, 4)).collect(),
        attachment: Attachment::Skin(Box::new(skin)),
        ..Mesh::default()
    };
    let sway = |node| clip::Channel {
        target: clip::Target::Quaternion(node),
        interpolation: clip::Interpolation::Linear,
        times: clip::Times::Listed(vec![0.0, 0.4, 1.0]),
        values: (0..3).flat_map(|_| <[f32; 4]>::from(rotation(rng, 20.0).coords.cast())).collect(),
    };
    let channels = (0..joint_count).map(sway).collect();
    Scene {
        nodes,
        meshes: vec![mesh],
        clips: vec![clip::Clip { name: "sway".into(), end: 1.0, channels, ..clip::Clip::default() }],
        simplex: Some(simplex),
        ik: ik::Setup { handles: vec![ik::Handle::at(9)], ..ik::Setup::default() },
        metres_per_unit: Some(1.0),
        up: Some(Axis::Y),
        ..Scene::default()
    }
}

pub(crate) fn sliders() -> Definition {
    let names = ["rest", "open", "smile", "both", "halfway", "sweep"];
    let controller = |shape: usize| Controller::new(names[shape], shape - 1);
    let combo = |shape, at| Combo {
        controller: controller(shape),
        targets: vec![(0, at), (1, at)],
        combine: Combine::Min,
    };
    let progression = |shape| Progression { keys: vec![(0, 0.0), (shape, 1.0)], ..Progression::default() };
    Definition {
        shapes: names.map(|name| NamedShape { name: name.into(), ..NamedShape::default() }).into(),
        progressions: (1..names.len()).map(progression).collect(),
        sliders: vec![controller(1), controller(2)],
        combos: vec![combo(3, 1.0), combo(4, 0.5)],
        traversals: vec![Traversal {
            controller: controller(5),
            start: vec![(0, 1.0)],
            end: vec![(0, 1.0), (1, 1.0)],
            also_held: Vec::new(),
            combine: Combine::Min,
        }],
        ..Definition::default()
    }
}

/// A sheet 2 wide with 200 vertices a row, on which each shape of `definition` is a smooth, round bump.
pub fn sculpted_sheet(definition: &Definition, vertex_count: usize) -> Scene {
    const COLUMNS: usize = 200;
    let rng = &mut Rng::with_seed(6);
    let place = |vertex: usize| Vec3::new((vertex % COLUMNS) as f64, (vertex / COLUMNS) as f64, 0.0) / 100.0;
    let mut mesh = Mesh {
        points: (0..vertex_count).map(|vertex| place(vertex).cast().into()).collect(),
        ..Mesh::default()
    };
    for corner in (0..(vertex_count - COLUMNS) as u32).filter(|corner| corner % COLUMNS as u32 > 0) {
        mesh.faces.push([corner - 1, corner, corner + COLUMNS as u32, corner + COLUMNS as u32 - 1]);
    }
    for named in &definition.shapes[1..] {
        let (centre, push, radius) =
            (place(rng.usize(..vertex_count)), direction(rng) * 0.05, between(rng, 0.2, 0.3));
        let bump = |vertex| {
            (push * (1.0 - (place(vertex) - centre).norm_squared() / (radius * radius)).max(0.0))
                .cast()
                .into()
        };
        mesh.shapes.push(Shape::from_dense(
            &named.name,
            &(0..vertex_count).map(bump).collect::<Vec<_>>(),
            &[],
        ));
    }
    Scene { meshes: vec![mesh], simplex: Some(definition.clone()), ..Scene::default() }
}

/// A closed, ribbed limb along y from −1 to 1, whose upper half follows node 1. Its weights cross over in
/// `blend` of its length, and its quads are about square.
pub fn limb(around: u32, blend: f64, method: skin::Method) -> Scene {
    let rings = around * 3 / 2 + 1;
    let mut points: Vec<[f32; 3]> = Vec::new();
    for (ring, spoke) in (0..rings).flat_map(|ring| (0..around).map(move |spoke| (ring, spoke))) {
        let angle = f64::from(spoke) * std::f64::consts::TAU / f64::from(around);
        let (radius, y) =
            (0.2 + 0.006 * (8.0 * angle).cos(), 2.0 * f64::from(ring) / f64::from(rings - 1) - 1.0);
        points.push(Vec3::new(radius * angle.sin(), y, radius * angle.cos()).cast().into());
    }
    points.extend([[0.0, -1.05, 0.0], [0.0, 1.05, 0.0]]);
    let (mut faces, poles) = (Faces::default(), rings * around);
    for (spoke, next) in (0..around).map(|spoke| (spoke, (spoke + 1) % around)) {
        for first in (0..rings - 1).map(|ring| ring * around) {
            faces.push([first + spoke, first + next, first + around + next, first + around + spoke]);
        }
        faces.push([poles, next, spoke]);
        faces.push([poles + 1, poles - around + spoke, poles - around + next]);
    }
    let influences = |point: &[f32; 3]| {
        let weight = (0.5 + point[1] / (2.0 * blend as f32)).clamp(0.0, 1.0);
        [skin::Influence { joint: 0, weight: 1.0 - weight }, skin::Influence { joint: 1, weight }]
    };
    let skin = Skin {
        joints: [0, 1].map(|node| SkinJoint { node, inverse_bind: Affine::IDENTITY }).into(),
        weights: skin::Weights {
            dqs_shares: vec![0.5; points.len()],
            ..points.iter().map(influences).collect()
        },
        options: skin::Options { method, ..skin::Options::default() },
        placement: None,
    };
    Scene {
        nodes: vec![Node::joint("upper", None, Vec3::zeros()), Node::joint("lower", Some(0), Vec3::zeros())],
        meshes: vec![Mesh { points, faces, attachment: Attachment::Skin(Box::new(skin)), ..Mesh::default() }],
        ..Scene::default()
    }
}
