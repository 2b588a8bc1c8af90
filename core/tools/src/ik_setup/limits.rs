//! Limits, hinges and pre-bend for a humanoid. They are plausible round numbers, not clinical data.
//!
//! Skeletons agree neither on their joints' axes nor on a rest pose, so everything is measured from the body:
//! each joint gets a frame as it stands, and the frame that it would have in a neutral position.

use myoform_core::ik::{Joint, Limits};
use myoform_core::math::{Mat3, Quat, Vec3, polar_rotation, quat_from_matrix};
use myoform_core::skeleton::{Anatomy, RotateOrder, Skeleton, WorldPose};

use crate::humanoid::Humanoid;
use crate::humanoid::poses::{self, Neutral, Sampled, bone_frame};

/// Ranges in degrees about the body's left, up and forward, divided evenly among the joints of a part. Wider ranges
/// reach more goals, with less natural poses.
type Ranges = [[f64; 2]; 3];
const SPINE: Ranges = [[-35.0, 65.0], [-50.0, 50.0], [-35.0, 35.0]];
const NECK: Ranges = [[-55.0, 55.0], [-75.0, 75.0], [-40.0, 40.0]];
const LEFT_CLAVICLE: Ranges = [[-10.0, 10.0], [-30.0, 20.0], [-10.0, 30.0]];
const ANKLE: Ranges = [[-30.0, 45.0], [-25.0, 25.0], [-25.0, 25.0]];
/// Stiffnesses, where a shoulder's is 1. A stiffer joint leaves more of a reach to the others, so the trunk bends
/// last.
const SPINE_STIFFNESS: f64 = 40.0;
const NECK_STIFFNESS: f64 = 3.0;
const CLAVICLE_STIFFNESS: f64 = 5.0;

/// What differs between an arm and a leg. Directions are in the body's frame, for the left side.
struct LimbPlan {
    neutral: Neutral,
    /// The direction of the upper bone at the middle of its swing cone.
    centre: [f64; 3],
    /// Degrees of twist, of swing in the direction of the fold, and of swing across it.
    ball: Ranges,
    /// Degrees of fold, of twist of the lower bone, and of pre-bend.
    fold: f64,
    twist: f64,
    pre_bend: f64,
    /// The stiffness of the upper, middle and end joint.
    stiffness: [f64; 3],
}

const ARM: LimbPlan = LimbPlan {
    neutral: Neutral::ARM,
    centre: [0.8, -0.25, 0.55],
    ball: [[-110.0, 110.0], [-95.0, 100.0], [-110.0, 110.0]],
    fold: 150.0,
    twist: 45.0,
    pre_bend: 50.0,
    stiffness: [1.0, 0.6, 0.5],
};
const LEG: LimbPlan = LimbPlan {
    neutral: Neutral::LEG,
    centre: [0.15, -0.75, 0.65],
    ball: [[-50.0, 50.0], [-85.0, 75.0], [-55.0, 55.0]],
    fold: 150.0,
    twist: 15.0,
    pre_bend: 50.0,
    stiffness: [2.0, 1.0, 0.8],
};
const WRIST: Ranges = [[-45.0, 45.0], [-60.0, 60.0], [-60.0, 60.0]];
/// Degrees by which a knee or an elbow may be animated off its hinge. IK leaves that angle alone.
const OFF_HINGE: f64 = 15.0;

struct Body<'a> {
    skeleton: &'a Skeleton,
    /// The pose in which the body is measured.
    standing: &'a Sampled,
    world: WorldPose,
    /// The body's left, up and forward, as columns.
    axes: Mat3,
    joints: Vec<Joint>,
}

/// Proposes the joints' limits from the first of `poses` in which the body stands, or returns `None` if there is none.
/// The other poses play no part, so that adding a clip to a rig does not change its IK.
pub(super) fn propose(
    skeleton: &Skeleton,
    anatomy: &Anatomy,
    humanoid: &Humanoid,
    poses: &[Sampled],
) -> Option<Vec<Joint>> {
    let Humanoid { arms, legs, head } = humanoid;
    let (standing, axes) = poses.iter().find_map(|pose| Some((pose, pose.standing_axes(humanoid)?)))?;
    let mut world = skeleton.world_pose();
    skeleton.forward(&standing.locals, &mut world).ok()?;
    let mut body = Body { skeleton, standing, world, axes, joints: Vec::new() };

    let (common_ancestor, below) =
        (|a, b| anatomy.common_ancestor(a, b), |top, node| anatomy.below(top, node));
    let chest = common_ancestor(arms[0][0], arms[1][0])?;
    let hips = common_ancestor(chest, common_ancestor(legs[0][0], legs[1][0])?)?;
    body.distribute(&below(hips, chest), SPINE, SPINE_STIFFNESS);
    if let Some(head) = head.filter(|&head| common_ancestor(head, chest) == Some(chest)) {
        body.distribute(&below(chest, head), NECK, NECK_STIFFNESS);
    }
    for (side, mirror) in [1.0, -1.0].into_iter().enumerate() {
        let [x, y, z] = LEFT_CLAVICLE;
        let mirrored = |[min, max]: [f64; 2]| if side == 0 { [min, max] } else { [-max, -min] };
        body.distribute(
            below(chest, arms[side][0]).get(1..2).unwrap_or_default(),
            [x, mirrored(y), mirrored(z)],
            CLAVICLE_STIFFNESS,
        );
        let forearm = body.limb(arms[side], &ARM, mirror)?;
        if carries_end(anatomy, &arms[side]) {
            body.add(arms[side][2], &forearm, &forearm, cone(WRIST), ARM.stiffness[2]);
        }
        body.limb(legs[side], &LEG, mirror)?;
        if carries_end(anatomy, &legs[side]) {
            body.distribute(&legs[side][2..], ANKLE, LEG.stiffness[2]);
        }
    }

    let mut joints = body.joints;
    // Fingers, toes, twist bones and the face keep their animation.
    // So do the hips, if IK bones or props branch off above them and make another joint the solver's root.
    let branchings = anatomy.first_branchings();
    let root = anatomy.path_to_root(hips).find(|&node| branchings[node]).unwrap_or(hips);
    let mut free = anatomy.with_ancestors([root].into_iter());
    joints.retain(|joint| !std::mem::replace(&mut free[joint.node], true));
    let others = (0..free.len()).filter(|&node| !free[node] && anatomy.is_joint(node));
    joints.extend(others.map(|node| Joint { locked: [true; 3], ..Joint::new(node, Limits::Free) }));
    joints.sort_by_key(|joint| joint.node);
    Some(joints)
}

/// Whether a limb's hand or foot is a joint of the scene that moves with it.
pub(super) fn carries_end(anatomy: &Anatomy, &[_, middle, end]: &[usize; 3]) -> bool {
    end < anatomy.matrices().len() && anatomy.is_joint(end) && anatomy.is_above(middle, end)
}

impl Body<'_> {
    fn distribute(&mut self, nodes: &[usize], ranges: Ranges, stiffness: f64) {
        let [x, y, z] =
            ranges.map(|range| Some(range.map(|degrees| degrees.to_radians() / nodes.len() as f64)));
        let axes = self.axes;
        for &node in nodes {
            self.add(node, &axes, &axes, Limits::Euler { order: RotateOrder::Yzx, x, y, z }, stiffness);
        }
    }

    /// Adds the upper and the middle joint. Returns the lower bone's frame: x along it, y on the hinge.
    fn limb(&mut self, limb: [usize; 3], plan: &LimbPlan, mirror: f64) -> Option<Mat3> {
        let [upper_bone, lower_bone] = self.standing.bones(limb)?;
        let ([x, y, z], axes) = (plan.centre, self.axes);
        let centre = (axes * Vec3::new(mirror * x, y, z)).normalize();
        let swung_to = |bone: &Vec3| plan.neutral.hinge(&axes, mirror, bone);
        let bent = poses::hinge(limb, self.standing, std::slice::from_ref(self.standing));
        let hinge = bent.unwrap_or_else(|| swung_to(&upper_bone));

        let (now, neutral) = (bone_frame(&upper_bone, &hinge)?, bone_frame(&centre, &swung_to(&centre))?);
        self.add(limb[0], &now, &neutral, cone(plan.ball), plan.stiffness[0]);

        // The twist about the bone is innermost, so that it does not carry the hinge with it.
        let lower = bone_frame(&lower_bone, &hinge)?;
        let hinge = lower.column(1).into_owned();
        let folded = hinge.dot(&upper_bone.cross(&lower_bone)).atan2(upper_bone.dot(&lower_bone));
        let limits = Limits::Euler {
            order: RotateOrder::Xzy,
            x: Some([-plan.twist, plan.twist].map(f64::to_radians)),
            y: Some([0.0, plan.fold.to_radians()]),
            z: Some([-OFF_HINGE, OFF_HINGE].map(f64::to_radians)),
        };
        let unfolded = Quat::from_scaled_axis(hinge * -folded).to_rotation_matrix() * lower;
        let middle = self.add(limb[1], &lower, &unfolded, limits, plan.stiffness[1]);
        (middle.pre_bend[1], middle.locked[2]) = (plan.pre_bend.to_radians(), true);
        Some(lower)
    }

    /// Adds a joint whose angles are zero when the frame that is `now` in the world is `neutral`.
    fn add(&mut self, node: usize, now: &Mat3, neutral: &Mat3, limits: Limits, stiffness: f64) -> &mut Joint {
        let local = &self.standing.locals[node];
        let own = polar_rotation(&self.skeleton.turned_frame(node, local, &self.world).linear);
        let axes = quat_from_matrix(&own.tr_mul(now));
        let rest =
            local.rotation.quaternion() * axes * quat_from_matrix(&now.tr_mul(neutral)) * axes.inverse();
        let index = self.joints.len();
        let stiffness = Some([stiffness; 3]);
        self.joints.push(Joint { guessed: true, rest, axes, stiffness, ..Joint::new(node, limits) });
        &mut self.joints[index]
    }
}

fn cone(ranges: Ranges) -> Limits {
    let [twist, swing_y, swing_z] = ranges.map(|range| range.map(f64::to_radians));
    Limits::SwingTwist { twist, swing_y, swing_z }
}
