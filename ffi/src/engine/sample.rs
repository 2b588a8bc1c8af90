//! A clip as the rig takes it in.

use crate::args::{array_mut, check_count, given, unless_none};
use crate::describe::myo_transform;
use crate::rig::myo_rig;
use crate::status::{guard, myo_status};

/// What a clip gives the rig at `time`, before IK, drivers and combinations. An engine that evaluates the rig keys its
/// own animations with these, since the GLB's have the drivers baked in. MYO_NONE as the clip gives the stored pose.
///
/// `locals` gets every node, and `values` every slider and then the shape weights of mesh after mesh. It allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_rig_sample(
    rig: Option<&myo_rig>,
    clip: usize,
    time: f64,
    locals: *mut myo_transform,
    count: usize,
    values: *mut f64,
    value_count: usize,
) -> myo_status {
    guard(|| {
        let rig = &given(rig, "rig")?.0.rig;
        let mut pose = rig.pose();
        unless_none(clip).map(|clip| rig.sample(clip, time, &mut pose)).transpose()?;
        let numbers = [pose.sliders, pose.shape_weights.concat()].concat();
        check_count(count, pose.nodes.len(), "locals")?;
        check_count(value_count, numbers.len(), "values")?;
        // SAFETY: each array has room for its count, and they are of different types, so they do not overlap.
        let (locals, values) =
            unsafe { (array_mut(locals, count, "locals")?, array_mut(values, value_count, "values")?) };
        locals.iter_mut().zip(&pose.nodes).for_each(|(local, own)| *local = myo_transform::new(own));
        values.copy_from_slice(&numbers);
        Ok(())
    })
}
