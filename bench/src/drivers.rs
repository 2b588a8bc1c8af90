//! Times pose interpolators and drives beside skinning.

use std::hint::black_box;

use anyhow::{Result, bail};
use myoform_core::Backend;
use myoform_core::drivers::{Drive, Example, Input, Interpolator, Measure, Offset};
use myoform_core::math::Vec3;
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Node, Skeleton};
use myoform_core::skin::{Options, Skinner};
use myoform_kernels::{Buffer, Vertices};
use myoform_tests::random::{rotation, vector};

use crate::bodies::Body;
use crate::worker::{serve, time};

const POSES: usize = 8;

/// Both are timed in a rig, whose other steps a pass without them gives.
pub fn run(case: &str) -> Result<()> {
    let (rng, backend) = (&mut fastrand::Rng::with_seed(1), Backend::default());
    let joint_count = if case == "drives" { 64 } else { 20 };
    let joint = |index: usize| Node::joint(format!("joint{index}"), index.checked_sub(1), Vec3::y());
    let mut scene = Scene { nodes: (0..joint_count).map(joint).collect(), ..Scene::default() };
    let (bare, skeleton) = (Rig::new(&scene)?, Skeleton::new(&scene.nodes)?);
    if case == "drives" {
        scene.drivers.sliders = (0..57).map(|slider| slider.to_string()).collect();
        for weight in scene.drivers.sliders.clone() {
            let offset = |node| Offset {
                node,
                translation: vector(rng, 0.1),
                rotation: vector(rng, 0.1),
                scale: vector(rng, 0.01),
            };
            scene.drivers.drives.push(Drive {
                weight,
                joints: (0..joint_count).map(offset).collect(),
                outputs: Vec::new(),
            });
        }
    } else {
        for node in 0..joint_count {
            let example =
                |pose| Example { name: format!("{node}.{pose}"), turns: vec![rotation(rng, 120.0)] };
            let inputs = vec![Input::new(&scene.nodes, &Anatomy::new(&skeleton), node)];
            scene.drivers.interpolators.push(Interpolator {
                inputs,
                measure: Measure::Both,
                examples: (0..12).map(example).collect(),
            });
        }
    }
    let rig = Rig::new(&scene)?;
    let posed = |rig: &Rig| {
        let rng = &mut fastrand::Rng::with_seed(2);
        Vec::from_iter((0..POSES).map(|_| {
            let mut pose: Pose = rig.pose();
            pose.nodes.iter_mut().for_each(|node| node.rotation.set(rotation(rng, 90.0)));
            pose.sliders.fill(0.5);
            pose
        }))
    };
    let (poses, bare_poses, mut instance, mut bare_instance) =
        (posed(&rig), posed(&bare), rig.instance(), bare.instance());

    let body = Body::tubes(20_000, rng)?;
    let matrices: Vec<_> = (0..POSES).map(|_| body.pose(false, rng)).collect::<Result<_>>()?;
    let skinner = Skinner::new(&body.weights, body.nodes.len())?;
    let (mut scratch, mut points) = (skinner.scratch(), body.points.clone());
    serve(&serde_json::json!({ "note": format!("{joint_count} joints") }), |pass| match pass {
        "ours" => time(&poses, |pose| Ok(rig.evaluate(pose, black_box(&mut instance), &mut [], &backend)?)),
        "bare" => time(&bare_poses, |pose| {
            Ok(bare.evaluate(pose, black_box(&mut bare_instance), &mut [], &backend)?)
        }),
        "skin" => time(&matrices, |matrices| {
            let vertices = Vertices::new(Buffer::new(&body.points, &mut points), None, None);
            Ok(skinner.deform(matrices, Options::default(), vertices, &mut scratch, &backend)?)
        }),
        _ => bail!("{pass} is not a pass"),
    })
}
