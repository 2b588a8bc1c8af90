//! Sliders, correctives, falloffs and keys come along.

use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::drivers::{Drive, Example, Input, Interpolator, Offset};
use myoform_core::math::{Quat, Vec3, widen};
use myoform_core::rig::Rig;
use myoform_core::scene::{FalloffMap, Mesh, Scene};
use myoform_core::skeleton::Rotation;
use myoform_tests::generate::limb;
use myoform_tools::author::{infer, pose_of};

use super::masks::{mask, shape};
use super::{alone, carried, deltas, evaluated, farthest, moved};

const SHAPES: [&str; 5] = ["jaw", "smile", "smile_50", "jaw_smile", "jaw_30_smile_70"];

fn face() -> Scene {
    let (mesh, jaw) = mask(40);
    let bump = |name, centre: [f64; 2], radius: f64, push: [f64; 3]| {
        let near = |point: &[f32; 3]| {
            (1.0 - (widen(point).xy() - Vec3::new(centre[0], centre[1], 0.0).xy()).norm_squared()
                / (radius * radius))
                .max(0.0)
        };
        shape(name, mesh.points.iter().map(|point| Vec3::from(push) * near(point).powi(2)))
    };
    let shapes = vec![
        shape("jaw", jaw),
        bump("smile", [0.5, 0.0], 0.45, [0.1, 0.1, 0.2]),
        bump("smile_50", [0.5, 0.0], 0.45, [0.08, 0.0, 0.1]),
        bump("jaw_smile", [0.4, -0.2], 0.15, [0.0, 0.0, 0.05]),
        bump("jaw_30_smile_70", [0.4, 0.2], 0.15, [0.0, 0.02, 0.03]),
    ];
    Scene { simplex: Some(infer(&SHAPES, &[]).unwrap()), ..alone(Mesh { shapes, ..mesh }) }
}

fn sculpt(scene: &Scene, name: &str) -> Vec<Vec3> {
    let rig = Rig::new(scene).unwrap();
    let mut pose = rig.pose();
    pose.sliders = pose_of(scene.simplex.as_ref().unwrap(), name).unwrap();
    evaluated(&rig, &pose)
}

fn other_head(source: &Scene) -> Scene {
    alone(moved(&source.meshes[0], |point| Vec3::new(point.x * 0.8, point.y * 1.2, point.z * 2.0)))
}

#[test]
fn each_pose_is_the_transferred_sculpt_and_correctives_stay_sparse() {
    let (source, target) = (face(), other_head(&face()));
    let scene = carried(&source, &target).0;
    assert_eq!(scene.simplex, source.simplex);
    let (own, mesh) = (&source.meshes[0], &scene.meshes[0]);
    let as_shape =
        |name| shape(name, sculpt(&source, name).iter().zip(&own.points).map(|(to, from)| to - widen(from)));
    let sculpts = carried(&alone(Mesh { shapes: SHAPES.map(as_shape).into(), ..own.clone() }), &target).0;
    for name in SHAPES {
        let error = farthest(&sculpt(&scene, name), &super::shaped(&sculpts.meshes[0], &[name]));
        assert!(error < 0.01, "{name}: {error}");
    }
    let count =
        |mesh: &Mesh, names: &[&str]| deltas(mesh, names).iter().filter(|delta| delta.norm() > 0.0).count();
    assert!(
        count(mesh, &["jaw_smile"]) < count(own, &["jaw", "smile"]) / 2,
        "{}",
        count(mesh, &["jaw_smile"])
    );
}

#[test]
fn a_system_comes_back_from_a_turned_copy() {
    let (source, turn) = (face(), Quat::from_euler_angles(0.3, 0.2, 1.0));
    let scene = carried(&source, &alone(moved(&source.meshes[0], |point| turn * point * 2.0))).0;
    for name in SHAPES {
        let expected: Vec<_> =
            deltas(&source.meshes[0], &[name]).iter().map(|delta| turn * delta * 2.0).collect();
        assert!(farthest(&deltas(&scene.meshes[0], &[name]), &expected) < 5e-5, "{name}");
    }
}

#[test]
fn in_betweens_falloffs_and_keys_come_along_and_the_targets_own_sliders_stay() {
    let (mut source, mut target) = (face(), alone(mask(28).0));
    let own = &mut source.meshes[0];
    let mut blink =
        shape("blink", own.points.iter().map(|point| Vec3::z() * f64::from(point[1] - 0.5).max(0.0)));
    blink.targets.push(myoform_core::shapes::Target { at_weight: 0.4, ..Default::default() });
    own.shapes.push(blink);
    let weights = own.points.iter().map(|point| 0.5 + point[0] / 2.0).collect();
    source.falloff_maps.push(FalloffMap { name: "side".into(), mesh: 0, weights });
    let keys = |target, values: &[f32]| Channel {
        target,
        interpolation: Interpolation::Linear,
        times: Times::Listed(vec![0.0, 1.0]),
        values: values.into(),
    };
    let channels = vec![
        keys(Target::Slider(0), &[0.0, 1.0]),
        keys(Target::Shapes { mesh: 0, first: 4, count: 2 }, &[0.0, 0.1, 0.0, 0.9]),
    ];
    source.clips.push(Clip { name: "take".into(), end: 1.0, channels, ..Clip::default() });
    target.simplex = Some(infer(&["ears"], &[]).unwrap());
    target.meshes[0].shapes.push(shape("ears", [Vec3::x()]));

    let scene = carried(&source, &target).0;
    let (mesh, definition) = (&scene.meshes[0], scene.simplex.as_ref().unwrap());
    assert_eq!(
        Vec::from_iter(definition.sliders.iter().map(|slider| slider.name.as_str())),
        ["ears", "jaw", "smile"]
    );
    assert_eq!(mesh.shapes[0], target.meshes[0].shapes[0]);
    assert_eq!(
        Vec::from_iter(
            mesh.shapes[6].targets.iter().map(|target| (target.at_weight, target.vertices.is_empty()))
        ),
        [(0.4, true), (1.0, false)]
    );
    let painted = scene.falloff_maps[0].weights.iter().zip(&mesh.points);
    assert!(painted.into_iter().all(|(weight, point)| (weight - 0.5 - point[0] / 2.0).abs() < 0.02));
    for channel in [
        keys(Target::Slider(1), &[0.0, 1.0]),
        keys(Target::Shapes { mesh: 0, first: 6, count: 1 }, &[0.1, 0.9]),
    ] {
        assert!(scene.clips[0].channels.contains(&channel), "{:?}", scene.clips);
    }
}

#[test]
fn drivers_come_along_where_their_joints_do_and_are_otherwise_reported() {
    let mut source = limb(24, 0.3, Default::default());
    let bulge = source.meshes[0]
        .points
        .iter()
        .map(|point| Vec3::x() * 0.1 * (1.0 - 2.0 * f64::from(point[1].abs())).max(0.0));
    source.meshes[0].shapes = vec![shape("bent", Vec::from_iter(bulge))];
    let turn = Quat::from_euler_angles(1.2, 0.0, 0.0);
    let (input, example) = (
        Input { node: 1, axis: Vec3::y(), rest: Quat::identity() },
        Example { name: "bent".into(), turns: vec![turn] },
    );
    source.drivers.interpolators.push(Interpolator {
        inputs: vec![input],
        examples: vec![example],
        ..Default::default()
    });
    let joints = vec![Offset { node: 0, translation: Vec3::z() * 0.2, ..Offset::default() }];
    source.drivers.drives.push(Drive {
        weight: "bent".into(),
        joints,
        outputs: vec![("wrinkle".into(), 1.0)],
    });
    let bent = |scene: &Scene| {
        let rig = Rig::new(scene).unwrap();
        let mut pose = rig.pose();
        pose.nodes[1].rotation = Rotation::Quaternion(turn);
        evaluated(&rig, &pose)
    };
    let expected: Vec<_> = bent(&source).iter().map(|point| point * 3.0).collect();
    let plain = alone(moved(&source.meshes[0], |point| point * 3.0));
    let rigged = Scene {
        nodes: source.nodes.clone(),
        ..alone(Mesh { attachment: source.meshes[0].attachment.clone(), ..plain.meshes[0].clone() })
    };
    for target in [&plain, &rigged] {
        let scene = carried(&source, target).0;
        assert!(farthest(&bent(&scene), &expected) < 1e-5);
        assert_eq!(scene.drivers.outputs(), ["wrinkle"]);
    }
    let mut renamed = rigged;
    renamed.nodes[1].name = "shin".into();
    let (scene, report) = carried(&source, &renamed);
    assert!(
        scene.drivers.is_empty()
            && report.notes.iter().any(|note| note.contains("left out") && note.contains("lower")),
        "{report:?}"
    );
}
