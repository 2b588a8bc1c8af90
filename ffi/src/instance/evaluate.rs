//! Evaluating one instance or a crowd, and reading the results.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use myoform_core::Backend;

use super::handle::{State, myo_instance, with};
use crate::args::{array, array_mut, given, range};
use crate::backend::{myo_backend, or_calling_thread};
use crate::describe::myo_transform;
use crate::ik_outcome::{Report, myo_ik_outcome, myo_residual};
use crate::outputs::{Checked, myo_outputs};
use crate::rig::Shared;
use crate::status::{Earliest, Result, guard, invalid, myo_status};
use crate::tagged::List;

/// One instance's part of the host's list of outputs.
struct Wanted<'a> {
    list: List<myo_outputs>,
    part: Range<usize>,
    shared: &'a Shared,
}

impl<'a> Wanted<'a> {
    /// All of a list, checked.
    unsafe fn new(outputs: *const myo_outputs, count: usize, shared: &'a Shared) -> Result<Self> {
        // SAFETY: the caller promises `count` outputs, and a `Wanted` never outlives the export that made it.
        let wanted = Self { list: unsafe { List::new(outputs, count, "outputs") }?, part: 0..count, shared };
        wanted.check().map(|()| wanted)
    }

    fn each(&self, mut work: impl FnMut(Checked) -> Result<()>) -> Result<()> {
        // SAFETY: the list came from the export now running, whose host promises the buffers that its entries point
        // to.
        let mut convert = |outputs| work(unsafe { Checked::new(outputs, self.shared) }?);
        self.part.clone().try_for_each(|index| self.list.convert(index, &mut convert))
    }

    fn check(&self) -> Result<()> {
        self.each(|outputs| outputs.check_joints(self.shared))
    }

    fn write(&self, state: &mut State, backend: &Backend) -> Result<()> {
        let rig = &self.shared.rig;
        state.work(self.shared, |character, memory| {
            let results = character.results(rig, &mut memory.workspace)?;
            self.each(|outputs| outputs.write(rig, results, backend))
        })
    }

    fn evaluate(&self, state: &mut State, backend: &Backend) -> Result<()> {
        let rig = &self.shared.rig;
        state.work(self.shared, |character, memory| {
            let results = character.evaluate(rig, &mut memory.workspace, backend)?;
            self.each(|outputs| outputs.write(rig, results, backend))
        })
    }
}

/// Solves the instance's pose and writes each of `outputs`: usually one for each mesh.
///
/// A pose so extreme that a vertex overflows single precision is an error that leaves outputs partly written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_evaluate(
    instance: *mut myo_instance,
    outputs: *const myo_outputs,
    count: usize,
    backend: Option<&myo_backend>,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `outputs` has `count` entries whose buffers nothing else uses during
    // the call.
    unsafe {
        with(instance, |shared, state| {
            Wanted::new(outputs, count, shared)?.evaluate(state, or_calling_thread(backend))
        })
    }
}

/// Writes more outputs of the last evaluation, without solving again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_write(
    instance: *mut myo_instance,
    outputs: *const myo_outputs,
    count: usize,
    backend: Option<&myo_backend>,
) -> myo_status {
    // SAFETY: `instance` is null or live, and the buffers of the `count` outputs are ours to write until this
    // returns.
    unsafe {
        with(instance, |shared, state| {
            Wanted::new(outputs, count, shared)?.write(state, or_calling_thread(backend))
        })
    }
}

/// Evaluates many instances, of any rigs, each whole on one of the backend's threads. `outputs` has
/// `outputs_each` entries for the first instance, then as many for the second, and so on; no two may overlap.
///
/// Every argument is checked before anything is written. If an instance fails after that, the others are still
/// evaluated, and the error is that of the earliest in the list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_crowd_evaluate(
    instances: *const *mut myo_instance,
    count: usize,
    outputs: *const myo_outputs,
    outputs_each: usize,
    backend: Option<&myo_backend>,
) -> myo_status {
    static CROWDS: AtomicU64 = AtomicU64::new(1);
    guard(|| {
        let total = count.checked_mul(outputs_each).ok_or_else(|| invalid("outputs_each", "is too large"))?;
        // SAFETY: `instances` has `count` handles, and `outputs` has `outputs_each` entries for each. A pointer that
        // may be null has the layout of an optional reference.
        let (instances, list) = unsafe {
            (
                array(instances.cast::<Option<&myo_instance>>(), count, "instances")?,
                List::new(outputs, total, "outputs")?,
            )
        };
        let member = |index: usize, work: &dyn Fn(&myo_instance, Wanted) -> Result<()>| {
            let part = index * outputs_each..(index + 1) * outputs_each;
            given(instances[index], "instance")
                .and_then(|instance| work(instance, Wanted { list, part, shared: &instance.shared }))
                .map_err(|failure| failure.within(format_args!("instances[{index}]")))
        };
        let crowd = CROWDS.fetch_add(1, Ordering::Relaxed);
        (0..count).try_for_each(|index| {
            member(index, &|instance, wanted| match instance.crowd.swap(crowd, Ordering::Relaxed) == crowd {
                true => Err(invalid("instance", "it is listed twice")),
                false => wanted.check(),
            })
        })?;

        let (backend, earliest) = (or_calling_thread(backend), Earliest::default());
        let serial = backend.serial();
        backend.spread(count, &|index| {
            earliest.note(
                index,
                member(index, &|instance, wanted| wanted.evaluate(&mut *instance.lock()?, &serial)),
            );
        });
        earliest.outcome()
    })
}

/// The local transforms of `count` nodes from `first` on, as the last evaluation left them after IK and the
/// drivers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_get_nodes(
    instance: *mut myo_instance,
    first: usize,
    locals: *mut myo_transform,
    count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `locals` has room for `count` transforms in the host's own memory.
    unsafe {
        with(instance, |shared, state| {
            let solved = state
                .character
                .locals(&shared.rig)
                .skip(range(first, count, shared.node_count, "locals")?.start);
            array_mut(locals, count, "locals")?
                .iter_mut()
                .zip(solved)
                .for_each(|(local, solved)| *local = myo_transform::new(&solved));
            Ok(())
        })
    }
}

/// How near the last evaluation came to its goals. `outcome` may be null, and `residual_count` is the number of
/// handles or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_get_ik_outcome(
    instance: *mut myo_instance,
    outcome: *mut myo_ik_outcome,
    residuals: *mut myo_residual,
    residual_count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, `outcome` is null or writable, and `residuals` has room for
    // `residual_count` entries.
    unsafe {
        with(instance, |_, State { character, .. }| {
            Report::new(outcome, residuals, residual_count, character.handles.len())?
                .fill(character.ik_outcome(), character.handles.iter().map(|(_, residual)| residual))
        })
    }
}

/// The values of `count` sliders from `first` on in the last evaluation, with what the pose readers and
/// interpolators added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_get_sliders(
    instance: *mut myo_instance,
    first: usize,
    values: *mut f64,
    count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `values` has room for `count` doubles in the host's own memory.
    unsafe {
        with(instance, |_, State { character, .. }| {
            let found = &character.sliders()[range(first, count, character.sliders().len(), "values")?];
            array_mut(values, count, "values").map(|values| values.copy_from_slice(found))
        })
    }
}

/// The values of `count` named outputs from `first` on in the last evaluation. MYO_KIND_OUTPUT has their names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_get_named_outputs(
    instance: *mut myo_instance,
    first: usize,
    values: *mut f64,
    count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `values` has room for the values of `count` outputs.
    unsafe {
        with(instance, |_, State { character, .. }| {
            let found = &character.outputs()[range(first, count, character.outputs().len(), "values")?];
            array_mut(values, count, "values").map(|values| values.copy_from_slice(found))
        })
    }
}
