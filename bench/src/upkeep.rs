//! Edits and an audit of the `production` face on 30,000 vertices, and the same edits with ten times the shapes.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use myoform_core::Backend;
use myoform_core::scene::Scene;
use myoform_core::simplex::Mode;
use myoform_formats::{Disk, load_simplex};
use myoform_tests::generate::sculpted_sheet;
use myoform_tools::audit::audit;
use myoform_tools::author::{self, Kind, Sculpt, Sculpting, extract, pose_of};

const RUNS: usize = 3;

type Edit = fn(&mut Scene, &Names, &[[f32; 3]]) -> Result<()>;

/// A slider that has combos above it, and its shape.
struct Names {
    slider: String,
    shape: String,
}

const EDITS: [(&str, Edit); 5] = [
    ("sculpt a primary again", |scene, names, points| sculpt(scene, &names.shape, points)),
    ("add a slider", |scene, _, points| {
        author::add_shapes(scene, &["added"], &[])?;
        sculpt(scene, "added", points)
    }),
    ("change the neutral", |scene, _, points| {
        let neutral = Sculpt::new("", &scene.meshes[0], points)?;
        Ok(author::set_neutral(scene, &[(0, neutral)], false).map(drop)?)
    }),
    ("delete a slider", |scene, names, _| Ok(author::delete(scene, Kind::Slider, &names.slider)?)),
    ("change the mode", |scene, _, _| Ok(author::set_mode(scene, Mode::Soft, true)?)),
];

/// `golden` is the folder of the reference rigs.
pub fn run(golden: &Path) -> Result<()> {
    let face = |name: &str| -> Result<_> {
        Ok(sculpted_sheet(&load_simplex(&golden.join(name).join("rig.json"), &Disk)?.content, 30_000))
    };
    let faces = [face("production")?, face("production_10x")?];
    println!("{:<24}{:>10}{:>12}{:>8}", "author.edits", "ms", "10x, ms", "ratio");
    for (name, edit) in EDITS {
        let [one, ten] = [time(&faces[0], edit)?, time(&faces[1], edit)?];
        println!("{name:<24}{:>10.1}{:>12.1}{:>8.1}", 1e3 * one, 1e3 * ten, ten / one);
    }
    let start = Instant::now();
    let found = audit(&faces[0], None, &Backend::default(), &|_| {})?;
    println!("audit: {} combinations in {:.2} s", found.tested, start.elapsed().as_secs_f64());
    Ok(())
}

/// The least time of the edit, in seconds.
fn time(face: &Scene, edit: Edit) -> Result<f64> {
    let definition = face.simplex.as_ref().context("the face has no definition")?;
    let slider = &definition.sliders[definition.combos[0].targets[0].0];
    let key = definition.progressions[slider.progression].keys.iter().find(|key| key.1 == 1.0);
    let names = Names {
        slider: slider.name.clone(),
        shape: definition.shapes[key.map_or(0, |key| key.0)].name.clone(),
    };
    let wider: Vec<_> = pose_of(definition, &names.shape)?.iter().map(|value| 1.2 * value).collect();
    let (points, mut least) = (extract(face, 0, &wider)?, f64::INFINITY);
    for _ in 0..RUNS {
        let mut scene = face.clone();
        let start = Instant::now();
        edit(&mut scene, &names, &points)?;
        least = least.min(start.elapsed().as_secs_f64());
        ensure!(scene != *face, "the edit changed nothing");
    }
    Ok(least)
}

fn sculpt(scene: &mut Scene, shape: &str, points: &[[f32; 3]]) -> Result<()> {
    let given = Sculpt::new(shape, &scene.meshes[0], points)?;
    Ok(author::sculpt(scene, &[(0, given)], Sculpting::default()).map(drop)?)
}
