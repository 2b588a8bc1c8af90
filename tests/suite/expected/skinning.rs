//! The deformers against Maya's and Blender's own results, on every instruction set.

use myoform_core::math::Affine;
use myoform_core::shapes::{Blendshapes, Shape, Target};
use myoform_core::skin::{Convention, Influence, Method, Options, Skinner, Weights};
use myoform_kernels::Buffer;
use myoform_tests::backends;
use myoform_tests::data::{assert_points, entries, external, json, parse, repository};
use serde_json::Value;

/// Single precision's share of the largest coordinate, beside the six decimals that results are given to.
fn tolerance(points: &[[f64; 3]]) -> f64 {
    2e-6 * points.as_flattened().iter().fold(1.0_f64, |largest, number| largest.max(number.abs()))
}

fn check_skin(case: &Value, options: Options, expected: &Value) {
    let rows: Vec<[f64; 12]> = parse(&case["skin_matrices_3x4_row_major"]);
    let matrices: Vec<_> =
        rows.iter().map(|flat| Affine::from_rows(flat.as_chunks().0.try_into().unwrap())).collect();
    let pairs: Vec<Vec<f32>> = parse(&case["weights_joint_weight_pairs"]);
    let influence = |pair: &[f32]| Influence { joint: pair[0] as u32, weight: pair[1] };
    let mut weights: Weights = pairs.iter().map(|vertex| vertex.chunks(2).map(influence)).collect();
    weights.dqs_shares = parse::<Option<_>>(&case["dq_blend"]).unwrap_or_default();
    let skinner = Skinner::new(&weights, matrices.len()).unwrap();
    let expected: Vec<[f64; 3]> = parse(expected);
    for backend in backends() {
        let mut points: Vec<[f32; 3]> = parse(&case["rest_positions"]);
        let vertices = Buffer::in_place(&mut points).into();
        skinner.deform(&matrices, options, vertices, &mut skinner.scratch(), &backend).unwrap();
        let what = format!("{} on {}", case["source"], backend.instruction_set());
        assert_points(&points, &expected, tolerance(&expected), &what);
    }
}

#[test]
fn skinning_matches_maya() {
    let Some(folder) = external("data/fbx/flat") else { return };
    let cases: Vec<_> =
        entries(&folder).into_iter().map(json).filter(|case| case["method"].is_string()).collect();
    assert_eq!(cases.len(), 6);
    for case in cases {
        let method = match case["method"].as_str().unwrap() {
            "Linear" => Method::Linear,
            "DualQuaternion" => Method::DualQuaternion,
            _ => Method::Blended,
        };
        check_skin(&case, Options { method, ..Options::default() }, &case["maya_positions"]);
    }
}

#[test]
fn preserve_volume_matches_blender() {
    let case = json(repository("tests/data/blender_skin.json"));
    let options = Options { method: Method::DualQuaternion, convention: Convention::Blender, envelope: 1.0 };
    check_skin(&case, options, &case["positions"]);
}

#[test]
fn in_betweens_match_maya() {
    let Some(path) = external("data/fbx/flat/maya_blend_inbetween.json") else { return };
    let file = json(path);
    let list = |value: &Value| value.as_array().unwrap().clone();
    let target = |target: Value| Target {
        at_weight: parse(&target["full_weight"]),
        vertices: parse(&target["indices"]),
        point_deltas: parse(&target["deltas"]),
        normal_deltas: Vec::new(),
    };
    let shape = |channel: Value| Shape {
        targets: list(&channel["targets"]).into_iter().map(target).collect(),
        ..Shape::default()
    };
    let rest: Vec<[f32; 3]> = parse(&file["rest_positions"]);
    let shapes: Vec<_> = list(&file["channels"]).into_iter().map(shape).collect();
    let shapes = Blendshapes::new(&shapes, rest.len()).unwrap();
    let to_world =
        Affine::from_rows(parse::<[f64; 12]>(&file["mesh_to_world_3x4"]).as_chunks().0.try_into().unwrap());
    for (case, backend) in
        list(&file["cases"]).iter().flat_map(|case| backends().map(move |backend| (case, backend)))
    {
        let (weights, expected): (Vec<f64>, Vec<_>) =
            (parse(&case["weights"]), parse(&case["maya_positions"]));
        let mut points = rest.clone();
        shapes
            .deform(&weights, Buffer::in_place(&mut points).into(), &mut shapes.scratch(), &backend)
            .unwrap();
        let placed: Vec<[f64; 3]> =
            points.iter().map(|point| to_world.apply(&point.map(f64::from).into()).into()).collect();
        assert_points(&placed, &expected, tolerance(&expected), &format!("frame {}", case["frame"]));
    }
}
