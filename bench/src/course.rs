//! Whole evaluations of the course rigs, which have no peer.

use std::path::Path;

use anyhow::{Result, ensure};
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::{Attachment, Scene};
use myoform_core::{Backend, ik, skin};
use myoform_formats::Disk;
use myoform_tests::random;

use crate::worker::time;

const IK_METHODS: [(&str, ik::Method); 3] =
    [("tikhonov", ik::Method::Tikhonov), ("pinv", ik::Method::PseudoInverse), ("kernel", ik::Method::Kernel)];

/// `folder` holds the rigs. Prints a table.
pub fn run(folder: &Path) -> Result<()> {
    println!("{:<24}{}", "evaluations a second", IK_METHODS.map(|(name, _)| format!("{name:>13}")).concat());
    for (name, label, skinning) in [
        ("armadillo", "LBS", Some(skin::Method::Linear)),
        ("armadillo", "DQS", Some(skin::Method::DualQuaternion)),
        ("hand", "LBS", Some(skin::Method::Linear)),
        ("hand", "DQS", Some(skin::Method::DualQuaternion)),
        ("dragon", "IK alone", None),
    ] {
        let mut scene = myoform_formats::load(&folder.join(name).join("skin.config"), &Disk)?.content;
        match (&mut scene.meshes[0].attachment, skinning) {
            (Attachment::Skin(skin), Some(method)) => skin.options.method = method,
            _ => scene.meshes.clear(),
        }
        print!("{:<24}", format!("{name}, {label}"));
        for (_, method) in IK_METHODS {
            scene.ik.method = method;
            print!("{:>13.0}", rate(&scene)?);
        }
        println!();
    }
    Ok(())
}

/// Each evaluation starts from the rest pose and solves to convergence.
fn rate(scene: &Scene) -> Result<f64> {
    let (rig, backend) = (Rig::new(scene)?, Backend::default());
    let (mut instance, mut outputs) = (rig.instance(), rig.outputs());
    let rng = &mut fastrand::Rng::with_seed(3);
    let mut reachable_goals = || -> Result<Pose> {
        let mut goal_pose = rig.pose();
        for node in &mut goal_pose.nodes[1..] {
            node.rotation.set(node.rotation.quaternion() * random::rotation(rng, 30.0));
        }
        rig.evaluate(&goal_pose, &mut instance, &mut [], &backend)?;
        let mut pose = rig.pose();
        pose.goals = scene
            .ik
            .handles
            .iter()
            .map(|at| ik::Goal::at(instance.world_matrices()[at.node].translation))
            .collect();
        Ok(pose)
    };
    let poses: Vec<_> = (0..100).map(|_| reachable_goals()).collect::<Result<_>>()?;
    let mut best = f64::MAX;
    for _ in 0..5 {
        best = best.min(time(&poses, |pose| {
            rig.evaluate(pose, &mut instance, &mut outputs, &backend)?;
            let residual = instance.ik_outcome().residual;
            ensure!(residual < 1e-3, "{:?} missed a reachable goal by {residual}", scene.ik.method);
            Ok(())
        })?);
    }
    Ok(1e9 / best)
}
