//! What a humanoid's own animation says about it: how it stands, how its limbs fold, and how far it moves.

use std::f64::consts::PI;

use super::names::Humanoid;
use crate::error::Result;
use crate::ik::constrained::angles_of;
use crate::ik::{Joint, Limits};
use crate::math::{Affine, Mat3, Vec3, polar_rotation, quat_from_matrix};
use crate::rig::Rig;
use crate::scene::{Attachment, Scene};
use crate::skeleton::{Skeleton, Transform};

/// How many transforms are sampled from all clips together.
const SAMPLED_TRANSFORMS: usize = 100_000;
/// The sine of the bend from which a limb shows its hinge.
const CLEARLY_BENT: f64 = 0.3;
/// Radians by which a limit that had to be widened clears the motion, for the frames that were not sampled.
const SPARE: f64 = 0.02;

pub(super) struct Sampled {
    pub locals: Vec<Transform>,
    pub world: Vec<Affine>,
}

/// The stored pose, then frames spread evenly over the clips. A character that was saved in mid-stride
/// gets its bind pose before them.
pub(super) fn sample(
    scene: &Scene,
    rig: &Rig,
    skeleton: &Skeleton,
    humanoid: &Humanoid,
) -> Result<Vec<Sampled>> {
    let (mut pose, mut world) = (rig.pose(), skeleton.world_pose());
    let mut poses = vec![Sampled { locals: pose.nodes.clone(), world: world.matrices().to_vec() }];
    let stands = |pose: &Sampled| pose.standing_axes(humanoid).is_some();
    if !stands(&poses[0]) {
        poses.splice(..0, Some(bind_pose(scene, skeleton)).filter(stands));
    }
    let per_clip = SAMPLED_TRANSFORMS / (scene.nodes.len() * scene.clips.len()).max(1);
    for (index, clip) in scene.clips.iter().enumerate() {
        let stride = clip.frame_count().div_ceil(per_clip.max(1)).max(1);
        for frame in (0..clip.frame_count()).step_by(stride).take(per_clip) {
            rig.sample(index, clip.time_of_frame(frame), &mut pose)?;
            skeleton.forward(&pose.nodes, &mut world)?;
            poses.push(Sampled { locals: pose.nodes.clone(), world: world.matrices().to_vec() });
        }
    }
    Ok(poses)
}

/// The stored pose, with every joint of a skin turned to face as it did when it was bound.
fn bind_pose(scene: &Scene, skeleton: &Skeleton) -> Sampled {
    let mut inverse_binds = vec![None; skeleton.node_count()];
    for mesh in &scene.meshes {
        if let Attachment::Skin(skin) = &mesh.attachment {
            skin.joints.iter().for_each(|joint| inverse_binds[joint.node] = Some(joint.inverse_bind));
        }
    }
    let axes = |matrix: &Affine| quat_from_matrix(&polar_rotation(&matrix.linear));
    let (mut locals, mut world) = (skeleton.stored_pose().to_vec(), skeleton.world_pose());
    for &node in skeleton.parents_first() {
        skeleton.place(&[node], &locals, &mut world);
        let Some(inverse_bind) = &inverse_binds[node] else { continue };
        let turn = (axes(&world.matrices()[node]) * axes(inverse_bind)).inverse();
        let (own, rotation) =
            (axes(&skeleton.turned_frame(node, &locals[node], &world)), &mut locals[node].rotation);
        rotation.set(rotation.quaternion() * own.inverse() * turn * own);
        skeleton.place(&[node], &locals, &mut world);
    }
    Sampled { locals, world: world.matrices().to_vec() }
}

impl Sampled {
    /// The directions of a limb's two bones.
    pub fn bones(&self, limb: [usize; 3]) -> Option<[Vec3; 2]> {
        let [upper, middle, end] = limb.map(|node| self.world[node].translation);
        Some([(middle - upper).try_normalize(0.0)?, (end - middle).try_normalize(0.0)?])
    }

    /// The body's left, up and forward, if it stands in this pose. Some formats store a pose that is no pose
    /// at all, with every bone along one axis.
    pub fn standing_axes(&self, Humanoid { arms, legs, .. }: &Humanoid) -> Option<Mat3> {
        let at = |limb: &[usize; 3]| self.world[limb[0]].translation;
        let shoulders = (at(&arms[0]) - at(&arms[1])).try_normalize(0.0)?;
        let hips = (at(&legs[0]) - at(&legs[1])).try_normalize(0.0)?;
        let spine = (at(&arms[0]) + at(&arms[1]) - at(&legs[0]) - at(&legs[1])).try_normalize(0.0)?;
        let left = (shoulders + hips).try_normalize(1.8)?;
        let forward = left.cross(&spine).try_normalize(0.9)?;
        let hangs = |leg: &[usize; 3]| {
            self.bones(*leg).is_some_and(|bones| bones.iter().all(|bone| bone.dot(&spine) < -0.6))
        };
        let is_out = |side: usize, outwards: Vec3| {
            self.bones(arms[side])
                .is_some_and(|[upper, _]| upper.dot(&outwards) > -0.3 && upper.dot(&spine) < 0.7)
        };
        let stands = legs.iter().all(hangs) && is_out(0, left) && is_out(1, -left);
        stands.then(|| Mat3::from_columns(&[left, forward.cross(&left), forward]))
    }
}

/// The mean axis about which a limb is folded in `poses`, in the world of `standing`.
pub(super) fn hinge(limb: [usize; 3], standing: &Sampled, poses: &[Sampled]) -> Option<Vec3> {
    let upper_axes = |pose: &Sampled| polar_rotation(&pose.world[limb[0]].linear);
    let normals = poses.iter().filter_map(|pose| {
        let [upper, lower] = pose.bones(limb)?;
        Some(upper_axes(pose).tr_mul(&upper.cross(&lower))).filter(|normal| normal.norm() > CLEARLY_BENT)
    });
    Some(upper_axes(standing) * normals.sum::<Vec3>().try_normalize(CLEARLY_BENT)?)
}

/// Widens a joint's limits until they hold all of `poses`.
pub(super) fn admit(joint: &mut Joint, poses: &[Sampled]) {
    let widen = |[least, greatest]: &mut [f64; 2], angle: f64| {
        if angle < *least - 1e-9 {
            *least = (angle - SPARE).max(-PI);
        } else if angle > *greatest + 1e-9 {
            *greatest = (angle + SPARE).min(PI);
        }
    };
    let planned = *joint;
    for angles in poses.iter().map(|pose| angles_of(&planned, &pose.locals[planned.node].rotation)) {
        match &mut joint.limits {
            Limits::Free => {}
            Limits::Euler { x, y, z, .. } => {
                for (range, angle) in [x, y, z].into_iter().zip(&angles) {
                    range.iter_mut().for_each(|range| widen(range, *angle));
                }
            }
            Limits::SwingTwist { twist, swing_y, swing_z } => {
                widen(twist, angles.x);
                let [y, z] = [(swing_y, angles.y), (swing_z, angles.z)]
                    .map(|(range, angle)| (&mut range[usize::from(angle > 0.0)], angle));
                let share = (y.1 / *y.0).hypot(z.1 / *z.0);
                for (limit, _) in [y, z].into_iter().filter(|_| share > 1.0) {
                    *limit = (*limit * (share + SPARE)).clamp(SPARE - PI, PI - SPARE);
                }
            }
        }
    }
}
