use std::mem::MaybeUninit;

use myoform_core::drivers::{Example, Input, Interpolator, Measure, Rbf, RbfScratch};
use myoform_core::error::check_count;
use myoform_core::math::{Quat, Vec3, quat_from_xyzw};

use crate::args::{array, array_mut, choose, given, hand_over};
use crate::spares::Spares;
use crate::status::{Result, destroy, guard, invalid, myo_status};

/// One of MYO_MEASURE_*: what a pose interpolator compares.
pub type myo_measure = u32;
/// The whole rotation.
pub const MYO_MEASURE_BOTH: myo_measure = 0;
/// Where the bone points.
pub const MYO_MEASURE_SWING: myo_measure = 1;
/// The rotation about the bone.
pub const MYO_MEASURE_TWIST: myo_measure = 2;
pub(crate) const MEASURES: [Measure; 3] = [Measure::Both, Measure::Swing, Measure::Twist];

/// A pose interpolator alone: the rotations of some joints in, a weight for each example pose out. The weight is 1 in
/// that pose, and 0 at rest and in the others.
pub struct myo_interpolator {
    rbf: Rbf,
    from_rests: Vec<Quat>,
    spares: Spares<RbfScratch>,
}

/// Checks `count` quaternions, and converts them one by one.
pub(crate) unsafe fn rotations<'a>(
    start: *const f64,
    count: usize,
    name: &str,
) -> Result<impl Iterator<Item = Quat> + use<'a>> {
    // SAFETY: the caller promises 4 doubles for each, which is one `[f64; 4]` with a double's alignment.
    let all: &'a [[f64; 4]] = unsafe { array(start.cast(), count, name) }?;
    match all.iter().position(|xyzw| !xyzw.iter().map(|number| number * number).sum::<f64>().is_normal()) {
        Some(index) => Err(invalid(format_args!("{name}[{index}]"), "it must be finite and not all 0")),
        None => Ok(all.iter().map(|xyzw| quat_from_xyzw(*xyzw))),
    }
}

/// Compiles an interpolator. For each joint, `axes` has the bone's direction in the joint's frame, and `rests` has its
/// rotation at rest. `poses` has a rotation of each joint for the first example, then for the second, and so on. Each
/// rotation is x, y, z and w, as myo_relative_rotation gives it for the joint and its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_interpolator_create(
    measure: myo_measure,
    axes: *const f64,
    rests: *const f64,
    joint_count: usize,
    poses: *const f64,
    pose_count: usize,
    interpolator: Option<&mut MaybeUninit<*mut myo_interpolator>>,
) -> myo_status {
    guard(|| {
        let (slot, measure) = (given(interpolator, "interpolator")?, choose(measure, &MEASURES, "measure")?);
        let total = joint_count.checked_mul(pose_count).filter(|_| joint_count > 0);
        let total = total.ok_or_else(|| invalid("joint_count", "is 0 or too large"))?;
        // SAFETY: `axes` has 3 doubles for each joint and `rests` has 4, and `poses` has 4 for each joint of each
        // pose. All are copied.
        let (axes, rests, poses) = unsafe {
            (
                array(axes.cast::<[f64; 3]>(), joint_count, "axes")?,
                rotations(rests, joint_count, "rests")?,
                rotations(poses, total, "poses")?,
            )
        };
        let inputs = Vec::from_iter(axes.iter().zip(rests).map(|(&axis, rest)| Input {
            node: 0,
            axis: Vec3::from(axis),
            rest,
        }));
        let (from_rests, poses) =
            (Vec::from_iter(inputs.iter().map(|input| input.rest.inverse())), Vec::from_iter(poses));
        let examples = poses.chunks(joint_count).enumerate().map(|(index, pose)| Example {
            name: index.to_string(),
            turns: from_rests.iter().zip(pose).map(|(from_rest, rotation)| from_rest * rotation).collect(),
        });
        let rbf = Rbf::new(&Interpolator { inputs, measure, examples: examples.collect() })?;
        hand_over(
            slot,
            myo_interpolator { rbf, from_rests, spares: Spares::new(RbfScratch::new(pose_count)) },
        )
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_interpolator_destroy(interpolator: Option<Box<myo_interpolator>>) {
    destroy(interpolator);
}

/// Turns a rotation for every joint into a weight for every example pose. The two arrays must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_interpolator_solve(
    interpolator: Option<&myo_interpolator>,
    joints: *const f64,
    joint_count: usize,
    weights: *mut f64,
    pose_count: usize,
) -> myo_status {
    guard(|| {
        let myo_interpolator { rbf, from_rests, spares } = given(interpolator, "interpolator")?;
        check_count("joints", joint_count, from_rests.len())?;
        check_count("weights", pose_count, rbf.example_count())?;
        if joints < weights.wrapping_add(pose_count)
            && weights.cast_const() < joints.wrapping_add(4 * joint_count)
        {
            return Err(invalid("weights", "they overlap the joints"));
        }
        // SAFETY: `joints` has 4 doubles for each joint and `weights` has one for each pose, and the two are apart.
        let (joints, weights) = unsafe {
            (rotations(joints, joint_count, "joints")?, array_mut(weights, pose_count, "weights")?)
        };
        let turns = from_rests.iter().zip(joints).map(|(from_rest, rotation)| from_rest * rotation);
        spares.with(|| RbfScratch::new(pose_count), |scratch| rbf.solve(turns, weights, scratch));
        Ok(())
    })
}
