//! Runs a decomposition from end to end.

use myoform_core::error::{Error, Result};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;

use super::assemble::assemble;
use super::bones::{Bones, skin_shaped_meshes};
use super::features::Features;
use super::measure::Judge;
use super::model::Model;
use super::report::{Options, Report};
use super::samples::Samples;
use super::sliders::behind_sliders;
use super::{frames, motions, seeds, weights};

/// Each round adds at most this fraction of the helpers that there are.
const GROWTH: f64 = 0.2;
/// The rounds after the last helper is added.
const LAST_ROUNDS: usize = 20;
/// A result that is worse than no helpers gets a note if its error is above this fraction of the size.
const NOTICEABLE: f64 = 1e-3;
/// The shares of the progress at which the fit starts and ends.
const FIT: [f64; 2] = [0.1, 0.9];

/// A rig with linear skinning and no shapes that deforms like `scene`. Its sliders keep their names, and each shape
/// that had no slider gets one. It is fitted to the shapes, to the scene's clips, and to poses that are generated
/// within the joints' limits. The result is the same on every run.
///
/// `progress` gets the fraction that is done.
pub fn decompose(scene: &Scene, options: &Options, progress: &mut dyn FnMut(f64)) -> Result<(Scene, Report)> {
    for (name, count, most) in [
        ("joints", options.joints, Options::MAX_JOINTS),
        ("influences", options.influences, Options::MAX_INFLUENCES),
    ] {
        if !(1..=most).contains(&count) {
            return Err(Error::new(name, format!("must be from 1 to {most}, not {count}")));
        }
    }
    Rig::check(scene)?;
    let mut report = Report::default();
    let mut source = behind_sliders(scene, &mut report.notes);
    let budget = options.joints - skin_shaped_meshes(&mut source);
    let (bones, rig, skeleton) = (Bones::new(&source)?, Rig::new(&source)?, Skeleton::new(&source.nodes)?);
    if bones.list.is_empty() || !bones.size.is_normal() {
        return Err(Error::new("the rig", "it has no mesh with shapes or a skin"));
    }
    let (shapes, poses, mut bound) = (frames::shapes(&source), frames::poses(&source, &rig)?, rig.pose());
    bound.nodes.clone_from(&bones.locals);
    let in_pose = |pose| Vec::from_iter(shapes.iter().map(|shape| shape.in_pose(pose)));
    let samples = Samples::new(&source, &bones, [&in_pose(&bound), &poses.fitted], &bound, &mut |done| {
        progress(done * FIT[0])
    })?;

    let mut features = Features::new(&source, &skeleton, &bones, &samples);
    let mut model = Model::new(&samples, options.influences, bones.size);
    let (schedule, follows_poses) = (schedule(budget), samples.needs_pose_drivers());
    weights::fit(&mut model);
    for (round, &count) in schedule.iter().enumerate() {
        if count > 0 {
            seeds::add(&mut model, &bones, Some(&mut features).filter(|_| follows_poses), count, budget)?;
            weights::fit(&mut model);
        }
        motions::fit(&mut model);
        weights::fit(&mut model);
        progress(FIT[0] + (FIT[1] - FIT[0]) * (round + 1) as f64 / schedule.len() as f64);
    }
    let result = assemble(&source, &bones, &model, &features, &shapes, &mut report.notes)?;
    report.joints = result.nodes.len() - scene.nodes.len();

    let (mut judge, stored) = (Judge::new(&source, &result)?, rig.pose());
    let sets = [
        ("shapes", true, in_pose(&stored)),
        ("poses", true, poses.fitted),
        ("mixed sliders", false, frames::mixes(&shapes, &rig)),
        ("other poses", false, poses.others),
        ("ends of clips", false, poses.ends_of_clips),
    ];
    for (name, fitted, frames) in sets.iter().filter(|set| !set.2.is_empty()) {
        report.errors.push(judge.errors(name, *fitted, frames)?);
    }
    let worse = report.errors.iter().find(|own| own.rms > own.plain_rms + NOTICEABLE * bones.size);
    report.notes.extend(worse.map(|own| {
        format!("on the {}, the original joints alone come closer; try more influences or joints", own.frames)
    }));
    progress(1.0);
    Ok((result, report))
}

/// How many helpers each round may add. A few rounds more than the budget needs make up for those that found no place.
fn schedule(budget: usize) -> Vec<usize> {
    let (mut counts, mut total) = (Vec::new(), 0);
    while total < budget + budget / 2 {
        counts.push(((total.min(budget) as f64 * GROWTH) as usize).max(1));
        total += counts[counts.len() - 1];
    }
    counts.extend([0; LAST_ROUNDS]);
    counts
}
