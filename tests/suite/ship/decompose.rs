use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Quat, Vec3, widen};
use myoform_core::mesh::Faces;
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Level, Mesh, Scene, Stage};
use myoform_core::shapes::Shape;
use myoform_core::skin::Method;
use myoform_formats::{load, write_myo};
use myoform_tests::exercise::folder;
use myoform_tests::generate::limb;
use myoform_tools::author::{Sculpt, infer, set_sculpts};
use myoform_tools::decompose::{Options, Report, decompose};
use myoform_tools::prepare::{self, Overrides};
use myoform_tools::retarget::Retargeter;

use super::{at, data, evaluate, gaps};

/// The result, as a rig file gives it back. It must be plain, within its budget, and free of warnings.
fn plain(scene: &Scene, joints: usize, influences: usize) -> (Scene, Report) {
    let (result, report) = decompose(scene, &Options { joints, influences }, &mut |_| {}).unwrap();
    let mut bytes = Vec::new();
    write_myo(&mut bytes, &result).unwrap();
    let result = load("a.myo".as_ref(), &folder("a.myo", bytes)).unwrap().content;
    assert!(result.nodes.len() == scene.nodes.len() + report.joints && report.joints <= joints);
    assert_eq!(Rig::new(&result).unwrap().warnings(), [""; 0]);
    for mesh in &result.meshes {
        assert!(mesh.shapes.is_empty() && mesh.mush.is_none());
        if let Some(skin) = mesh.skin() {
            assert_eq!(skin.options.method, Method::Linear);
            assert!(
                skin.weights
                    .vertices()
                    .all(|own| own.len() <= influences && own.iter().all(|own| own.weight > 0.0))
            );
        }
    }
    (result, report)
}

fn with_sliders(scene: &Scene, settings: &[(&str, f64)]) -> Vec<Vec3> {
    let rig = Rig::new(scene).unwrap();
    let mut pose = rig.pose();
    for &(name, value) in settings {
        pose.sliders[scene.slider_names().iter().position(|own| *own == name).unwrap()] = value;
    }
    evaluate(&rig, &pose).1.concat()
}

/// A strip along x, from `first` to `last` of its 40 columns.
fn strip(first: u32, last: u32) -> Mesh {
    let points =
        (first..=last).flat_map(|x| (0..5).map(move |y| [x as f32 / 20.0 - 1.0, y as f32 / 20.0, 0.0]));
    let mut faces = Faces::default();
    for corner in (0..last - first).flat_map(|x| (0..4).map(move |y| 5 * x + y)) {
        faces.push([corner, corner + 5, corner + 6, corner + 1]);
    }
    Mesh { points: points.collect(), faces, ..Mesh::default() }
}

fn shape(name: &str, mesh: &Mesh, moved: impl Fn(Vec3) -> Vec3) -> Shape {
    let deltas = mesh.points.iter().map(|point| (moved(widen(point)) - widen(point)).cast().into());
    Shape::from_dense(name, &Vec::from_iter(deltas), &[])
}

fn bump(middle: f64, height: f64) -> impl Fn(Vec3) -> Vec3 {
    move |point| point + Vec3::z() * height * (1.0 - ((point.x - middle) / 0.5).powi(2)).max(0.0).powi(2)
}

#[test]
fn sliders_in_betweens_and_combos_keep_their_sculpts() {
    let mesh = strip(0, 40);
    let sculpted =
        |moved: &dyn Fn(Vec3) -> Vec3| Vec::from_iter(mesh.points.iter().map(|own| moved(widen(own))));
    let both = |point| bump(0.5, 0.1)(bump(-0.5, 0.05)(point));
    let sculpts = [
        ("a", &[("a", 1.0)][..], sculpted(&bump(-0.5, 0.2))),
        ("a_50", &[("a", 0.5)], sculpted(&bump(-0.5, 0.18))),
        ("b", &[("b", 1.0)], sculpted(&bump(0.5, 0.2))),
        ("a_b", &[("a", 1.0), ("b", 1.0)], sculpted(&both)),
    ];
    let simplex = Some(infer(&sculpts.each_ref().map(|own| own.0), &[]).unwrap());
    let mut scene = Scene { meshes: vec![mesh.clone()], simplex, ..Scene::default() };
    let narrow = |points: &[Vec3]| Vec::from_iter(points.iter().map(|own| own.cast().into()));
    set_sculpts(
        &mut scene,
        0,
        &sculpts.each_ref().map(|own| Sculpt::new(own.0, &mesh, &narrow(&own.2)).unwrap()),
    )
    .unwrap();
    let (result, report) = plain(&scene, 6, 4);
    assert_eq!(result.slider_names(), scene.slider_names());
    let mut worst = 0.0_f64;
    for (name, settings, expected) in &sculpts {
        worst = worst.max(gaps(&with_sliders(&result, settings), expected)[1]);
        assert!(worst < 0.01, "{name}: {worst}");
    }
    assert!((report.errors[0].worst_vertex.distance - worst).abs() < 1e-6);
    assert!(gaps(&with_sliders(&result, &[]), &sculpted(&|point| point))[1] < 1e-6);
    assert_eq!(plain(&scene, 6, 4).0, result);
}

#[test]
fn seams_stay_shut_and_rigid_parts_stay_rigid() {
    let mut meshes = [strip(0, 20), strip(20, 40), strip(18, 22)];
    meshes[2].points.iter_mut().for_each(|point| point[2] = 0.02 + point[0] * point[0]);
    let turn = Quat::from_scaled_axis(Vec3::y() * 0.5);
    for (index, mesh) in meshes.iter_mut().enumerate() {
        mesh.shapes = match index {
            2 => vec![shape("a", mesh, |point| turn * point)],
            _ => vec![shape("a", mesh, bump(0.1, 0.2)), shape("b", mesh, bump(-0.2, -0.1))],
        };
    }
    let scene = Scene { meshes: meshes.into(), ..Scene::default() };
    for joints in [2, 5] {
        let result = plain(&scene, joints, 2).0;
        let [rest, points] =
            [&[][..], &[("a", 0.7), ("b", 0.9)]].map(|settings| with_sliders(&result, settings));
        assert!(gaps(&points[100..105], &points[105..110])[1] < 1e-6 && gaps(&points, &rest)[1] > 0.03);
        let length = |all: &[Vec3], other: usize| (all[210] - all[other]).norm();
        assert!((211..235).all(|other| (length(&points, other) - length(&rest, other)).abs() < 1e-6));
    }
}

#[test]
fn keys_stored_weights_and_own_in_betweens_of_shapes_come_along() {
    let mut mesh = strip(0, 40);
    let mut stepped = shape("stepped", &mesh, bump(0.5, 0.2));
    stepped.targets.extend(shape("", &mesh, bump(0.5, -0.1)).targets);
    stepped.targets[1].at_weight = 0.4;
    mesh.shapes = vec![Shape { weight: 0.5, ..shape("", &mesh, bump(-0.5, 0.2)) }, stepped];
    let channels = vec![Channel {
        target: Target::Shapes { mesh: 0, first: 0, count: 2 },
        interpolation: Interpolation::Linear,
        times: Times::Listed(vec![0.0, 1.0]),
        values: vec![0.0, 0.0, 1.0, 1.0],
    }];
    let scene = Scene {
        meshes: vec![mesh],
        clips: vec![Clip { end: 1.0, channels, ..Clip::default() }],
        ..Scene::default()
    };
    let (result, report) = plain(&scene, 6, 4);
    assert!(report.notes[0].contains("stored weights"));
    let rigs = [&scene, &result].map(|scene| Rig::new(scene).unwrap());
    for time in [None, Some(0.0), Some(0.4), Some(0.7), Some(1.0)] {
        let [a, b] = rigs
            .each_ref()
            .map(|rig| evaluate(rig, &time.map_or(rig.pose(), |time| at(rig, 0, time))).1.concat());
        assert!(gaps(&a, &b)[1] < 0.01, "{time:?}");
    }
}

#[test]
fn helpers_keep_a_limb_from_collapsing_in_any_units_and_stored_pose() {
    for (scale, stored) in [(1.0, 0.0), (100.0, 0.6)] {
        let mut scene = limb(12, 0.4, Method::DualQuaternion);
        scene.nodes[0].transform.scale *= scale;
        scene.nodes[1].transform.rotation.set(Quat::from_scaled_axis(Vec3::z() * stored));
        let result = plain(&scene, 3, 4).0;
        let mut linear = scene.clone();
        let Attachment::Skin(skin) = &mut linear.meshes[0].attachment else { panic!() };
        skin.options.method = Method::Linear;
        let [wanted, found, collapsed] = [&scene, &result, &linear].map(|scene| {
            let rig = Rig::new(scene).unwrap();
            let mut pose = rig.pose();
            pose.nodes[1].rotation.set(Quat::from_scaled_axis(Vec3::new(0.0, 0.9, 0.9)));
            evaluate(&rig, &pose).1.concat()
        });
        let [ours, theirs] = [found, collapsed].map(|points| gaps(&wanted, &points)[0]);
        assert!(ours < 0.5 * theirs, "{ours} against {theirs}");
    }
}

#[test]
fn bad_budgets_and_bare_skeletons_are_refused() {
    let mut scene = limb(6, 0.3, Method::Linear);
    let refusal = |scene: &Scene, joints, influences| {
        decompose(scene, &Options { joints, influences }, &mut |_| {}).unwrap_err().to_string()
    };
    assert!(refusal(&scene, 0, 4).contains("joints") && refusal(&scene, 4, 99).contains("influences"));
    assert_eq!(plain(&scene, 4, 4).1.joints, 0);
    scene.meshes.clear();
    assert!(refusal(&scene, 4, 4).contains("no mesh"));
}

/// The bounds are the errors of Dem Bones after 30 iterations.
#[test]
fn a_scanned_face_is_as_close_as_dem_bones_gets() {
    let Some(mut scene) = data("faces/ict_face.glb") else { return };
    let result = plain(&scene, 64, 4).0;
    scene.drivers.sliders = scene.meshes[0].shapes.iter().map(|shape| shape.name.clone()).collect();
    let [wanted, found] = [&scene, &result].map(|scene| {
        let rig = Rig::new(scene).unwrap();
        Vec::from_iter((0..57).flat_map(|slider| {
            let mut pose = rig.pose();
            pose.sliders[slider] = 1.0;
            evaluate(&rig, &pose).1.concat()
        }))
    });
    let [rms, worst] = gaps(&wanted, &found);
    assert!(rms < 0.98e-3 && worst < 31e-3, "{rms} and {worst}");
}

#[test]
fn sixteen_helpers_halve_the_error_of_a_body_on_a_take_that_they_have_not_seen() {
    let (Some(mut scene), Some(take)) =
        (data("gltf/makehuman_arkit52.glb"), data("bvh/rokoko_jesse_dance.bvh"))
    else {
        return;
    };
    let clip = Retargeter::new(&scene).unwrap().retarget(&take, &Default::default()).unwrap().0;
    let linear = scene.clone();
    let overrides = Overrides {
        skin_method: Some(Method::DualQuaternion),
        mush_iterations: Some(10),
        ..Overrides::default()
    };
    prepare::prepare(&mut scene, &prepare::Options { overrides, ..Default::default() }).unwrap();
    let result = plain(&scene, 16, 4).0;
    let [wanted, found, collapsed] = [scene, result, linear].map(|scene| {
        let rig = Rig::new(&Scene { clips: vec![clip.clone()], ..scene }).unwrap();
        Vec::from_iter(
            (0..24)
                .flat_map(|step| evaluate(&rig, &at(&rig, 0, clip.end * f64::from(step) / 24.0)).1.concat()),
        )
    });
    let [ours, theirs] = [found, collapsed].map(|points| gaps(&wanted, &points)[0]);
    assert!(ours < 0.5 * theirs, "{ours} against {theirs}");
}

#[test]
fn a_level_without_shapes_stays_still_and_one_with_some_gets_a_note() {
    let mut mesh = strip(0, 40);
    mesh.shapes = vec![shape("a", &mesh, bump(-0.5, 0.2)), shape("b", &mesh, bump(0.5, 0.2))];
    let keeping = |names: &[&str]| Level {
        name: names.concat(),
        shapes: Some(names.iter().map(|&name| name.into()).collect()),
        ..Level::default()
    };
    let levels =
        vec![Level { skipped: vec![Stage::Shapes], ..Level::default() }, keeping(&[]), keeping(&["a"])];
    let (result, report) = plain(&Scene { meshes: vec![mesh], levels, ..Scene::default() }, 6, 4);
    assert!(matches!(&report.notes[..], [only] if only.contains("level \"a\"")), "{:?}", report.notes);
    let (rig, rest) = (Rig::new(&result).unwrap(), with_sliders(&result, &[]));
    let moves = [0, 1, 2].map(|level| {
        let mut pose = rig.pose();
        (pose.level, pose.sliders) = (Some(level), vec![1.0; 2]);
        gaps(&evaluate(&rig, &pose).1[0], &rest)[1] > 1e-6
    });
    assert_eq!(moves, [false, false, true]);
}

#[test]
fn a_plain_skin_gets_no_helpers_and_too_few_influences_get_a_note() {
    let Some(mut scene) = data("gltf/Fox.glb") else { return };
    scene.clips.clear();
    let report = plain(&scene, 4, 4).1;
    assert!(report.joints == 0 && report.errors[0].rms < 1e-4 && report.notes.is_empty(), "{report:?}");
    assert!(plain(&scene, 1, 1).1.notes[0].contains("more influences"));
}

#[test]
fn instances_that_were_moved_apart_are_refused() {
    let Some(scene) = data("fbx/maya_instanced_skin_7700_ascii.fbx") else { return };
    let error = decompose(&scene, &Options { joints: 4, influences: 4 }, &mut |_| {}).unwrap_err();
    assert!(error.to_string().contains("moved elsewhere"), "{error}");
}
