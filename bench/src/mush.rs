//! Delta mush on a bent, twisted limb, and the page that compares all the deformers on one.

use std::path::Path;

use anyhow::{Result, ensure};
use myoform_core::Backend;
use myoform_core::math::{Quat, Vec3};
use myoform_core::mush::{Mush, Musher, Options};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Mesh, Scene};
use myoform_core::skin::Method;
use myoform_kernels::Buffer;
use myoform_tests::generate;
use myoform_viewer::{Encoder, Renderer};

use crate::worker::{save, serve, time};

/// The vertices around each ring, which give a limb of 100,106 in all.
const DENSE: u32 = 258;
const POSES: u32 = 8;
const METHODS: [(&str, Method, bool); 5] = [
    ("LBS", Method::Linear, false),
    ("blended", Method::Blended, false),
    ("DQS", Method::DualQuaternion, false),
    ("LBS and mush", Method::Linear, true),
    ("DQS and mush", Method::DualQuaternion, true),
];

fn evaluator(scene: &Scene) -> Result<impl FnMut(Quat) -> Result<Vec<[f32; 3]>> + use<>> {
    let rig = Rig::new(scene)?;
    let (mut pose, mut instance, mut meshes) = (rig.pose(), rig.instance(), rig.outputs());
    Ok(move |turn| {
        pose.nodes[1].rotation.set(turn);
        rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default())?;
        Ok(meshes[0].points.clone())
    })
}

fn turns() -> Vec<Quat> {
    (1..=POSES).map(|pose| Quat::from_scaled_axis(Vec3::new(0.0, 0.1, 0.15) * f64::from(pose))).collect()
}

pub fn run(folder: &Path) -> Result<()> {
    let scene = generate::limb(DENSE, 0.02, Method::Linear);
    let poses = turns().into_iter().map(evaluator(&scene)?).collect::<Result<Vec<_>>>()?;
    let (mesh, backend) = (&scene.meshes[0], Backend::default());
    let musher = Musher::new(&Mush::default(), &mesh.points, &mesh.faces, &mesh.weld)?;
    let (mut scratch, mut output) = (musher.scratch(), mesh.points.clone());
    let mut deform = |skinned: &[[f32; 3]], output: &mut [[f32; 3]]| {
        Ok(musher.deform(
            (&mesh.points, &[]),
            Options::default(),
            Buffer::new(skinned, output).into(),
            &mut scratch,
            &backend,
        )?)
    };
    deform(&poses[poses.len() - 1], &mut output)?;
    ensure!(output != poses[poses.len() - 1], "the mush does nothing");
    save(folder, "points", &mesh.points)?;
    save(folder, "sizes", &mesh.faces.sizes)?;
    save(folder, "corners", &mesh.faces.corners)?;
    save(folder, "poses", &poses.concat())?;
    save(folder, "expected", &output)?;
    let facts = serde_json::json!({ "poses": POSES, "note": backend.instruction_set().to_string() });
    serve(&facts, |_| time(&poses, |skinned| deform(skinned, &mut output)))
}

fn limb(around: u32, (_, method, is_mushed): (&str, Method, bool)) -> Scene {
    let mut scene = generate::limb(around, 0.12, method);
    scene.meshes[0].mush = is_mushed.then(Mush::default);
    scene
}

/// The relative change from rest in the volume of the limb's middle half, where the joint is.
fn volume_change(mesh: &Mesh, posed: &[[f32; 3]]) -> f64 {
    let volume = |points: &[[f32; 3]]| -> f64 {
        let triangles = myoform_formats::triangles(mesh).into_iter();
        let corners = triangles
            .map(|triangle| triangle.map(|vertex| Vec3::from(points[vertex as usize].map(f64::from))));
        corners.map(|[a, b, c]| a.dot(&b.cross(&c))).sum()
    };
    2.0 * (volume(posed) / volume(&mesh.points) - 1.0)
}

/// Prints the table, and leaves the pictures in `folder`.
pub fn compare(folder: &Path) -> Result<()> {
    let poses = [("twisted", Vec3::y() * 120.0), ("bent", Vec3::z() * -100.0)];
    let poses = poses.map(|(name, degrees)| (name, Quat::from_scaled_axis(degrees.map(f64::to_radians))));
    println!("\n{:<14}{:>16}{:>16}{:>14}", "deformer", "volume, twisted", "volume, bent", "ns a vertex");
    for method in METHODS {
        let (scene, dense) = (limb(32, method), limb(DENSE, method));
        let mut evaluate = evaluator(&scene)?;
        let [twisted, bent] = [evaluate(poses[0].1)?, evaluate(poses[1].1)?]
            .map(|posed| 100.0 * volume_change(&scene.meshes[0], &posed));
        let rig = Rig::new(&dense)?;
        let (mut pose, mut instance, mut meshes, mut best) =
            (rig.pose(), rig.instance(), rig.outputs(), f64::INFINITY);
        for _ in 0..30 {
            best = best.min(time(&turns(), |&turn| {
                pose.nodes[1].rotation.set(turn);
                Ok(rig.evaluate(&pose, &mut instance, &mut meshes, &Backend::default())?)
            })?);
        }
        println!(
            "{:<14}{twisted:>+15.1}%{bent:>+15.1}%{:>14.1}",
            method.0,
            best / dense.meshes[0].points.len() as f64
        );
    }
    std::fs::create_dir_all(folder)?;
    poses.into_iter().try_for_each(|(name, turn)| draw(turn, &folder.join(format!("{name}.png"))))
}

/// Every method, side by side.
fn draw(turn: Quat, path: &Path) -> Result<()> {
    let [width, height] = [280, 320];
    let posing = |_, pose: &mut Pose| {
        pose.nodes[1].rotation.set(turn);
        Ok(())
    };
    let mut rows = vec![Vec::new(); height];
    for method in METHODS {
        let mut scene = limb(32, method);
        scene.meshes[0].derive_missing_normals()?;
        let picture =
            Renderer::new(&scene, &Rig::new(&scene)?, &posing, [0.0; 2], [width, height])?.draw(0.0)?;
        for (row, pixels) in rows.iter_mut().zip(picture.chunks(4 * width)) {
            row.extend_from_slice(pixels);
        }
    }
    let size = [METHODS.len() * width, height];
    myoform_formats::write_atomically(path, |file| Encoder::write_png(file, size, &rows.concat()))?;
    println!("wrote {}", path.display());
    Ok(())
}
