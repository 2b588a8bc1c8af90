//! Analytic two-bone IK, by the law of cosines.
//!
//! The middle joint turns about one fixed hinge and only ever folds one way, so the limb cannot flip. The
//! upper joint then carries the limb's axis and its hinge together to where the goal and the pole want them,
//! so neither bone rolls against the plane of the limb.

use std::f64::consts::PI;

use super::setup::{first_fault, require};
use super::{Goal, Handle, Outcome, Request, Residual, Setup, Status};
use crate::error::Result;
use crate::math::{
    Affine, Mat3, Quat, Vec3, perpendicular, polar_rotation, quat_from_matrix, quat_from_xyzw,
    rotation_vector,
};
use crate::skeleton::{Anatomy, Skeleton, Transform, WorldPose};

/// A goal within this fraction of the limb's length counts as met. It only has to absorb rounding.
const GOAL_TOLERANCE: f64 = 1e-7;
/// Within this fraction of the limb's length from its axis, a pole fades out and the input pose decides. With less,
/// the limb flips abruptly there.
const POLE_FADE: f64 = 0.01;
/// The sine of the bend below which a limb counts as straight, so that its bend gives no hinge axis. With less,
/// rounding in the file would choose the axis.
const STRAIGHT: f64 = 1e-3;
/// The sine of the bend below which a pole chooses the hinge axis. With less, a knee that was modelled a little off
/// the leg's line rolls the leg to face the pole.
const SLIGHTLY_BENT: f64 = 0.09;
/// A limb that the input bends further than this many radians against its hinge is meant to fold that way. With less,
/// an overstretched knee folds backwards.
const MAX_HYPEREXTENSION: f64 = 0.4;

#[derive(Debug, Clone)]
pub(super) struct Solver {
    limbs: Vec<Option<Limb>>,
}

#[derive(Debug, Clone)]
struct Limb {
    handle: Handle,
    upper: usize,
    middle: usize,
    /// In the middle joint's turned frame. A positive turn about it folds the limb.
    hinge: Option<Vec3>,
    /// The handle's node and all above it, parents first.
    nodes: Vec<usize>,
    length: f64,
}

/// A limb in the turned frame of its upper joint, which is free of its ancestors' scale.
struct Shape {
    from_world: Affine,
    upper_bone: Vec3,
    lower_bone: Vec3,
    middle_axes: Mat3,
}

impl Solver {
    pub fn new(skeleton: &Skeleton, setup: &Setup) -> Result<Self> {
        let (anatomy, world) = (Anatomy::new(skeleton), skeleton.world_pose());
        let is_root = anatomy.first_branchings();
        let limbs = setup.handles.iter().enumerate().map(|(index, handle)| {
            // The root is no knee: folding there, as for a foot that hangs from it, would throw the whole body.
            let is_limb = |&[_, middle]: &[usize; 2]| handle.limb.is_some() || !is_root[middle];
            let Some([upper, middle]) = handle.with_limb(&anatomy, index)?.limb.filter(is_limb) else {
                return Ok(None);
            };
            let mut nodes: Vec<_> = anatomy.path_to_root(handle.node).collect();
            nodes.reverse();
            let length = anatomy.longest_chain([(handle.node, handle.offset)].into_iter());
            let mut limb = Limb { handle: *handle, upper, middle, hinge: None, nodes, length };
            let declared = setup.joints.iter().find(|joint| joint.node == middle).and_then(|joint| {
                (quat_from_xyzw(joint.axes.coords.into()) * Vec3::from(joint.pre_bend)).try_normalize(0.0)
            });
            limb.hinge = declared.or_else(|| {
                let stored = limb.shape(skeleton, skeleton.stored_pose(), &world, &handle.offset)?;
                Some(stored.middle_axes.tr_mul(&stored.bend_axis(SLIGHTLY_BENT)?))
            });
            Ok(Some(limb))
        });
        Ok(Self { limbs: limbs.collect::<Result<_>>()? })
    }

    pub fn solve(
        &self,
        skeleton: &Skeleton,
        request: &Request,
        locals: &mut [Transform],
        world: &mut WorldPose,
        residuals: &mut [Residual],
    ) -> Result<Outcome> {
        let mut limbs = self.limbs.iter();
        first_fault("goals", request.goals, |goal| {
            let has_limb = limbs.next().is_some_and(Option::is_some);
            require(
                has_limb || !goal.is_active(),
                "two-bone IK needs two nodes above its handle, and the lower must not be the root",
            )
        })?;
        let active = || {
            let pairs = self.limbs.iter().zip(request.goals).enumerate();
            pairs.filter_map(|(index, (limb, goal))| {
                Some((index, limb.as_ref().filter(|_| goal.is_active())?, goal))
            })
        };
        active().for_each(|(_, limb, goal)| limb.solve(skeleton, goal, locals, world));

        let mut outcome = Outcome::default();
        for (index, limb, goal) in active() {
            skeleton.place(&limb.nodes, locals, world);
            let end = &world.matrices()[limb.handle.node];
            let distance =
                goal.position.map_or(0.0, |position| (position - end.apply(&limb.handle.offset)).norm());
            let angle = goal.orientation.map_or(0.0, |wanted| rotation_vector(&turn_to(end, &wanted)).norm());
            residuals[index] = Residual { distance, angle };
            outcome.residual = outcome.residual.max(distance);
            if (distance / limb.length).max(angle) > GOAL_TOLERANCE {
                outcome.status = Status::Short;
            }
        }
        Ok(outcome)
    }
}

impl Limb {
    /// The limb as far as `tip`, a point on the handle's node. `None` if an ancestor is scaled flat.
    fn shape(
        &self,
        skeleton: &Skeleton,
        locals: &[Transform],
        world: &WorldPose,
        tip: &Vec3,
    ) -> Option<Shape> {
        let frame = |node: usize| skeleton.turned_frame(node, &locals[node], world);
        let from_world = frame(self.upper).inverse()?;
        let middle = from_world * frame(self.middle);
        let end = from_world.apply(&world.matrices()[self.handle.node].apply(tip));
        let (upper_bone, middle_axes) = (middle.translation, polar_rotation(&middle.linear));
        Some(Shape { from_world, upper_bone, lower_bone: end - upper_bone, middle_axes })
    }

    fn solve(&self, skeleton: &Skeleton, goal: &Goal, locals: &mut [Transform], world: &mut WorldPose) {
        let Handle { node: end, offset, .. } = self.handle;
        skeleton.place(&self.nodes, locals, world);
        let input = [self.upper, self.middle, end].map(|node| locals[node].rotation);
        let mut position = goal.position.unwrap_or_else(|| world.matrices()[end].apply(&offset));
        let mut tip = offset;
        let orientation = goal.orientation.filter(|_| end != self.middle);
        if let Some(wanted) = &orientation {
            // The orientation fixes the offset in the world, so it is the node that must get there.
            position -= turn_to(&world.matrices()[end], wanted) * (world.matrices()[end].linear * offset);
            tip = Vec3::zeros();
        }
        let Some(shape) = self.shape(skeleton, locals, world, &tip) else { return };
        let (aim, bend, growth) = self.reach(&shape, &position, goal.pole);
        turn(&mut locals[self.upper], &aim);
        turn(&mut locals[self.middle], &bend);
        if let Some(wanted) = &orientation {
            skeleton.place(&self.nodes, locals, world);
            let axes =
                quat_from_matrix(&polar_rotation(&skeleton.turned_frame(end, &locals[end], world).linear));
            turn(&mut locals[end], &(axes.inverse() * turn_to(&world.matrices()[end], wanted) * axes));
        }
        if goal.blend < 1.0 {
            let solved = [self.upper, self.middle, end].map(|node| locals[node].rotation.quaternion());
            for ((node, input), solved) in [self.upper, self.middle, end].into_iter().zip(input).zip(solved) {
                locals[node].rotation = input;
                let change = rotation_vector(&(input.quaternion().inverse() * solved));
                turn(&mut locals[node], &Quat::from_scaled_axis(change * goal.blend));
            }
        }
        for &node in self.nodes.iter().rev().take_while(|&&node| node != self.upper) {
            locals[node].translation *= 1.0 + growth * goal.blend;
        }
    }

    /// The rotations of the upper and the middle joint, and the fraction by which the bones grow.
    fn reach(&self, shape: &Shape, position: &Vec3, pole: Option<Vec3>) -> (Quat, Quat, f64) {
        let Shape { upper_bone, lower_bone, .. } = shape;
        let (goal, pole) = (shape.from_world.apply(position), pole.map(|pole| shape.from_world.apply(&pole)));
        let length = upper_bone.norm() + lower_bone.norm();
        let tiny = 1e-12 * length;
        let old_axis =
            (upper_bone + lower_bone).try_normalize(tiny).or_else(|| upper_bone.try_normalize(0.0));
        let old_axis = old_axis.unwrap_or_else(Vec3::x);
        let hinge = (self.hinge.map(|hinge| shape.middle_axes * hinge))
            .or_else(|| shape.bend_axis(SLIGHTLY_BENT))
            .or_else(|| pole?.cross(&old_axis).try_normalize(tiny))
            .or_else(|| shape.bend_axis(STRAIGHT))
            .unwrap_or_else(|| perpendicular(&old_axis));
        let facing = if shape.fold_about(&hinge) < -MAX_HYPEREXTENSION { -hinge } else { hinge };
        // An overstretched limb stays as it is while its goal does. As the goal comes nearer, its bend circles the
        // limb's axis to the proper side, since going through straightness would miss the goal.
        let span = (upper_bone + lower_bone).norm();
        let circled = ((span - goal.norm()) / (shape.max_reach(&facing) - span).max(tiny)).max(0.0);
        let short_way = (shape.fold_about(&old_axis.cross(&facing)) + STRAIGHT).signum();
        let hinge = match shape.fold_about(&facing) < 0.0 && circled < 1.0 {
            true => Quat::from_scaled_axis(old_axis * short_way * PI * (1.0 - circled)) * facing,
            false => facing,
        };

        // Only the parts of the bones across the hinge take part in the law of cosines.
        let [upper, lower] = shape.across(&hinge);
        let along_hinge = (upper_bone + lower_bone).dot(&hinge);
        let max_reach = shape.max_reach(&hinge);
        let distance = soften(goal.norm(), max_reach, self.handle.soft * max_reach);
        let growth = (goal.norm() / distance - 1.0).max(0.0).min(self.handle.stretch);
        let cosine = (distance.powi(2) - along_hinge.powi(2) - upper.norm_squared() - lower.norm_squared())
            / (2.0 * upper.norm() * lower.norm());
        let can_fold = upper.norm().min(lower.norm()) > tiny;
        let fold = if can_fold { cosine.clamp(-1.0, 1.0).acos() - shape.fold_about(&hinge) } else { 0.0 };

        let folded_end = upper_bone + Quat::from_scaled_axis(hinge * fold) * lower_bone;
        let axis = folded_end
            .try_normalize(tiny)
            .unwrap_or_else(|| hinge.cross(&upper.try_normalize(0.0).unwrap_or(old_axis)));
        let new_axis = goal.try_normalize(tiny).unwrap_or(axis);
        // The swing is measured from the input's axis, so that it is singular only right behind the limb.
        let elbow =
            |axis: &Vec3| axis.cross(&facing).try_normalize(1e-12).unwrap_or_else(|| perpendicular(axis));
        let half_turn = || Quat::from_scaled_axis(old_axis.cross(&elbow(&old_axis)) * PI);
        let swung = shortest_arc(&old_axis, &new_axis).unwrap_or_else(half_turn) * elbow(&old_axis);
        let new_elbow = pole.and_then(|pole| {
            let aside = pole - new_axis * pole.dot(&new_axis);
            (aside + swung * (POLE_FADE * length - aside.norm()).max(0.0)).try_normalize(tiny)
        });
        let frame = |axis: Vec3, elbow: Vec3| Mat3::from_columns(&[axis, elbow, axis.cross(&elbow)]);
        let aim = frame(new_axis, new_elbow.unwrap_or(swung)) * frame(axis, elbow(&axis)).transpose();
        (quat_from_matrix(&aim), Quat::from_scaled_axis(shape.middle_axes.tr_mul(&hinge) * fold), growth)
    }
}

impl Shape {
    /// The axis about which the limb is bent, if the sine of its bend exceeds `min_sine`.
    fn bend_axis(&self, min_sine: f64) -> Option<Vec3> {
        self.upper_bone
            .try_normalize(0.0)?
            .cross(&self.lower_bone.try_normalize(0.0)?)
            .try_normalize(min_sine)
    }

    /// The parts of the two bones that lie across `hinge`.
    fn across(&self, hinge: &Vec3) -> [Vec3; 2] {
        [self.upper_bone, self.lower_bone].map(|bone| bone - hinge * bone.dot(hinge))
    }

    /// How far the limb reaches when it is unfolded about `hinge`.
    fn max_reach(&self, hinge: &Vec3) -> f64 {
        let [upper, lower] = self.across(hinge);
        (upper.norm() + lower.norm()).hypot((self.upper_bone + self.lower_bone).dot(hinge))
    }

    /// The angle from the upper bone to the lower one, about `hinge`.
    fn fold_about(&self, hinge: &Vec3) -> f64 {
        let [upper, lower] = self.across(hinge);
        hinge.dot(&upper.cross(&lower)).atan2(upper.dot(&lower))
    }
}

/// Follows `distance` until `soft` short of `max_reach`, then nears that exponentially, with no kink.
fn soften(distance: f64, max_reach: f64, soft: f64) -> f64 {
    match distance - (max_reach - soft) {
        beyond if beyond <= 0.0 => distance,
        beyond => max_reach - soft * (-beyond / soft).exp(),
    }
}

/// The shortest rotation from one unit vector to another; `None` if they are opposite.
fn shortest_arc(from: &Vec3, to: &Vec3) -> Option<Quat> {
    let halfway = (from + to).try_normalize(1e-8)?;
    Some(Quat::new_normalize(nalgebra::Quaternion::from_parts(from.dot(&halfway), from.cross(&halfway))))
}

/// The turn, in the world, that takes a node to the orientation `wanted`.
fn turn_to(node: &Affine, wanted: &Quat) -> Quat {
    quat_from_xyzw(wanted.coords.into()) * quat_from_matrix(&polar_rotation(&node.linear)).inverse()
}

/// Turns a joint in its own turned frame.
fn turn(local: &mut Transform, by: &Quat) {
    // This comparison is also false for NaN, which a goal near the largest floating-point number can produce.
    if local.matrix.is_none() && by.imag().norm() > 1e-14 {
        local.rotation.set(local.rotation.quaternion() * by);
    }
}
