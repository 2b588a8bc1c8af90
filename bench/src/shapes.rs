//! Times sparse blendshapes on a generated sheet.

use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use myoform_core::Backend;
use myoform_core::shapes::{Blendshapes, Shape, Target};
use myoform_kernels::Buffer;
use myoform_tests::data::assert_points;
use myoform_tests::{random, reference};

use crate::worker::{save, serve, time};

/// The shapes of the face, and how many of them have a weight in one pose.
const SHAPES: usize = 1_100;
const ACTIVE: usize = 60;
const POSES: usize = 16;
const COLUMNS: usize = 200;

/// A round patch that covers 5 to 10% of a sheet whose vertices are numbered row by row.
pub fn patch(vertex_count: usize, rng: &mut Rng) -> Shape {
    let (x, y) = (rng.usize(..COLUMNS), rng.usize(..vertex_count / COLUMNS));
    let mut vertices: Vec<_> = (0..vertex_count as u32).collect();
    let size = (random::between(rng, 0.05, 0.1) * vertex_count as f64) as usize;
    let distance = |&vertex: &u32| {
        (vertex as usize % COLUMNS).abs_diff(x).pow(2) + (vertex as usize / COLUMNS).abs_diff(y).pow(2)
    };
    vertices.select_nth_unstable_by_key(size, distance);
    vertices.truncate(size);
    vertices.sort_unstable();
    let point_deltas = vertices.iter().map(|_| random::vector(rng, 0.01).cast().into()).collect();
    Shape {
        targets: vec![Target { at_weight: 1.0, vertices, point_deltas, normal_deltas: Vec::new() }],
        ..Shape::default()
    }
}

/// In `face` and `10x` the weights change on every call; in `changing` so does the set of active shapes.
pub fn run(case: &str, folder: &Path) -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    let vertex_count = if case == "10x" { 300_000 } else { 30_000 };
    let points: Vec<[f32; 3]> = (0..vertex_count).map(|_| random::vector(rng, 1.0).cast().into()).collect();
    let shapes: Vec<_> = (0..SHAPES).map(|_| patch(vertex_count, rng)).collect();
    let mut active = rng.choose_multiple(0..SHAPES, ACTIVE);
    let mut poses = vec![vec![0.0; SHAPES]; POSES];
    for weights in &mut poses {
        if case == "changing" {
            active = rng.choose_multiple(0..SHAPES, ACTIVE);
        }
        active.iter().for_each(|&shape| weights[shape] = random::between(rng, -1.0, 1.0));
    }

    let blendshapes = Blendshapes::new(&shapes, vertex_count)?;
    let (mut scratch, backend, mut output) = (blendshapes.scratch(), Backend::default(), points.clone());
    let mut deform = |weights: &[f64], output: &mut [[f32; 3]]| {
        Ok(blendshapes.deform(weights, Buffer::new(&points, output).into(), &mut scratch, &backend)?)
    };
    deform(&poses[0], &mut output)?;
    assert_points(&output, &reference::shapes(&shapes, &poses[0], &points, &[]).0, 2e-6, "points");

    let targets = || shapes.iter().map(|shape| &shape.targets[0]);
    save(folder, "points", &points)?;
    save(folder, "expected", &output)?;
    save(folder, "weights", &poses.concat())?;
    save(folder, "sizes", &targets().map(|target| target.vertices.len() as u32).collect::<Vec<_>>())?;
    save(folder, "vertices", &targets().flat_map(|target| target.vertices.clone()).collect::<Vec<_>>())?;
    save(folder, "deltas", &targets().flat_map(|target| target.point_deltas.clone()).collect::<Vec<_>>())?;
    let facts = serde_json::json!({ "poses": POSES, "note": backend.instruction_set().to_string() });
    serve(&facts, |_| time(&poses, |weights| deform(weights, &mut output)))
}
