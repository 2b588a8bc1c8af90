//! Tiny files that each isolate one mistake of other readers. Their values are model-labelled, from the
//! formats' rules.

use myoform_core::skin::Method;
use myoform_tests::data::{assert_points, json, parse, repository};

use super::Character;

const TOLERANCE: f64 = 1e-5;

#[test]
fn each_quirk_gives_the_right_value() {
    let folder = repository("tests/data/quirks");
    for (file, expected) in json(folder.join("expected.json")).as_object().unwrap() {
        let mut character = Character::load(&folder.join(file));
        let warnings = usize::from(file == "more_rows_than_declared.bvh");
        assert_eq!(character.warnings.len(), warnings, "{:?}", character.warnings);
        if let Some(joints) = expected["joint_positions"].as_object() {
            assert_eq!(character.joint_names(), joints.keys().collect::<Vec<_>>());
            let positions: Vec<[f64; 3]> = joints.values().map(parse).collect();
            assert_points(&character.at_frame(parse(&expected["frame"])).joints, &positions, TOLERANCE, file);
            continue;
        }
        let pose = character.pose(0, parse(&expected["time"]));
        let first_vertices = |character: &Character| -> Vec<_> {
            character.evaluate(&pose).meshes.iter().map(|mesh| mesh.points[0]).collect()
        };
        let linear: Vec<[f64; 3]> = parse(&expected["vertex_0_of_each_mesh_node"]);
        assert_points(&first_vertices(&character), &linear, TOLERANCE, file);
        if let Some(dual) = parse::<Option<[f64; 3]>>(&expected["dqs_vertex_0"]) {
            character.skin_with(Method::DualQuaternion);
            assert_points(&first_vertices(&character), &[dual], TOLERANCE, file);
        }
    }
}
