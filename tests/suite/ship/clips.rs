use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Affine, Vec3};
use myoform_core::rig::Rig;
use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skin::Method;
use myoform_tests::generate::character;
use myoform_tools::clips::{self, Batch, Edit, Limits, Take, Travel};
use myoform_tools::humanoid::recognise;
use myoform_tools::retarget::{Options, Retargeter};

use super::{at, data, evaluate, gaps};

/// The world matrices on each frame of the last clip.
fn film(scene: &Scene) -> Vec<Vec<Affine>> {
    let (rig, index) = (Rig::new(&scene.clips_alone()).unwrap(), scene.clips.len() - 1);
    let clip = &scene.clips[index];
    (0..clip.frame_count())
        .map(|frame| evaluate(&rig, &at(&rig, index, clip.time_of_frame(frame))).0)
        .collect()
}

fn edited(scene: &Scene, edit: Edit) -> Scene {
    let mut edited = scene.clone();
    clips::edit(&mut edited, scene.clips.len() - 1, &edit).unwrap();
    edited
}

fn takes(scene: &Scene, motion: &Scene, name: &str) -> Vec<Take> {
    clips::fit((&Retargeter::new(scene).unwrap(), scene), motion, name, &Options::default())
}

/// Characters with and without a root joint, in metres and centimetres, each with a walk, its hips and its size.
fn walkers() -> impl Iterator<Item = (Scene, usize, f64)> {
    let paths = [
        "gltf/makehuman_arkit52.glb",
        "gltf/KayKit_Mage.glb",
        "characters/pab_arnaud.fbx",
        "bvh/cmu_16_27.bvh",
    ];
    paths.into_iter().filter_map(|path| {
        let mut scene = data(path)?;
        let fitted = takes(&scene, &data("bvh/cmu_12_01_walk.bvh")?, "walk");
        scene.clips.clear();
        clips::add(&mut scene, fitted, &Batch::default());
        let (hips, foot) = (part(&scene, "hips"), part(&scene, "leftFoot"));
        let first = film(&scene).remove(0);
        Some((scene, hips, (first[hips].translation - first[foot].translation).norm()))
    })
}

fn part(scene: &Scene, name: &str) -> usize {
    recognise(scene).unwrap().unwrap().parts.iter().find(|part| part.0 == name).unwrap().1
}

#[test]
fn a_trimmed_clip_plays_the_same_from_zero() {
    let mut scene = character(12, 4, Method::Linear);
    let channel = |node, interpolation, times, keys: usize| Channel {
        target: Target::Translation(node),
        interpolation,
        times,
        values: (0..3 * keys).map(|number| (number as f32).sin()).collect(),
    };
    scene.clips[0].start = 0.1;
    scene.clips[0].channels.extend([
        channel(1, Interpolation::Cubic, Times::Listed(vec![0.0, 0.25, 0.5, 0.9]), 12),
        channel(2, Interpolation::Step, Times::Listed(vec![0.31, 0.45]), 2),
        channel(3, Interpolation::Linear, Times::Frames(12), 12),
        channel(4, Interpolation::Linear, Times::Frames(2), 2),
    ]);
    let trimmed = edited(&scene, Edit { frames: Some([6, 15]), ..Edit::default() });
    assert_eq!((trimmed.clips[0].start, trimmed.clips[0].frame_count()), (0.0, 10));
    let rigs = [&scene, &trimmed].map(|scene| Rig::new(scene).unwrap());
    for time in (0..=12).map(|step| f64::from(step) * 0.0247) {
        let [whole, cut] =
            [(0, time + 0.3), (1, time)].map(|(rig, time)| evaluate(&rigs[rig], &at(&rigs[rig], 0, time)).1);
        assert!(gaps(&whole[0], &cut[0])[1] < 1e-6, "{time}");
    }
    let before = scene.clone();
    let error = clips::edit(&mut scene, 0, &Edit { frames: Some([6, 99]), ..Edit::default() }).unwrap_err();
    assert!(error.to_string().contains("the clip has 28") && scene == before, "{error}");
}

#[test]
fn travel_is_taken_out_or_given_to_a_root_and_the_pose_stays() {
    for (scene, hips, leg) in walkers() {
        let (walk, up) = (film(&scene), Vec3::from(recognise(&scene).unwrap().unwrap().up));
        let last = walk.len() - 1;
        let travel = walk[last][hips].translation - walk[0][hips].translation;
        assert!(travel.norm() > 2.0 * leg);
        let in_place = film(&edited(&scene, Edit { travel: Travel::InPlace, ..Edit::default() }));
        let rooted = edited(&scene, Edit { travel: Travel::Root, ..Edit::default() });
        let again = edited(&rooted, Edit { travel: Travel::Root, ..Edit::default() });
        assert_eq!(again.nodes.len(), rooted.nodes.len());
        let root = rooted.nodes.iter().position(|node| node.name == "root").unwrap();
        let foot = part(&scene, "leftFoot");
        let rooted = film(&rooted);
        let start = rooted[0][hips].translation - walk[0][hips].translation;
        for ((walk, own), rooted_now) in walk.iter().zip(&in_place).zip(&rooted) {
            assert!((own[hips].translation - in_place[0][hips].translation).norm() < 0.15 * leg);
            let shift = own[hips].translation - walk[hips].translation;
            assert!(shift.dot(&up).abs() < 1e-4 * leg);
            assert!((own[foot].translation - walk[foot].translation - shift).norm() < 1e-4 * leg);
            assert!((rooted_now[foot].translation - walk[foot].translation - start).norm() < 1e-4 * leg);
            let by_root = rooted_now[root].translation - rooted[0][root].translation;
            assert!((rooted_now[hips].translation - by_root - own[hips].translation).norm() < 1e-4 * leg);
        }
    }
}

#[test]
fn a_closed_loop_ends_as_it_starts_and_still_travels() {
    for (scene, hips, leg) in walkers() {
        let cycle = Edit { frames: Some([100, 240]), ..Edit::default() };
        let [open, closed] =
            [cycle, Edit { close_loop: true, ..cycle }].map(|edit| film(&edited(&scene, edit)));
        let gap = |film: &[Vec<Affine>], node: usize| film[140][node].translation - film[0][node].translation;
        let body = recognise(&scene).unwrap().unwrap().parts.into_iter().filter(|own| own.0 != "root");
        let worst = |film: &[Vec<Affine>]| {
            body.clone().map(|own| (gap(film, own.1) - gap(film, hips)).norm()).fold(0.0, f64::max)
        };
        assert!(worst(&open) > 0.01 * leg && worst(&closed) < 1e-4 * leg, "{}", worst(&closed) / leg);
        assert!((gap(&closed, hips) - gap(&open, hips)).norm() < 0.05 * leg);
    }
}

#[test]
fn a_mirrored_clip_puts_each_joint_at_the_image_of_its_opposite() {
    for (scene, hips, leg) in walkers() {
        let mirror = Edit { mirror: true, ..Edit::default() };
        let mirrored = edited(&scene, mirror);
        let (walk, image, again) = (film(&scene), film(&mirrored), film(&edited(&mirrored, mirror)));
        for name in ["Hand", "Foot", "LowerArm"] {
            let [left, right] = ["left", "right"].map(|side| part(&scene, &format!("{side}{name}")));
            for ((walk, image), again) in walk.iter().zip(&image).zip(&again) {
                let mut expected = walk[left].translation - walk[hips].translation;
                expected.x = -expected.x;
                // A captured skeleton's sides differ by a few percent.
                let slack = if scene.meshes.is_empty() { 0.1 } else { 0.01 };
                let miss = (image[right].translation - image[hips].translation - expected).norm() / leg;
                assert!(miss < slack, "{name} of {}: {miss}", scene.nodes[hips].name);
                assert!((again[left].translation - walk[left].translation).norm() < 1e-3 * leg);
            }
        }
    }
}

#[test]
fn a_face_mirrors_by_its_names_and_a_skeleton_without_sides_is_refused() {
    let mirror = Edit { mirror: true, ..Edit::default() };
    let error = clips::edit(&mut character(12, 4, Method::Linear), 0, &mirror).unwrap_err();
    assert!(error.to_string().contains("a left and a right"), "{error}");
    let Some((mut scene, ..)) = walkers().next() else { return };
    let mesh = scene.meshes.iter().position(|mesh| !mesh.shapes.is_empty()).unwrap();
    let find = |name: &str| scene.meshes[mesh].shapes.iter().position(|shape| shape.name == name).unwrap();
    let [first, other] = ["eyeBlinkLeft", "eyeBlinkRight"].map(find);
    let (target, times) = (Target::Shapes { mesh, first, count: 1 }, Times::Frames(1));
    scene.clips[0].channels.push(Channel {
        target,
        interpolation: Interpolation::Linear,
        times,
        values: vec![0.5],
    });
    let weights = at(&Rig::new(&edited(&scene, mirror)).unwrap(), 0, 0.1).shape_weights.remove(mesh);
    assert_eq!([weights[first], weights[other]], [0.0, 0.5]);
}

#[test]
fn takes_get_names_of_their_own_and_limits_mark_the_bad_ones() {
    let (Some(mut scene), Some(motion)) = (data("gltf/CesiumMan.glb"), data("bvh/cmu_16_27.bvh")) else {
        return;
    };
    scene.clips[0].name = "walk".into();
    let take = takes(&scene, &motion, "walk").remove(0);
    let slide = take.report.foot_slide.unwrap();
    let names = |scene: &Scene| Vec::from_iter(scene.clips.iter().map(|clip| clip.name.clone()));
    let limited =
        |foot_slide| Batch { limits: Limits { foot_slide, ..Limits::default() }, ..Batch::default() };
    let broken = Take::failed("bad", "it is cut".into());
    let reports = clips::add(&mut scene, vec![broken, take.clone()], &limited(Some(slide * 2.0)));
    assert_eq!((reports[0].frames, reports[0].errors.len(), reports[1].errors.len()), (0, 1, 0));
    assert!(
        clips::add(&mut scene, vec![take.clone()], &limited(Some(slide / 2.0)))[0].errors[0]
            .contains("foot slide")
    );
    assert_eq!(names(&scene), ["walk", "walk_2", "walk_3"]);
    clips::add(&mut scene, vec![take], &Batch { replace: true, ..Batch::default() });
    assert_eq!(names(&scene), ["walk", "walk_2", "walk_3"]);
    assert_eq!(scene.clips[0].channels, scene.clips[1].channels);
    assert!(clips::name_clip(&mut scene, 2, "walk", false).is_err());
}

#[test]
fn a_stride_as_the_stored_pose_and_numbered_names_mirror_across_the_body() {
    let cases = [
        ("fbx/maya_kenney_character_7700_binary.fbx", ["LeftFoot", "RightFoot"]),
        ("gltf/Fox.glb", ["b_LeftFoot01_017", "b_RightFoot01_021"]),
    ];
    for (path, names) in cases {
        let Some(scene) = data(path) else { return };
        let [left, right] = names.map(|name| scene.nodes.iter().position(|node| node.name == name).unwrap());
        let (clip, image) = (film(&scene), film(&edited(&scene, Edit { mirror: true, ..Edit::default() })));
        for (own, image) in clip.iter().zip(&image) {
            let across = own[left].translation - own[right].translation;
            let found = image[right].translation - image[left].translation;
            let miss = (found - Vec3::new(-across.x, across.y, across.z)).norm() / across.norm();
            assert!(miss < 0.05, "{path}: {miss}");
        }
    }
}

#[test]
fn a_face_without_joints_mirrors_and_loops_in_one_channel_and_within_its_range() {
    let shapes = ["blink_L", "blink_R"].map(|name| Shape::from_dense(name, &[[0.0, 1.0, 0.0]], &[]));
    let channel = |values: [f32; 6]| Channel {
        target: Target::Shapes { mesh: 0, first: 0, count: 2 },
        interpolation: Interpolation::Linear,
        times: Times::Frames(3),
        values: values.into(),
    };
    let mut clip = Clip { channels: vec![channel([0.0, 0.5, 0.0, 0.5, 1.0, 0.5])], ..Clip::default() };
    clip.end = clip.time_of_frame(2);
    let meshes = vec![Mesh { points: vec![[0.0; 3]], shapes: shapes.into(), ..Mesh::default() }];
    let scene = Scene { meshes, clips: vec![clip], ..Scene::default() };
    let channels = |edit| edited(&scene, edit).clips.remove(0).channels;
    assert_eq!(channels(Edit { mirror: true, ..Edit::default() }), [channel([0.5, 0.0, 0.5, 0.0, 0.5, 1.0])]);
    assert_eq!(
        channels(Edit { close_loop: true, ..Edit::default() }),
        [channel([0.0, 0.5, 0.0, 0.5, 0.0, 0.5])]
    );
}
