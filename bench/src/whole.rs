//! Whole characters: one with everything, a crowd, and retargeting. They are made from the reference data.

use std::fs::File;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use myoform_core::Backend;
use myoform_core::ik::{Goal, Mode};
use myoform_core::math::Vec3;
use myoform_core::rig::{Instance, MeshOutput, Pose, Rig};
use myoform_core::scene::{Attachment, Level, Mesh, Scene, Stage};
use myoform_core::skin::Method;
use myoform_formats::{Disk, load, load_simplex, write_myo};
use myoform_tests::{data, reference};
use myoform_tools::retarget::{Options, Retargeter};

use crate::shapes::patch;
use crate::worker::{save, serve, time};

const VERTICES: usize = 100_000;
const FACE_VERTICES: usize = 30_000;
const STAGES: [Stage; 5] = [Stage::Ik, Stage::Fk, Stage::Simplex, Stage::Shapes, Stage::Skin];

fn human_and_walk(reference: &Path) -> Result<[Scene; 2]> {
    let read = |name: &str| load(&reference.join("data").join(name), &Disk).map(|loaded| loaded.content);
    Ok([read("gltf/makehuman_arkit52.glb")?, read("bvh/cmu_12_01_walk.bvh")?])
}

/// Times retargeting per frame, with the clean-up and its report. The character's spheres are fitted once,
/// beforehand.
pub fn retarget(reference: &Path) -> Result<()> {
    let [human, walk] = human_and_walk(reference)?;
    let retargeter = Retargeter::new(&human)?;
    let frames = retargeter.retarget(&walk, &Options::default())?.0.frame_count();
    let once = |(): &()| Ok(retargeter.retarget(&walk, &Options::default()).map(drop)?);
    serve(&serde_json::json!({ "note": format!("{frames} frames") }), |_| {
        Ok(time(&[()], once)? / frames as f64)
    })
}

/// The walking human, its vertices repeated, with the `production` face on the first of them.
fn character(reference: &Path) -> Result<Scene> {
    let ([mut scene, walk], rng) = (human_and_walk(reference)?, &mut fastrand::Rng::with_seed(5));
    scene.clips = vec![Retargeter::new(&scene)?.retarget(&walk, &Options::default())?.0];
    scene.ik = myoform_tools::ik_setup::propose(&scene)?.setup;
    let definition = load_simplex(&reference.join("golden/production/rig.json"), &Disk)?.content;
    let Mesh { points, normals, attachment: Attachment::Skin(mut skin), .. } = scene.meshes.remove(0) else {
        anyhow::bail!("the human has no skin");
    };
    let vertices: Vec<_> = skin.weights.vertices().map(<[_]>::to_vec).collect();
    skin.weights = vertices.into_iter().cycle().take(VERTICES).collect();
    skin.options.method = Method::DualQuaternion;
    let shapes = definition.shapes.iter().skip(1).map(|named| {
        let mut shape = patch(FACE_VERTICES, rng);
        shape.name.clone_from(&named.name);
        shape.targets[0].normal_deltas = shape.targets[0].point_deltas.clone();
        shape
    });
    let [points, normals] =
        [points, normals].map(|values| values.into_iter().cycle().take(VERTICES).collect());
    scene.meshes = vec![Mesh {
        points,
        normals,
        shapes: shapes.collect(),
        attachment: Attachment::Skin(skin),
        ..Mesh::default()
    }];
    scene.simplex = Some(definition);
    scene.levels =
        vec![Level { skipped: vec![Stage::Ik, Stage::Simplex, Stage::Shapes], ..Level::default() }];
    Ok(scene)
}

fn slider_rows(reference: &Path) -> Result<Vec<Vec<f64>>> {
    let cases = data::json(reference.join("golden/production/cases.json"));
    let sparse = cases["runs"].as_array().into_iter().flatten().find(|run| run["name"] == "sparse");
    Ok(data::parse(&sparse.context("the face has no sparse run")?["inputs"]))
}

fn write_rig(folder: &Path, scene: &Scene) -> Result<()> {
    Ok(write_myo(&mut File::create(folder.join("rig.myo"))?, scene)?)
}

/// Leaves the character as a file that the first release reads, with its inputs and its first frame's results.
pub fn write_for_hosts(folder: &Path) -> Result<()> {
    let reference = data::external("").context("the reference data is absent")?;
    let (mut scene, rows) = (character(&reference)?, slider_rows(&reference)?);
    (scene.appearance, scene.ik.guessed_spheres) = Default::default();
    scene.ik.joints.iter_mut().for_each(|joint| joint.guessed = false);
    write_rig(folder, &scene)?;
    save(folder, "rows", &rows.concat())?;

    let rig = Rig::new(&scene)?;
    let (mut pose, mut instance, mut hips) = (rig.pose(), rig.instance(), Vec::<[f64; 3]>::new());
    for frame in (0..400).rev() {
        rig.sample(0, scene.clips[0].time_of_frame(frame), &mut pose)?;
        hips.insert(0, pose.nodes[0].translation.into());
    }
    pose.sliders.copy_from_slice(&rows[0]);
    rig.evaluate(&pose, &mut instance, &mut [], &Backend::default())?;
    let (mesh, matrices) = (&scene.meshes[0], rig.skin_matrices(0, &instance)?.collect::<Vec<_>>());
    let skin = mesh.skin().context("the human has no skin")?;
    let shaped = reference::shapes(&mesh.shapes, &instance.shape_weights()[0], &mesh.points, &mesh.normals);
    let [points, normals] =
        [shaped.0, shaped.1].map(|values| Vec::from_iter(values.iter().map(|xyz| xyz.map(|x| x as f32))));
    let (points, normals) = reference::skin(&skin.weights, &matrices, skin.options, &points, &normals);
    save(folder, "hips", &hips)?;
    save(folder, "points", &points)?;
    save(folder, "normals", &normals)?;
    save(folder, "matrices", &Vec::from_iter(matrices.iter().map(|matrix| matrix.to_rows())))
}

/// Leaves a game character of 66 joints with four takes of motion capture on it.
pub fn write_for_poses(folder: &Path) -> Result<()> {
    let data = data::external("data").context("the reference data is absent")?;
    let mut scene = load(&data.join("characters/m2m_female.glb"), &Disk)?.content;
    let retargeter = Retargeter::new(&scene)?;
    let takes =
        ["bvh/cmu_12_01_walk.bvh", "bvh/cmu_16_27.bvh", "bvh/cmu_77_17.bvh", "bvh/cmu_jumping_jacks.bvh"];
    let retarget =
        |take| Ok(retargeter.retarget(&load(&data.join(take), &Disk)?.content, &Options::default())?.0);
    scene.clips = takes.into_iter().map(retarget).collect::<Result<_>>()?;
    write_rig(folder, &scene)
}

struct Actor {
    pose: Pose,
    instance: Instance,
    /// The deformed meshes. There are none for a character that an engine skins.
    meshes: Vec<MeshOutput>,
}

pub fn run(reference: &Path) -> Result<()> {
    let scene = character(reference)?;
    let (rig, clip, backend) = (Rig::new(&scene)?, &scene.clips[0], Backend::default());
    let rows = slider_rows(reference)?;

    println!("\n{:<20}{:>10}   clip     IK     FK  simplex  shapes   skin", "case", "frame, µs");
    for (name, count, level) in
        [("whole.character", 1, None), ("whole.crowd", 1000, None), ("whole.crowd, far", 1000, Some(0))]
    {
        let actor = |_| {
            let mut pose = rig.pose();
            pose.level = level;
            Actor {
                pose,
                instance: rig.instance(),
                meshes: if count == 1 { rig.outputs() } else { Vec::new() },
            }
        };
        let (mut actors, mut best) = ((0..count).map(actor).collect::<Vec<_>>(), [f64::INFINITY; 6]);
        let (frames, mut matrices) = (if count == 1 { 64 } else { 2 }, Vec::new());
        for round in 0..7 {
            let mut spent = [0.0; 6];
            for frame in round * frames..(round + 1) * frames {
                for (member, Actor { pose, instance, meshes }) in actors.iter_mut().enumerate() {
                    let (mut last, at) = (Instant::now(), frame + member % 400);
                    let mut lap = |part: usize| {
                        spent[part] += std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64()
                    };
                    rig.sample(0, clip.time_of_frame(at), pose)?;
                    pose.sliders.copy_from_slice(&rows[at % rows.len()]);
                    // The left hand circles in front of the chest.
                    let (sin, cos) = (at as f64 * 0.03).sin_cos();
                    pose.goals[0] =
                        Goal::at(pose.nodes[0].translation + Vec3::new(0.15 * cos, 0.3 + 0.1 * sin, 0.22));
                    lap(0);
                    rig.evaluate_observed(pose, instance, meshes, &backend, &mut |stage| {
                        lap(1 + STAGES.iter().position(|&other| other == stage).unwrap_or(4))
                    })?;
                    matrices.clear();
                    matrices.extend(rig.skin_matrices(0, instance)?);
                    black_box(&matrices);
                    lap(5);
                    if level.is_none() {
                        pose.ik_mode = Mode::Tracking;
                        pose.track_from(instance);
                    }
                    lap(1);
                }
            }
            best = std::cmp::min_by(best, spent, |a, b| a.iter().sum::<f64>().total_cmp(&b.iter().sum()));
        }
        let total: f64 = best.iter().sum();
        let percentages = best.map(|part| format!("{:>6.0}%", 100.0 * part / total)).join(" ");
        println!("{name:<20}{:>10.0}{percentages}", total * 1e6 / frames as f64);
    }
    Ok(())
}
