use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use myoform_core::math::Vec3;
use myoform_core::scene::Scene;
use myoform_core::skeleton::{Skeleton, Transform, WorldPose};
use myoform_tools::hand::{Filter, Hand, Landmarks, Side};

use super::skeleton::myo_skeleton;
use crate::args::{array, array_mut, check_count, choose, given, hand_over};
use crate::describe::{myo_transform, read_transforms};
use crate::side::myo_side;
use crate::status::{destroy, guard, invalid, myo_status};

const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// Poses one hand of a skeleton from tracked landmarks. It keeps recent landmarks, to filter out jitter.
pub struct myo_hand {
    skeleton: Skeleton,
    hand: Hand,
    memory: Mutex<(Filter, Vec<Transform>, WorldPose)>,
}

/// Finds the skeleton's hand of a side, MYO_SIDE_LEFT or MYO_SIDE_RIGHT, or else its only one, by the names of its
/// joints or by its shape. It must have five fingers of three joints.
#[unsafe(no_mangle)]
pub extern "C" fn myo_hand_create(
    skeleton: Option<&myo_skeleton>,
    side: myo_side,
    hand: Option<&mut MaybeUninit<*mut myo_hand>>,
) -> myo_status {
    guard(|| {
        let (myo_skeleton { skeleton, nodes, .. }, slot) =
            (given(skeleton, "skeleton")?, given(hand, "hand")?);
        let side = choose(side, &SIDES, "side")?;
        let hand = Hand::find_all(&Scene { nodes: nodes.clone(), ..Scene::default() })?
            .into_iter()
            .min_by_key(|hand| hand.side() != side)
            .ok_or_else(|| invalid("skeleton", "it has no hand with five fingers of three joints"))?;
        let memory = Mutex::new((Filter::default(), skeleton.stored_pose().to_vec(), skeleton.world_pose()));
        hand_over(slot, myo_hand { skeleton: skeleton.clone(), hand, memory })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_hand_destroy(hand: Option<Box<myo_hand>>) {
    destroy(hand);
}

/// Sets the fingers in `locals`, which has every node. The wrist is rotated from its pose in `locals` by the tracked
/// hand's rotation away from facing the camera with the fingers up, so pass the untracked pose each time.
///
/// `landmarks` is x, y and z for each of MediaPipe's 21 landmarks, in any unit, with x to the camera's right, y up
/// and z towards the camera. `side` says which of the person's hands they are. `time` is in seconds; if it is not
/// later than in the last call, the filter starts afresh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_hand_track(
    hand: Option<&myo_hand>,
    landmarks: *const f64,
    side: myo_side,
    time: f64,
    locals: *mut myo_transform,
    count: usize,
) -> myo_status {
    guard(|| {
        let myo_hand { skeleton, hand, memory } = given(hand, "hand")?;
        check_count(count, skeleton.node_count(), "locals")?;
        let (filter, converted, world) = &mut *memory.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: `landmarks` has three doubles for each of the 21 landmarks, and `locals` has `count` transforms.
        let (numbers, before) =
            unsafe { (array(landmarks, 63, "landmarks")?, array(locals, count, "locals")?) };
        let points = std::array::from_fn(|point| Vec3::from_column_slice(&numbers[3 * point..][..3]));
        let seen = Landmarks { points, side: choose(side, &SIDES, "side")? };
        read_transforms(before, "locals", converted)?;
        hand.pose(&filter.smooth(&seen, time)?, skeleton, converted, world)?;
        // SAFETY: `locals` is also writable, and `before`, the shared borrow of it, is no longer used.
        for (local, posed) in unsafe { array_mut(locals, count, "locals") }?.iter_mut().zip(converted) {
            *local = myo_transform::new(posed);
        }
        Ok(())
    })
}
