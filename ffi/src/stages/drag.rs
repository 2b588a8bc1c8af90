use std::mem::MaybeUninit;

use myoform_core::ik::Drag;

use super::ik::{Memory, memory, myo_ik};
use crate::args::{array, array_mut, check_count, given};
use crate::describe::{myo_transform, read_transforms};
use crate::ik_outcome::{Report, myo_ik_outcome, myo_residual};
use crate::ik_request::{myo_goal, myo_ik_request};
use crate::status::{Result, guard, myo_status};
use crate::tagged::List;

/// As myo_ik_solve, while a user drags a goal. The `previous` fields of `request` describe the drag's last solve, in
/// every mode, and `previous_goals` are its goals, one for each handle. Leave them null to start a drag. It allocates.
///
/// No node moves much further than the goals have, and still goals bring the pose to rest. Outside MYO_IK_TRACKING,
/// `is_settled` gets 0 if the pose lags behind that of myo_ik_solve, which the host should then show when the drag ends.
/// While tracking, it gets 0 until solving again would change nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_ik_drag(
    ik: Option<&myo_ik>,
    request: *const myo_ik_request,
    previous_goals: *const myo_goal,
    locals: *mut myo_transform,
    count: usize,
    outcome: *mut myo_ik_outcome,
    residuals: *mut myo_residual,
    residual_count: usize,
    is_settled: Option<&mut MaybeUninit<u32>>,
) -> myo_status {
    guard(|| {
        let (myo_ik { skeleton, solver, spares, .. }, is_settled) =
            (given(ik, "ik")?, given(is_settled, "is_settled")?);
        let handle_count = solver.handles().len();
        check_count(count, skeleton.node_count(), "locals")?;
        let goal_count = if previous_goals.is_null() { 0 } else { handle_count };
        // SAFETY: the host passes a goal for each handle, or null, for which none is read.
        let goals = unsafe { List::new(previous_goals, goal_count, "previous_goals") }?;
        let goals = goals.map(myo_goal::convert).collect::<Result<_>>()?;
        // SAFETY: the host passes an outcome that is null or initialised, and `residual_count` writable residuals.
        let report = unsafe { Report::new(outcome, residuals, residual_count, handle_count) }?;
        let solve = |(scratch, inputs, pose): &mut Memory| {
            // SAFETY: the host passes an initialised request and `count` transforms. Both are copied here.
            unsafe {
                inputs.read(request, handle_count, count)?;
                read_transforms(array(locals, count, "locals")?, "locals", pose)?;
            }
            let mut drag = Drag { history: inputs.history.clone(), goals };
            let dragged = drag.solve(solver, skeleton, &inputs.request(), pose, scratch)?;
            // SAFETY: `locals` is writable, and the request, which may point to it, is no longer read.
            for (local, solved) in unsafe { array_mut(locals, count, "locals") }?.iter_mut().zip(pose) {
                *local = myo_transform::new(solved);
            }
            is_settled.write(dragged.is_settled.into());
            report.fill(&dragged.outcome, &dragged.residuals)
        };
        spares.with(|| memory(solver, skeleton), solve)
    })
}
