use std::collections::HashMap;
use std::path::PathBuf;

use myoform_core::scene::{Mesh, Scene};
use myoform_core::shapes::Shape;
use myoform_tests::data::{assert_points, external, json, parse};
use myoform_tools::author::{Falloff, Kind, Side, add_falloff, extract, mirror, rename, split};
use serde_json::{Value, json};

use super::{Points, face, sculpt_of, shape_names};

fn reference_scene(expected: &Value) -> Scene {
    let files = HashMap::from([(PathBuf::from("a.json"), expected["definition"].to_string().into_bytes())]);
    let mut scene = myoform_formats::load("a.json".as_ref(), &files).unwrap().content;
    let samples: Vec<Points> = parse(&expected["points"]);
    let offsets = |sample: &Points| {
        Vec::from_iter(
            sample.iter().zip(&samples[0]).map(|(to, from)| [0, 1, 2].map(|axis| to[axis] - from[axis])),
        )
    };
    let shapes = shape_names(&scene)
        .into_iter()
        .zip(&samples[1..])
        .map(|(name, sample)| Shape::from_dense(name, &offsets(sample), &[]));
    scene.meshes = vec![Mesh { shapes: shapes.collect(), points: samples[0].clone(), ..Mesh::default() }];
    scene
}

/// Every controller, with names in the place of indices.
fn by_name(scene: &Scene) -> HashMap<String, Value> {
    let definition = scene.simplex.as_ref().unwrap();
    let combos = definition.combos.iter().map(|combo| (&combo.controller, &combo.targets[..]));
    let described = definition.sliders.iter().map(|slider| (slider, &[][..])).chain(combos).map(
        |(controller, targets)| {
            let progression = &definition.progressions[controller.progression];
            let keys: Vec<_> =
                progression.keys.iter().map(|&(shape, at)| (&definition.shapes[shape].name, at)).collect();
            let targets: Vec<_> =
                targets.iter().map(|&(slider, at)| (&definition.sliders[slider].name, at)).collect();
            (
                controller.name.clone(),
                json!([progression.name, keys, targets, progression.editor, controller.editor["group"]]),
            )
        },
    );
    described.collect()
}

#[test]
fn our_split_is_the_references() {
    let Some(path) = external("golden/smpx/expected.json") else { return };
    let [mut ours, theirs] = ["unsplit", "split"].map(|file| reference_scene(&json(&path)[file]));
    assert_eq!(split(&mut ours).unwrap(), 4);
    assert_eq!(by_name(&ours), by_name(&theirs));
    assert_eq!(shape_names(&ours).len(), shape_names(&theirs).len());
    shape_names(&theirs)
        .iter()
        .for_each(|name| assert_points(&sculpt_of(&ours, name), &sculpt_of(&theirs, name), 1e-6, name));
    assert_eq!(split(&mut ours).unwrap(), 0);
}

#[test]
fn the_quarters_of_a_planar_and_a_painted_split_add_up() {
    let whole = face(&["lip_X_V", "lip_X_V_50", "jaw", "jaw_lip_X_V"]);
    let mut scene = whole.clone();
    add_falloff(
        &mut scene,
        "middle",
        0,
        &Falloff::Planar { from: -0.3, to: 0.3, handles: [1.0 / 3.0, 2.0 / 3.0] },
    )
    .unwrap();
    add_falloff(
        &mut scene,
        "lips",
        1,
        &Falloff::Painted { mesh: 0, weights: (0..40).map(|vertex| (vertex % 3) as f32 / 2.0).collect() },
    )
    .unwrap();
    assert_eq!(split(&mut scene).unwrap(), 6);
    assert_points(
        &extract(&scene, 0, &[0.8, 0.6, 0.6, 0.6, 0.6]).unwrap(),
        &extract(&whole, 0, &[0.8, 0.6]).unwrap(),
        1e-5,
        "sum",
    );
    for (vertex, (moved, rest)) in
        sculpt_of(&scene, "lip_L_U").iter().zip(&whole.meshes[0].points).enumerate()
    {
        assert_eq!(moved == rest, rest[0] <= -0.3 || vertex % 3 == 0, "{vertex}");
    }
}

#[test]
fn a_combo_without_the_token_stays_whole_and_a_half_marked_one_is_refused() {
    let mut scene = face(&["smile_X", "jaw", "jaw_smile_X"]);
    add_falloff(&mut scene, "middle", 0, &Falloff::Planar { from: -1.0, to: 1.0, handles: [0.33, 0.66] })
        .unwrap();
    rename(&mut scene, Kind::Shape, "jaw_smile_X", "laugh").unwrap();
    let before = scene.clone();
    assert!(split(&mut scene).unwrap_err().cause.contains("\"laugh\"") && scene == before);
    rename(&mut scene, Kind::Combo, "jaw_smile_X", "laugh").unwrap();
    split(&mut scene).unwrap();
    assert_eq!(scene.simplex.as_ref().unwrap().combos[0].targets.len(), 3);
    assert_points(&sculpt_of(&scene, "laugh"), &sculpt_of(&before, "laugh"), 1e-5, "laugh");
}

#[test]
fn the_mirrored_side_has_the_mirrored_sculpts() {
    let mut scene = face(&["smile_L", "smile_L_50", "jaw", "jaw_smile_L"]);
    let opposites: Vec<_> = (0..40).map(|vertex| vertex ^ 1).collect();
    let reflected = |points: &Points| {
        Vec::from_iter(opposites.iter().map(|&vertex| points[vertex as usize]).map(|[x, y, z]| [-x, y, z]))
    };
    let mesh = &mut scene.meshes[0];
    let mirrored = reflected(&mesh.points);
    (0..40).step_by(2).for_each(|vertex| mesh.points[vertex] = mirrored[vertex]);
    mesh.shapes.retain(|shape| shape.name != "jaw");
    for _ in 0..2 {
        assert_eq!(
            mirror(&mut scene, 0, Side::Left, &opposites).unwrap().shapes,
            ["smile_R_50", "smile_R", "jaw_smile_R"]
        );
        assert_eq!(shape_names(&scene).len(), 7);
    }
    for name in ["smile_L", "smile_L_50", "jaw_smile_L"] {
        assert_points(
            &sculpt_of(&scene, &name.replace('L', "R")),
            &reflected(&sculpt_of(&scene, name)),
            1e-5,
            name,
        );
    }
}

#[test]
fn a_mirror_names_what_it_overwrites_and_keeps_the_combos_that_it_does_not_write() {
    let mut scene = face(&["smile_L", "smile_R", "frown_L", "jaw", "smile_L_smile_R", "jaw_smile_R"]);
    let kept =
        ["smile_L", "smile_L_smile_R", "jaw_smile_R"].map(|name| (name.to_owned(), sculpt_of(&scene, name)));
    let former = sculpt_of(&scene, "smile_R");
    let done = mirror(&mut scene, 0, Side::Left, &Vec::from_iter((0..40).map(|vertex| vertex ^ 1))).unwrap();
    assert_eq!(
        (done.shapes, done.overwritten),
        (vec!["frown_R".into(), "smile_R".into()], vec!["smile_R".into()])
    );
    assert_ne!(sculpt_of(&scene, "smile_R"), former);
    super::assert_sculpts(&scene, &kept);
}
