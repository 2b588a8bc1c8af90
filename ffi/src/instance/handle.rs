//! The instance handle, and the lock that lets one call use it at a time.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use myoform_core::rig::Character;

use crate::args::{given, hand_over};
use crate::rig::{Memory, Shared, myo_rig};
use crate::status::{Failure, MYO_ERROR_BUSY, MYO_ERROR_POISONED, Result, destroy, guard, myo_status};

/// One character of a rig. It holds a pose, which stays as it is set, and starts in the stored one.
///
/// It serves one thread at a time: a call that finds it in use fails with MYO_ERROR_BUSY. Posing and evaluating
/// allocate nothing, except for more obstacles than ever before, and for more threads than myo_rig_reserve was told of.
pub struct myo_instance {
    pub(crate) shared: Arc<Shared>,
    state: Mutex<State>,
    /// The number of the last crowd evaluation that listed it, which shows when one lists it twice.
    pub(super) crowd: AtomicU64,
}

pub(crate) struct State {
    pub character: Character,
    /// An instance with a delta mush keeps its own, or each range of its mesh would smooth the whole again.
    memory: Option<Box<Memory>>,
}

impl State {
    pub(super) fn work<R>(
        &mut self,
        shared: &Shared,
        work: impl FnOnce(&mut Character, &mut Memory) -> R,
    ) -> R {
        match &mut self.memory {
            Some(memory) => work(&mut self.character, memory),
            None => {
                shared.memories.with(|| Memory::new(&shared.rig), |memory| work(&mut self.character, memory))
            }
        }
    }
}

impl myo_instance {
    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, State>> {
        self.state.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Failure::new(MYO_ERROR_BUSY, "instance", "another call is using it"),
            TryLockError::Poisoned(_) => {
                Failure::new(MYO_ERROR_POISONED, "instance", "it met an internal error; destroy it")
            }
        })
    }
}

/// Locks an instance and runs the body of an export on it.
pub(super) unsafe fn with(
    instance: *const myo_instance,
    body: impl FnOnce(&Shared, &mut State) -> Result<()>,
) -> myo_status {
    guard(|| {
        // SAFETY: the caller promises that `instance` is null or not yet destroyed. A shared reference is sound even
        // if other threads use it, because all that changes is behind the lock or atomic.
        let instance = given(unsafe { instance.as_ref() }, "instance")?;
        body(&instance.shared, &mut *instance.lock()?)
    })
}

/// Creates a character in the rig's stored pose. It holds its pose and its last results, and borrows working memory
/// from the rig. Only if a mesh has a delta mush does it hold its own, with that mesh's vertices.
#[unsafe(no_mangle)]
pub extern "C" fn myo_instance_create(
    rig: Option<&myo_rig>,
    instance: Option<&mut MaybeUninit<*mut myo_instance>>,
) -> myo_status {
    guard(|| {
        let (shared, slot) = (given(rig, "rig")?.0.clone(), given(instance, "instance")?);
        let memory = shared.rig.instances_hold_vertices().then(|| Memory::new(&shared.rig));
        let state = State { character: Character::new(&shared.rig), memory };
        hand_over(slot, myo_instance { shared, state: Mutex::new(state), crowd: AtomicU64::new(0) })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_instance_destroy(instance: Option<Box<myo_instance>>) {
    destroy(instance);
}
