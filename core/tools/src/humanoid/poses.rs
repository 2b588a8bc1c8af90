//! Measures a humanoid in a pose: whether it stands, and the axes about which its limbs fold.

use myoform_core::clip::{Clip, Target};
use myoform_core::error::Result;
use myoform_core::math::{Affine, Mat3, Quat, Vec3, polar_rotation};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform};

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
/// A pose is symmetric if each limb's bones are within this many radians of the other side's, mirrored. More takes
/// the middle of a stride for a rest pose.
const SYMMETRIC: f64 = 0.25;
/// In a T-pose or an A-pose, no knee or elbow is bent by more than this many radians, and the arms are at least this
/// far from hanging.
const STRAIGHT: f64 = 0.45;

/// Limbs are three joints from the body outwards; left comes before right.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Humanoid {
    pub arms: [[usize; 3]; 2],
    pub legs: [[usize; 3]; 2],
    pub head: Option<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct Sampled {
    pub locals: Vec<Transform>,
    pub world: Vec<Affine>,
}

/// A rig of the scene's nodes, with this clip's keys for them.
pub(crate) fn bare_rig(scene: &Scene, clip: &Clip) -> Result<Rig> {
    let mut clip = clip.clone();
    clip.channels.retain(|channel| !matches!(channel.target, Target::Shapes { .. } | Target::Slider(_)));
    Rig::new(&Scene { nodes: scene.nodes.clone(), clips: vec![clip], ..Scene::default() })
}

/// At most `count` frames of the scene's first clip, evenly spread.
pub(crate) fn frames(scene: &Scene, skeleton: &Skeleton, count: usize) -> Result<Vec<Sampled>> {
    let Some(clip) = scene.clips.first() else { return Ok(Vec::new()) };
    let rig = bare_rig(scene, clip)?;
    let (mut pose, mut world) = (rig.pose(), skeleton.world_pose());
    let sample = |frame: usize| {
        rig.sample(0, clip.time_of_frame(frame), &mut pose)?;
        skeleton.forward(&pose.nodes, &mut world)?;
        Ok(Sampled { locals: pose.nodes.clone(), world: world.matrices().to_vec() })
    };
    (0..clip.frame_count()).step_by(clip.frame_count().div_ceil(count)).map(sample).collect()
}

impl Sampled {
    pub fn position(&self, node: usize) -> Vec3 {
        self.world[node].translation
    }

    /// The point halfway between the joints at this place in two limbs.
    pub fn between(&self, limbs: [[usize; 3]; 2], place: usize) -> Vec3 {
        (self.position(limbs[0][place]) + self.position(limbs[1][place])) / 2.0
    }

    /// The vector from the hips to the shoulders.
    pub fn trunk(&self, humanoid: &Humanoid) -> Vec3 {
        self.between(humanoid.arms, 0) - self.between(humanoid.legs, 0)
    }

    /// The length of a limb.
    pub fn length(&self, limb: [usize; 3]) -> f64 {
        let [upper, middle, end] = limb.map(|node| self.position(node));
        (upper - middle).norm() + (middle - end).norm()
    }

    /// Whether the body stands, with each side the mirror image of the other.
    pub fn is_symmetric(&self, humanoid: &Humanoid) -> bool {
        let Some(left) = self.standing_axes(humanoid).map(|axes| axes.column(0).into_owned()) else {
            return false;
        };
        let mirrors = |(a, b): (Vec3, Vec3)| (a - left * (2.0 * a.dot(&left))).angle(&b) < SYMMETRIC;
        [humanoid.arms, humanoid.legs].iter().all(|&[a, b]| {
            self.bones(a).zip(self.bones(b)).is_some_and(|(a, b)| a.into_iter().zip(b).all(mirrors))
        })
    }

    /// Whether it is a T-pose or an A-pose.
    pub fn is_neutral(&self, humanoid: &Humanoid) -> bool {
        let is_straight = |limb: &[usize; 3]| self.bones(*limb).is_some_and(|[a, b]| a.angle(&b) < STRAIGHT);
        let is_raised = |[upper, _]: [Vec3; 2]| upper.angle(&-self.trunk(humanoid)) > STRAIGHT;
        self.is_symmetric(humanoid)
            && humanoid.arms.iter().chain(&humanoid.legs).all(is_straight)
            && self.bones(humanoid.arms[0]).is_some_and(is_raised)
    }

    /// The directions of a limb's two bones.
    pub fn bones(&self, limb: [usize; 3]) -> Option<[Vec3; 2]> {
        let [upper, middle, end] = limb.map(|node| self.position(node));
        Some([(middle - upper).try_normalize(0.0)?, (end - middle).try_normalize(0.0)?])
    }

    /// The body's left, up and forward, if it stands in this pose. Some files store a rest pose with every bone along
    /// one axis, which does not count.
    pub fn standing_axes(&self, Humanoid { arms, legs, .. }: &Humanoid) -> Option<Mat3> {
        let at = |limb: &[usize; 3]| self.position(limb[0]);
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
