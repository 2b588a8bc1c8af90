use myoform_formats::{Disk, load};
use myoform_tests::data::entries;

use crate::myoform;

#[test]
fn the_demo_times_each_stage_and_writes_frames_that_move() {
    let folder = tempfile::tempdir().unwrap();
    let frames = folder.path().join("new folder");
    let run = myoform("demo -o", &[&frames]).succeeded();
    for stage in ["IK", "FK", "simplex", "shapes", "skin"] {
        assert!(
            run.out.lines().any(|line| line.trim().starts_with(stage) && line.ends_with("µs")),
            "{stage}"
        );
    }
    let mut paths = entries(&frames);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "obj"));
    assert_eq!(load(&frames.join("figure.glb"), &Disk).unwrap().content.clips.len(), 1);
    assert!(std::fs::read(frames.join("figure.gif")).unwrap().starts_with(b"GIF89a"));
    myoform("eval --json --set smile=1", &[&frames.join("figure.myo")]).succeeded();
    let [first, middle] =
        [0, paths.len() / 2].map(|frame| load(&paths[frame], &Disk).unwrap().content.meshes);
    assert_eq!(first[0].faces, middle[0].faces);
    let moved = first[0].points.iter().zip(&middle[0].points).filter(|(a, b)| a != b).count();
    assert!(moved > first[0].points.len() / 2, "{moved}");
}

#[test]
fn no_sphere_grows_out_of_the_figures_buried_brows_and_lids() {
    let folder = tempfile::tempdir().unwrap();
    myoform("demo -o", &[&folder.path()]).succeeded();
    let setup = myoform("ik setup", &[&folder.path().join("figure.myo")]).json();
    let on_head = setup["spheres"].as_array().unwrap().iter().filter(|sphere| sphere["node"] == "Head");
    let reach = |sphere: &serde_json::Value| {
        let [x, _, z]: [f64; 3] = myoform_tests::data::parse(&sphere["offset"]);
        x.hypot(z) + sphere["radius"].as_f64().unwrap()
    };
    let farthest = on_head.map(reach).fold(0.0, f64::max);
    assert!((0.08..0.17).contains(&farthest), "{farthest}");
}
