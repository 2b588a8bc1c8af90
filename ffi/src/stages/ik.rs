use std::ffi::c_char;
use std::mem::MaybeUninit;

use myoform_core::ik::{Collider, Scratch, Setup, Solver};
use myoform_core::skeleton::{Skeleton, Transform};

use super::skeleton::myo_skeleton;
use crate::args::{array, array_mut, check_count, given, hand_over};
use crate::blob::{self, myo_blob};
use crate::describe::{myo_transform, read_transforms};
use crate::ik_outcome::{Report, myo_ik_outcome, myo_residual};
use crate::ik_request::{Inputs, myo_ik_request};
use crate::scene::read_ik;
use crate::spares::Spares;
use crate::status::{destroy, guard, myo_status};

/// Inverse kinematics alone, by whichever method its set-up names.
pub struct myo_ik {
    pub(super) skeleton: Skeleton,
    setup: Setup,
    pub(super) solver: Solver,
    pub(super) spares: Spares<Memory>,
}

pub(super) type Memory = (Scratch, Inputs, Vec<Transform>);

pub(super) fn memory(solver: &Solver, skeleton: &Skeleton) -> Memory {
    let inputs = Inputs::with_room(solver.handles().len());
    (solver.scratch(skeleton), inputs, skeleton.stored_pose().to_vec())
}

/// Compiles an IK set-up for a skeleton.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_create(
    skeleton: Option<&myo_skeleton>,
    json: *const c_char,
    ik: Option<&mut MaybeUninit<*mut myo_ik>>,
) -> myo_status {
    guard(|| {
        let (myo_skeleton { skeleton, nodes, .. }, slot) = (given(skeleton, "skeleton")?, given(ik, "ik")?);
        // SAFETY: `json` is an IK set-up that ends in NUL, and the solver keeps no pointer into it.
        let setup = unsafe { read_ik(json, nodes) }?.content;
        let solver = Solver::new(skeleton, &setup)?;
        let spares = Spares::new(memory(&solver, skeleton));
        hand_over(slot, myo_ik { skeleton: skeleton.clone(), setup, solver, spares })
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn myo_ik_destroy(ik: Option<Box<myo_ik>>) {
    destroy(ik);
}

/// Turns the joints in `locals`, which has every node, until each handle is as near to its goal as it gets.
/// A goal out of reach is an outcome, not an error. `outcome` may be null, and `residual_count` is the number of
/// handles or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_solve(
    ik: Option<&myo_ik>,
    request: *const myo_ik_request,
    locals: *mut myo_transform,
    count: usize,
    outcome: *mut myo_ik_outcome,
    residuals: *mut myo_residual,
    residual_count: usize,
) -> myo_status {
    guard(|| {
        let myo_ik { skeleton, solver, spares, .. } = given(ik, "ik")?;
        let handle_count = solver.handles().len();
        check_count(count, skeleton.node_count(), "locals")?;
        // SAFETY: `locals` has `count` writable transforms, and the outcome and residuals are ours to fill. The
        // request may point to `locals`, so it is read before they are written.
        let solve = |(scratch, inputs, converted): &mut Memory| unsafe {
            let report = Report::new(outcome, residuals, residual_count, handle_count)?;
            inputs.read(request, handle_count, count)?;
            read_transforms(array(locals, count, "locals")?, "locals", converted)?;
            let found = solver.solve(skeleton, &inputs.request(), converted, scratch)?;
            for (local, solved) in array_mut(locals, count, "locals")?.iter_mut().zip(converted) {
                *local = myo_transform::new(solved);
            }
            report.fill(&found, scratch.residuals())
        };
        spares.with(|| memory(solver, skeleton), solve)
    })
}

/// Lists the contacts between spheres, and with the obstacles of `request`, in the pose `locals`. It is meant for
/// display, and allocates.
///
/// `contacts` gets a JSON list of objects, each with a `node` and either `other_node` or `obstacle`. Free it with
/// myo_blob_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_find_contacts(
    ik: Option<&myo_ik>,
    request: *const myo_ik_request,
    locals: *const myo_transform,
    count: usize,
    contacts: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let (myo_ik { skeleton, setup, solver, .. }, slot) = (given(ik, "ik")?, given(contacts, "contacts")?);
        check_count(count, skeleton.node_count(), "locals")?;
        let (mut inputs, mut pose, mut world) = (Inputs::default(), Vec::new(), skeleton.world_pose());
        // SAFETY: `request` is whole, with arrays that have their counts, and `locals` has `count` transforms. Both
        // are only read.
        unsafe {
            inputs.read(request, solver.handles().len(), count)?;
            read_transforms(array(locals, count, "locals")?, "locals", &mut pose)?;
        }
        skeleton.forward(&pose, &mut world)?;
        let describe = |(node, other)| match other {
            Collider::Node(other) => serde_json::json!({ "node": node, "other_node": other }),
            Collider::Obstacle(other) => serde_json::json!({ "node": node, "obstacle": other }),
        };
        let found: Vec<_> =
            setup.contacts(world.matrices(), &inputs.obstacles).into_iter().map(describe).collect();
        blob::fill(slot, |out| Ok(serde_json::to_writer(out, &found)?))
    })
}
