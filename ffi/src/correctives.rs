//! Authoring pose-space correctives and twist joints.

use std::ffi::c_char;
use std::io;
use std::mem::MaybeUninit;

use myoform_core::error::Error;
use myoform_core::math::Quat;
use myoform_tools::correctives::{self, Corrective};
use myoform_tools::sides::opposite_name;
use myoform_tools::twists;
use serde_json::{Value, json};

use crate::args::{array, choose, given, text};
use crate::blob::{self, myo_blob};
use crate::buffer::{myo_input, myo_output};
use crate::scene::myo_scene;
use crate::stages::{MEASURES, myo_measure, rotations};
use crate::status::{Result, guard, myo_status};

unsafe fn pose(nodes: *const usize, turns: *const f64, count: usize) -> Result<Vec<(usize, Quat)>> {
    // SAFETY: the caller promises `count` nodes, and 4 doubles for each. Both are copied.
    let (nodes, turns) = unsafe { (array(nodes, count, "nodes")?, rotations(turns, count, "turns")?) };
    Ok(nodes.iter().copied().zip(turns).collect())
}

/// Writes a mesh in the world, to sculpt on. Each of `nodes` is turned from the stored pose, about its own axes, by a
/// quaternion of `turns`: x, y, z and w.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_corrective_extract(
    scene: Option<&myo_scene>,
    nodes: *const usize,
    turns: *const f64,
    joint_count: usize,
    mesh: usize,
    points: Option<&myo_output>,
) -> myo_status {
    guard(|| {
        let (scene, points) = (given(scene, "scene")?, given(points, "points")?);
        scene.mesh(mesh)?;
        // SAFETY: `nodes` and `turns` have an entry for each joint, and are copied before `points`, which the host
        // lets us write, is borrowed.
        unsafe {
            let posed = correctives::posed_points(&scene.content, &pose(nodes, turns, joint_count)?)?;
            points.write_points(&posed[mesh], "points")
        }
    })
}

/// Has the rig hit `sculpt`, the whole of a mesh in the world, in a pose that is given as to myo_corrective_extract.
/// It replaces any corrective of that name, and all the others stay hit.
///
/// With a null `sculpt` it adds the pose alone, whose weight goes to the slider, shapes and drives of its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_corrective_add(
    scene: Option<&mut myo_scene>,
    name: *const c_char,
    measure: myo_measure,
    nodes: *const usize,
    turns: *const f64,
    joint_count: usize,
    mesh: usize,
    sculpt: Option<&myo_input>,
) -> myo_status {
    guard(|| {
        // SAFETY: `name` ends in NUL, `nodes` and `turns` have an entry for each joint, and the sculpt's buffer is
        // readable. All are copied before the scene changes.
        let corrective = unsafe {
            Corrective {
                name: text(name, "name")?.into(),
                measure: choose(measure, &MEASURES, "measure")?,
                turns: pose(nodes, turns, joint_count)?,
                meshes: sculpt
                    .iter()
                    .map(|sculpt| Ok((mesh, sculpt.to_points("sculpt")?)))
                    .collect::<Result<_>>()?,
            }
        };
        given(scene, "scene")?.change(|scene| Ok(correctives::add(scene, &[corrective])?))
    })
}

/// Removes a corrective or another example pose, with its shapes and its drives. The others stay hit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_corrective_remove(
    scene: Option<&mut myo_scene>,
    name: *const c_char,
) -> myo_status {
    guard(|| {
        // SAFETY: `name` ends in NUL. If the scene lent it, it lasts until `change` returns.
        let name = unsafe { text(name, "name") }?;
        given(scene, "scene")?.change(|scene| Ok(correctives::remove(scene, name)?))
    })
}

/// Adds a corrective's mirror image across the unskinned mesh's `axis`, 0 for x. A null `new_name` exchanges left and right in
/// `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_corrective_mirror(
    scene: Option<&mut myo_scene>,
    name: *const c_char,
    new_name: *const c_char,
    axis: usize,
) -> myo_status {
    guard(|| {
        // SAFETY: each name that is not null ends in NUL. Those that the scene lent last until `change` returns.
        let (name, new_name) = unsafe {
            (text(name, "name")?, (!new_name.is_null()).then(|| text(new_name, "new_name")).transpose()?)
        };
        let new_name = new_name.map(String::from).or_else(|| opposite_name(name));
        let new_name = new_name.ok_or_else(|| {
            Error::new(format!("corrective {name:?}"), "it names no side, so its mirror image needs a name")
        })?;
        given(scene, "scene")?.change(|scene| Ok(correctives::mirror(scene, name, &new_name, axis)?))
    })
}

/// The example poses as a JSON list. Each has its "name", what it measures "by", its "nodes" and "turns", and the
/// "meshes" that it shapes. Free it with myo_blob_free.
#[unsafe(no_mangle)]
pub extern "C" fn myo_corrective_list(
    scene: Option<&myo_scene>,
    json: Option<&mut MaybeUninit<myo_blob>>,
) -> myo_status {
    guard(|| {
        let all = correctives::list(&given(scene, "scene")?.content)?;
        let entries = Value::from_iter(all.iter().map(|Corrective { name, measure, turns, meshes }| {
            let (nodes, turns): (Vec<_>, Vec<_>) =
                turns.iter().map(|(node, turn)| (*node, turn.coords.as_slice())).unzip();
            let meshes = Vec::from_iter(meshes.iter().map(|(mesh, _)| mesh));
            json!({ "name": name, "by": measure.name(), "nodes": nodes, "turns": turns, "meshes": meshes })
        }));
        blob::fill(given(json, "json")?, |out| serde_json::to_writer(out, &entries).map_err(io::Error::other))
    })
}

/// Replaces the scene's twists with those of its recognised body, and gives their number. With none, the scene keeps
/// its own. Its correctives stay hit.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_propose_twists(
    scene: Option<&mut myo_scene>,
    count: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        let (scene, count) = (given(scene, "scene")?, given(count, "count")?);
        let proposed = twists::propose(&scene.content)?;
        let found = proposed.len();
        if found > 0 {
            let replace = |scene: &mut myoform_core::scene::Scene| {
                scene.drivers.twists = proposed;
                Ok(())
            };
            scene.change(|scene| Ok(correctives::keeping(scene, replace)?))?;
        }
        count.write(found);
        Ok(())
    })
}
