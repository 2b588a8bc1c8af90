//! Analytic two-bone IK, by the law of cosines.
//!
//! The middle joint turns about one fixed hinge and only ever folds one way, so the limb cannot flip. The
//! upper joint then carries the limb's axis and its hinge together to where the goal and the pole want them,
//! so neither bone rolls against the plane of the limb.

use std::f64::consts::PI;

use nalgebra::{Complex, Quaternion};

use crate::math::{Mat3, Quat, Vec3, perpendicular, quat_from_matrix, shortest_arc};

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

/// A limb in the turned frame of its upper joint, which is free of its ancestors' scale.
pub(crate) struct Shape {
    pub upper_bone: Vec3,
    pub lower_bone: Vec3,
    /// Those of the middle joint's turned frame.
    pub middle_axes: Mat3,
}

/// What a limb is asked for, in the frame of its [`Shape`].
pub(crate) struct Reach {
    pub goal: Vec3,
    pub pole: Option<Vec3>,
    /// In the middle joint's turned frame. A positive turn about it folds the limb.
    pub hinge: Option<Vec3>,
    pub soft: f64,
    pub stretch: f64,
}

/// A limb as seen along a hinge. Only the parts of the bones across it take part in the law of cosines.
struct Fold {
    hinge: Vec3,
    /// The lengths of the two bones across the hinge.
    lengths: [f64; 2],
    /// The limb's extent along it.
    along: f64,
    /// The cosine and the sine of the angle from the upper bone to the lower, times both lengths.
    angle: Complex<f64>,
}

impl Fold {
    /// How far the limb reaches when it is unfolded.
    fn max_reach(&self) -> f64 {
        ((self.lengths[0] + self.lengths[1]).powi(2) + self.along.powi(2)).sqrt()
    }

    /// The turn about the hinge that brings the limb's end to `distance` from its start.
    fn turn_to(&self, distance: f64) -> Quat {
        let [upper, lower] = self.lengths;
        let cosine = ((distance.powi(2) - self.along.powi(2) - upper * upper - lower * lower)
            / (2.0 * upper * lower))
            .clamp(-1.0, 1.0);
        let Complex { re, im } =
            Complex::new(cosine, ((1.0 - cosine) * (1.0 + cosine)).sqrt()) * self.angle.conj();
        // Half of that angle, by whichever of two formulas does not cancel.
        let (cos, sin) = if re >= 0.0 { (upper * lower + re, im) } else { (im, upper * lower - re) };
        Quat::new_normalize(Quaternion::from_parts(cos, self.hinge * sin))
    }
}

impl Shape {
    /// The hinge that its bend shows, if it is bent enough to tell.
    #[inline]
    pub fn hinge(&self) -> Option<Vec3> {
        Some(self.middle_axes.tr_mul(&self.bend_axis(SLIGHTLY_BENT)?))
    }

    /// The rotations of the upper and the middle joint in their own turned frames, and the fraction by which the bones
    /// grow.
    pub fn reach(&self, &Reach { goal, pole, hinge, soft, stretch }: &Reach) -> (Quat, Quat, f64) {
        let Self { upper_bone, lower_bone, middle_axes } = self;
        let length = upper_bone.norm() + lower_bone.norm();
        let tiny = 1e-12 * length;
        let old_axis =
            (upper_bone + lower_bone).try_normalize(tiny).or_else(|| upper_bone.try_normalize(0.0));
        let old_axis = old_axis.unwrap_or_else(Vec3::x);
        let hinge = (hinge.map(|hinge| middle_axes * hinge))
            .or_else(|| self.bend_axis(SLIGHTLY_BENT))
            .or_else(|| pole?.cross(&old_axis).try_normalize(tiny))
            .or_else(|| self.bend_axis(STRAIGHT))
            .unwrap_or_else(|| perpendicular(&old_axis));
        let (mut facing, mut fold) = (hinge, self.fold_about(hinge));
        if fold.angle.im < 0.0 {
            if fold.angle.im.atan2(fold.angle.re) < -MAX_HYPEREXTENSION {
                facing = -hinge;
                fold = self.fold_about(facing);
            } else {
                fold = self.fold_about(self.circled_hinge(&fold, &old_axis, goal.norm(), tiny));
            }
        }

        let max_reach = fold.max_reach();
        let distance = soften(goal.norm(), max_reach, soft * max_reach);
        let growth = (goal.norm() / distance - 1.0).max(0.0).min(stretch);
        let bend = if fold.lengths[0].min(fold.lengths[1]) > tiny {
            fold.turn_to(distance)
        } else {
            Quat::identity()
        };

        let axis = (upper_bone + bend * lower_bone).try_normalize(tiny).unwrap_or_else(|| {
            let across = upper_bone - fold.hinge * upper_bone.dot(&fold.hinge);
            fold.hinge.cross(&across.try_normalize(0.0).unwrap_or(old_axis))
        });
        let new_axis = goal.try_normalize(tiny).unwrap_or(axis);
        // The swing is measured from the input's axis, so that it is singular only right behind the limb.
        let elbow =
            |axis: &Vec3| axis.cross(&facing).try_normalize(1e-12).unwrap_or_else(|| perpendicular(axis));
        let half_turn = || Quat::from_scaled_axis(old_axis.cross(&elbow(&old_axis)) * PI);
        let swung = || shortest_arc(&old_axis, &new_axis).unwrap_or_else(half_turn) * elbow(&old_axis);
        let new_elbow = pole.and_then(|pole| {
            let aside = pole - new_axis * pole.dot(&new_axis);
            let fade = POLE_FADE * length - aside.norm();
            if fade > 0.0 { aside + swung() * fade } else { aside }.try_normalize(tiny)
        });
        let frame = |axis: Vec3, elbow: Vec3| Mat3::from_columns(&[axis, elbow, axis.cross(&elbow)]);
        let aim = frame(new_axis, new_elbow.unwrap_or_else(swung)) * frame(axis, elbow(&axis)).transpose();
        let own_bend = Quaternion::from_parts(bend.w, middle_axes.tr_mul(&bend.imag()));
        (quat_from_matrix(&aim), Quat::new_unchecked(own_bend), growth)
    }

    /// An overstretched limb stays as it is while its goal does. As the goal comes nearer, its bend circles the limb's
    /// axis to the proper side, since going through straightness would miss the goal.
    fn circled_hinge(&self, fold: &Fold, axis: &Vec3, distance: f64, tiny: f64) -> Vec3 {
        let span = (self.upper_bone + self.lower_bone).norm();
        let circled = ((span - distance) / (fold.max_reach() - span).max(tiny)).max(0.0);
        if circled >= 1.0 {
            return fold.hinge;
        }
        let sideways = self.fold_about(axis.cross(&fold.hinge)).angle;
        let short_way = (sideways.im.atan2(sideways.re) + STRAIGHT).signum();
        Quat::from_scaled_axis(axis * short_way * PI * (1.0 - circled)) * fold.hinge
    }

    /// The axis about which the limb is bent, if the sine of its bend exceeds `min_sine`.
    fn bend_axis(&self, min_sine: f64) -> Option<Vec3> {
        let Self { upper_bone, lower_bone, .. } = self;
        let axis = upper_bone.cross(lower_bone);
        let least = min_sine * min_sine * upper_bone.norm_squared() * lower_bone.norm_squared();
        (axis.norm_squared() > least).then(|| axis.normalize())
    }

    #[inline(always)]
    fn fold_about(&self, hinge: Vec3) -> Fold {
        let [upper, lower] = [self.upper_bone, self.lower_bone].map(|bone| bone - hinge * bone.dot(&hinge));
        Fold {
            hinge,
            lengths: [upper.norm(), lower.norm()],
            along: (self.upper_bone + self.lower_bone).dot(&hinge),
            angle: Complex::new(upper.dot(&lower), hinge.dot(&upper.cross(&lower))),
        }
    }
}

/// Follows `distance` until `soft` short of `max_reach`, then nears that exponentially, with no kink.
fn soften(distance: f64, max_reach: f64, soft: f64) -> f64 {
    match distance - (max_reach - soft) {
        beyond if beyond <= 0.0 => distance,
        beyond => max_reach - soft * (-beyond / soft).exp(),
    }
}
