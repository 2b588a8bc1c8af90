//! Finds the twist joints of a recognised body, and drives them.

use myoform_core::Backend;
use myoform_core::clip::{Channel, Clip, Interpolation, Target, Times};
use myoform_core::drivers::{Drivers, Twist};
use myoform_core::error::Result;
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Anatomy, Skeleton};

use crate::humanoid::Figure;

/// Other helpers, such as those that keep an elbow's volume, are not for twist.
const WORDS: [&str; 3] = ["twist", "roll", "捩"];
/// A twist joint lies within this fraction of its bone's length from the bone.
const NEAR: f64 = 0.15;
/// A smaller share is not worth a driver.
const MIN_SHARE: f64 = 0.02;

/// The twists of the scene's humanoid, if it has one: for each joint on a limb that is named as a twist joint.
///
/// Along a bone, twist grows evenly from none at its start to the bone's own and, on a forearm or a shin, the hand's
/// or the foot's too. A joint that carries the rest of the limb takes only the latter.
pub fn propose(scene: &Scene) -> Result<Vec<Twist>> {
    Figure::find(scene)?.map_or(Ok(Vec::new()), |figure| of_figure(scene, &figure))
}

/// Whether a scene gets twists without asking. Its author has decided if it has some, and has sculpted without them
/// if it has correctives.
pub(crate) fn are_automatic(scene: &Scene) -> bool {
    scene.drivers.twists.is_empty() && scene.drivers.interpolators.is_empty()
}

pub(crate) fn of_figure(scene: &Scene, figure: &Figure) -> Result<Vec<Twist>> {
    let skeleton = Skeleton::new(&scene.nodes)?;
    let (anatomy, limbs) = (Anatomy::new(&skeleton), &figure.body.limbs);
    let is_named =
        |&node: &usize| WORDS.iter().any(|word| scene.nodes[node].name.to_lowercase().contains(word));
    let (helpers, mut twists) = (Vec::from_iter(scene.joints().into_iter().filter(is_named)), Vec::new());
    for limb in
        limbs.arms.iter().chain(&limbs.legs).filter(|limb| limb.iter().all(|&node| node < scene.nodes.len()))
    {
        for (start, end, is_lower) in [(limb[0], limb[1], false), (limb[1], limb[2], true)] {
            let from_start =
                |node: usize| anatomy.matrix(node).translation - anatomy.matrix(start).translation;
            let bone = from_start(end);
            for &helper in helpers.iter().filter(|helper| !limb.contains(helper)) {
                let along = (from_start(helper).dot(&bone) / bone.norm_squared()).clamp(0.0, 1.0);
                let is_on_bone = (from_start(helper) - bone * along).norm() < NEAR * bone.norm()
                    && anatomy.path_to_root(helper).find(|node| limb.contains(node)) == Some(start);
                let shares = [
                    (!anatomy.is_above(helper, end)).then_some((start, along - 1.0)),
                    (is_lower && anatomy.is_above(start, end)).then_some((end, along)),
                ];
                let shares =
                    shares.into_iter().flatten().filter(|(_, share)| is_on_bone && share.abs() > MIN_SHARE);
                twists.extend(
                    shares.map(|(source, share)| Twist::new(&scene.nodes, &anatomy, helper, source, share)),
                );
            }
        }
    }
    Ok(twists)
}

/// Keys what `twists` do on each frame of a clip that has a key on each frame.
pub(crate) fn bake(scene: &Scene, twists: &[Twist], clip: &mut Clip) -> Result<()> {
    let drivers = Drivers { twists: twists.into(), ..Drivers::default() };
    let rig = Rig::new(&Scene {
        nodes: scene.nodes.clone(),
        clips: vec![clip.clone()],
        drivers,
        ..Scene::default()
    })?;
    let is_helper = |node: usize| twists.iter().any(|twist| twist.node == node);
    let moved = (0..scene.nodes.len())
        .filter(|&node| is_helper(node) || scene.nodes[node].parent.is_some_and(is_helper));
    let mut tracks: Vec<_> = moved.map(|node| (node, [(false, Vec::new()), (false, Vec::new())])).collect();
    let (mut pose, mut instance, frames) = (rig.pose(), rig.instance(), clip.frame_count());
    for frame in 0..frames {
        rig.sample(0, clip.time_of_frame(frame), &mut pose)?;
        rig.evaluate(&pose, &mut instance, &mut [], &Backend::default())?;
        for (node, [rotations, translations]) in &mut tracks {
            let (given, driven) = (&pose.nodes[*node], &instance.locals()[*node]);
            rotations.0 |= given.rotation != driven.rotation;
            rotations.1.extend(driven.rotation.quaternion().coords.iter().map(|&number| number as f32));
            translations.0 |= given.translation != driven.translation;
            translations.1.extend(driven.translation.iter().map(|&number| number as f32));
        }
    }
    for (node, tracks) in tracks {
        let targets = [[Target::Quaternion(node), Target::Angles(node)], [Target::Translation(node); 2]];
        for (replaced, (_, values)) in
            targets.into_iter().zip(tracks).filter(|(_, (is_driven, _))| *is_driven)
        {
            clip.channels.retain(|channel| !replaced.contains(&channel.target));
            let (interpolation, times) = (Interpolation::Linear, Times::Frames(frames));
            clip.channels.push(Channel { target: replaced[0], interpolation, times, values });
        }
    }
    Ok(())
}
