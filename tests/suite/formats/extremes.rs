//! Files at and beyond the limits load or are refused, in bounded memory and on an ordinary stack.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use allocation_counter::measure;
use myoform_core::simplex::Solver;
use myoform_formats::{Files, Loaded, Result, limits, load};
use myoform_tests::exercise::evaluate;
use serde_json::{Value, json};

use super::{assert_refused, course, edited, read, read_course, warned};

const DEPTH: usize = 100_000;

#[track_caller]
fn within_megabytes(megabytes: u64, run: impl FnOnce()) {
    let bytes = measure(run).bytes_max;
    assert!(bytes < megabytes * 1_000_000, "{bytes} bytes");
}

#[track_caller]
fn assert_chain(load: impl FnOnce() -> Result<Loaded<myoform_core::scene::Scene>>) {
    within_megabytes(500, || {
        let scene = load().unwrap().content;
        assert_eq!(std::iter::successors(Some(DEPTH - 1), |&node| scene.nodes[node].parent).count(), DEPTH);
        evaluate(&scene).unwrap();
    });
}

fn bvh_chain(depth: usize) -> String {
    let joints = "JOINT j {\nOFFSET 0 1 0\nCHANNELS 1 Xrotation\n".repeat(depth);
    format!(
        "HIERARCHY\n{joints}{}MOTION\nFrames: 1\nFrame Time: 1\n{}",
        "}\n".repeat(depth),
        "1 ".repeat(depth)
    )
}

fn gltf(nodes: impl IntoIterator<Item = Value>) -> String {
    json!({ "asset": { "version": "2.0" }, "nodes": Value::from_iter(nodes) }).to_string()
}

/// Each link is a node and its parent, of which 0 is the root.
fn fbx(links: impl Iterator<Item = (usize, usize)> + Clone) -> String {
    let models: String =
        links.clone().map(|(node, _)| format!("Model: {node}, \"Model::j\", \"Null\" {{}}\n")).collect();
    let connections: String = links.map(|(node, parent)| format!("C: \"OO\",{node},{parent}\n")).collect();
    format!("; FBX 7.5.0 project file\nObjects: {{\n{models}}}\nConnections: {{\n{connections}}}\n")
}

#[test]
fn a_bvh_nested_100_000_deep_loads() {
    assert_chain(|| read("a.bvh", bvh_chain(DEPTH)));
}

#[test]
fn a_gltf_nested_100_000_deep_loads() {
    let text = gltf((1..DEPTH).map(|child| json!({ "children": [child] })).chain([json!({})]));
    assert_chain(|| read("a.gltf", text));
}

#[test]
fn an_fbx_nested_100_000_deep_loads() {
    assert_chain(|| read("a.fbx", fbx((1..=DEPTH).map(|node| (node, node - 1)))));
}

#[test]
fn a_skin_config_nested_100_000_deep_has_too_many_joints_for_a_skin() {
    let files = course(&[
        ("hierarchy.txt", &format!("-1:{}", DEPTH - 2)),
        ("rest.txt", &"0.1 ".repeat(9 * DEPTH)),
        ("weights.txt", &edited("course/weights.txt", &[("6 3", &format!("6 {DEPTH}"))])),
    ]);
    within_megabytes(500, || {
        let refusal = evaluate(&read_course(&files).unwrap().content).unwrap_err();
        assert_eq!(refusal.cause, "100000 joints; the limit is 65535");
    });
}

#[test]
fn json_and_fbx_syntax_nested_100_000_deep_are_refused() {
    assert_refused(read("a.json", "[".repeat(DEPTH) + &"]".repeat(DEPTH)), &["line 1", "nest 128 deep"]);
    let text = format!("; FBX 7.5.0 project file\nObjects: {{\n{}", "A: {\n".repeat(DEPTH));
    assert_refused(read("a.fbx", text), &["a.fbx: near line"]);
}

#[test]
fn a_cycle_of_parents_is_refused() {
    assert_refused(
        read("a.gltf", gltf([1, 2, 0].map(|child| json!({ "children": [child] })))),
        &["a.gltf: node", "ancestor"],
    );
    assert_refused(
        read_course(&course(&[("hierarchy.txt", "-1 2 1")])),
        &["hierarchy.txt: node", "ancestor"],
    );
    assert_refused(read("a.fbx", fbx([(1, 2), (2, 3), (3, 1)].into_iter())), &["a.fbx", "Cyclic"]);
}

#[test]
fn four_billion_declared_frames_reserve_nothing() {
    let text = edited("arm.bvh", &[("Frames: 3", "Frames: 4000000000")]);
    within_megabytes(1, || assert_eq!(warned(read("a.bvh", text), "4000000000").clips[0].frame_count(), 3));
}

#[test]
fn a_floater_of_60_dimensions_solves() {
    let pose: Vec<_> = (1..=60).map(|slider| f64::from(slider) / 61.0).collect();
    let definition = json!({
        "encodingVersion": 3,
        "shapes": [{ "name": "rest" }, { "name": "floater" }],
        "progressions": [{ "name": "", "pairs": [[0, 0], [0, 1]] }, { "name": "", "pairs": [[0, 0], [1, 1]] }],
        "sliders": Value::from_iter((0..60).map(|slider| json!({ "name": slider.to_string(), "prog": 0 }))),
        "combos": [{ "name": "floater", "prog": 1, "pairs": pose.iter().enumerate().collect::<Vec<_>>() }],
    });
    within_megabytes(1, || {
        let solver =
            Solver::new(&read("a.json", definition.to_string()).unwrap().content.simplex.unwrap()).unwrap();
        let mut weights = [0.0; 2];
        solver.solve(&pose, &mut weights, &mut solver.scratch()).unwrap();
        assert!((weights[1] - 1.0).abs() < 1e-9, "{weights:?}");
    });
}

#[test]
fn counts_beyond_the_limits_are_refused() {
    assert_refused(read("a.bvh", bvh_chain(limits::NODES + 1)), &["line 750002", "more than 250000 joints"]);
    within_megabytes(1, || {
        assert_refused(
            read_course(&course(&[("hierarchy.txt", "-1:4000000000")])),
            &["more than 250000 joints"],
        );
        assert_refused(read_course(&course(&[("weights.txt", "4000000000 3")])), &["the mesh has 6"]);
    });
    assert_refused(read("a.json", format!("[{}]", "0,".repeat(limits::JSON_VALUES))), &["JSON values"]);
}

#[test]
fn a_file_beyond_the_limit_is_refused_unread() {
    struct Endless;
    impl Files for Endless {
        fn open(&self, _: &Path) -> io::Result<(Box<dyn Read + '_>, u64)> {
            Ok((Box::new(io::repeat(b' ')), limits::FILE_BYTES as u64 + 1))
        }

        fn list(&self, _: &Path) -> Vec<OsString> {
            Vec::new()
        }
    }
    within_megabytes(1, || assert_refused(load(Path::new("a.bvh"), &Endless), &["a.bvh", "bytes", "limit"]));
}
