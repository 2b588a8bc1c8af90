//! No command damages a file.

use std::fs::{copy, create_dir, hard_link, read, write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use myoform_tests::data::{entries, repository};

use crate::myoform;

fn start(folder: &Path, words: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_myoform"));
    command
        .current_dir(folder)
        .args(words.split(' '))
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

#[test]
fn an_output_is_never_one_of_the_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    create_dir(path("takes")).unwrap();
    for (from, to) in [
        ("blender.glb", "hero.glb"),
        ("arm.bvh", "arm.bvh"),
        ("arm.bvh", "takes/arm.bvh"),
        ("simplex.json", "face.json"),
    ] {
        copy(repository("tests/data/formats").join(from), path(to)).unwrap();
    }
    write(path("skin.png"), b"\x89PNG\r\n\x1A\n").unwrap();
    write(
        path("a.gltf"),
        r#"{"asset":{"version":"2.0"},"nodes":[{}],"skins":[{"joints":[0]}],"images":[{"uri":"skin.png"}]}"#,
    )
    .unwrap();
    let mut commands = vec![
        ("bake hero.glb -o ./takes/../hero.glb", "hero.glb"),
        ("bake arm.bvh --motion takes/arm.bvh -o takes/arm.bvh", "takes/arm.bvh"),
        ("bake arm.bvh --motion takes -o {}.bvh", "arm.bvh"),
        ("ik setup hero.glb -o hero.glb", "hero.glb"),
        ("simplex convert face.json --encoding 2 -o face.json", "face.json"),
        ("render a.gltf -o skin.png", "skin.png"),
    ];
    hard_link(path("hero.glb"), path("twin.glb")).unwrap();
    commands.extend(cfg!(unix).then_some(("bake hero.glb -o twin.glb", "hero.glb")));
    hard_link(path("hero.glb"), path("twin.myo")).unwrap();
    commands.extend(cfg!(unix).then_some(("compile hero.glb -o twin.myo", "hero.glb")));
    for (words, input) in commands {
        let (before, run) =
            (read(path(input)).unwrap(), start(folder.path(), words).wait_with_output().unwrap());
        assert!(
            run.status.code() == Some(1)
                && String::from_utf8_lossy(&run.stderr).contains("one of the inputs"),
            "{words}: {run:?}"
        );
        assert_eq!(read(path(input)).unwrap(), before, "{words}");
    }
}

#[test]
fn edits_of_one_rig_at_once_all_land() {
    let (folder, names) = (tempfile::tempdir().unwrap(), ["brow", "jaw", "lip", "nose"]);
    let sculpt = |name: &str, height: usize| {
        let points = (0..5000).map(|x| format!("v {x} {} {height}\n", x % 7));
        write(folder.path().join(format!("{name}.obj")), String::from_iter(points)).unwrap();
    };
    sculpt("rest", 0);
    names.iter().for_each(|name| sculpt(name, 1));
    assert!(start(folder.path(), "simplex build . -o face.myo").wait().unwrap().success());
    names.iter().for_each(|name| sculpt(name, 2));
    for mut edit in names.map(|name| start(folder.path(), &format!("simplex sculpt face.myo {name}.obj"))) {
        assert!(edit.wait().unwrap().success());
    }
    let all = myoform(
        "eval --json --set brow=1 --set jaw=1 --set lip=1 --set nose=1",
        &[&folder.path().join("face.myo")],
    );
    assert_eq!(all.json()["meshes"][0]["positions"][0][2], 8.0);
    assert_eq!(entries(folder.path()).len(), 6);
}

#[test]
fn a_texture_beside_the_models_folder_needs_the_option_that_the_warning_names() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    ["models", "textures"].iter().for_each(|name| create_dir(path(name)).unwrap());
    write(path("textures/skin.png"), b"\x89PNG\r\n\x1A\n").unwrap();
    write(path("models/a.gltf"), r#"{"asset":{"version":"2.0"},"images":[{"uri":"../textures/skin.png"}]}"#)
        .unwrap();
    let is_embedded = || read(path("a.glb")).unwrap().windows(4).any(|bytes| bytes == b"\x89PNG");
    let warning = myoform("bake -o", &[&path("a.glb"), &path("models/a.gltf")]).succeeded().err;
    assert!(!is_embedded());
    let named = warning.split_once("--allow-folder ").unwrap().1.split_once(';').unwrap().0;
    let run =
        myoform("bake -o", &[&path("a.glb"), &path("models/a.gltf"), &"--allow-folder", &named]).succeeded();
    assert!(run.err.is_empty() && is_embedded());
}

#[cfg(unix)]
#[test]
fn an_interrupted_command_leaves_no_file_and_ends_by_the_signal() {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    let folder = tempfile::tempdir().unwrap();
    copy(repository("tests/data/formats/arm.bvh"), folder.path().join("arm.bvh")).unwrap();
    // A hangup that the command was started to ignore, as under `nohup`, stays ignored.
    let (usual, nohup) = (libc::SIG_DFL, libc::SIG_IGN);
    for (hangup, sent, signal) in [(usual, "2", 2), (usual, "15", 15), (usual, "1", 1), (nohup, "1 15", 15)] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_myoform"));
        command
            .current_dir(folder.path())
            .args("render arm.bvh --size 2000x2000 --fps 50 -o a.gif".split(' '));
        #[allow(unsafe_code)]
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGHUP, hangup);
                Ok(())
            });
        }
        let mut job = command.spawn().unwrap();
        while entries(folder.path()).len() == 1 {
            assert!(job.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        Command::new("sh")
            .arg("-c")
            .arg(format!("for n in {sent}; do kill -$n {}; sleep 0.2; done", job.id()))
            .status()
            .unwrap();
        assert_eq!((job.wait().unwrap().signal(), entries(folder.path()).len()), (Some(signal), 1));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_that_is_not_utf8_can_be_written() {
    use std::os::unix::ffi::OsStrExt;
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join(std::ffi::OsStr::from_bytes(b"caf\xE9"));
    create_dir(&folder).unwrap();
    for (command, name) in [
        ("bake", "a.abc"),
        ("eval", "a.obj"),
        ("compile", "a.myo"),
        ("render --size 8x8 --frames 0:0", "a.png"),
    ] {
        myoform(&format!("{command} tests/data/formats/blender.glb -o"), &[&folder.join(name)]).succeeded();
    }
    std::fs::remove_file(folder.join("a.myo")).unwrap();
    copy(repository("tests/data/formats/arm.bvh"), folder.join("arm.bvh")).unwrap();
    myoform("bake tests/data/formats/arm.bvh --motion", &[&folder, &"-o", &folder.join("b.bvh")]).succeeded();
    assert!(folder.join("b_arm.bvh").is_file() && entries(&folder).len() == 5);
}

#[cfg(unix)]
#[test]
fn a_video_has_no_black_edge_and_is_never_replaced_by_a_stump() {
    let folder = tempfile::tempdir().unwrap();
    let shell = |script: &str| {
        Command::new("sh")
            .current_dir(folder.path())
            .args(["-c", script, env!("CARGO_BIN_EXE_myoform")])
            .output()
            .unwrap()
    };
    if !shell("ffmpeg -version").status.success() {
        assert!(std::env::var_os("CI").is_none(), "CI must have ffmpeg");
        return eprintln!("skipped: there is no ffmpeg");
    }
    copy(repository("tests/data/formats/blender.glb"), folder.path().join("a.glb")).unwrap();
    let render = "\"$0\" render a.glb --size 161x121 -o a.mp4";
    let grey = shell(&format!("{render} && ffmpeg -i a.mp4 -frames:v 1 -f rawvideo -pix_fmt gray -")).stdout;
    assert_eq!(grey.len(), 162 * 122);
    assert!(grey[grey.len() - 1].abs_diff(grey[grey.len() - 1 - 4 * 163]) < 16);
    let whole = read(folder.path().join("a.mp4")).unwrap();
    assert_eq!(shell(&format!("trap '' XFSZ; ulimit -f 2; {render}")).status.code(), Some(1));
    assert_eq!(read(folder.path().join("a.mp4")).unwrap(), whole);
}

#[cfg(target_os = "linux")]
#[test]
fn a_scene_that_memory_cannot_hold_is_refused_without_an_abort() {
    let folder = tempfile::tempdir().unwrap();
    // Each instance has a million points at the origin, and the padding puts all of them within the limits.
    let document = serde_json::json!({
        "asset": { "version": "2.0", "copyright": " ".repeat(10 << 20) },
        "accessors": [{ "componentType": 5126, "count": 1_000_000, "type": "VEC3" }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 0 }] }],
        "nodes": vec![serde_json::json!({ "mesh": 0 }); 20],
    });
    write(folder.path().join("a.gltf"), document.to_string()).unwrap();
    let script = ["-c", "ulimit -v 400000; \"$0\" bake a.gltf -o a.glb", env!("CARGO_BIN_EXE_myoform")];
    let run = Command::new("sh").current_dir(folder.path()).args(script).output().unwrap();
    assert!(
        run.status.code() == Some(1) && String::from_utf8_lossy(&run.stderr).contains("not enough memory"),
        "{run:?}"
    );
}
