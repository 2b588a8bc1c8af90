use std::path::{Path, PathBuf};

use myoform_tests::data::{external, parse};
use serde_json::json;

use crate::myoform;

/// A strip of triangles, lifted by `height` on its +x half.
fn write_sculpt(path: &Path, height: f64, vertex_count: usize) {
    let vertex = |index: usize| {
        format!("v {} {} {}\n", index as f64 - 15.5, index % 2, if index >= 16 { height } else { 0.0 })
    };
    let faces = (1..vertex_count - 1).map(|first| format!("f {first} {} {}\n", first + 1, first + 2));
    std::fs::write(path, (0..vertex_count).map(vertex).chain(faces).collect::<String>()).unwrap();
}

fn sculpts(folder: &Path) -> [PathBuf; 2] {
    let sculpts = folder.join("my sculpts");
    std::fs::create_dir(&sculpts).unwrap();
    for (name, height) in [("Rest.OBJ", 0.0), ("jaw.obj", 1.0), ("smile.obj", 2.0), ("jaw_smile.obj", 7.0)] {
        write_sculpt(&sculpts.join(name), height, 32);
    }
    std::fs::write(sculpts.join("._jaw.obj"), [0, 5, 22, 7]).unwrap();
    [sculpts, folder.join("face.myo")]
}

fn height(rig: &Path, sliders: &str) -> f64 {
    parse(&myoform(&format!("eval --json {sliders}"), &[&rig]).json()["meshes"][0]["positions"][31][2])
}

#[test]
fn a_folder_is_built_and_one_sculpt_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let [sculpts, rig] = sculpts(folder.path());
    assert!(
        myoform("simplex build -o", &[&rig, &sculpts])
            .succeeded()
            .out
            .contains("combo   jaw_smile: jaw=1, smile=1")
    );
    write_sculpt(&sculpts.join("jaw.obj"), 4.0, 32);
    myoform("simplex sculpt", &[&rig, &sculpts.join("jaw.obj")]).succeeded();
    myoform("simplex mode", &[&rig, &"soft"]).succeeded();
    assert_eq!(["--set jaw=1", "--set jaw=1 --set smile=1"].map(|sliders| height(&rig, sliders)), [4.0, 7.0]);
    let parts = myoform("simplex explain --json --shape jaw", &[&rig]).json();
    assert_eq!(
        parts,
        json!([{"shape": "jaw", "weight": 1.0, "kind": "slider", "controller": "jaw", "value": 1.0}])
    );
}

#[test]
fn a_bad_sculpt_is_refused_by_name_and_the_rig_on_disk_is_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let [sculpts, rig] = sculpts(folder.path());
    myoform("simplex build -o", &[&rig, &sculpts]).succeeded();
    let (before, smile) = (std::fs::read(&rig).unwrap(), sculpts.join("smile.obj"));
    let renumbered =
        std::fs::read_to_string(&smile).unwrap().replace("\nf ", "\n# ") + &"f 1 9 20\n".repeat(30);
    write_sculpt(&smile, 2.0, 31);
    myoform("simplex build -o", &[&rig, &sculpts]).failed(1, &["smile.obj", "31 vertices", "has 32"]);
    myoform("simplex sculpt", &[&rig, &sculpts.join("jaw.obj"), &smile])
        .failed(1, &["smile.obj", "31 vertices"]);
    std::fs::write(&smile, renumbered).unwrap();
    myoform("simplex sculpt", &[&rig, &smile]).failed(1, &["smile.obj", "vertex order"]);
    std::fs::remove_file(&smile).unwrap();
    myoform("simplex build -o", &[&rig, &sculpts]).failed(1, &["\"jaw_smile\": is it", "--slider"]);
    myoform("simplex split", &[&rig]).failed(1, &["nothing to split"]);
    assert!(std::fs::read(&rig).unwrap() == before);
}

#[test]
fn a_characters_own_shapes_become_sliders() {
    let Some(human) = external("data/gltf/makehuman_arkit52.glb") else { return };
    let folder = tempfile::tempdir().unwrap();
    let rig = folder.path().join("human.myo");
    assert!(myoform("simplex build -o", &[&rig, &human]).succeeded().out.contains("sliders: 52, combos: 0"));
    assert_eq!(myoform("simplex check", &[&rig]).succeeded().out, "no problems\n");
}

#[test]
fn check_exits_with_1_on_a_problem() {
    let Some(production) = external("golden/production/rig.json") else { return };
    let run = myoform("simplex check", &[&production]);
    assert_eq!(run.code, 1);
    assert!(run.out.starts_with("problem: shape \"t11_25\": it has the pose of \"c629\""), "{}", run.out);
}

#[test]
fn shapes_are_added_carried_through_renamed_and_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let [sculpts, rig] = sculpts(folder.path());
    myoform("simplex build -o", &[&rig, &sculpts]).succeeded();
    let [jaw, half, rest] = ["jaw.obj", "jaw_50.obj", "Rest.OBJ"].map(|name| sculpts.join(name));
    let heights =
        |name: &str| ["=0.5", "=1", "=1 --set smile=1"].map(|at| height(&rig, &format!("--set {name}{at}")));
    write_sculpt(&half, 3.0, 32);
    assert_eq!(myoform("simplex add", &[&rig, &half]).succeeded().out, "jaw_50: jaw=0.5\n");
    myoform("simplex add", &[&rig, &half]).failed(1, &["\"jaw_50\"", "has it already"]);

    write_sculpt(&jaw, 2.0, 32);
    let said = myoform("simplex sculpt --dry-run", &[&rig, &jaw]).succeeded().err;
    assert!(said.contains("keep their sculpts") && said.contains(": jaw_smile"), "{said}");
    assert_eq!(heights("jaw"), [3.0, 1.0, 7.0]);
    myoform("simplex sculpt --carry-through", &[&rig, &jaw]).succeeded();
    assert_eq!(heights("jaw"), [3.0, 2.0, 8.0]);

    write_sculpt(&rest, 1.0, 32);
    myoform("simplex neutral", &[&rig, &rest]).succeeded();
    assert!(
        myoform("simplex rename", &[&rig, &"jaw", &"gape"])
            .succeeded()
            .out
            .contains("jaw_smile → gape_smile")
    );
    assert_eq!(heights("gape"), [4.0, 3.0, 9.0]);
    myoform("simplex delete", &[&rig, &"gape_50", &"smyle"]).failed(1, &["did you mean \"smile\""]);
    assert_eq!(
        myoform("simplex delete", &[&rig, &"smile", &"gape_smile"]).succeeded().out,
        "smile\ngape_smile\n"
    );
    assert_eq!(height(&rig, "--set gape=0.5"), 4.0);
}

#[test]
fn a_take_plays_with_a_motion() {
    let Some([human, walk]) = external("data")
        .map(|data| ["gltf/makehuman_arkit52.glb", "bvh/bandai_walk.bvh"].map(|own| data.join(own)))
    else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let take = folder.path().join("take.csv");
    std::fs::write(&take, "Time,JawOpen,HeadYaw,Tail\n10,0,1,1\n12,1,1,1\n").unwrap();
    let words = "eval --json --no-clean --time 1.5";
    let played =
        myoform(&format!("{words} --face-offset 0.5"), &[&human, &"--motion", &walk, &"--face", &take]);
    assert!(
        played.err.contains("no place for these channels: Tail")
            && played.err.contains("the motion turns it")
    );
    assert!(
        played.json() == myoform(&format!("{words} --set jawOpen=0.5"), &[&human, &"--motion", &walk]).json()
    );
}

#[test]
fn a_character_whose_shapes_have_unclear_names_is_audited() {
    let folder = tempfile::tempdir().unwrap();
    let [sculpts, rig] = sculpts(folder.path());
    std::fs::rename(sculpts.join("jaw_smile.obj"), sculpts.join("jaw_low.obj")).unwrap();
    myoform("simplex build --slider jaw_low -o", &[&rig, &sculpts]).succeeded();
    let character = folder.path().join("face.glb");
    myoform("bake -o", &[&character, &rig]).succeeded();
    assert!(myoform("simplex audit", &[&character]).succeeded().err.contains("each is taken for a slider"));
}
