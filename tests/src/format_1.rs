//! The scene in `tests/data/rigs/format-1.myo`. It is meaningless, but uses every field and every variant of
//! that format, each with a value of its own. Neither it nor the file may ever change.

use myoform_core::clip::{self, Channel, Clip, Property, Times};
use myoform_core::drivers::{Part, PoseReader};
use myoform_core::ik::{self, Handle, Joint, Limits, Obstacle, Setup, Sphere};
use myoform_core::math::{Affine, Quat, Vec3, quat_from_xyzw};
use myoform_core::mesh::{Faces, Uvs};
use myoform_core::mush::Mush;
use myoform_core::scene::{
    Attachment, Axis, FalloffMap, Level, Mesh, Placement, Scene, Skin, SkinJoint, Stage,
};
use myoform_core::shapes::{Shape, Target};
use myoform_core::simplex::{Combine, Definition, Interpolation, Mode};
use myoform_core::skeleton::{Inherit, Matrix, Node, NodeKind, Pivots, RotateOrder, Rotation};
use myoform_core::skin::{self, Convention, Influence, Method, Weights};

/// The whole of it.
pub fn scene() -> Scene {
    let far = Level {
        name: "far".into(),
        meshes: Some(vec![0, 2]),
        nodes: Some(vec![1]),
        shapes: Some(vec!["open".into()]),
        skipped: vec![Stage::Ik, Stage::Simplex],
    };
    let still = Level {
        name: "still".into(),
        skipped: vec![Stage::Fk, Stage::Shapes, Stage::Skin, Stage::Mush],
        ..Level::default()
    };
    let swing = PoseReader { slider: "open".into(), node: 2, target: turn(), ..PoseReader::default() };
    let twist = PoseReader {
        reference: Some(1),
        part: Part::Twist,
        axis: Vec3::y(),
        rest: turn().inverse(),
        range: [-1.0, 2.0],
        ..swing.clone()
    };
    Scene {
        readers: vec![swing, twist],
        falloff_maps: vec![FalloffMap {
            name: "lips".into(),
            mesh: 1,
            weights: vec![0.0, 0.25, 0.5, 1.0, 0.75],
        }],
        nodes: nodes(),
        meshes: meshes(),
        clips: vec![clip(), Clip::default()],
        simplex: Some(definition()),
        ik: setup(),
        metres_per_unit: Some(0.01),
        up: Some(Axis::NegativeZ),
        levels: vec![far, still],
        ..Scene::default()
    }
}

fn turn() -> Quat {
    quat_from_xyzw([0.0, 0.6, 0.0, 0.8])
}

fn sheared(shift: f64) -> Affine {
    Affine::from_rows([[1.0, 0.25, 0.0, shift], [0.0, 1.0, 0.125, -shift], [0.0, 0.0, 2.0, 0.5]])
}

fn nodes() -> Vec<Node> {
    let joint =
        |index: usize| Node::joint(format!("joint{index}"), index.checked_sub(1), Vec3::new(0.25, 1.0, 0.0));
    let mut nodes: Vec<_> = (0..9).map(joint).collect();
    for (node, order) in nodes[1..].iter_mut().zip(RotateOrder::ALL) {
        node.transform.rotation = Rotation::Euler { angles: Vec3::new(0.125, 0.25, -0.375), order };
    }
    nodes[0].name = "腰 \"root\"".into();
    nodes[0].transform.rotation = Rotation::Quaternion(turn());
    (nodes[1].pre_rotation, nodes[2].post_rotation) = (turn(), turn().inverse());
    nodes[4].transform.scale = Vec3::new(1.0, 1.5, 0.5);
    (nodes[5].inherit, nodes[6].inherit) = (Inherit::IgnoreParentScale, Inherit::Componentwise);
    let [rotation_pivot, rotation_offset, scale_pivot, scale_offset] =
        [0.1, 0.2, 0.3, 0.4].map(|x| Vec3::x() * x);
    nodes[6].pivots = Pivots { rotation_pivot, rotation_offset, scale_pivot, scale_offset };
    (nodes[7].kind, nodes[7].transform.matrix) = (NodeKind::Other, Some(Matrix::Local(sheared(1.0))));
    (nodes[8].kind, nodes[8].transform.matrix) = (NodeKind::EndSite, Some(Matrix::World(sheared(2.0))));
    nodes
}

fn meshes() -> Vec<Mesh> {
    let points = vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.5], [0.0, 0.0, 0.0]];
    let skinned = |method, convention, placement| {
        let influences = |vertex: u32| {
            (0..vertex.min(2)).map(move |joint| Influence { joint, weight: (vertex + joint) as f32 })
        };
        let skin = Skin {
            joints: [3, 1].map(|node| SkinJoint { node, inverse_bind: sheared(node as f64) }).into(),
            weights: Weights {
                dqs_shares: vec![0.0, 0.25, 0.5, 0.75, 1.0],
                ..(0..5).map(influences).collect()
            },
            options: skin::Options { method, convention, envelope: 0.75 },
            placement,
        };
        Mesh { points: points.clone(), attachment: Attachment::Skin(Box::new(skin)), ..Mesh::default() }
    };
    let target = |at_weight, normal_deltas| Target {
        at_weight,
        vertices: vec![3, 1],
        point_deltas: vec![[0.1, 0.2, 0.3], [0.0, -0.5, 0.0]],
        normal_deltas,
    };
    let shape = |name: &str, weight, targets| Shape { name: name.into(), weight, targets };
    let body = Mesh {
        name: "body".into(),
        gltf_source: Some((7, 2)),
        normals: vec![[0.0, 0.0, 1.0]; 5],
        faces: Faces { sizes: vec![4, 3], corners: vec![0, 1, 2, 3, 4, 3, 2] },
        uvs: Some(Uvs { values: vec![[0.0, 0.5], [1.0, 0.25]], corners: vec![0, 1, 1, 0, 0, 0, 1] }),
        weld: vec![0, 1, 2, 3, 0],
        shapes: vec![
            shape("open", 0.125, vec![target(0.5, Vec::new()), target(1.0, vec![[0.1, 0.0, 0.0]; 2])]),
            shape("both", 0.0, vec![target(-1.0, Vec::new())]),
        ],
        ..skinned(Method::Blended, Convention::Maya, Some(Placement { node: 7, inverse_bind: sheared(-1.0) }))
    };
    let rigid = |attachment| Mesh { points: points.clone(), attachment, ..Mesh::default() };
    let [linear, dual] =
        [Method::Linear, Method::DualQuaternion].map(|method| skinned(method, Convention::Blender, None));
    let mush = Mush { iterations: 3, strength: 0.25, mask: vec![1.0, 0.75, 0.5, 0.25, 0.0] };
    vec![
        body,
        linear,
        Mesh { mush: Some(mush), ..dual },
        rigid(Attachment::Node(2)),
        rigid(Attachment::World),
    ]
}

fn clip() -> Clip {
    use clip::Interpolation::{Cubic, Linear, Step};
    use clip::Target::{Angles, Component, Quaternion, Scale, Shapes, Slider, Translation};
    let component = |property, axis| Component { node: 3, property, axis };
    let keyed = [
        (Translation(0), Step),
        (Scale(5), Linear),
        (Quaternion(0), Cubic),
        (Angles(2), Linear),
        (component(Property::Translation, 0), Cubic),
        (component(Property::Angles, 1), Linear),
        (component(Property::Scale, 2), Linear),
        (Shapes { mesh: 0, first: 1, count: 1 }, Linear),
        (Slider(1), Linear),
        (clip::Target::Matrix(7), Linear),
    ];
    let channel = |(target, interpolation): (clip::Target, _)| {
        let count = 2 * target.width() * if interpolation == Cubic { 3 } else { 1 };
        let times = if interpolation == Linear { Times::Frames(2) } else { Times::Listed(vec![0.5, 0.75]) };
        Channel {
            target,
            interpolation,
            times,
            values: (0..count).map(|index| 0.5 + index as f32 / 16.0).collect(),
        }
    };
    Clip {
        name: "wave".into(),
        start: 0.5,
        end: 1.0,
        frame_time: Some(0.5),
        channels: keyed.map(channel).into(),
    }
}

fn definition() -> Definition {
    let mut definition =
        Definition { mode: Mode::Soft, normalize_traversals: true, ..crate::generate::sliders() };
    definition.editor.insert("studio".into(), serde_json::json!({ "note": [1, 2.5, null] }));
    definition.sliders[0].editor.insert("color".into(), serde_json::json!([255, 0, 0]));
    definition.progressions[0].interpolation = Interpolation::Linear;
    definition.progressions[1].interpolation = Interpolation::SplitSpline;
    definition.combos[0].combine = Combine::MulAvgAll;
    definition.combos[1].controller.enabled = false;
    definition.traversals[0].also_held = vec![(1, 1.0)];
    definition
}

fn setup() -> Setup {
    let range = |min: f64, max: f64| [min, max].map(f64::to_radians);
    let cone = Limits::SwingTwist {
        twist: range(-30.0, 45.0),
        swing_y: range(-80.0, 70.0),
        swing_z: range(-60.0, 65.0),
    };
    let hinge = Limits::Euler { order: RotateOrder::Zxy, x: Some(range(-5.0, 140.0)), y: None, z: None };
    Setup {
        method: ik::Method::Constrained,
        damping: 0.012_345_678_912_345,
        floating_root: false,
        handles: vec![Handle {
            node: 3,
            offset: Vec3::y() / 3.0,
            limb: Some([1, 2]),
            soft: 0.1,
            stretch: 0.2,
        }],
        joints: vec![
            Joint { axes: turn(), stiffness: Some([1.0, 2.0, 3.0]), ..Joint::new(1, cone) },
            Joint { locked: [false, true, false], pre_bend: [0.25, 0.0, 0.0], ..Joint::new(2, hinge) },
            Joint { rest: turn(), ..Joint::new(3, Limits::Free) },
        ],
        spheres: vec![Sphere { node: 2, offset: Vec3::x() / 7.0, radius: 0.2, ignores: vec![1] }],
        guessed_spheres: false,
        excluded_pairs: vec![[1, 3]],
        obstacles: vec![
            Obstacle::Floor { up: Vec3::y(), height: -5.0 },
            Obstacle::Sphere { centre: Vec3::z() * 9.0, radius: 1.0 },
            Obstacle::Capsule { from: Vec3::x() * 9.0, to: Vec3::x() * 12.0, radius: 0.5 },
        ],
    }
}
