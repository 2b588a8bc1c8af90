use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::drivers::PoseReader;
use myoform_core::math::{Quat, Vec3};
use myoform_core::rig::Rig;
use myoform_core::scene::{Level, Scene};
use myoform_core::skeleton::Node;
use myoform_tools::author::{
    Kind, NewController, add_controller, add_group, add_key, delete, rename, set_enabled, set_group,
};

use super::{FACE, all_sculpts, assert_sculpts, face, sculpt_of, shape_names};

/// With a clip, a level and a pose reader that all refer to the definition.
fn used_face() -> Scene {
    let channel = |target, values| Channel {
        target,
        interpolation: Interpolation::Step,
        times: Times::Frames(1),
        values,
    };
    let weights =
        channel(Target::Shapes { mesh: 0, first: 0, count: 9 }, (1..=9).map(|shape| shape as f32).collect());
    let channels =
        vec![channel(Target::Slider(1), vec![0.25]), channel(Target::Slider(2), vec![0.75]), weights];
    Scene {
        nodes: vec![Node::default()],
        clips: vec![Clip { channels, ..Clip::default() }],
        levels: vec![Level { shapes: Some(vec!["jaw_smile".into(), "smile".into()]), ..Level::default() }],
        readers: vec![PoseReader {
            slider: "jaw".into(),
            target: Quat::from_scaled_axis(Vec3::z()),
            ..PoseReader::default()
        }],
        ..face(&FACE)
    }
}

fn keyed(scene: &Scene) -> Vec<(String, f64)> {
    let rig = Rig::new(scene).unwrap();
    let mut pose = rig.pose();
    rig.sample(0, 0.0, &mut pose).unwrap();
    let sliders =
        scene.simplex.as_ref().unwrap().sliders.iter().map(|slider| format!("slider {}", slider.name));
    let shapes = scene.meshes[0].shapes.iter().map(|shape| shape.name.clone());
    sliders.zip(pose.sliders).chain(shapes.zip(pose.shape_weights.remove(0))).collect()
}

#[test]
fn deleting_a_slider_takes_its_dependants_and_keeps_the_rest_wired() {
    let mut scene = used_face();
    let (mut sculpts, mut values) = (all_sculpts(&scene), keyed(&scene));
    delete(&mut scene, Kind::Slider, "jaw").unwrap();
    sculpts.retain(|(name, _)| !name.contains("jaw"));
    values.retain(|(name, _)| !name.contains("jaw"));
    assert_eq!((shape_names(&scene).len(), keyed(&scene)), (5, values));
    assert_sculpts(&scene, &sculpts);
    assert!(scene.readers.is_empty() && scene.levels[0].shapes == Some(vec!["smile".into()]));
    assert_eq!(scene.simplex.unwrap().progressions.len(), 3);
}

#[test]
fn deleting_a_combo_or_an_in_between_keeps_the_other_sculpts() {
    for (kind, name) in [(Kind::Combo, "jaw_smile"), (Kind::Shape, "smile_50")] {
        let mut scene = face(&FACE);
        let mut sculpts = all_sculpts(&scene);
        sculpts.retain(|(other, _)| other != name);
        delete(&mut scene, kind, name).unwrap();
        assert_eq!(scene.meshes[0].shapes.len(), 8);
        assert_sculpts(&scene, &sculpts);
    }
}

#[test]
fn renaming_a_slider_reaches_all_that_names_it_and_can_be_undone() {
    let (mut scene, before) = (used_face(), used_face());
    rename(&mut scene, Kind::Slider, "jaw", "mouth_open").unwrap();
    assert_eq!(sculpt_of(&scene, "mouth_open_30_smile_70"), sculpt_of(&before, "jaw_30_smile_70"));
    assert_eq!(
        (scene.readers[0].slider.as_str(), scene.levels[0].shapes.as_ref().unwrap()[0].as_str()),
        ("mouth_open", "mouth_open_smile")
    );
    rename(&mut scene, Kind::Slider, "mouth_open", "jaw").unwrap();
    assert!(scene == before);
}

#[test]
fn what_is_added_changes_no_sculpt() {
    let mut scene = face(&FACE);
    let mut sculpts = all_sculpts(&scene);
    let rig = Rig::new(&scene).unwrap();
    sculpts.push(("jaw_40".into(), super::evaluate(&rig, vec![0.0, 0.4, 0.0])));
    assert_eq!(add_key(&mut scene, Kind::Slider, "jaw", 0.4).unwrap(), "jaw_40");
    let new = |name, pose, start| NewController { name, pose, start, ..NewController::default() };
    add_controller(&mut scene, Kind::Combo, &new("near", vec![("jaw", 0.2), ("smile", 0.5)], vec![]))
        .unwrap();
    add_controller(
        &mut scene,
        Kind::Traversal,
        &new("Tv", vec![("jaw", 1.0), ("brow", 1.0)], vec![("jaw", 1.0)]),
    )
    .unwrap();
    add_controller(&mut scene, Kind::Slider, &new("blink", vec![], vec![])).unwrap();
    assert_eq!(add_key(&mut scene, Kind::Slider, "blink", -1.0).unwrap(), "blink_n100");
    assert_sculpts(&scene, &sculpts);
    assert_eq!(shape_names(&scene)[9..], ["jaw_40", "near", "Tv_50", "blink", "blink_n100"]);
}

#[test]
fn groups_keep_their_members() {
    let (mut scene, before) = (face(&FACE), face(&FACE));
    add_group(&mut scene, Kind::Slider, "mouth").unwrap();
    set_group(&mut scene, Kind::Slider, "jaw", "mouth").unwrap();
    rename(&mut scene, Kind::Group, "mouth", "lower face").unwrap();
    for group in ["lower face", "Combos"] {
        set_enabled(&mut scene, Kind::Group, group, false).unwrap();
    }
    let definition = scene.simplex.clone().unwrap();
    assert_eq!(
        definition.sliders.iter().map(|slider| slider.enabled).collect::<Vec<_>>(),
        [true, false, true]
    );
    assert!(
        definition
            .combos
            .iter()
            .all(|combo| !combo.controller.enabled && combo.controller.editor["group"] == 2)
    );
    set_enabled(&mut scene, Kind::Group, "Combos", true).unwrap();
    set_enabled(&mut scene, Kind::Slider, "jaw", true).unwrap();
    delete(&mut scene, Kind::Group, "lower face").unwrap();
    assert!(scene == before);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let (mut scene, before) = (used_face(), used_face());
    let combo = |pose| NewController { name: "new", pose, ..NewController::default() };
    let errors = [
        (rename(&mut scene, Kind::Slider, "jaw", "smile"), "two would have this name"),
        (rename(&mut scene, Kind::Combo, "jaw", "chin"), "none of that name"),
        (delete(&mut scene, Kind::Shape, "Rest_Face"), "cannot be deleted"),
        (delete(&mut scene, Kind::Group, "Sliders"), "no other group"),
        (set_group(&mut scene, Kind::Slider, "jaw", "Combos"), "not for sliders"),
        (add_key(&mut scene, Kind::Slider, "smile", 0.5).map(drop), "already"),
        (add_key(&mut scene, Kind::Slider, "smile", f64::NAN).map(drop), "not finite"),
        (
            add_controller(&mut scene, Kind::Combo, &combo(vec![("smile", 1.0), ("jaw", 1.0)])),
            "has that pose already",
        ),
        (add_controller(&mut scene, Kind::Combo, &combo(vec![("smile", 1.5)])), "within ±1"),
        (add_controller(&mut scene, Kind::Combo, &combo(vec![])), "names no slider"),
    ];
    for (outcome, phrase) in errors {
        assert!(outcome.as_ref().unwrap_err().cause.contains(phrase), "{outcome:?}");
    }
    assert!(scene == before);
}
