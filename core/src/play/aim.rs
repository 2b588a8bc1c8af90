//! Small steps on a blended pose: turning a joint to look at a point, and two-bone IK. Points are in the character's
//! space.

use std::f64::consts::PI;

use super::plain::{Plain, narrow};
use super::posed::Posed;
use crate::error::{Error, Result, check_finite, check_fraction, check_index};
use crate::ik::limb::{self, Shape};
use crate::math::{
    Affine, Mat3, Quat, Vec3, cofactors, perpendicular, polar_rotation, quat_from_matrix, rotation_vector,
    shortest_arc,
};

/// Axes that are this near to orthonormal need no polar decomposition. It allows for the rounding of floats.
const ORTHONORMAL: f64 = 1e-5;

/// Turns one node the short way, so that a direction of its own points at a target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    /// The node that turns.
    pub node: usize,
    /// Where it looks.
    pub target: Vec3,
    /// The direction that it looks in, in its own frame.
    pub forward: Vec3,
    /// The point that it looks from, in its own frame.
    pub eye: Vec3,
    /// The most that it turns from the blended pose, in radians.
    pub max_angle: f64,
    /// The fraction of that turn that it makes, from 0 to 1.
    pub weight: f64,
}

/// Turns two joints, so that a third gets as near as it can to a target.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reach {
    /// The upper, the middle and the end joint. Each lies below the one before, not always directly.
    pub joints: [usize; 3],
    /// Where the end goes.
    pub target: Vec3,
    /// Whether `target` is an offset from where the pose has the end.
    pub is_relative: bool,
    /// A point that the middle joint bends towards. Without one, the limb keeps the plane that the pose gives it.
    pub pole: Option<Vec3>,
    /// With this, the end keeps the orientation that the pose gives it, turned by this. Without, it follows the limb.
    pub rotation: Option<Quat>,
    /// The fraction of the limb's length over which it slows down before it is straight, from 0 to 1.
    pub soft: f64,
    /// The fraction of each joint's turn that is made, from 0 to 1.
    pub weight: f64,
}

/// `weight` of a rotation.
#[inline(always)]
fn part_of(rotation: Quat, weight: f64) -> Quat {
    if weight == 1.0 { rotation } else { Quat::from_scaled_axis(rotation_vector(&rotation) * weight) }
}

/// [`Affine::inverse`] with one division, for a map whose numbers fit floats and so cannot overflow.
#[inline(always)]
fn inverse(map: &Affine) -> Option<Affine> {
    let (cofactors, determinant) = cofactors(&map.linear);
    let linear = cofactors.transpose() * determinant.recip();
    (determinant != 0.0).then(|| Affine { linear, translation: -(linear * map.translation) })
}

/// The rotation of a map that is usually one already.
#[inline(always)]
fn axes_of(linear: &Mat3) -> Mat3 {
    let is_rotation =
        (linear.tr_mul(linear) - Mat3::identity()).amax() < ORTHONORMAL && linear.determinant() > 0.0;
    if is_rotation { *linear } else { polar_rotation(linear) }
}

impl Posed<'_> {
    /// After an error the pose must not be used.
    pub fn look(&mut self, &Look { node, target, forward, eye, max_angle, weight }: &Look) -> Result<()> {
        self.check_turns(node)?;
        check_finite(
            "number of the target, the forward axis and the eye",
            [target, forward, eye].map(<[f64; 3]>::from).as_flattened(),
            1,
        )?;
        check_fraction("weight", weight)?;
        let forward =
            forward.try_normalize(0.0).ok_or_else(|| Error::new("forward", "it has no direction"))?;
        if !(0.0..=f64::MAX).contains(&max_angle) {
            return Err(Error::new("max_angle", format_args!("must be 0 or more, not {max_angle}")));
        }
        let local = self.local(node);
        let Some(to_own) = self.turned_frame(node, &local).and_then(|frame| inverse(&frame)) else {
            return Ok(());
        };
        let (target, eye) = (to_own.apply(&target), eye.component_mul(&local.scale));
        let Some(forward) = forward.component_mul(&local.scale).try_normalize(0.0) else { return Ok(()) };
        // The point on the line of sight that is as far from the joint as the target is. The turn takes it there.
        let aside = eye - forward * eye.dot(&forward);
        let seen = aside + forward * (target.norm_squared() - aside.norm_squared()).max(0.0).sqrt();
        let Some((from, to)) = seen.try_normalize(0.0).zip(target.try_normalize(0.0)) else { return Ok(()) };
        let turn =
            shortest_arc(&from, &to).unwrap_or_else(|| Quat::from_scaled_axis(perpendicular(&from) * PI));
        let limit = if max_angle < PI { (max_angle / rotation_vector(&turn).norm()).min(1.0) } else { 1.0 };
        self.turn(node, local, part_of(turn, weight * limit));
        self.place_from(node)
    }

    /// After an error the pose must not be used.
    pub fn reach(&mut self, reach: &Reach) -> Result<()> {
        let Reach { joints: [upper, middle, end], pole, soft, weight, .. } = *reach;
        self.check_reach(reach)?;
        let (locals, before) = ([upper, middle].map(|node| self.local(node)), self.model_matrix(end));
        let frames = self.turned_frame(upper, &locals[0]).zip(self.turned_frame(middle, &locals[1]));
        let Some((shape, to_own)) =
            frames.and_then(|(upper, middle)| shape_of(&upper, &middle, &before.translation))
        else {
            return Ok(());
        };
        let stored_hinge = || {
            let [a, b, c] = reach.joints.map(|node| self.player.stored_model[node].translation);
            Shape { upper_bone: b - a, lower_bone: c - b, middle_axes: self.player.stored_axes[middle] }
                .hinge()
        };
        let (aim, bend, _) = shape.reach(&limb::Reach {
            goal: to_own.apply(&if reach.is_relative {
                before.translation + reach.target
            } else {
                reach.target
            }),
            pole: pole.map(|pole| to_own.apply(&pole)),
            hinge: self.player.hinges[middle].or_else(stored_hinge),
            soft,
            stretch: 0.0,
        });
        self.turn(upper, locals[0], part_of(aim, weight));
        self.turn(middle, locals[1], part_of(bend, weight));
        self.place_from(upper)?;

        let local = self.local(end);
        let Some((rotation, now)) =
            reach.rotation.and_then(|rotation| Some((rotation, self.turned_frame(end, &local)?)))
        else {
            return Ok(());
        };
        let wanted = part_of(rotation, weight).to_rotation_matrix()
            * before.linear
            * Mat3::from_diagonal(&local.scale.map(f64::recip));
        let Some(to_own) = inverse(&now) else { return Ok(()) };
        self.turn(end, local, quat_from_matrix(&axes_of(&(to_own.linear * wanted))));
        self.place_from(end)
    }

    fn check_reach(&self, &Reach { joints, target, pole, soft, weight, .. }: &Reach) -> Result<()> {
        joints.into_iter().try_for_each(|node| self.check_turns(node))?;
        if !joints.windows(2).all(|pair| pair[0] != pair[1] && self.player.follows(pair[1], pair[0])) {
            return Err(Error::new(
                "joints",
                "the end must lie below the middle one, and that below the upper",
            ));
        }
        check_finite(
            "number of the target and the pole",
            [target, pole.unwrap_or(target)].map(<[f64; 3]>::from).as_flattened(),
            1,
        )?;
        check_fraction("soft", soft).and_then(|()| check_fraction("weight", weight))
    }

    #[inline(always)]
    fn check_turns(&self, node: usize) -> Result<()> {
        check_index("node", node, self.player.node_count())?;
        match self.player.fixed.binary_search_by_key(&node, |(fixed, _)| *fixed) {
            Ok(_) => Err(Error::new(
                format_args!("node {node}"),
                "it is stored as a sheared or a world matrix, and cannot turn",
            )),
            Err(_) => Ok(()),
        }
    }

    #[inline(always)]
    fn local(&self, node: usize) -> Plain {
        self.scratch.pose.get(node).into()
    }

    /// A node's model matrix without its own scale. `None` if that is 0.
    #[inline(always)]
    fn turned_frame(&self, node: usize, local: &Plain) -> Option<Affine> {
        let mut frame = self.model_matrix(node);
        if local.scale != Vec3::repeat(1.0) {
            frame.linear *= Mat3::from_diagonal(&local.scale.map(f64::recip));
        }
        local.scale.iter().all(|&scale| scale != 0.0).then_some(frame)
    }

    /// Turns a node in its own turned frame. Its descendants are not placed again.
    #[inline(always)]
    fn turn(&mut self, node: usize, mut local: Plain, by: Quat) {
        local.rotation *= by;
        local.rotation.renormalize_fast();
        self.scratch.pose.set(node, &local.into());
        self.scratch.matrices.set_local(node, &narrow(&local.matrix()));
    }
}

/// A limb from its joints' turned frames, and the map to the upper one's. `None` if that is scaled flat.
#[inline(always)]
fn shape_of(upper: &Affine, middle: &Affine, end: &Vec3) -> Option<(Shape, Affine)> {
    let to_own = inverse(upper)?;
    let Affine { linear, translation: upper_bone } = to_own * *middle;
    Some((
        Shape { upper_bone, lower_bone: to_own.apply(end) - upper_bone, middle_axes: axes_of(&linear) },
        to_own,
    ))
}
