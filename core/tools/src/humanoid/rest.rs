//! The pose in which a humanoid is measured: one in which it stands, turned upright.

use std::collections::HashSet;

use myoform_core::math::{Mat3, Quat, Vec3, quat_from_matrix, rotation_between};
use myoform_core::scene::Scene;
use myoform_core::skeleton::Skeleton;
use serde::Serialize;

use super::body::Body;
use super::poses::Sampled;
use super::survey::Survey;
use super::up::{self, nearest_axis};

/// A body that stands within this many radians of a coordinate axis is taken to stand along it, with whatever lean
/// its maker gave it.
const MAX_LEAN: f64 = 0.45;

/// Where a body's rest pose comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RestPose {
    /// The pose that the file was saved in.
    Stored,
    /// The pose that the skin was bound in.
    Bind,
    /// A frame of its first clip, because it stands in neither of those.
    Frame,
    /// It is never seen to stand.
    None,
}

#[derive(Debug, Clone)]
pub(crate) struct Rest {
    pub source: RestPose,
    /// If it never stands, this is the stored pose.
    pub pose: Sampled,
    pub up: Vec3,
    /// Whether the pose is the stored one, where the file has it.
    pub is_in_place: bool,
}

impl Rest {
    pub(super) fn new(
        scene: &Scene,
        survey: &Survey,
        skeleton: &Skeleton,
        body: &Body,
        copies: &[[usize; 2]],
        bind: Option<Sampled>,
        frames: &[Sampled],
    ) -> Self {
        let stored = Sampled { locals: skeleton.stored_pose().into(), world: survey.stored.clone() };
        let stands = |pose: &&Sampled| pose.standing_axes(&body.limbs).is_some();
        // A stored pose may be any frame of an animation, so it comes first only as a T-pose or an A-pose.
        let symmetric = frames.iter().filter(|frame| frame.is_symmetric(&body.limbs));
        let (source, pose) =
            (Some(&stored).filter(|pose| pose.is_neutral(&body.limbs)).map(|pose| (RestPose::Stored, pose)))
                .or(bind.as_ref().filter(stands).map(|pose| (RestPose::Bind, pose)))
                .or(Some(&stored).filter(stands).map(|pose| (RestPose::Stored, pose)))
                .or(symmetric.chain(frames).find(stands).map(|pose| (RestPose::Frame, pose)))
                .unwrap_or((RestPose::None, &stored));
        let up = up::of_body(
            scene,
            &body.limbs,
            &stored,
            if frames.is_empty() { std::slice::from_ref(&stored) } else { frames },
        );
        let turn = pose.standing_axes(&body.limbs).map_or_else(Quat::identity, |axes| upright(&axes, &up));
        let is_stored = matches!(source, RestPose::Stored | RestPose::None);
        if is_stored && turn == Quat::identity() {
            return Self { source, pose: stored, up, is_in_place: true };
        }

        // Only orientations are taken, since the bind pose may be in other units than the skeleton.
        let (mut locals, mut world) = (stored.locals.clone(), skeleton.world_pose());
        let in_copies: HashSet<_> = copies.iter().flat_map(|&[copy, _]| survey.subtree(copy)).collect();
        for node in survey.subtree(body.hips) {
            skeleton.place(&[node], &locals, &mut world);
            if survey.is_joint(node) && !in_copies.contains(&node) || node == body.hips {
                skeleton.turn_to(node, &(turn * pose.world[node].orientation()), &mut locals, &mut world);
            }
        }
        let pose = Sampled { locals, world: world.matrices().into() };
        Self { source, pose, up, is_in_place: false }
    }

    pub fn stands(&self) -> bool {
        self.source != RestPose::None
    }
}

/// The rotation that stands a body with these axes of left, up and forward along `up`.
fn upright(axes: &Mat3, up: &Vec3) -> Quat {
    let (own, left) = (axes.column(1).into_owned(), axes.column(0).into_owned());
    let own = Some(nearest_axis(&own)).filter(|axis| axis.angle(&own) < MAX_LEAN).unwrap_or(own);
    if own == *up {
        return Quat::identity();
    }
    // Turning about the body's left keeps its sides where they are, even if it is upside down.
    let frame = |up: &Vec3| {
        let forward = left.cross(up).try_normalize(1e-3)?;
        Some(Mat3::from_columns(&[up.cross(&forward), *up, forward]))
    };
    frame(up)
        .zip(frame(&own))
        .map_or_else(|| rotation_between(&own, up), |(to, from)| quat_from_matrix(&(to * from.transpose())))
}
