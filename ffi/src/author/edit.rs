use std::ffi::c_char;

use myoform_core::scene::Scene;
use myoform_core::simplex::{Combine, Interpolation};
use myoform_tools::author::{self, Kind, NewController};

use crate::args::{array, choose, flag, given, text};
use crate::scene::myo_scene;
use crate::stages::{MODES, myo_solve_mode};
use crate::status::{Result, guard, invalid, myo_status};
use crate::tagged::{self, size_tagged};

/// One of MYO_ITEM_*: a kind of thing in a simplex definition. The myo_author_* functions find things by name,
/// keep the sculpts that a change is not about, and leave the scene as it was if they fail.
pub type myo_item = u32;
/// An input.
pub const MYO_ITEM_SLIDER: myo_item = 0;
/// A combo or a floater.
pub const MYO_ITEM_COMBO: myo_item = 1;
/// A traversal.
pub const MYO_ITEM_TRAVERSAL: myo_item = 2;
/// A shape, such as an in-between.
pub const MYO_ITEM_SHAPE: myo_item = 3;
/// A group of controllers, for editors.
pub const MYO_ITEM_GROUP: myo_item = 4;
const KINDS: [Kind; 5] = [Kind::Slider, Kind::Combo, Kind::Traversal, Kind::Shape, Kind::Group];

/// One of MYO_COMBINE_*: the `solveType` of a definition.
pub type myo_combine = u32;
/// The smallest term.
pub const MYO_COMBINE_MIN: myo_combine = 0;
/// The product.
pub const MYO_COMBINE_ALL_MUL: myo_combine = 1;
/// The product of the smallest and the largest.
pub const MYO_COMBINE_EXT_MUL: myo_combine = 2;
/// Their harmonic mean.
pub const MYO_COMBINE_MUL_AVG_EXT: myo_combine = 3;
/// The product over the mean.
pub const MYO_COMBINE_MUL_AVG_ALL: myo_combine = 4;
const COMBINES: [Combine; 5] =
    [Combine::Min, Combine::AllMul, Combine::ExtMul, Combine::MulAvgExt, Combine::MulAvgAll];

/// One of MYO_CURVE_*: how weights pass from key to key.
pub type myo_curve = u32;
/// Catmull-Rom.
pub const MYO_CURVE_SPLINE: myo_curve = 0;
/// Between the two nearest keys.
pub const MYO_CURVE_LINEAR: myo_curve = 1;
/// A spline on each side of 0.
pub const MYO_CURVE_SPLIT_SPLINE: myo_curve = 2;
const CURVES: [Interpolation; 3] = [Interpolation::Spline, Interpolation::Linear, Interpolation::SplitSpline];

/// A slider at a value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct myo_setting {
    /// Its name.
    pub slider: *const c_char,
    /// Its value.
    pub value: f64,
}

/// What a new slider, combo or traversal has beside its name.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct myo_controller {
    /// Set by myo_controller_init.
    pub struct_size: usize,
    /// How weights are interpolated between its keys.
    pub curve: myo_curve,
    /// How a combo or a traversal combines its sliders.
    pub combine: myo_combine,
    /// 0 for a slider.
    pub pose_count: usize,
    /// A combo's targets, or the pose at which a traversal ends. A target other than 1 or -1 makes the combo a
    /// floater.
    pub pose: *const myo_setting,
    /// 0 for all but a traversal.
    pub start_count: usize,
    /// Where a traversal starts.
    pub start: *const myo_setting,
}

size_tagged! { myo_controller: curve, combine, pose_count, pose, start_count, start }

/// Sets the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_controller_init(controller: *mut myo_controller, size: usize) -> myo_status {
    // SAFETY: `size` is that of the host's `myo_controller`, so `controller` has that many writable bytes.
    unsafe { tagged::init(controller, size) }
}

/// The body of an export that changes one named thing.
unsafe fn change(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
    body: impl FnOnce(&mut Scene, Kind, &str) -> Result<()>,
) -> myo_status {
    guard(|| {
        // SAFETY: each export passes on the host's `name`, which ends in NUL and lasts for the call.
        let (kind, name) = (choose(item, &KINDS, "item")?, unsafe { text(name, "name") }?);
        given(scene, "scene")?.change(|scene| body(scene, kind, name))
    })
}

/// Adds a controller with one shape of its name, which is not sculpted yet; a traversal's is halfway along, and
/// ends in "_50". A scene without a definition gets one. `controller` may be null for a slider.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_add_controller(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
    controller: *const myo_controller,
) -> myo_status {
    // SAFETY: `controller` is null or has its `struct_size` bytes, its two lists have their counts, and the names in
    // them and `name` end in NUL.
    unsafe {
        change(scene, item, name, |scene, kind, name| {
            let given = tagged::read_optional(controller, "controller")?;
            let settings = |start: *const myo_setting, count, name| -> Result<Vec<_>> {
                array(start, count, name)?
                    .iter()
                    .map(|setting| Ok((text(setting.slider, name)?, setting.value)))
                    .collect()
            };
            let new = NewController {
                name,
                pose: settings(given.pose, given.pose_count, "pose")?,
                start: settings(given.start, given.start_count, "start")?,
                combine: choose(given.combine, &COMBINES, "combine")?,
                interpolation: choose(given.curve, &CURVES, "curve")?,
            };
            Ok(author::add_controller(scene, kind, &new)?)
        })
    }
}

/// Adds an in-between or a negative side to a controller, such as "smile_50". It becomes the definition's last
/// shape. Between existing keys it starts as the mesh looked there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_add_key(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
    position: f64,
) -> myo_status {
    // SAFETY: `name` is the controller's name, which the host ends with NUL.
    unsafe {
        change(scene, item, name, |scene, kind, name| {
            Ok(author::add_key(scene, kind, name, position).map(drop)?)
        })
    }
}

/// Adds a group for controllers of the kind `item`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_add_group(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
) -> myo_status {
    // SAFETY: `name` is the new group's name, which the host ends with NUL.
    unsafe { change(scene, item, name, |scene, kind, name| Ok(author::add_group(scene, kind, name)?)) }
}

/// Moves a controller to a group of its kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_set_group(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
    group: *const c_char,
) -> myo_status {
    // SAFETY: `name` and `group` both end in NUL. If the scene lent them, `change` keeps them until the edit is done.
    unsafe {
        change(scene, item, name, |scene, kind, name| {
            Ok(author::set_group(scene, kind, name, text(group, "group")?)?)
        })
    }
}

/// Renames an item, on the meshes too. Items that depend on a renamed controller are renamed with it, where its name
/// is a word of theirs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_rename(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
    new_name: *const c_char,
) -> myo_status {
    // SAFETY: both names end in NUL. The old one may be lent by the scene, and `change` keeps it until the edit is
    // done.
    unsafe {
        change(scene, item, name, |scene, kind, name| {
            Ok(author::rename(scene, kind, name, text(new_name, "new_name")?)?)
        })
    }
}

/// Switches a controller, or all of a group, on (1) or off (0). No delta changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_set_enabled(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
    enabled: u32,
) -> myo_status {
    // SAFETY: `name` ends in NUL, and `enabled` is checked as an integer, never taken for a `bool`.
    unsafe {
        change(scene, item, name, |scene, kind, name| {
            Ok(author::set_enabled(scene, kind, name, flag(enabled, "enabled")?)?)
        })
    }
}

/// Deletes an item, from the meshes, clips and levels too. Deleting a slider also deletes the combos, traversals and
/// pose readers that use it. A deleted group's members move to another group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_delete(
    scene: Option<&mut myo_scene>,
    item: myo_item,
    name: *const c_char,
) -> myo_status {
    // SAFETY: `name` ends in NUL. If the scene lent it, it is a copy, which outlives the item that is deleted.
    unsafe { change(scene, item, name, |scene, kind, name| Ok(author::delete(scene, kind, name)?)) }
}

/// Changes the solve mode. With `keep_sculpts` 1 the deltas are solved again for it; with 0 they stay, and the
/// sculpts of in-betweens, floaters and traversals may be missed.
#[unsafe(no_mangle)]
pub extern "C" fn myo_author_set_mode(
    scene: Option<&mut myo_scene>,
    mode: myo_solve_mode,
    keep_sculpts: u32,
) -> myo_status {
    guard(|| {
        let mode = choose(mode, &MODES, "mode")?
            .ok_or_else(|| invalid("mode", "it must be exact, smooth or soft"))?;
        let keep_sculpts = flag(keep_sculpts, "keep_sculpts")?;
        given(scene, "scene")?.change(|scene| Ok(author::set_mode(scene, mode, keep_sculpts)?))
    })
}
