use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use myoform_core::math::{Affine, Mat3, Vec3};
use myoform_core::scene::Scene;
use myoform_core::simplex::Solver;
use myoform_tests::exercise::folder;
use myoform_tools::join::attach;
use serde_json::json;

use super::{assert_refused, exported, head, scene};

const FACE: &str = include_str!("../../data/formats/simplex.json");
const TEETH: &str = r#"{
  "encodingVersion": 3,
  "groups": [{"name": "Mixes", "type": "Combo"}, {"name": "Mouth", "type": "Slider"}],
  "falloffs": [{"name": "up", "type": "planar", "axis": "Z", "minVal": -1.0, "maxVal": 3.0}],
  "shapes": [{"name": "Rest_Teeth"}, {"name": "tongue"}, {"name": "jaw"}, {"name": "half"}, {"name": "lick"},
    {"name": "flick"}],
  "progressions": [
    {"name": "tongue", "pairs": [[0, 0.0], [1, 1.0]], "falloffs": [0]},
    {"name": "lick", "pairs": [[0, 0.0], [4, 1.0]]},
    {"name": "jaw", "pairs": [[2, 1.0], [3, 0.5], [0, 0.0]], "interp": "spline"},
    {"name": "flick", "pairs": [[0, 0.0], [5, 1.0]]}
  ],
  "sliders": [{"name": "tongue", "prog": 0, "group": 1}, {"name": "jaw", "prog": 2}],
  "combos": [{"name": "lick", "prog": 1, "pairs": [[0, -1.0], [1, 1.0]], "group": 0}],
  "traversals": [{"name": "flick", "prog": 3, "start": [[1, 1.0]], "end": [[0, 1.0], [1, 1.0]]}],
  "solveMode": "soft"
}"#;

fn rig(text: &str) -> Scene {
    myoform_formats::load(Path::new("a.json"), &folder("a.json", text)).unwrap().content
}

/// The weight of each shape but the rest shape.
fn solve(scene: &Scene, values: &BTreeMap<&str, f64>) -> BTreeMap<String, f64> {
    let definition = scene.simplex.as_ref().unwrap();
    let solver = Solver::new(definition).unwrap();
    let sliders: Vec<_> = definition.sliders.iter().map(|slider| values[&*slider.name]).collect();
    let mut weights = vec![0.0; solver.shape_count()];
    solver.solve(&sliders, &mut weights, &mut solver.scratch()).unwrap();
    definition.shapes.iter().map(|shape| shape.name.clone()).zip(weights).skip(1).collect()
}

#[test]
fn merged_definitions_give_each_shape_the_weight_that_it_had() {
    let (face, teeth, rng) = (rig(FACE), rig(TEETH), &mut Rng::with_seed(1));
    let mut merged = Scene::default();
    for part in [&face, &face, &teeth, &face, &teeth] {
        attach(&mut merged, part).unwrap();
    }
    for _ in 0..200 {
        let values = ["jaw", "smile", "tongue"].map(|name| (name, rng.f64() * 2.0 - 1.0)).into();
        let mut expected = solve(&face, &values);
        expected.extend(solve(&teeth, &values));
        assert_eq!(solve(&merged, &values), expected);
    }
    let merged = merged.simplex.unwrap();
    assert_eq!((merged.sliders.len(), merged.progressions.len()), (3, 8));
    assert_eq!(merged.editor["groups"][0]["name"], "Mouth");
    assert_eq!([&merged.sliders[2].editor["group"], &merged.combos[2].controller.editor["group"]], [0, 1]);
}

#[test]
fn a_conflict_is_named() {
    for (old, new, words) in [
        ("[2, 0.5]", "[2, 0.4]", ["slider \"jaw\"", "its shapes or their positions"]),
        ("\"spline\"", "\"linear\"", ["slider \"jaw\"", "interpolation"]),
        ("true", "false", ["slider \"jaw\"", "enabled"]),
        ("mulAvgAll", "allMul", ["combo \"both\"", "solve type"]),
        ("[0, 0.25]", "[0, 0.3]", ["combo \"inside\"", "sliders or their values"]),
        ("\"along\", \"prog\"", "\"across\", \"prog\"", ["shape \"along\"", "traversal \"across\""]),
        ("inside", "within", ["combo \"within\"", "floaters"]),
        ("\"frown\"", "\"half\"", ["shape \"half\"", "two have this name"]),
        ("\"solveMode\"", "\"normalizeTraversals\": true, \"solveMode\"", ["normalizeTraversals", "differ"]),
    ] {
        assert_refused(&rig(FACE), &rig(&FACE.replace(old, new)), &words);
    }
    assert_refused(&rig(&FACE.replace("mulAvgAll", "min")), &rig(TEETH), &["solveMode"]);
}

#[test]
fn a_planar_falloff_follows_the_face() {
    let linear = Mat3::new(2.0, 0.0, 0.0, 0.0, 0.0, -2.0, 0.0, 2.0, 0.0);
    let mut character =
        scene([exported(&head(), &Affine { linear, translation: Vec3::y() }, |_| 0).remove(0).0]);
    attach(&mut character, &Scene { meshes: vec![head()], ..rig(TEETH) }).unwrap();
    let falloff = &character.simplex.unwrap().editor["falloffs"][0];
    assert_eq!(falloff["axis"], json!("Y"));
    for (key, expected) in [("minVal", 3.0), ("maxVal", -5.0)] {
        assert!((falloff[key].as_f64().unwrap() - expected).abs() < 1e-4, "{falloff}");
    }
}
