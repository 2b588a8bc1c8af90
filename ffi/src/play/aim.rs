use myoform_core::math::widen;
use myoform_core::play::{Look, Reach};

use crate::args::{check_flags, quaternion};
use crate::status::Result;

/// Turns one node the short way, so that a direction of its own points at a target. Several, from the spine up and with
/// rising weights, share the turn.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_look {
    /// The node that turns.
    pub node: usize,
    /// Where it looks, in the character's space.
    pub target: [f32; 3],
    /// The direction that it looks in, in its own frame.
    pub forward: [f32; 3],
    /// The point that it looks from, in its own frame.
    pub eye: [f32; 3],
    /// The most that it turns from the blended pose; 0 for no limit.
    pub max_angle: f32,
    /// The fraction of that turn that it makes, from 0 to 1.
    pub weight: f32,
    /// Must be 0.
    pub flags: u32,
}

impl myo_look {
    pub(super) fn convert(&self) -> Result<Look> {
        check_flags(self.flags, 0, "flags")?;
        Ok(Look {
            node: self.node,
            target: widen(&self.target),
            forward: widen(&self.forward),
            eye: widen(&self.eye),
            max_angle: if self.max_angle == 0.0 { std::f64::consts::PI } else { self.max_angle.into() },
            weight: self.weight.into(),
        })
    }
}

/// Any of MYO_REACH_*, joined with `|`.
pub type myo_reach_flags = u64;
/// The target is an offset from where the blended pose has the end, such as the height of the ground under a foot.
pub const MYO_REACH_RELATIVE: myo_reach_flags = 1;
/// The middle joint bends towards `pole`. Otherwise the limb keeps the plane that the pose gives it.
pub const MYO_REACH_POLE: myo_reach_flags = 2;
/// The end keeps the orientation that the pose gives it, turned by `rotation`. Otherwise it follows the limb.
pub const MYO_REACH_ROTATION: myo_reach_flags = 4;

/// Two-bone IK: turns two joints, so that a third gets as near as it can to a target.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_reach {
    /// The hip or the shoulder.
    pub upper: usize,
    /// The knee or the elbow. Twist joints may lie between it and either of the others.
    pub middle: usize,
    /// The ankle or the wrist.
    pub end: usize,
    /// Where the end goes, in the character's space.
    pub target: [f32; 3],
    /// A point in the character's space, with MYO_REACH_POLE.
    pub pole: [f32; 3],
    /// A turn in the character's space, with MYO_REACH_ROTATION.
    pub rotation: [f32; 4],
    /// The fraction of the limb's length over which it slows down before it is straight, from 0 to 1.
    pub soft: f32,
    /// The fraction of each joint's turn that is made, from 0 to 1.
    pub weight: f32,
    /// Which of the above count.
    pub flags: myo_reach_flags,
}

impl myo_reach {
    pub(super) fn convert(&self) -> Result<Reach> {
        check_flags(self.flags, 3, "flags")?;
        let has = |flag: myo_reach_flags| self.flags & flag != 0;
        Ok(Reach {
            joints: [self.upper, self.middle, self.end],
            target: widen(&self.target),
            is_relative: has(MYO_REACH_RELATIVE),
            pole: has(MYO_REACH_POLE).then(|| widen(&self.pole)),
            rotation: has(MYO_REACH_ROTATION)
                .then(|| quaternion(self.rotation.map(f64::from), "rotation"))
                .transpose()?,
            soft: self.soft.into(),
            weight: self.weight.into(),
        })
    }
}
