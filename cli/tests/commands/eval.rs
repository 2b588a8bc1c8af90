use myoform_formats::{Disk, load};
use myoform_tests::data::{assert_points, external, parse};
use serde_json::Value;

use crate::myoform;

const TAKE: &str = "eval tests/data/quirks/mixed_channel_counts.bvh";
const HUMAN: &str = "data/gltf/makehuman_arkit52.glb";

fn positions(list: &Value) -> Vec<[f64; 3]> {
    list.as_array().unwrap().iter().map(|joint| parse(&joint["position"])).collect()
}

fn vertices(report: &Value) -> Vec<[f64; 3]> {
    parse(&report["meshes"][0]["positions"])
}

#[test]
fn a_frame_and_its_time_give_the_same_joints() {
    for when in ["--frame 1", "--time 0.04", "--clip 0 --frame 1", "--clip mixed_channel_counts --frame 1"] {
        let report = myoform(&format!("{TAKE} --json {when}"), &[]).json();
        let expected = [[1.0, 0.0, 0.0], [-4.0, 0.0, 0.0], [-4.0, 0.0, 3.0]];
        assert_points(&positions(&report["joints"]), &expected, 1e-6, when);
        assert_points(&positions(&report["end_sites"]), &[[-4.0, 0.0, 4.0]], 1e-6, when);
    }
    let stored = myoform(&format!("{TAKE} --json"), &[]).json();
    assert_eq!(positions(&stored["joints"]), [[0.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 5.0, 0.0]]);
}

#[test]
fn every_ik_method_reaches_a_goal() {
    for method in ["tikhonov", "pinv", "kernel", "constrained", "two-bone"] {
        let report = myoform(&format!("{TAKE} --json --goal tip=2,3,1 --ik {method}"), &[]).json();
        assert_points(&positions(&report["joints"])[2..], &[[2.0, 3.0, 1.0]], 1e-3, method);
    }
}

#[test]
fn bad_input_exits_with_1_and_bad_usage_with_2() {
    for (options, code, phrase) in [
        ("--json --frame 2", 1, "no frame 2"),
        ("--json --goal tpi=0,0,0", 1, "\"tpi\""),
        ("--json --set smile=1", 1, "\"smile\""),
        ("--json --clip walk --frame 0", 1, "\"walk\""),
        ("-o unwritten.obj", 1, "no mesh"),
        ("--frame 0", 2, "--json"),
        ("--json --frame 0 --time 0", 2, "cannot be used with"),
        ("--json --goal tip=1,2", 2, "three numbers"),
        ("--json --set smile=nan", 2, "finite"),
        ("-o out.fbx", 2, ".obj"),
    ] {
        myoform(&format!("{TAKE} {options}"), &[]).failed(code, &[phrase]);
    }
}

#[test]
fn the_example_definition_drives_the_arkit_shapes() {
    let Some(human) = external(HUMAN) else { return };
    let sliders = "--set jaw=0.5 --set seal=1 --set smileLeft=-0.25 --set purse=0.5";
    let shapes = "--set jawOpen=0.5 --set mouthClose=0.5 --set mouthFrownLeft=0.25 --set mouthFunnel=1";
    let driven = myoform(&format!("eval --json --simplex examples/arkit52.json {sliders}"), &[&human]);
    assert_eq!(driven.err, "");
    let direct = myoform(&format!("eval --json {shapes}"), &[&human]).json();
    assert_points(&vertices(&driven.json()), &vertices(&direct), 1e-6, "vertices");
    assert_ne!(vertices(&direct), vertices(&myoform("eval --json", &[&human]).json()));
}

#[test]
fn the_obj_holds_what_the_json_does() {
    let Some(human) = external(HUMAN) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("posed.obj");
    let pose = "eval --simplex examples/arkit52.json --set jaw=0.5 --goal LeftHand=0.3,1.6,0.25 --skin dqs";
    let report = myoform(&format!("{pose} --json"), &[&human]).json();
    assert_points(&positions(&report["joints"])[12..13], &[[0.3, 1.6, 0.25]], 1e-3, "the hand");
    myoform(pose, &[&human, &"-o", &path]).succeeded();
    let written = load(&path, &Disk).unwrap().content;
    assert_points(&written.meshes[0].points, &vertices(&report), 1e-6, "vertices");
}
