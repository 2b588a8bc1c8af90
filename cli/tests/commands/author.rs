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
