//! `myoform demo`: generates a figure, animates it and times each stage.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use myoform_core::Backend;
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Scene, Stage};
use myoform_formats::{Bake, write_glb, write_myo, write_obj};
use myoform_viewer::{Format, Renderer};

use super::render;
use crate::files;
use crate::{figure, output};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the GIF, the GLB, the frames and the rig
    #[arg(short, long, value_name = "DIR", default_value = "myoform-demo")]
    output: PathBuf,
}

const GIF_SIZE: [usize; 2] = [360, 480];

const STAGES: [(Stage, &str); 5] = [
    (Stage::Ik, "IK"),
    (Stage::Fk, "FK"),
    (Stage::Simplex, "simplex"),
    (Stage::Shapes, "shapes"),
    (Stage::Skin, "skin"),
];

pub fn run(args: &Args) -> Result<()> {
    let folder = args.output.display();
    std::fs::create_dir_all(&args.output).with_context(|| format!("{folder}: the folder cannot be made"))?;
    let scene = figure::build()?;
    let (rig, clip, backend) = (Rig::new(&scene)?, &scene.clips[0], Backend::default());
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    let frames = clip.frame_count();
    let reach = |time, pose: &mut Pose| pose.goals[0] = myoform_core::ik::Goal::at(figure::hand_goal(time));
    let posing = |time: f64, pose: &mut Pose| {
        reach(time, pose);
        Ok(rig.sample(0, time, pose)?)
    };

    // Timed in a pass of its own, because writing a frame empties the caches.
    let (mut sampling, mut stages) = (Duration::ZERO, [Duration::ZERO; STAGES.len()]);
    for writing in [false, true] {
        for frame in 0..frames {
            let time = clip.time_of_frame(frame);
            let mut last = Instant::now();
            let mut lap = || {
                if writing { Duration::ZERO } else { std::mem::replace(&mut last, Instant::now()).elapsed() }
            };
            posing(time, &mut pose)?;
            sampling += lap();
            rig.evaluate_observed(&pose, &mut instance, &mut meshes, &backend, &mut |finished| {
                let totals = stages.iter_mut().zip(STAGES);
                totals.filter(|(_, (stage, _))| *stage == finished).for_each(|(total, _)| *total += lap());
            })?;
            if writing {
                let path = args.output.join(format!("frame_{frame:03}.obj"));
                files::write(&path, |file| {
                    write_obj(file, &scene.meshes, &meshes, instance.world_matrices())
                })?;
            }
        }
    }

    files::write(&args.output.join("figure.myo"), |file| write_myo(file, &scene))?;
    for clip in figure::gaits() {
        let path = args.output.join(&clip.name).with_extension("myo");
        files::write(&path, |file| {
            write_myo(file, &Scene { clips: vec![clip], ..scene.clone() }.clips_alone())
        })?;
    }
    let adjust = |frame, pose: &mut Pose| {
        reach(clip.time_of_frame(frame), pose);
        Ok(())
    };
    let mut bake = Bake::new(&scene, &rig, Some(0), &backend);
    bake.adjust = Some(&adjust);
    files::write(&args.output.join("figure.glb"), |file| write_glb(file, &[bake]).map(drop))?;
    // The last frame repeats the first, and would make the loop stutter.
    let times: Vec<_> = (0..frames - 1).map(|frame| clip.time_of_frame(frame)).collect();
    let mut renderer = Renderer::new(&scene, &rig, &posing, [clip.start, clip.end], GIF_SIZE)?;
    let gif = (args.output.join("figure.gif"), Format::Gif);
    render::film(&mut renderer, &times, GIF_SIZE, clip.seconds_per_frame().recip(), &gif)?;

    let vertices: usize = meshes.iter().map(|mesh| mesh.points.len()).sum();
    let shapes: usize = scene.meshes.iter().map(|mesh| mesh.shapes.len()).sum();
    let total = sampling + stages.iter().sum::<Duration>();
    output::print(|out| {
        let (joints, sliders) = (scene.nodes.len(), pose.sliders.len());
        writeln!(
            out,
            "A figure of {vertices} vertices, {joints} joints, {sliders} sliders and {shapes} shapes."
        )?;
        let build = if cfg!(debug_assertions) { ", in a debug build (--release is far faster)" } else { "" };
        writeln!(
            out,
            "Time per frame, with normals, on one thread with {}{build}:\n",
            backend.instruction_set()
        )?;
        let names = STAGES.map(|(_, name)| name);
        for (name, time) in
            [("clip", sampling)].into_iter().chain(names.into_iter().zip(stages)).chain([("total", total)])
        {
            writeln!(out, "  {name:<8} {:>9.1} µs", time.as_secs_f64() * 1e6 / frames as f64)?;
        }
        writeln!(
            out,
            "\nWrote {frames} frames to {folder}, as OBJ files that Blender, Maya and MeshLab open,\nthe animation as figure.gif and figure.glb, and the rig as figure.myo. `myoform view` lets you pose it.\nwalk.myo and run.myo are clips for it, to play in a game."
        )
    })
}
