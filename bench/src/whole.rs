//! Whole characters: one with everything, a crowd, and retargeting. They are made from the reference data.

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
use myoform_formats::{Disk, load, load_simplex};
use myoform_tests::data;
use myoform_tools::retarget::{Options, Retargeter};

use crate::shapes::patch;
use crate::worker::{serve, time};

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

struct Actor {
    pose: Pose,
    instance: Instance,
    /// The deformed meshes. There are none for a character that an engine skins.
    meshes: Vec<MeshOutput>,
}

pub fn run(reference: &Path) -> Result<()> {
    let scene = character(reference)?;
    let (rig, clip, backend) = (Rig::new(&scene)?, &scene.clips[0], Backend::default());
    let cases = data::json(reference.join("golden/production/cases.json"));
    let sparse = cases["runs"].as_array().into_iter().flatten().find(|run| run["name"] == "sparse");
    let rows: Vec<Vec<f64>> = data::parse(&sparse.context("the face has no sparse run")?["inputs"]);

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
