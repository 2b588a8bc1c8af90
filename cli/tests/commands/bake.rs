use std::fs::{copy, read, read_to_string, write};

use myoform_tests::data::{assert_points, entries, parse, repository};

use crate::myoform;

const ARM: &str = "tests/data/formats/arm.bvh";

#[test]
fn a_chunk_equals_the_same_frames_of_the_whole_with_tracked_ik() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    myoform("demo -o", &[&folder.path()]).succeeded();
    let bake = |options: &str, name: &str| {
        let words = format!("bake --goal RightHand=0.1,1.2,0.25 --set smile=1 --mush 5 {options}-o");
        myoform(&words, &[&path(name), &path("figure.myo")]).succeeded();
        read(path(name)).unwrap()
    };
    let (whole, chunk) =
        (bake("--frames 0:20 ", "whole.pc2"), bake("--frames 17:20 --threads 1 ", "chunk.pc2"));
    assert!(whole.ends_with(&chunk[32..]) && (whole.len() - 32) / 21 == (chunk.len() - 32) / 4);
    let rows = |options, name| {
        String::from_utf8(bake(options, name)).unwrap().lines().rev().take(4).collect::<String>()
    };
    assert_eq!(rows("--frames 0:20 ", "whole.bvh"), rows("--frames 17:20 ", "chunk.bvh"));

    let joints = myoform("eval --json --frame 3", &[&path("chunk.bvh")]).json()["joints"].take();
    let hand = joints.as_array().unwrap().iter().find(|joint| joint["name"] == "RightHand").unwrap();
    assert!((hand["position"][1].as_f64().unwrap() - 1.2).abs() < 0.01, "{hand}");
    let warned = myoform("bake --mush 5 --frames 0:0 -o", &[&path("a.glb"), &path("figure.myo")]).succeeded();
    assert!(warned.err.contains("glTF has no") && warned.err.contains("delta mush"), "{}", warned.err);
}

#[test]
fn one_bad_clip_does_not_stop_a_folder() {
    let (clips, baked) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for name in ["a.bvh", "c d.BVH", "._a.bvh", "notes.txt"] {
        copy(repository(ARM), clips.path().join(name)).unwrap();
    }
    write(clips.path().join("b.bvh"), "HIERARCHY\nROOT").unwrap();
    let words = format!("bake {ARM} --motion");
    myoform(&words, &[&clips.path(), &"-o", &baked.path().join("new/{}.bvh")])
        .failed(1, &["b.bvh", "1 of its 3 clips"]);
    assert_eq!(
        entries(&baked.path().join("new")),
        ["new/a.bvh", "new/c d.bvh"].map(|name| baked.path().join(name))
    );
    myoform(&words, &[&clips.path(), &"-o", &clips.path().join("{}.bvh")])
        .failed(1, &["would be overwritten"]);
    assert_eq!(read_to_string(clips.path().join("a.bvh")).unwrap(), read_to_string(repository(ARM)).unwrap());
}

#[test]
fn the_map_is_printed_and_can_be_overridden() {
    let folder = tempfile::tempdir().unwrap();
    let (map, words) =
        (folder.path().join("map.json"), format!("eval {ARM} --json --frame 1 --motion {ARM}"));
    let plain = myoform(&words, &[]).succeeded();
    let root = plain.err.split(": ").nth(2).unwrap().split(' ').next().unwrap().to_owned();
    assert!(plain.err.contains(&format!("{root} ← {root}")), "{}", plain.err);
    write(&map, format!("{{\"format\": \"myoform-map-1\", \"joints\": {{\"{root}\": null}}}}")).unwrap();
    let held = myoform(&format!("{words} --map"), &[&map]).succeeded();
    assert!(!held.err.contains(&format!("{root} ← ")) && held.out != plain.out);
}

#[test]
fn bad_requests_are_refused_and_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let bake =
        |options: &str, name: &str| myoform(&format!("bake {ARM} {options}-o"), &[&folder.path().join(name)]);
    bake("", "a.fbx").failed(2, &[".glb, .bvh, .abc or .pc2"]);
    bake("", "a.abc").failed(1, &["a.abc", "no mesh"]);
    bake("--frames 0:999 ", "a.glb").failed(1, &["no frame 999"]);
    bake("--map a.json ", "a.glb").failed(2, &["--motion"]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_glb_holds_every_clip_and_what_is_left_out_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let bake = |options: &str, name: &str| {
        let said =
            myoform(&format!("bake tests/data/formats/arm.fbx {options}-o"), &[&path(name)]).succeeded().err;
        (myoform_formats::load(&path(name), &myoform_formats::Disk).unwrap().content.clips.len(), said)
    };
    assert!(matches!(bake("", "a.glb"), (2, said) if !said.contains("left out")));
    assert!(matches!(bake("--clip layered ", "a.glb"), (1, said) if said.contains("left out: \"plain\"")));
    assert!(
        matches!(bake("--skin dqs ", "a.bvh"), (1, said) if said.contains("\"layered\"") && said.contains("no effect"))
    );
    std::fs::create_dir_all(path("takes/more")).unwrap();
    copy(repository(ARM), path("takes/a.bvh")).unwrap();
    let said =
        myoform(&format!("bake {ARM} --motion"), &[&path("takes"), &"-o", &path("b.bvh")]).succeeded().err;
    assert!(said.contains("subfolders are left out: more"), "{said}");
}

#[test]
fn quality_solves_the_first_frame_as_eval_does_and_a_missed_goal_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    let [rig, baked] = ["figure.myo", "a.glb"].map(|name| folder.path().join(name));
    myoform("demo -o", &[&folder.path()]).succeeded();
    let goal = "--quality --goal LeftHand=-0.1,1.1,-0.2";
    myoform(&format!("bake {goal} --frames 0:1 -o"), &[&baked, &rig]).succeeded();
    let joints = |options: &str, file: &dyn AsRef<std::ffi::OsStr>| {
        let joints = myoform(&format!("eval --json --frame 0{options}"), &[file]).json()["joints"].take();
        Vec::from_iter(joints.as_array().unwrap().iter().map(|joint| parse::<[f64; 3]>(&joint["position"])))
    };
    let expected = joints(&format!(" {goal}"), &rig);
    assert_points(&joints("", &baked)[..expected.len()], &expected, 1e-5, "joints");
    let said = myoform("bake --goal LeftHand=9,9,9 --frames 1:2 -o", &[&baked, &rig]).succeeded().err;
    assert!(said.contains("(the worst of 2): joint \"LeftHand\" stays"), "{said}");
}
