//! Tracked hands: on one pose, and as a recorded take.

use anyhow::{Context, Result, ensure};
use myoform_core::Backend;
use myoform_core::clip::Clip;
use myoform_core::rig::{Pose, Rig};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;
use myoform_formats::Bake;
use myoform_tools::hand::{Hand, Landmarks};
use serde::Deserialize;

const FRAME_TIME: f64 = 1.0 / 30.0;
const MAX_SECONDS: f64 = 600.0;
/// Landmarks are interpolated across gaps up to this long. A longer gap means that the hand was lost, so it holds its
/// pose.
const MAX_BLEND_SECONDS: f64 = 0.5;

/// One of the character's hands, by its index, as it was seen.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub struct Sighting {
    hand: usize,
    /// Seconds into a take.
    time: f64,
    landmarks: Landmarks,
}

pub fn apply(sightings: &[Sighting], hands: &[Hand], skeleton: &Skeleton, pose: &mut Pose) -> Result<()> {
    ensure!(sightings.len() <= hands.len(), "there are more tracked hands than the character has");
    for Sighting { hand, landmarks, .. } in sightings {
        let hand = hands.get(*hand).context("there is no such hand")?;
        hand.pose(landmarks, skeleton, &mut pose.nodes, &mut skeleton.world_pose())?;
    }
    Ok(())
}

/// The stored pose with the take's hands, at 30 frames a second.
pub fn as_bvh(take: &[Sighting], hands: &[Hand], skeleton: &Skeleton, character: &Scene) -> Result<Vec<u8>> {
    let end = take.last().context("the take is empty")?.time;
    let is_in_order = take[0].time >= 0.0 && take.is_sorted_by_key(|sighting| sighting.time);
    ensure!(is_in_order && end <= MAX_SECONDS, "a take runs forwards, for at most {MAX_SECONDS} seconds");
    let track_of = |hand| take.iter().filter(|sighting| sighting.hand == hand).collect::<Vec<_>>();
    let tracks: Vec<_> = (0..hands.len()).map(track_of).collect();

    let clip = Clip { end, frame_time: Some(FRAME_TIME), ..Clip::default() };
    let scene = Scene { nodes: character.nodes.clone(), clips: vec![clip], ..Scene::default() };
    let (rig, backend) = (Rig::new(&scene)?, Backend::default());
    let adjust = |frame: usize, pose: &mut Pose| {
        let mut world = skeleton.world_pose();
        hands.iter().zip(&tracks).filter(|(_, track)| !track.is_empty()).try_for_each(|(hand, track)| {
            hand.pose(&landmarks_at(track, frame as f64 * FRAME_TIME), skeleton, &mut pose.nodes, &mut world)
        })
    };
    let mut bake = Bake::new(&scene, &rig, Some(0), &backend);
    bake.adjust = Some(&adjust);
    let mut text = Vec::new();
    myoform_formats::write_bvh(&mut text, &bake)?;
    Ok(text)
}

fn landmarks_at(track: &[&Sighting], time: f64) -> Landmarks {
    let next = track.partition_point(|sighting| sighting.time <= time);
    let (before, after) = (track[next.saturating_sub(1)], track[next.min(track.len() - 1)]);
    let (span, mut landmarks) = (after.time - before.time, before.landmarks);
    if span > 0.0 && span <= MAX_BLEND_SECONDS && landmarks.side == after.landmarks.side {
        for (point, later) in landmarks.points.iter_mut().zip(&after.landmarks.points) {
            *point = point.lerp(later, (time - before.time) / span);
        }
    }
    landmarks
}
