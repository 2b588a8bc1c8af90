use std::fs::read;
use std::process::Command;

use myoform_core::scene::{Mesh, Scene};
use myoform_formats::{Disk, load, write_atomically, write_myo};
use myoform_tests::data::{entries, repository};

use crate::myoform;

const ARM: &str = "render tests/data/formats/arm.bvh --size 64x48";

#[test]
fn frames_are_numbered_and_move_and_a_motion_file_gives_the_same() {
    let folder = tempfile::tempdir().unwrap();
    myoform(&format!("{ARM} --frames 0:1 -o"), &[&folder.path().join("a.png")]).succeeded();
    let motion = format!("{ARM} --frames 0:1 --motion tests/data/formats/arm.bvh -o");
    myoform(&motion, &[&folder.path().join("b.png")]).succeeded();
    myoform(&format!("{ARM} --frames 1:1 -o"), &[&folder.path().join("c.png")]).succeeded();
    let paths = entries(folder.path());
    let names: Vec<_> = paths.iter().map(|path| path.file_name().unwrap()).collect();
    assert_eq!(names, ["a_0000.png", "a_0001.png", "b_0000.png", "b_0001.png", "c.png"]);
    let pictures: Vec<_> = paths.iter().map(|path| read(path).unwrap()).collect();
    assert!(pictures[0].starts_with(b"\x89PNG") && pictures[0] != pictures[1]);
    assert!(pictures[..2] == pictures[2..4]);
}

#[test]
fn without_ffmpeg_video_is_refused_and_gif_works() {
    let folder = tempfile::tempdir().unwrap();
    let render = |name: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_myoform"));
        command.current_dir(repository("")).env("PATH", folder.path());
        command.args(ARM.split(' ')).arg("-o").arg(folder.path().join(name)).output().unwrap()
    };
    let refusal = String::from_utf8(render("arm.mp4").stderr).unwrap();
    assert!(refusal.contains("need ffmpeg") && refusal.contains("GIF"), "{refusal}");
    assert!(render("arm.gif").status.success());
    assert_eq!(entries(folder.path()), [folder.path().join("arm.gif")]);
    assert!(read(folder.path().join("arm.gif")).unwrap().starts_with(b"GIF89a"));
}

#[test]
fn bad_requests_are_refused() {
    myoform(&format!("{ARM} -o arm.avi"), &[]).failed(2, &[".mp4"]);
    myoform(&format!("{ARM} --frames 3:1 -o arm.gif"), &[]).failed(2, &["in order"]);
    myoform(&format!("{ARM} --frames 0:9999 -o arm.gif"), &[]).failed(1, &["arm.bvh", "no frame 9999"]);
    myoform(&format!("{ARM} --motion tests/data/formats/blender.glb -o arm.gif"), &[])
        .failed(1, &["cannot be matched"]);
    myoform("render examples/arkit52.json -o face.gif", &[]).failed(1, &["arkit52.json", "no mesh"]);
    myoform("view absent.glb", &[]).failed(1, &["absent.glb"]);
}

#[test]
fn an_empty_or_hidden_mesh_is_drawn_as_none() {
    let folder = tempfile::tempdir().unwrap();
    let (rig, picture) = (folder.path().join("a.myo"), folder.path().join("a.png"));
    let skeleton = load(&repository("tests/data/formats/arm.bvh"), &Disk).unwrap().content;
    let hidden = Mesh { points: vec![[90.0; 3]], is_hidden: true, ..Mesh::default() };
    let pictures = [vec![], vec![Mesh::default(), hidden]].map(|meshes| {
        write_atomically(&rig, |file| write_myo(file, &Scene { meshes, ..skeleton.clone() })).unwrap();
        myoform("render --size 64x48 --frames 0:0 -o", &[&picture, &rig]).succeeded();
        read(&picture).unwrap()
    });
    assert!(pictures[0] == pictures[1]);
}
