//! Limits, hinges and pre-bend for a humanoid. They are plausible round numbers, not clinical data.
//!
//! Skeletons agree neither on their joints' axes nor on a rest pose, so everything is measured from the body:
//! each joint gets a frame as it stands, and the frame that it would have in a neutral position.

use super::names::Humanoid;
use crate::ik::anatomy::Anatomy;
use crate::ik::{Joint, Limits};
use crate::math::{Mat3, Quat, Vec3, polar_rotation, quat_from_matrix, rotation_vector};
use crate::skeleton::{RotateOrder, Skeleton, WorldPose};

/// Degrees, about the body's left, up and forward, shared out among the joints of each part.
type Ranges = [[f64; 2]; 3];
const SPINE: Ranges = [[-35.0, 65.0], [-50.0, 50.0], [-35.0, 35.0]];
const NECK: Ranges = [[-55.0, 55.0], [-75.0, 75.0], [-40.0, 40.0]];
const LEFT_CLAVICLE: Ranges = [[-10.0, 10.0], [-30.0, 20.0], [-10.0, 30.0]];
const ANKLE: Ranges = [[-30.0, 45.0], [-25.0, 25.0], [-25.0, 25.0]];

/// What differs between an arm and a leg. Directions are in the body's frame, for the left side.
struct LimbPlan {
    /// The upper bone's direction where its twist is zero, and the way its lower bone then folds.
    straight: [f64; 3],
    folds: [f64; 3],
    /// The middle of the cone.
    centre: [f64; 3],
    /// Degrees of twist, of swing in the direction of the fold, and of swing across it.
    ball: Ranges,
    /// Degrees of fold, of twist of the lower bone, and of pre-bend.
    fold: f64,
    twist: f64,
    pre_bend: f64,
    /// Of the upper, middle and end joint.
    stiffness: [f64; 3],
}

const ARM: LimbPlan = LimbPlan {
    straight: [1.0, 0.0, 0.0],
    folds: [0.0, 0.0, 1.0],
    centre: [0.8, -0.25, 0.55],
    ball: [[-110.0, 110.0], [-95.0, 100.0], [-110.0, 110.0]],
    fold: 150.0,
    twist: 45.0,
    pre_bend: 50.0,
    stiffness: [1.0, 0.6, 0.5],
};
const LEG: LimbPlan = LimbPlan {
    straight: [0.0, -1.0, 0.0],
    folds: [0.0, 0.0, -1.0],
    centre: [0.15, -0.75, 0.65],
    ball: [[-50.0, 50.0], [-85.0, 75.0], [-55.0, 55.0]],
    fold: 150.0,
    twist: 15.0,
    pre_bend: 50.0,
    stiffness: [2.0, 1.0, 0.8],
};
const WRIST: Ranges = [[-45.0, 45.0], [-60.0, 60.0], [-60.0, 60.0]];
/// The sine of the bend from which a stored limb shows its own hinge.
const CLEARLY_BENT: f64 = 0.3;

struct Body<'a> {
    skeleton: &'a Skeleton,
    anatomy: &'a Anatomy<'a>,
    world: WorldPose,
    /// Left, up and forward.
    axes: Mat3,
    joints: Vec<Joint>,
}

/// `None` if the stored pose does not show which way the body faces.
pub(super) fn propose(skeleton: &Skeleton, anatomy: &Anatomy, humanoid: &Humanoid) -> Option<Vec<Joint>> {
    let Humanoid { arms, legs, head } = humanoid;
    let at = |limb: &[usize; 3]| anatomy.matrix(limb[0]).translation;
    let left = (at(&arms[0]) - at(&arms[1]) + at(&legs[0]) - at(&legs[1])).try_normalize(0.0)?;
    let spine = (at(&arms[0]) + at(&arms[1]) - at(&legs[0]) - at(&legs[1])).try_normalize(0.0)?;
    let forward = left.cross(&spine).try_normalize(0.5)?;
    let axes = Mat3::from_columns(&[left, forward.cross(&left), forward]);
    let mut body = Body { skeleton, anatomy, world: skeleton.world_pose(), axes, joints: Vec::new() };

    let fork =
        |a: usize, b: usize| anatomy.lineage(a).find(|&node| anatomy.lineage(b).any(|other| other == node));
    let below = |top: usize, node: usize| -> Vec<_> {
        anatomy.lineage(node).take_while(|&node| node != top).filter(|&node| anatomy.is_joint(node)).collect()
    };
    let chest = fork(arms[0][0], arms[1][0])?;
    let hips = fork(chest, fork(legs[0][0], legs[1][0])?)?;
    body.share_out(&below(hips, chest), SPINE, 5.0);
    if let Some(head) = head.filter(|&head| fork(head, chest) == Some(chest)) {
        body.share_out(&below(chest, head), NECK, 2.0);
    }
    for (side, mirror) in [1.0, -1.0].into_iter().enumerate() {
        let [x, y, z] = LEFT_CLAVICLE;
        let mirrored =
            |[least, greatest]: [f64; 2]| if side == 0 { [least, greatest] } else { [-greatest, -least] };
        body.share_out(
            below(chest, arms[side][0]).get(1..2).unwrap_or_default(),
            [x, mirrored(y), mirrored(z)],
            3.0,
        );
        let forearm = body.limb(arms[side], &ARM, mirror)?;
        body.add(arms[side][2], &forearm, &forearm, cone(WRIST), ARM.stiffness[2]);
        body.limb(legs[side], &LEG, mirror)?;
        body.share_out(&legs[side][2..], ANKLE, LEG.stiffness[2]);
    }

    // Fingers, toes, twist bones and the face keep their animation.
    let mut joints = body.joints;
    let mut free = anatomy.with_ancestors([hips].into_iter());
    joints.retain(|joint| !std::mem::replace(&mut free[joint.node], true));
    let others = (0..free.len()).filter(|&node| !free[node] && anatomy.is_joint(node));
    joints.extend(others.map(|node| Joint { locked: [true; 3], ..Joint::new(node, Limits::Free) }));
    joints.sort_by_key(|joint| joint.node);
    Some(joints)
}

impl Body<'_> {
    fn share_out(&mut self, nodes: &[usize], ranges: Ranges, stiffness: f64) {
        let [x, y, z] =
            ranges.map(|range| Some(range.map(|degrees| degrees.to_radians() / nodes.len() as f64)));
        let axes = self.axes;
        for &node in nodes {
            self.add(node, &axes, &axes, Limits::Euler { order: RotateOrder::Yzx, x, y, z }, stiffness);
        }
    }

    /// Adds the upper and the middle joint. Returns the lower bone's frame: x along it, y on the hinge.
    fn limb(&mut self, limb: [usize; 3], plan: &LimbPlan, mirror: f64) -> Option<Mat3> {
        let [upper, middle, end] = limb.map(|node| self.anatomy.matrix(node).translation);
        let (upper_bone, lower_bone) =
            ((middle - upper).try_normalize(0.0)?, (end - middle).try_normalize(0.0)?);
        let [straight, folds, centre] = [plan.straight, plan.folds, plan.centre]
            .map(|[x, y, z]| (self.axes * Vec3::new(mirror * x, y, z)).normalize());
        let swung_to = |bone: &Vec3| {
            let swing = Quat::rotation_between(&straight, bone)
                .unwrap_or_else(|| Quat::from_scaled_axis(folds * std::f64::consts::PI));
            swing * straight.cross(&folds)
        };
        let hinge = upper_bone
            .cross(&lower_bone)
            .try_normalize(CLEARLY_BENT)
            .unwrap_or_else(|| swung_to(&upper_bone));

        let (now, neutral) = (frame(&upper_bone, &hinge)?, frame(&centre, &swung_to(&centre))?);
        let turn = quat_from_matrix(&neutral.tr_mul(&now));
        let swing = Quat::rotation_between(&Vec3::x(), &(turn * Vec3::x()))?;
        let stored =
            (rotation_vector(&swing) + rotation_vector(&(swing.inverse() * turn))).map(f64::to_degrees);
        self.add(limb[0], &now, &neutral, cone(admitting(plan.ball, &stored)), plan.stiffness[0]);

        // The twist about the bone is innermost, so that it does not carry the hinge with it.
        let lower = frame(&lower_bone, &hinge)?;
        let hinge = lower.column(1).into_owned();
        let folded = hinge.dot(&upper_bone.cross(&lower_bone)).atan2(upper_bone.dot(&lower_bone));
        let limits = Limits::Euler {
            order: RotateOrder::Xzy,
            x: Some([-plan.twist, plan.twist].map(f64::to_radians)),
            y: Some([folded.min(0.0), folded.max(plan.fold.to_radians())]),
            z: Some([0.0; 2]),
        };
        let unfolded = Quat::from_scaled_axis(hinge * -folded).to_rotation_matrix() * lower;
        self.add(limb[1], &lower, &unfolded, limits, plan.stiffness[1]).pre_bend[1] =
            plan.pre_bend.to_radians();
        Some(lower)
    }

    /// Adds a joint whose angles are zero when the frame that is `now` in the world is `neutral`.
    fn add(&mut self, node: usize, now: &Mat3, neutral: &Mat3, limits: Limits, stiffness: f64) -> &mut Joint {
        let local = &self.skeleton.stored_pose()[node];
        let own = polar_rotation(&self.skeleton.turned_frame(node, local, &self.world).linear);
        let axes = quat_from_matrix(&own.tr_mul(now));
        let rest =
            local.rotation.quaternion() * axes * quat_from_matrix(&now.tr_mul(neutral)) * axes.inverse();
        let index = self.joints.len();
        self.joints.push(Joint { rest, axes, stiffness: Some([stiffness; 3]), ..Joint::new(node, limits) });
        &mut self.joints[index]
    }
}

/// With x along `bone`, and y as near to `hinge` as it can be.
fn frame(bone: &Vec3, hinge: &Vec3) -> Option<Mat3> {
    let z = bone.cross(hinge).try_normalize(1e-6)?;
    Some(Mat3::from_columns(&[*bone, z.cross(bone), z]))
}

fn cone(ranges: Ranges) -> Limits {
    let [twist, swing_y, swing_z] = ranges.map(|range| range.map(f64::to_radians));
    Limits::SwingTwist { twist, swing_y, swing_z }
}

/// Widens a cone's ranges until they hold the stored angles, with a little to spare.
fn admitting([twist, swing_y, swing_z]: Ranges, stored: &Vec3) -> Ranges {
    let share = |range: [f64; 2], angle: f64| angle / range[usize::from(angle > 0.0)];
    let widened = |range: [f64; 2], share: f64, most: f64| {
        range.map(|limit| (limit * (1.02 * share).max(1.0)).clamp(-most, most))
    };
    let swing = share(swing_y, stored.y).hypot(share(swing_z, stored.z));
    [
        widened(twist, share(twist, stored.x), 180.0),
        widened(swing_y, swing, 179.0),
        widened(swing_z, swing, 179.0),
    ]
}
