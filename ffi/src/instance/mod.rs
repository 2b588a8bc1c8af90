//! One character: its pose, its working memory and its last results.

mod evaluate;
mod pose;

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use myoform_core::rig::{Instance, Pose};

pub use self::{evaluate::*, pose::*};
use crate::args::{given, hand_over};
use crate::ik_request::Inputs;
use crate::rig::{Shared, myo_rig};
use crate::status::{Failure, MYO_ERROR_BUSY, MYO_ERROR_POISONED, Result, destroy, guard, myo_status};

/// One character of a rig. It holds a pose, which stays as it is set, and starts in the stored one.
///
/// It serves one thread at a time: a call that finds it in use fails with MYO_ERROR_BUSY. Posing and evaluating
/// allocate nothing, except for more obstacles than before and the first tracked frame.
pub struct myo_instance {
    shared: Arc<Shared>,
    state: Mutex<State>,
    /// The last crowd that it was in, to notice when it is listed twice.
    crowd: AtomicU64,
}

struct State {
    pose: Pose,
    results: Instance,
    /// A request is converted here first, so that a bad one leaves the pose as it was.
    request: Inputs,
}

impl myo_instance {
    fn lock(&self) -> Result<MutexGuard<'_, State>> {
        self.state.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Failure::new(MYO_ERROR_BUSY, "instance", "another call is using it"),
            TryLockError::Poisoned(_) => {
                Failure::new(MYO_ERROR_POISONED, "instance", "it met an internal error; destroy it")
            }
        })
    }
}

/// Runs the body of an export on an instance. The lock makes a shared reference enough, whatever the host does.
unsafe fn with(
    instance: *const myo_instance,
    body: impl FnOnce(&Shared, &mut State) -> Result<()>,
) -> myo_status {
    guard(|| {
        // SAFETY: as the caller's.
        let instance = given(unsafe { instance.as_ref() }, "instance")?;
        body(&instance.shared, &mut *instance.lock()?)
    })
}

/// A new character. It holds no vertices.
#[unsafe(no_mangle)]
pub extern "C" fn myo_instance_create(
    rig: Option<&myo_rig>,
    instance: Option<&mut MaybeUninit<*mut myo_instance>>,
) -> myo_status {
    guard(|| {
        let (shared, slot) = (given(rig, "rig")?.0.clone(), given(instance, "instance")?);
        let pose = shared.rig.pose();
        let state =
            State { request: Inputs::with_room(pose.goals.len()), results: shared.rig.instance(), pose };
        hand_over(slot, myo_instance { shared, state: Mutex::new(state), crowd: AtomicU64::new(0) })
    })
}

/// Frees it.
#[unsafe(no_mangle)]
pub extern "C" fn myo_instance_destroy(instance: Option<Box<myo_instance>>) {
    destroy(instance);
}

#[cfg(test)]
mod tests {
    use std::ptr::null;

    use super::*;
    use crate::scene::myo_scene;
    use crate::status::{MYO_ERROR_INTERNAL, MYO_OK};

    #[test]
    fn a_panic_poisons_its_own_instance_and_a_call_in_progress_makes_it_busy() {
        let (mut rig, mut slots) = (MaybeUninit::uninit(), [MaybeUninit::uninit(); 2]);
        assert_eq!(crate::myo_rig_create(Some(&myo_scene::default()), Some(&mut rig)), MYO_OK);
        // SAFETY: each handle is used once its creation has succeeded.
        unsafe {
            let [hurt, other] = slots.each_mut().map(|slot| {
                assert_eq!(myo_instance_create(rig.assume_init().as_ref(), Some(slot)), MYO_OK);
                slot.assume_init()
            });
            let evaluate = |instance| myo_instance_evaluate(instance, null(), 0, None);
            let status = with(hurt, |_, _| {
                assert_eq!(evaluate(hurt), MYO_ERROR_BUSY);
                panic!("as planned")
            });
            assert_eq!(
                (status, crate::status::last_error().as_str()),
                (MYO_ERROR_INTERNAL, "internal error: as planned")
            );
            assert_eq!([hurt, other].map(evaluate), [MYO_ERROR_POISONED, MYO_OK]);
            [hurt, other]
                .into_iter()
                .for_each(|instance| myo_instance_destroy(Some(Box::from_raw(instance))));
        }
    }
}
