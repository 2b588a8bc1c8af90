//! Samples a humanoid's own animation, to find a pose in which it stands and the axes about which its limbs fold.

use myoform_core::error::Result;
use myoform_core::math::{Affine, Mat3, Quat, Vec3, polar_rotation};
use myoform_core::rig::Rig;
use myoform_core::scene::{Attachment, Scene};
use myoform_core::skeleton::{Skeleton, Transform};

use super::Humanoid;

/// How many transforms are sampled from all clips together. More catch briefer extremes of a motion, and take more
/// time and memory.
const SAMPLED_TRANSFORMS: usize = 100_000;
/// A limb shows its hinge once the sine of its bend exceeds this. A lower value uses more poses, including nearly
/// straight ones whose hinge is mostly noise.
const CLEARLY_BENT: f64 = 0.3;
/// The next five bounds say what counts as standing. Looser ones find a standing pose in more files, and measure the
/// body's axes in a worse one.
///
/// The unit vectors across the shoulders and across the hips must sum to this length: they are within about 50°.
const MIN_ACROSS_SUM: f64 = 1.8;
/// The minimum sine of the angle between the spine and the body's left.
const MIN_SPINE_SINE: f64 = 0.9;
/// The maximum cosine between a leg's bones and the spine, so that the legs point down.
const MAX_LEG_COSINE: f64 = -0.6;
/// The minimum cosine between an upper arm and its own side, so that it does not cross the body.
const MIN_ARM_OUTWARD_COSINE: f64 = -0.3;
/// The maximum cosine between an upper arm and the spine, so that it is not raised overhead.
const MAX_ARM_UPWARD_COSINE: f64 = 0.7;

#[derive(Clone)]
pub(crate) struct Sampled {
    pub locals: Vec<Transform>,
    pub world: Vec<Affine>,
}

/// The stored pose, then frames spread evenly over the clips. A character that was saved in mid-stride
/// gets its bind pose before them.
pub(crate) fn sample(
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
    let (mut locals, mut world) = (skeleton.stored_pose().to_vec(), skeleton.world_pose());
    for &node in skeleton.parents_first() {
        skeleton.place(&[node], &locals, &mut world);
        let Some(inverse_bind) = &inverse_binds[node] else { continue };
        skeleton.turn_to(node, &inverse_bind.orientation().inverse(), &mut locals, &mut world);
    }
    Sampled { locals, world: world.matrices().to_vec() }
}

impl Sampled {
    /// The directions of a limb's two bones.
    pub fn bones(&self, limb: [usize; 3]) -> Option<[Vec3; 2]> {
        let [upper, middle, end] = limb.map(|node| self.world[node].translation);
        Some([(middle - upper).try_normalize(0.0)?, (end - middle).try_normalize(0.0)?])
    }

    /// The body's left, up and forward, if it stands in this pose. Some files store a rest pose with every bone along
    /// one axis, which does not count.
    pub fn standing_axes(&self, Humanoid { arms, legs, .. }: &Humanoid) -> Option<Mat3> {
        let at = |limb: &[usize; 3]| self.world[limb[0]].translation;
        let shoulders = (at(&arms[0]) - at(&arms[1])).try_normalize(0.0)?;
        let hips = (at(&legs[0]) - at(&legs[1])).try_normalize(0.0)?;
        let spine = (at(&arms[0]) + at(&arms[1]) - at(&legs[0]) - at(&legs[1])).try_normalize(0.0)?;
        let left = (shoulders + hips).try_normalize(MIN_ACROSS_SUM)?;
        let forward = left.cross(&spine).try_normalize(MIN_SPINE_SINE)?;
        let hangs = |leg: &[usize; 3]| {
            self.bones(*leg).is_some_and(|bones| bones.iter().all(|bone| bone.dot(&spine) < MAX_LEG_COSINE))
        };
        let is_out = |side: usize, outwards: Vec3| {
            self.bones(arms[side]).is_some_and(|[upper, _]| {
                upper.dot(&outwards) > MIN_ARM_OUTWARD_COSINE && upper.dot(&spine) < MAX_ARM_UPWARD_COSINE
            })
        };
        let stands = legs.iter().all(hangs) && is_out(0, left) && is_out(1, -left);
        stands.then(|| Mat3::from_columns(&[left, forward.cross(&left), forward]))
    }
}

/// The mean axis about which a limb is folded in `poses`, in the world of `standing`.
pub(crate) fn hinge(limb: [usize; 3], standing: &Sampled, poses: &[Sampled]) -> Option<Vec3> {
    let upper_axes = |pose: &Sampled| polar_rotation(&pose.world[limb[0]].linear);
    let normals = poses.iter().filter_map(|pose| {
        let [upper, lower] = pose.bones(limb)?;
        Some(upper_axes(pose).tr_mul(&upper.cross(&lower))).filter(|normal| normal.norm() > CLEARLY_BENT)
    });
    Some(upper_axes(standing) * normals.sum::<Vec3>().try_normalize(CLEARLY_BENT)?)
}

/// How a limb lies where its twist is zero, in the body's frame and for the left side.
pub(crate) struct Neutral {
    /// The upper bone's direction.
    straight: [f64; 3],
    /// The way that the lower bone then folds.
    folds: [f64; 3],
}

impl Neutral {
    pub const ARM: Self = Self { straight: [1.0, 0.0, 0.0], folds: [0.0, 0.0, 1.0] };
    pub const LEG: Self = Self { straight: [0.0, -1.0, 0.0], folds: [0.0, 0.0, -1.0] };

    /// The hinge once the upper bone has swung to `bone` without twisting. `mirror` is −1 on the right.
    pub fn hinge(&self, axes: &Mat3, mirror: f64, bone: &Vec3) -> Vec3 {
        let [straight, folds] =
            [self.straight, self.folds].map(|[x, y, z]| axes * Vec3::new(mirror * x, y, z));
        let swing = Quat::rotation_between(&straight, bone)
            .unwrap_or_else(|| Quat::from_scaled_axis(folds * std::f64::consts::PI));
        swing * straight.cross(&folds)
    }
}

/// The frame with x along `bone`, and y as near to `hinge` as it can be.
pub(crate) fn bone_frame(bone: &Vec3, hinge: &Vec3) -> Option<Mat3> {
    let z = bone.cross(hinge).try_normalize(1e-6)?;
    Some(Mat3::from_columns(&[*bone, z.cross(bone), z]))
}
