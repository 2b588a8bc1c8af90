//! The inputs of an instance.

use myoform_core::ik::Mode;

use super::handle::{State, myo_instance, with};
use crate::args::{array, check_index, finite, range, unless_none};
use crate::describe::{myo_skin_options, myo_transform};
use crate::ik_request::{myo_goal, myo_ik_request};
use crate::rig::Memory;
use crate::status::{Result, myo_status};
use crate::tagged;

/// Goes back to the stored pose of the whole rig, with no goals and no history.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_reset(instance: *mut myo_instance) -> myo_status {
    // SAFETY: `instance`, the only pointer, is null or a handle that is not yet destroyed.
    unsafe {
        with(instance, |shared, state| {
            state.character.reset(&shared.rig);
            Ok(())
        })
    }
}

/// Switches to a level of detail, or with MYO_NONE to the whole rig. Do it before sampling a clip.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_level(instance: *mut myo_instance, level: usize) -> myo_status {
    // SAFETY: `instance` is null or live. `level` is only an index, and is checked.
    unsafe {
        with(instance, |shared, state| {
            state.character.level = unless_none(level)
                .map(|level| check_index(level, shared.level_count, "level"))
                .transpose()?;
            Ok(())
        })
    }
}

/// Sets every node, slider and shape weight from a clip at `time`, in seconds. What the clip does not key gets its
/// stored value, so set your own values afterwards. Goals stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_sample(
    instance: *mut myo_instance,
    clip: usize,
    time: f64,
) -> myo_status {
    // SAFETY: `instance` is null or live. The rig checks `clip` and `time`.
    unsafe {
        with(instance, |shared, state| {
            Ok(state.work(shared, |character, memory| {
                character.sample(&shared.rig, clip, time, &mut memory.workspace)
            })?)
        })
    }
}

/// Sets the local transforms of `count` nodes, from `first` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_nodes(
    instance: *mut myo_instance,
    first: usize,
    locals: *const myo_transform,
    count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `locals` has `count` transforms, which are only read.
    unsafe {
        with(instance, |shared, state| {
            let nodes = range(first, count, shared.node_count, "locals")?;
            let locals = array(locals, count, "locals")?;
            myo_transform::convert_all(locals, "locals").try_for_each(|local| local.map(drop))?;
            nodes.zip(locals).try_for_each(|(node, local)| {
                local.convert().map(|local| state.character.set_node(node, &local))
            })
        })
    }
}

unsafe fn set_numbers(
    all: &mut [f64],
    first: usize,
    given: *const f64,
    count: usize,
    name: &str,
) -> Result<()> {
    let part = range(first, count, all.len(), name)?;
    // SAFETY: the caller promises `count` doubles in the host's memory, so they cannot overlap `all`, which is the
    // instance's.
    all[part].copy_from_slice(finite(unsafe { array(given, count, name) }?, name)?);
    Ok(())
}

/// Sets `count` sliders, from `first` on. They are never clamped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_sliders(
    instance: *mut myo_instance,
    first: usize,
    values: *const f64,
    count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `values` has a double for each of the `count` sliders.
    unsafe {
        with(instance, |_, state| set_numbers(state.character.sliders_mut(), first, values, count, "values"))
    }
}

/// Sets the weights of `count` shapes of a mesh, from `first` on. What the sliders produce is added to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_shape_weights(
    instance: *mut myo_instance,
    mesh: usize,
    first: usize,
    weights: *const f64,
    count: usize,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `weights` has a double for each of the `count` shapes.
    unsafe {
        with(instance, |shared, state| {
            let all = state
                .character
                .shape_weights_mut(&shared.rig, check_index(mesh, shared.meshes.len(), "mesh")?);
            set_numbers(all, first, weights, count, "weights")
        })
    }
}

/// Skins a mesh of this instance with another method, convention or envelope, without compiling the rig again. Null
/// `options` go back to the mesh's own. A mesh without a skin ignores them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_skin_options(
    instance: *mut myo_instance,
    mesh: usize,
    options: *const myo_skin_options,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `options` is null or has as many bytes as its `struct_size` says.
    unsafe {
        with(instance, |shared, State { character, .. }| {
            let mesh = check_index(mesh, shared.meshes.len(), "mesh")?;
            character.set_skin_options(
                mesh,
                (!options.is_null()).then(|| myo_skin_options::read(options)).transpose()?,
            );
            Ok(())
        })
    }
}

/// Sets the goal of one IK handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_goal(
    instance: *mut myo_instance,
    handle: usize,
    goal: *const myo_goal,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `goal` has as many bytes as its `struct_size` says.
    unsafe {
        with(instance, |_, State { character, .. }| {
            let handle = check_index(handle, character.handles.len(), "IK handle")?;
            character.handles[handle].0 = tagged::read(goal, "goal")?.convert()?;
            Ok(())
        })
    }
}

/// Sets the mode and the obstacles, and the goals if the request has any.
///
/// While tracking, each evaluation becomes the next one's previous frame, so `previous` can stay null. Any other
/// mode forgets that history.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_instance_set_ik(
    instance: *mut myo_instance,
    request: *const myo_ik_request,
) -> myo_status {
    // SAFETY: `instance` is null or live, and `request` is whole, with arrays that have their counts. They are
    // copied.
    unsafe {
        with(instance, |shared, state| {
            state.work(shared, |character, Memory { request: inputs, .. }| {
                inputs.read(request, character.handles.len(), shared.node_count)?;
                (character.ik_mode, character.push_out) = (inputs.mode, inputs.push_out);
                character.obstacles.clone_from(&inputs.obstacles);
                character.handles.iter_mut().zip(&inputs.goals).for_each(|((own, _), goal)| *own = *goal);
                if inputs.mode != Mode::Tracking || !inputs.history.is_empty() {
                    character.set_history(&inputs.history);
                }
                Ok(())
            })
        })
    }
}
