//! Threads and instruction sets.

use std::any::Any;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{LazyLock, Mutex, PoisonError};

use myoform_core::{Backend, Scheduler};
use myoform_kernels::InstructionSet;

use crate::args::{choose, given, hand_over, value_of};
use crate::status::{destroy, guard, myo_status};
use crate::tagged::{self, AnyBits, size_tagged};

/// One of MYO_SIMD_*.
pub type myo_simd = u32;
/// The best that the processor has.
pub const MYO_SIMD_BEST: myo_simd = 0;
/// Plain code, which every processor runs.
pub const MYO_SIMD_PORTABLE: myo_simd = 1;
/// x86-64 with AVX2 and FMA.
pub const MYO_SIMD_AVX2: myo_simd = 2;
/// x86-64 with the AVX-512 of Ice Lake, Zen 4 and later.
pub const MYO_SIMD_AVX512: myo_simd = 3;
/// 64-bit ARM.
pub const MYO_SIMD_NEON: myo_simd = 4;
const SETS: [Option<InstructionSet>; 5] = {
    use InstructionSet::{Avx2, Avx512, Neon, Portable};
    [None, Some(Portable), Some(Avx2), Some(Avx512), Some(Neon)]
};

/// Does the items of a job from `first` up to but not including `end`. It needs 256 KB of stack.
pub type myo_task = unsafe extern "C" fn(job: *mut c_void, first: usize, end: usize);

/// A host's scheduler. It calls `task` with `job` on ranges that cover 0 to `count` exactly once, on any
/// threads, and returns when all have returned. It must not throw.
pub type myo_parallel_for =
    Option<unsafe extern "C" fn(user: *mut c_void, count: usize, task: myo_task, job: *mut c_void)>;

/// How a backend runs.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_backend_options {
    /// Set by myo_backend_options_init.
    pub struct_size: usize,
    /// How many threads the backend starts: 0, the default, for one per core, and 1 for none.
    pub threads: u32,
    /// Forces an instruction set, which the processor must have.
    pub simd: myo_simd,
    /// If not null, all threaded work goes through it and the backend starts no thread.
    pub parallel_for: myo_parallel_for,
    /// Passed to `parallel_for`. It must stay valid as long as the backend.
    pub user: *mut c_void,
}

impl AnyBits for myo_parallel_for {}

size_tagged! { myo_backend_options: threads, simd, parallel_for, user }

/// Where large meshes and crowds are evaluated. Wherever one is asked for, null means the calling thread with
/// the best instruction set. Results have the same bits on any threads.
pub struct myo_backend(Backend);

pub(crate) fn or_calling_thread(backend: Option<&myo_backend>) -> &Backend {
    static CALLING_THREAD: LazyLock<Backend> = LazyLock::new(Backend::default);
    backend.map_or_else(|| &*CALLING_THREAD, |backend| &backend.0)
}

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_backend_options_init(
    options: *mut myo_backend_options,
    size: usize,
) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_backend_options`, so `options` has that many writable bytes.
    unsafe { tagged::init(options, size) }
}

/// `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_backend_create(
    options: *const myo_backend_options,
    backend: Option<&mut MaybeUninit<*mut myo_backend>>,
) -> myo_status {
    guard(|| {
        // SAFETY: `options` is null or has its `struct_size` bytes. Its `parallel_for` is null or a function of the
        // declared type.
        let (options, slot) =
            (unsafe { tagged::read_optional(options, "options") }?, given(backend, "backend")?);
        let set = choose(options.simd, &SETS, "simd")?;
        let mut backend = match options.parallel_for {
            Some(parallel_for) => Backend::with_scheduler(Host { parallel_for, user: options.user }),
            None => Backend::with_threads(options.threads as usize)?,
        };
        if let Some(set) = set {
            backend = backend.forcing(set)?;
        }
        hand_over(slot, myo_backend(backend))
    })
}

/// Returns once its threads have ended. Destroy every backend before unloading the library.
#[unsafe(no_mangle)]
pub extern "C" fn myo_backend_destroy(backend: Option<Box<myo_backend>>) {
    destroy(backend);
}

/// The instruction set in use. `backend` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_backend_get_simd(
    backend: Option<&myo_backend>,
    simd: Option<&mut MaybeUninit<myo_simd>>,
) -> myo_status {
    guard(|| {
        given(simd, "simd")?.write(value_of(Some(or_calling_thread(backend).instruction_set()), &SETS));
        Ok(())
    })
}

#[derive(Debug)]
struct Host {
    parallel_for: unsafe extern "C" fn(*mut c_void, usize, myo_task, *mut c_void),
    user: *mut c_void,
}

// SAFETY: `user` is never dereferenced here, and the header lets any thread use a backend.
unsafe impl Send for Host {}
// SAFETY: the header lets several threads use a backend at once, so the host's scheduler must allow it too.
unsafe impl Sync for Host {}

struct Job<'a> {
    count: usize,
    task: &'a (dyn Fn(usize) + Sync),
    /// A panic must not unwind through the host's frames, so it is carried around them.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Scheduler for Host {
    fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let job = Job { count, task, panic: Mutex::new(None) };
        // SAFETY: the host is done with the job when this returns.
        unsafe { (self.parallel_for)(self.user, count, run_items, (&raw const job).cast_mut().cast()) };
        if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}

unsafe extern "C" fn run_items(job: *mut c_void, first: usize, end: usize) {
    // SAFETY: the host passes on the pointer that `Host::run` gave it.
    let job = unsafe { &*job.cast::<Job>() };
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (first..end.min(job.count)).for_each(job.task))) {
        *job.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::status::{MYO_ERROR_INTERNAL, last_error};

    unsafe extern "C" fn all_at_once(_: *mut c_void, count: usize, task: myo_task, job: *mut c_void) {
        // SAFETY: `job` is the pointer that came with `task`, and the one range covers every item once.
        unsafe { task(job, 0, count) }
    }

    #[test]
    fn a_panic_in_a_task_does_not_cross_the_hosts_scheduler() {
        let backend = Backend::with_scheduler(Host { parallel_for: all_at_once, user: std::ptr::null_mut() });
        let status = guard(|| {
            backend.spread(4, &|index| assert!(index < 2, "task"));
            Ok(())
        });
        assert_eq!((status, last_error().as_str()), (MYO_ERROR_INTERNAL, "internal error: task"));
    }
}
