//! Times skinning, after checking its result against the reference.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::hint::black_box;
use std::path::Path;

use anyhow::{Result, bail};
use myoform_core::Backend;
use myoform_core::math::Affine;
use myoform_core::skin::{Method, Options, Skinner};
use myoform_kernels::{Buffer, InstructionSet, Vertices};
use myoform_probe::{Library, Skin};
use myoform_tests::data::assert_points;
use myoform_tests::reference;

use crate::bodies::Body;
use crate::worker::{save, serve, time};

const POSES: usize = 8;

pub fn run(case: &str, folder: &Path) -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(1);
    let (method, variant) = match case.split_once('.') {
        Some(("lbs", variant)) => (Method::Linear, variant),
        Some(("dqs", variant)) => (Method::DualQuaternion, variant),
        _ => (Method::DualQuaternion, case),
    };
    let mut body = match variant {
        "real" => Body::makehuman(folder, 100_000),
        "1m" | "threads" => Body::tubes(1_000_000, rng)?,
        "small" => Body::tubes(5_000, rng)?,
        _ => Body::tubes(100_000, rng)?,
    };
    if variant == "shuffled" {
        body.shuffle(rng);
    }
    if !["normals", "small"].contains(&variant) {
        body.normals.clear();
    }
    let poses = (0..POSES).map(|_| body.pose(["scaled", "threads"].contains(&variant), rng));
    let poses: Vec<_> = poses.collect::<Result<_>>()?;
    let (alone, backend) = match variant {
        "threads" => (Backend::default(), Backend::with_threads(2)?),
        "avx2" => (Backend::default(), Backend::default().forcing(InstructionSet::Avx2)?),
        _ => Default::default(),
    };

    let options = Options { method, ..Options::default() };
    let skinner = Skinner::new(&body.weights, body.nodes.len())?;
    let mut scratch = skinner.scratch();
    let mut output = (body.points.clone(), body.normals.clone());
    let mut deform = |matrices: &[Affine], backend: &Backend, (points, normals): &mut (Vec<_>, Vec<_>)| {
        let normals = (!normals.is_empty()).then(|| Buffer::new(&body.normals, normals));
        let vertices = Vertices::new(Buffer::new(&body.points, points), normals, None);
        Ok(skinner.deform(matrices, options, vertices, &mut scratch, backend)?)
    };
    for matrices in poses.iter().rev() {
        deform(matrices, &backend, &mut output)?;
        let (points, normals) =
            reference::skin(&body.weights, matrices, options, &body.points, &body.normals);
        assert_points(&output.0, &points, 2e-5, "points");
        assert_points(&output.1, &normals, 1e-4, "normals");
    }

    let library =
        Library::load(&std::env::current_exe()?.with_file_name(format!("{DLL_PREFIX}myoform{DLL_SUFFIX}")))?;
    let influences = body.weights.influences.iter().map(|influence| (influence.joint, influence.weight));
    let through_abi = Skin::new(&library, body.nodes.len(), &body.weights.ends, influences)?;
    let rows: Vec<Vec<_>> =
        poses.iter().map(|matrices| matrices.iter().map(Affine::to_rows).collect()).collect();
    let abi = |rows: &Vec<_>, output: &mut [_]| {
        through_abi.deform(rows, method != Method::Linear, &body.points, output)
    };
    let mut points = body.points.clone();
    abi(&rows[0], &mut points)?;
    assert_points(&points, &output.0, 2e-5, "points through the C ABI");

    save(folder, "points", &body.points)?;
    save(folder, "normals", &body.normals)?;
    save(folder, "expected", &output.0)?;
    save(folder, "matrices", &rows.concat())?;
    save(folder, "ends", &body.weights.ends.iter().map(|&end| end as u32).collect::<Vec<_>>())?;
    save(
        folder,
        "joints",
        &body.weights.influences.iter().map(|influence| influence.joint).collect::<Vec<_>>(),
    )?;
    save(
        folder,
        "weights",
        &body.weights.influences.iter().map(|influence| influence.weight).collect::<Vec<_>>(),
    )?;
    let facts = serde_json::json!({
        "poses": POSES,
        "note": format!("{}, {:.1} joints per 16 vertices", backend.instruction_set(), body.joints_per_block()),
    });
    serve(&facts, |pass| match pass {
        "ours" => time(&poses, |matrices| deform(matrices, &backend, &mut output)),
        "alone" => time(&poses, |matrices| deform(matrices, &alone, &mut output)),
        "abi" => time(&rows, |rows| abi(rows, &mut output.0)),
        "copy" => time(&poses, |_| {
            black_box(&mut output.0).copy_from_slice(&body.points);
            black_box(&mut output.1).copy_from_slice(&body.normals);
            Ok(())
        }),
        _ => bail!("{pass} is not a pass"),
    })
}
