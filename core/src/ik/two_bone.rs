//! Two-bone IK on a skeleton. [`Shape`] has the geometry.

use super::limb::{Reach, Shape};
use super::setup::{first_fault, require};
use super::{Goal, Handle, Joint, Outcome, Request, Residual, Setup, Status};
use crate::error::Result;
use crate::math::{Affine, Quat, Vec3, polar_rotation, quat_from_matrix, quat_from_xyzw, rotation_vector};
use crate::skeleton::{Anatomy, Skeleton, Transform, WorldPose};

/// A goal within this fraction of the limb's length counts as met. It only has to absorb rounding.
const GOAL_TOLERANCE: f64 = 1e-7;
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
            let declared = setup.joints.iter().find(|joint| joint.node == middle).and_then(Joint::hinge);
            limb.hinge = declared
                .or_else(|| limb.shape(skeleton, skeleton.stored_pose(), &world, &handle.offset)?.0.hinge());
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
    /// The limb as far as `tip`, a point on the handle's node, and the map from the world to its frame.
    /// `None` if an ancestor is scaled flat.
    fn shape(
        &self,
        skeleton: &Skeleton,
        locals: &[Transform],
        world: &WorldPose,
        tip: &Vec3,
    ) -> Option<(Shape, Affine)> {
        let frame = |node: usize| skeleton.turned_frame(node, &locals[node], world);
        let from_world = frame(self.upper).inverse()?;
        let middle = from_world * frame(self.middle);
        let end = from_world.apply(&world.matrices()[self.handle.node].apply(tip));
        let (upper_bone, middle_axes) = (middle.translation, polar_rotation(&middle.linear));
        Some((Shape { upper_bone, lower_bone: end - upper_bone, middle_axes }, from_world))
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
        let Some((shape, from_world)) = self.shape(skeleton, locals, world, &tip) else { return };
        let (aim, bend, growth) = shape.reach(&Reach {
            goal: from_world.apply(&position),
            pole: goal.pole.map(|pole| from_world.apply(&pole)),
            hinge: self.hinge,
            soft: self.handle.soft,
            stretch: self.handle.stretch,
        });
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
