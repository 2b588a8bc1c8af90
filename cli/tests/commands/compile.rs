use myoform_tests::data::external;

use crate::myoform;

const RIG: &str = "tests/data/rigs/format-1.myo";

#[test]
fn a_compiled_rig_evaluates_as_its_sources_do() {
    let Some(human) = external("data/gltf/makehuman_arkit52.glb") else { return };
    let folder = tempfile::tempdir().unwrap();
    let [setup, rig] = ["ik.json", "human.myo"].map(|name| folder.path().join(name));
    myoform("ik setup -o", &[&setup, &human]).succeeded();
    myoform("compile examples/arkit52.json --skin dqs -o", &[&rig, &setup, &human]).succeeded();
    let pose = "eval --json --frame 9 --set jaw=0.5 --goal LeftHand=-0.1,1.3,0.2";
    let sources =
        myoform(&format!("{pose} --simplex examples/arkit52.json --skin dqs --ik-setup"), &[&setup, &human]);
    assert!(myoform(pose, &[&rig]).json() == sources.json());
}

#[test]
fn sliders_alone_make_a_rig() {
    let folder = tempfile::tempdir().unwrap();
    let rig = folder.path().join("face.myo");
    myoform("compile examples/arkit52.json --mode exact -o", &[&rig]).succeeded();
    assert_eq!(myoform("info --json", &[&rig]).json()[0]["simplex"]["mode"], "exact");
}

#[test]
fn a_refusal_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let rig = folder.path().join("old.myo");
    std::fs::write(&rig, "old").unwrap();
    for (files, phrase) in [
        ("examples/arkit52.json tests/data/simplex/rig.json", "one simplex definition"),
        (&format!("{RIG} {RIG}"), "one character"),
        (&format!("{RIG} absent.json"), "absent.json"),
    ] {
        myoform(&format!("compile {files} -o"), &[&rig]).failed(1, &[phrase]);
    }
    assert_eq!(std::fs::read(rig).unwrap(), b"old");
    myoform(&format!("compile {RIG} -o rig.glb"), &[]).failed(2, &[".myo"]);
}

#[test]
fn a_level_leaves_out_its_meshes() {
    let meshes = myoform(&format!("eval {RIG} --json --level far"), &[]).json()["meshes"].clone();
    let counts: Vec<_> =
        meshes.as_array().unwrap().iter().map(|mesh| mesh["positions"].as_array().unwrap().len()).collect();
    assert_eq!(counts, [5, 0, 5, 0, 0]);
}
