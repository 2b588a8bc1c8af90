//! Loads bytes of any quality and evaluates what loaded, for the damage tests and the fuzz targets.
//!
//! An error is a fine outcome. These panic on a number that is not finite, and on an error that names no file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use myoform_core::Backend;
use myoform_core::ik::{Goal, Mode};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::simplex::Solver;
use myoform_core::skeleton::Node;
use myoform_formats::{
    Bake, Error, Result, load, load_ik_problems, load_ik_setup, load_joint_map, load_landmarks, write_glb,
};
use myoform_tools::face::perform;
use myoform_tools::ik_problems::Run;
use myoform_tools::retarget::{Options, Retargeter};
use myoform_tools::transfer;

use crate::generate::limb;

/// Files in memory.
pub type Folder = HashMap<PathBuf, Vec<u8>>;

/// The files of a `skin.config` rig, in the order of a bundle.
pub const COURSE_FILES: [&str; 5] = ["skin.config", "arm.obj", "hierarchy.txt", "rest.txt", "weights.txt"];

/// A folder of one file.
pub fn folder(name: &str, bytes: impl Into<Vec<u8>>) -> Folder {
    [(name.into(), bytes.into())].into()
}

/// Any one file that [`load`] reads. Like all here, returns whether it loaded and every pose evaluated.
pub fn file(name: &str, bytes: &[u8]) -> bool {
    character(name, &folder(name, bytes))
}

/// A rig file, [`sealed`] first.
pub fn myo(bytes: &[u8]) -> bool {
    file("a.myo", &sealed(bytes.to_vec()))
}

/// A glTF or a GLB. A rig inside it is [`sealed`] first.
pub fn gltf(bytes: &[u8]) -> bool {
    let rig = bytes.windows(4).position(|word| word == b"\x89MYO").and_then(|start| {
        let length = u32::from_le_bytes(*bytes.get(start + 16..)?.first_chunk()?) as usize;
        Some((start, sealed(bytes.get(start..start + 24 + length)?.to_vec())))
    });
    let mut bytes = bytes.to_vec();
    rig.into_iter().for_each(|(start, rig)| bytes[start..][..rig.len()].copy_from_slice(&rig));
    file("a.gltf", &bytes)
}

/// Makes the length and the checksum in a rig file's header agree with the rest, so that its sections get read.
pub fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some((header, body)) = bytes.split_first_chunk_mut::<24>() {
        header[12..16].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        header[16..].copy_from_slice(&(body.len() as u64).to_le_bytes());
    }
    bytes
}

/// A bundle: the [`COURSE_FILES`], joined by form feeds.
pub fn skin_config(bundle: &[u8]) -> bool {
    let contents = bundle.split(|&byte| byte == b'\x0C').map(Vec::from);
    character(COURSE_FILES[0], &COURSE_FILES.map(PathBuf::from).into_iter().zip(contents).collect())
}

/// A set-up for the fixture `arm.bvh`, or a set of problems.
pub fn ik(bytes: &[u8]) -> bool {
    let (path, files) = (Path::new("a.json"), folder("a.json", bytes));
    if let Some(problems) = or_refusal(load_ik_problems(path, &files)) {
        let Ok(mut run) = Run::new(&problems.content, Mode::Cold) else { return false };
        while let Some(outcome) = run.next() {
            if outcome.is_err() {
                return false;
            }
            assert!(run.angles().all(f64::is_finite));
        }
        return true;
    }
    let scene = arm();
    or_refusal(load_ik_setup(path, &files, &scene.nodes))
        .is_some_and(|setup| evaluate(&Scene { ik: setup.content, ..scene }).is_ok())
}

/// A map from the fixture `arm.bvh` to itself.
pub fn joint_map(bytes: &[u8]) -> bool {
    let scene = arm();
    or_refusal(load_joint_map(Path::new("a.json"), &folder("a.json", bytes), &scene.nodes, &scene.nodes))
        .is_some_and(|map| {
            let options = Options { map: map.content, ..Options::default() };
            let made = Retargeter::new(&scene).and_then(|retargeter| retargeter.retarget(&scene, &options));
            made.and_then(|(clip, _)| evaluate(&Scene { clips: vec![clip], ..scene.clone() })).is_ok()
        })
}

/// Landmarks between two limbs, of 62 and of 106 vertices.
pub fn landmarks(bytes: &[u8]) -> bool {
    let [source, target] =
        [(6, 0.3), (8, 0.3)].map(|(around, blend)| limb(around, blend, Default::default()));
    let counts = [&source, &target].map(|scene| scene.meshes[0].points.len());
    or_refusal(load_landmarks(Path::new("a.txt"), &folder("a.txt", bytes), counts)).is_some_and(|landmarks| {
        let options = transfer::Options { landmarks: landmarks.content, ..transfer::Options::default() };
        transfer::transfer(&source, &target, &options, &mut |_| {})
            .and_then(|(scene, _)| evaluate(&scene))
            .is_ok()
    })
}

/// A facial take, played on a head with two eyes and two sliders.
pub fn take(bytes: &[u8]) -> bool {
    let joint = |(name, x): (&str, f64)| Node::joint(name, (x != 0.0).then_some(0), [x, 1.0, 0.0].into());
    let nodes = [("Head", 0.0), ("LeftEye", 1.0), ("RightEye", -1.0)].map(joint).into();
    let mut scene = Scene { nodes, ..Scene::default() };
    scene.drivers.sliders = vec!["jawOpen".into(), "eyeBlink".into()];
    or_refusal(load(Path::new("a.csv"), &folder("a.csv", bytes))).is_some_and(|take| {
        let played = perform(&scene, &take.content, None, 0.0);
        played.and_then(|(clip, _)| evaluate(&Scene { clips: vec![clip], ..scene.clone() })).is_ok()
    })
}

fn arm() -> Scene {
    load(Path::new("arm.bvh"), &folder("arm.bvh", include_bytes!("../data/formats/arm.bvh"))).unwrap().content
}

fn character(name: &str, files: &Folder) -> bool {
    or_refusal(load(Path::new(name), files))
        .is_some_and(|loaded| evaluate(&loaded.content).is_ok_and(|()| bakes(&loaded.content)))
}

/// Whether the start of the first clip can be written as a GLB, which takes in all that a file has beside its rig.
fn bakes(scene: &Scene) -> bool {
    let (rig, backend) = (Rig::new(scene).unwrap(), Backend::default());
    let mut bake = Bake::new(scene, &rig, (!scene.clips.is_empty()).then_some(0), &backend);
    bake.frames.end = bake.frames.end.min(3);
    write_glb(&mut std::io::sink(), &[bake]).is_ok()
}

fn or_refusal<T>(result: Result<T>) -> Option<T> {
    let check = |error: &Error| assert!(error.file != Path::new("") && !error.cause.is_empty(), "{error:?}");
    result.inspect_err(check).ok()
}

/// The stored pose, the first few clips, and a pose with every slider, shape and goal in use.
pub fn evaluate(scene: &Scene) -> myoform_core::Result<()> {
    let rig = Rig::new(scene)?;
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let mut check = |pose: &Pose| {
        rig.evaluate(pose, &mut instance, &mut meshes, &Backend::default()).map(|()| {
            let vectors = meshes.iter().flat_map(|mesh| mesh.points.iter().chain(&mesh.normals));
            assert!(vectors.flatten().all(|number| number.is_finite()), "a vertex is not finite");
            let mut positions = instance.world_matrices().iter().flat_map(|matrix| &matrix.translation);
            assert!(positions.all(|number| number.is_finite()), "a joint is not finite");
        })
    };
    check(&pose)?;
    for (index, clip) in scene.clips.iter().enumerate().take(3) {
        for fraction in [0.0, 0.37, 1.0] {
            rig.sample(index, clip.start + fraction * (clip.end - clip.start), &mut pose)?;
            check(&pose)?;
        }
    }
    pose.sliders.fill(0.6);
    pose.shape_weights.iter_mut().for_each(|weights| weights.fill(0.6));
    pose.goals.fill(Goal::at([2.0, 3.0, 1.0].into()));
    check(&pose)?;

    let Some(definition) = &scene.simplex else { return Ok(()) };
    let solver = Solver::new(definition)?;
    let (mut weights, mut scratch) = (vec![0.0; solver.shape_count()], solver.scratch());
    for values in [[0.3, 0.8], [1.0, 0.4], [0.2, -0.6], [-1.0, -1.0]] {
        let sliders: Vec<_> = values.into_iter().cycle().take(solver.slider_count()).collect();
        solver.solve(&sliders, &mut weights, &mut scratch)?;
        assert!(weights.iter().all(|weight| weight.is_finite()), "a shape's weight is not finite");
    }
    Ok(())
}
