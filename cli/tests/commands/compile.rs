use myoform_core::clip::{Channel, Target};
use myoform_core::play::{Animation, Options, Player};
use myoform_tests::data::{assert_points, external, json, parse, repository};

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
    myoform(&format!("compile {RIG} -o rig.obj"), &[]).failed(2, &[".myo"]);
}

#[test]
fn a_glb_carries_the_same_rig_as_a_rig_file() {
    let folder = tempfile::tempdir().unwrap();
    let [myo, glb, back] = ["a.myo", "a.glb", "back.myo"].map(|name| folder.path().join(name));
    for output in [&myo, &glb] {
        myoform("compile tests/data/formats/arm.fbx --skin dqs --mush 3 -o", &[output]).succeeded();
    }
    assert_eq!(myoform("compile -o", &[&back, &glb]).succeeded().err.matches("warning").count(), 0);
    assert!(std::fs::read(myo).unwrap() == std::fs::read(back).unwrap());
}

#[test]
fn a_level_leaves_out_its_meshes() {
    let meshes = myoform(&format!("eval {RIG} --json --level far"), &[]).json()["meshes"].clone();
    let counts: Vec<_> =
        meshes.as_array().unwrap().iter().map(|mesh| mesh["positions"].as_array().unwrap().len()).collect();
    assert_eq!(counts, [5, 0, 5, 0, 0]);
}

#[test]
fn a_face_joins_its_character_and_the_fit_is_reported() {
    let expected = &json(repository("tests/data/formats/smpx_expected.json"))["unsplit"];
    let samples: Vec<Vec<[f64; 3]>> = parse(&expected["points"]);
    let exported = |sample: usize| -> Vec<_> {
        samples[sample].iter().rev().map(|&[x, y, z]| [x, -z, y].map(|x| x * 100.0)).collect()
    };
    let mut obj: String = exported(0).iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")).collect();
    for quad in parse::<Vec<i32>>(&expected["faceIndices"]).chunks(4) {
        obj += &format!("f {} {} {} {}\n", !quad[3], !quad[2], !quad[1], !quad[0]);
    }
    let folder = tempfile::tempdir().unwrap();
    let [head, rig] = ["head.obj", "head.myo"].map(|name| folder.path().join(name));
    std::fs::write(&head, obj).unwrap();

    let compile = "compile tests/data/formats/unsplit.smpx -o";
    let report = myoform(compile, &[&rig, &head]).succeeded().out;
    let fit =
        "unsplit.smpx: mesh 0 \"head\": 27 of 27 vertices, scale 100, axes (x, -z, y), offset (0, 0, 0)";
    assert!(report.contains(fit), "{report}");
    let open = myoform("eval --json --set jawOpen=1", &[&rig]).json();
    assert_points(&parse::<Vec<[f64; 3]>>(&open["meshes"][0]["positions"]), &exported(3), 1e-4, "jawOpen");
    myoform(compile, &[&rig, &"tests/data/formats/arm.fbx"]).failed(1, &["unsplit.smpx", "same rest shape"]);
}

#[test]
fn clips_alone_make_a_file_that_binds_to_the_rig_and_never_replace_it() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, clips] = ["whole.myo", "clips.myo"].map(|name| folder.path().join(name));
    let mut scene = myoform_tests::generate::character(20, 100, Default::default());
    let keys = scene.clips[0].channels[0].clone();
    scene.clips[0].channels.push(Channel { target: Target::Slider(1), values: vec![0.0, 1.0, 0.5], ..keys });
    myoform_formats::write_myo(&mut std::fs::File::create(&whole).unwrap(), &scene).unwrap();
    myoform("compile --clips-only -o", &[&clips, &whole]).succeeded();
    myoform("compile --clips-only -o", &[&whole, &whole]).failed(1, &["one of the inputs"]);
    myoform("compile --clips-only examples/arkit52.json -o", &[&clips]).failed(1, &["no clips"]);
    let [whole, clips] =
        [whole, clips].map(|path| myoform_formats::load(&path, &myoform_formats::Disk).unwrap().content);
    myoform_core::rig::Rig::check(&clips).unwrap();
    assert!(clips.meshes.iter().all(|mesh| mesh.points.is_empty()));
    let player = Player::new(&whole).unwrap();
    let [own, shared] =
        [&whole, &clips].map(|source| Animation::new(&player, source, 0, &Options::default()).unwrap());
    assert_eq!((own.key_count(), own.bytes(), own.warnings()), (shared.key_count(), shared.bytes(), &[][..]));
    assert!(shared.warnings().is_empty());
}
