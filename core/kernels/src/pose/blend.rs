//! Samples a clip and blends it into a pose in one pass. Rotations are blended as quaternions, and then normalised.

use fearless_simd::prelude::*;

use super::joints::{Joints, Pose, Weights, dot, read, registers, times, unit, write};
use super::keys::{Keys, Moment};
use crate::dispatch::{Token, with_lanes};
use crate::simd::vector::{cross_add, scale_add};
use crate::simd::{Lanes, ROW, Row};

/// What becomes of a sample.
#[derive(Debug)]
pub enum Mode<'a> {
    /// It replaces the pose, whatever its weight.
    Replace,
    /// The pose holds a weighted sum, which [`finish_mix`] turns into a mean.
    Mix {
        /// The sum of the weights.
        totals: &'a mut Weights,
        /// Whether the sums start anew.
        is_first: bool,
    },
    /// The pose moves towards it by the weight, which is at most 1.
    Override,
    /// Its difference from this pose is added, times the weight.
    Add(&'a Pose),
}

/// One clip at one time.
#[derive(Debug, Clone, Copy)]
pub struct Layer<'a> {
    /// The clip.
    pub keys: &'a Keys,
    /// The time.
    pub moment: Moment,
    /// Not negative.
    pub weight: f32,
    /// Multiplies the weight.
    pub mask: Option<&'a Weights>,
    /// Whether the values are blended too.
    pub with_values: bool,
}

/// Blends `layer` into `pose`. Everything must be of one size.
pub fn blend(token: Token, layer: &Layer, mode: Mode, pose: &mut Pose) {
    with_lanes!(token, simd => {
        let mut mode = mode;
        blend_joints(simd, layer, &mut mode, pose);
        if layer.with_values {
            blend_values(simd, layer, &mut mode, &mut pose.values);
        }
    });
}

#[inline(always)]
fn weight_at<S: Lanes>(simd: S, weight: f32, mask: Option<&Row>, lane: usize) -> S::f32s {
    match mask {
        Some(mask) => simd.load(&mask.0[lane..]) * weight,
        None => simd.splat(weight),
    }
}

#[inline(always)]
fn blend_joints<S: Lanes>(simd: S, layer: &Layer, mode: &mut Mode, pose: &mut Pose) {
    for (row, lane) in registers(simd, pose.joint_count) {
        let (sample, block) = (layer.keys.joints(simd, row, lane, layer.moment), &mut pose.blocks[row]);
        let weight = weight_at(simd, layer.weight, layer.mask.map(|mask| &mask.joints[row]), lane);
        let blended = match mode {
            Mode::Replace => sample,
            Mode::Mix { totals, is_first: true } => {
                write::<S, 1>([weight], &mut totals.joints[row..], lane);
                scaled(sample, weight)
            }
            Mode::Mix { totals, .. } => {
                write::<S, 1>(
                    [simd.load(&totals.joints[row].0[lane..]) + weight],
                    &mut totals.joints[row..],
                    lane,
                );
                plus(Joints::read(simd, block, lane), sample, weight)
            }
            Mode::Override => {
                let sum =
                    plus(scaled(Joints::read(simd, block, lane), simd.splat(1.0) - weight), sample, weight);
                Joints { rotation: unit(simd, sum.rotation), ..sum }
            }
            Mode::Add(reference) => {
                let reference = Joints::read(simd, &reference.blocks[row], lane);
                add(simd, Joints::read(simd, block, lane), sample, reference, weight)
            }
        };
        blended.write(block, lane);
    }
}

#[inline(always)]
fn blend_values<S: Lanes>(simd: S, layer: &Layer, mode: &mut Mode, values: &mut [Row]) {
    for (row, lane) in registers(simd, values.len() * ROW) {
        let (sample, [old]) =
            (layer.keys.values(simd, row, lane, layer.moment), read(simd, &values[row..], lane));
        let weight = weight_at(simd, layer.weight, layer.mask.map(|mask| &mask.values[row]), lane);
        let blended = match mode {
            Mode::Replace => sample,
            Mode::Mix { totals, is_first } => {
                let zero = simd.splat(0.0);
                let (sum, total) =
                    if *is_first { (zero, zero) } else { (old, simd.load(&totals.values[row].0[lane..])) };
                write::<S, 1>([total + weight], &mut totals.values[row..], lane);
                sample.mul_add(weight, sum)
            }
            Mode::Override => (sample - old).mul_add(weight, old),
            Mode::Add(reference) => {
                (sample - simd.load(&reference.values[row].0[lane..])).mul_add(weight, old)
            }
        };
        write::<S, 1>([blended], &mut values[row..], lane);
    }
}

/// Turns `sums` into the weighted mean. Where the weights add up to less than 1, `base` has the rest.
pub fn finish_mix(token: Token, sums: &mut Pose, totals: &Weights, base: &Pose, with_values: bool) {
    with_lanes!(token, simd => average(simd, sums, totals, base, with_values));
}

#[inline(always)]
fn average<S: Lanes>(simd: S, sums: &mut Pose, totals: &Weights, base: &Pose, with_values: bool) {
    let one = simd.splat(1.0);
    for (row, lane) in registers(simd, sums.joint_count) {
        let (total, rest) =
            (simd.load(&totals.joints[row].0[lane..]), Joints::read(simd, &base.blocks[row], lane));
        let sum = plus(Joints::read(simd, &sums.blocks[row], lane), rest, (one - total).max(0.0));
        let mean = Joints { rotation: unit(simd, sum.rotation), ..scaled(sum, one / total.max(1.0)) };
        mean.write(&mut sums.blocks[row], lane);
    }
    for (row, lane) in registers(simd, if with_values { sums.values.len() * ROW } else { 0 }) {
        let (total, rest) =
            (simd.load(&totals.values[row].0[lane..]), simd.load(&base.values[row].0[lane..]));
        let sum = rest.mul_add((one - total).max(0.0), simd.load(&sums.values[row].0[lane..]));
        write::<S, 1>([sum / total.max(1.0)], &mut sums.values[row..], lane);
    }
}

#[inline(always)]
fn scaled<S: Lanes>(joints: Joints<S>, factor: S::f32s) -> Joints<S> {
    Joints {
        translation: times::<S, 3>(joints.translation, factor),
        rotation: times::<S, 4>(joints.rotation, factor),
        scale: times::<S, 3>(joints.scale, factor),
    }
}

/// `sum + weight · joints`, with each rotation on the side of the sum's.
#[inline(always)]
fn plus<S: Lanes>(sum: Joints<S>, joints: Joints<S>, weight: S::f32s) -> Joints<S> {
    let (signed, mut rotation) = (weight.copysign(dot::<S>(sum.rotation, joints.rotation)), sum.rotation);
    for (sum, own) in rotation.iter_mut().zip(joints.rotation) {
        *sum = own.mul_add(signed, *sum);
    }
    Joints {
        translation: scale_add::<S>(joints.translation, weight, sum.translation),
        rotation,
        scale: scale_add::<S>(joints.scale, weight, sum.scale),
    }
}

#[inline(always)]
fn product<S: Lanes>([x, y, z, w]: [S::f32s; 4], [i, j, k, real]: [S::f32s; 4]) -> [S::f32s; 4] {
    let [a, b, c] =
        cross_add::<S>([x, y, z], [i, j, k], scale_add::<S>([x, y, z], real, [i * w, j * w, k * w]));
    [a, b, c, w.mul_sub(real, x.mul_add(i, y.mul_add(j, z * k)))]
}

/// Applies `weight` of the change from `reference` to `sample`: rotations about the joint's own axes, and scales as
/// ratios.
#[inline(always)]
fn add<S: Lanes>(
    simd: S,
    mut pose: Joints<S>,
    sample: Joints<S>,
    reference: Joints<S>,
    weight: S::f32s,
) -> Joints<S> {
    let ([x, y, z, w], one) = (reference.rotation, simd.splat(1.0));
    let change = product::<S>([-x, -y, -z, w], sample.rotation);
    let mut part = times::<S, 4>(change, weight.copysign(change[3]));
    part[3] += one - weight;
    pose.rotation = unit(simd, product::<S>(pose.rotation, part));
    for axis in 0..3 {
        pose.translation[axis] =
            (sample.translation[axis] - reference.translation[axis]).mul_add(weight, pose.translation[axis]);
        let (from, to) = (reference.scale[axis], sample.scale[axis]);
        let growth = from.simd_ne(0.0).select((to - from) / from, simd.splat(0.0));
        // Exaggerating a shrink must not mirror the joint.
        pose.scale[axis] *= growth.mul_add(weight, one).max((growth + one).min(0.0));
    }
    pose
}
