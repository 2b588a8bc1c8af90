use myoform_formats::{Disk, load, write_myo};
use myoform_tests::data::{assert_points, external, parse};
use myoform_tests::generate;
use serde_json::json;

use crate::myoform;

#[test]
fn drivers_are_added_listed_evaluated_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let [rig, text, copy] = ["rig.myo", "drivers.json", "copy.myo"].map(|name| folder.path().join(name));
    let take = "tests/data/quirks/mixed_channel_counts.bvh";
    let add = "open --translate tip=1,0,0 --scale tip=2,1,1 --feed crease=0.5 --new-slider";
    myoform(&format!("drivers add {take} {add} -o"), &[&rig]).succeeded();
    assert_eq!(myoform("drivers list", &[&rig]).out, format!("add {add}\n"));
    assert_eq!(myoform("info --json", &[&rig]).json()[0]["drivers"]["outputs"], json!(["crease"]));

    std::fs::write(&text, myoform("drivers list --json", &[&rig]).out).unwrap();
    myoform(&format!("compile {take}"), &[&text, &"-o", &copy]).succeeded();
    let report = myoform("eval --json --set open=0.5", &[&copy]).json();
    assert_eq!(
        (&report["outputs"], &report["joints"][2]["position"]),
        (&json!({ "crease": 0.25 }), &json!([0.5, 5.0, 0.0]))
    );

    myoform("drivers add --feed a=1", &[&rig, &"opne"]).failed(1, &["\"opne\"", "no slider"]);
    myoform("drivers add", &[&rig, &"open"]).failed(2, &["--feed"]);
    myoform("drivers twist", &[&rig]).failed(1, &["name the helper"]);
    myoform("drivers remove --joint tip", &[&rig, &"open"]).succeeded();
    assert_eq!(myoform("drivers list", &[&rig]).out, "add open --feed crease=0.5 --new-slider\n");
    myoform("drivers remove", &[&rig, &"open"]).succeeded();
    myoform("drivers remove", &[&rig, &"open"]).failed(1, &["no such driver"]);
    assert!(load(&rig, &Disk).unwrap().content.drivers.is_empty());
}

#[test]
fn a_pose_drives_an_output_and_a_helper_takes_a_twist() {
    let folder = tempfile::tempdir().unwrap();
    let rig = folder.path().join("rig.myo");
    let scene = generate::character(12, 8, myoform_core::skin::Method::Linear);
    write_myo(&mut std::fs::File::create(&rig).unwrap(), &scene).unwrap();
    myoform("drivers pose --rotate joint2=10,20,30 --by swing", &[&rig, &"bent"]).succeeded();
    myoform("drivers add --feed fold=1", &[&rig, &"bent"]).succeeded();
    myoform("drivers twist --source joint1 --share -0.5", &[&rig, &"joint11"]).succeeded();
    let lines = "twist joint11 --source joint1 --share -0.500\npose bent --rotate joint2=10,20,30 --by swing\nadd bent --feed fold=1\n";
    assert_eq!(myoform("drivers list", &[&rig]).out, lines);
    let report = myoform("eval --json --rotate joint2=10,20,30", &[&rig]).json();
    assert!((report["outputs"]["fold"].as_f64().unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn a_sculpt_of_what_eval_wrote_is_hit_listed_mirrored_and_removed() {
    let Some(figure) = external("data/fbx/maya_kenney_character_7700_binary.fbx") else { return };
    let folder = tempfile::tempdir().unwrap();
    let [rig, sculpt] = ["rig.myo", "armUp_L.obj"].map(|name| folder.path().join(name));
    myoform("compile --skin dqs", &[&figure, &"-o", &rig]).succeeded();
    myoform("eval --rotate LeftArm=0,0,60", &[&rig, &"-o", &sculpt]).succeeded();
    let text = std::fs::read_to_string(&sculpt).unwrap();
    let first = text.lines().find(|line| line.starts_with("v ")).unwrap();
    let [x, y, z] = load(&sculpt, &Disk).unwrap().content.meshes[0].points[0];
    std::fs::write(&sculpt, text.replacen(first, &format!("v {x} {} {z}", y + 0.125), 1)).unwrap();

    myoform("corrective add", &[&rig, &sculpt]).failed(2, &["--rotate"]);
    myoform("corrective add --rotate LeftArm=0,0,0.1", &[&rig, &sculpt]).failed(1, &["the rest"]);
    let added = myoform("corrective add --rotate LeftArm=0,0,60", &[&rig, &sculpt]).succeeded();
    assert_eq!(added.out, "armUp_L: 1 vertices move, by up to 0.1250\n");
    myoform("compile --skin lbs", &[&rig, &"-o", &rig]).succeeded();
    let found: Vec<[f64; 3]> =
        parse(&myoform("eval --json --rotate LeftArm=0,0,60", &[&rig]).json()["meshes"][0]["positions"]);
    let expected = load(&sculpt, &Disk).unwrap().content.meshes.remove(0).points;
    assert_points(&found[..expected.len()], &expected, 2e-3, "the sculpt");

    assert_eq!(myoform("corrective mirror", &[&rig, &"armUp_L"]).succeeded().out, "armUp_R\n");
    myoform("corrective remove", &[&rig, &"armUp_L"]).succeeded();
    let listed = myoform("corrective list --json", &[&rig]).json();
    assert!(listed.as_array().unwrap().len() == 1 && listed[0]["rotate"]["RightArm"].is_array());
}
