use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::{Instance, Rig};
use myoform_core::scene::{Attachment, Axis, Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_core::skeleton::Node;
use myoform_formats::{Disk, load};
use myoform_tests::data::external;
use myoform_tests::exercise::folder;
use myoform_tools::author::infer;
use myoform_tools::face::{Report, perform};

use super::ict;

fn take(text: &str) -> Scene {
    load("a.csv".as_ref(), &folder("a.csv", text)).unwrap().content
}

/// A head with two eyes, with z up and facing −y, whose joints have axes of their own.
fn head(sliders: &[&str]) -> Scene {
    let mut nodes = vec![Node::joint("Head", None, Vec3::z())];
    nodes[0].pre_rotation = Quat::from_euler_angles(0.3, 1.0, -2.0);
    for (name, x) in [("eye.L", 0.03), ("eye.R", -0.03)] {
        nodes.push(Node::joint(name, Some(0), nodes[0].pre_rotation.inverse() * Vec3::new(x, -0.1, 0.1)));
    }
    Scene { nodes, up: Some(Axis::Z), simplex: Some(infer(sliders, &[]).unwrap()), ..Scene::default() }
}

fn play(scene: &Scene, text: &str, (body, offset): (Option<&Clip>, f64), time: f64) -> (Instance, Report) {
    let (clip, report) = perform(scene, &take(text), body, offset).unwrap();
    let rig = Rig::new(&Scene { clips: vec![clip], ..scene.clone() }).unwrap();
    let (mut pose, mut instance) = (rig.pose(), rig.instance());
    rig.sample(0, time, &mut pose).unwrap();
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default()).unwrap();
    (instance, report)
}

/// Where a joint of `head` sends the direction that it has at rest.
fn turned(instance: &Instance, node: usize, direction: Vec3) -> Vec3 {
    instance.world_matrices()[node].orientation() * head(&[]).nodes[0].pre_rotation.inverse() * direction
}

#[test]
fn channels_are_matched_across_spellings_and_sides() {
    let scene = head(&["browInnerUp_L", "browInnerUp_R", "eyeBlink_L", "jaw", "jaw_left", "mouthSmile"]);
    let text = "Time,EyeBlinkLeft,BrowInnerUp,MouthSmileLeft,MouthSmileRight,JawLeft,JawRight,TongueOut,Idle\n\
                7,0.125,0.25,0.5,1,0.375,0.125,1,0";
    let (instance, report) = play(&scene, text, (None, 0.0), 0.0);
    assert_eq!(instance.sliders(), [0.25, 0.25, 0.125, 0.0, 0.375, 0.75]);
    assert_eq!(report.left_over, ["JawRight", "TongueOut"]);
    let (instance, report) = play(&scene, "time,jaw\n0,0\n1,80", (None, 0.0), 1.0);
    assert!((instance.sliders()[3] - 0.8).abs() < 1e-6 && report.notes[0].contains("percentages"));
    assert!(perform(&scene, &take("time,tail\n0,1"), None, 0.0).unwrap_err().cause.contains("\"tail\""));
}

#[test]
fn the_head_and_the_eyes_turn_in_the_characters_own_directions() {
    let (sin, cos) = 0.5_f64.sin_cos();
    let (left, up, front) = (Vec3::x(), Vec3::z(), -Vec3::y());
    for (column, node, from, to) in [
        ("HeadYaw", 0, front, front * cos + left * sin),
        ("HeadPitch", 0, front, front * cos + up * sin),
        ("HeadRoll", 0, up, up * cos - left * sin),
        ("LeftEyeYaw", 1, front, front * cos - left * sin),
        ("rightEyePitch", 2, front, front * cos - up * sin),
    ] {
        let (instance, report) = play(&head(&["jaw"]), &format!("time,{column}\n0,0.5"), (None, 0.0), 0.0);
        assert!((turned(&instance, node, from) - to).norm() < 1e-6, "{column}");
        assert_eq!((report.turned, report.left_over.len()), (vec![node], 0));
    }
    let (instance, _) = play(&head(&["jaw"]), "time,HeadYaw\n0,90", (None, 0.0), 0.0);
    assert!((turned(&instance, 0, front) - left).norm() < 1e-6);
}

#[test]
fn an_eye_that_the_shapes_turn_is_not_turned_twice() {
    let (mut scene, text) = (head(&["eyeLookUp_L"]), "time,EyeLookUpLeft,LeftEyePitch\n0,1,-0.5");
    assert_eq!(play(&scene, text, (None, 0.0), 0.0).1.turned, [1]);
    let shapes = vec![Shape::from_dense("eyeLookUp_L", &[[0.0, 0.0, 0.5], [0.0, 0.0, -0.5]], &[])];
    let points = vec![[0.0, -1.0, 0.0], [0.0, 1.0, 0.0]];
    scene.meshes.push(Mesh { points, shapes, attachment: Attachment::Node(1), ..Mesh::default() });
    let (_, report) = play(&scene, text, (None, 0.0), 0.0);
    assert!(report.turned.is_empty() && report.notes[0].contains("eyeLook weights turn it"));
}

#[test]
fn a_body_keeps_the_head_and_starts_with_the_take_unless_it_is_offset() {
    let (scene, times) = (head(&["jaw"]), Times::Frames(1));
    let still =
        Channel { target: Target::Slider(0), interpolation: Interpolation::Linear, times, values: vec![9.0] };
    let body = Clip { start: 5.0, end: 5.5, channels: vec![still], ..Clip::default() };
    let text = "time,jaw,HeadYaw\n100,0,0.5\n102,1,0.5";
    for (offset, jaw) in [(0.0, 0.5), (0.5, 0.25), (-0.5, 0.75)] {
        let (instance, report) = play(&scene, text, (Some(&body), offset), 6.0);
        assert_eq!((instance.sliders(), report.turned.len()), (&[jaw][..], 0));
        assert!((turned(&instance, 0, Vec3::y()) - Vec3::y()).norm() < 1e-9);
        assert_eq!(perform(&scene, &take(text), Some(&body), offset).unwrap().0.end, 7.0 + offset);
    }
}

#[test]
fn a_real_take_plays_on_the_scanned_head() {
    let (Some(scene), Some(path)) = (ict(), external("data/faces/live_link_take.csv")) else { return };
    let loaded = load(&path, &Disk).unwrap();
    let (clip, report) = perform(&scene, &loaded.content, None, 0.0).unwrap();
    assert_eq!(
        (report.played.len(), report.left_over, loaded.warnings.len()),
        (53, vec!["TongueOut".into()], 0)
    );
    // From 13:13:04:31.652 to 13:15:18:54.561, at 60 frames a second.
    assert!((clip.end - (134.0 + 22.909 / 60.0)).abs() < 1e-6 && clip.frame_time == Some(1.0 / 30.0));
}
