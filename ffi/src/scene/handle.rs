//! The scene handle, and the memory that it lends to the host.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use myoform_core::scene::{Axis, Mesh, Scene};
use myoform_formats::Loaded;

use crate::args::{check_index, choose, given, hand_over, start_of, value_of};
use crate::blob::{c_text, lines};
use crate::status::{Result, destroy, guard, invalid, myo_status};

/// A character as plain data: nodes, meshes, clips, sliders, IK and levels of detail. myo_rig_create checks how
/// its parts refer to each other, so they may be added in any order.
///
/// Pointers that it hands out are its own, and last until it is changed or destroyed.
#[derive(Default)]
pub struct myo_scene {
    pub(crate) content: Scene,
    pub(super) warnings: Vec<String>,
    /// Whether it was read from a file, rather than described by the host.
    pub(crate) is_loaded: bool,
    loans: Mutex<Loans>,
}

/// Copies in C's form of what the host has asked for, kept so that its pointers stay valid.
#[derive(Default)]
struct Loans {
    texts: HashMap<String, CString>,
    arrays: HashMap<(&'static str, [usize; 2]), Box<dyn Any>>,
}

impl From<Loaded<Scene>> for myo_scene {
    fn from(loaded: Loaded<Scene>) -> Self {
        Self { content: loaded.content, warnings: loaded.warnings, is_loaded: true, loans: Mutex::default() }
    }
}

impl myo_scene {
    pub(crate) fn edit(&mut self) -> &mut Scene {
        self.loans = Mutex::default();
        &mut self.content
    }

    /// Edits the scene, and frees what it has lent only afterwards, because `body` may be using a lent name.
    #[cfg(feature = "tools")]
    pub(crate) fn change<T>(&mut self, body: impl FnOnce(&mut Scene) -> Result<T>) -> Result<T> {
        body(&mut self.content).inspect(|_| self.loans = Mutex::default())
    }

    pub(crate) fn mesh(&self, mesh: usize) -> Result<&Mesh> {
        Ok(&self.content.meshes[check_index(mesh, self.content.meshes.len(), "mesh")?])
    }

    pub(crate) fn lend_text(&self, text: &str) -> *const c_char {
        let mut loans = self.loans.lock().unwrap_or_else(PoisonError::into_inner);
        loans.texts.entry(text.into()).or_insert_with(|| c_text(text)).as_ptr()
    }

    /// `what` and `of` identify the array, so that asking again takes no more memory.
    pub(crate) fn lend<T: 'static>(
        &self,
        what: &'static str,
        of: [usize; 2],
        values: impl Iterator<Item = T>,
    ) -> *const T {
        let values = Box::new(values.collect::<Vec<_>>());
        let mut loans = self.loans.lock().unwrap_or_else(PoisonError::into_inner);
        let lent = loans.arrays.entry((what, of)).or_insert(values);
        start_of(lent.downcast_ref::<Vec<T>>().expect("each kind of array has one type"))
    }
}

/// One of MYO_AXIS_*.
pub type myo_axis = u32;
/// The file does not say.
pub const MYO_AXIS_UNKNOWN: myo_axis = 0;
/// Along +x.
pub const MYO_AXIS_X: myo_axis = 1;
/// Along +y.
pub const MYO_AXIS_Y: myo_axis = 2;
/// Along +z.
pub const MYO_AXIS_Z: myo_axis = 3;
/// Along -x.
pub const MYO_AXIS_NEGATIVE_X: myo_axis = 4;
/// Along -y.
pub const MYO_AXIS_NEGATIVE_Y: myo_axis = 5;
/// Along -z.
pub const MYO_AXIS_NEGATIVE_Z: myo_axis = 6;
const AXES: [Option<Axis>; 7] = {
    use Axis::{NegativeX, NegativeY, NegativeZ, X, Y, Z};
    [None, Some(X), Some(Y), Some(Z), Some(NegativeX), Some(NegativeY), Some(NegativeZ)]
};

/// Creates an empty scene.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_create(scene: Option<&mut MaybeUninit<*mut myo_scene>>) -> myo_status {
    guard(|| hand_over(given(scene, "scene")?, myo_scene::default()))
}

/// Frees the scene. Rigs that were made from it are unaffected.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_destroy(scene: Option<Box<myo_scene>>) {
    destroy(scene);
}

/// Warnings about the files and the JSON that the scene was read from: one line each, or "".
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_warnings(
    scene: Option<&myo_scene>,
    text: Option<&mut MaybeUninit<*const c_char>>,
) -> myo_status {
    guard(|| {
        let scene = given(scene, "scene")?;
        given(text, "text")?.write(scene.lend_text(&lines(&scene.warnings)));
        Ok(())
    })
}

/// Records the length of one unit, or 0 for unknown, and the direction away from the ground. Nothing is converted.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_set_space(
    scene: Option<&mut myo_scene>,
    metres_per_unit: f64,
    up: myo_axis,
) -> myo_status {
    guard(|| {
        let up = choose(up, &AXES, "up")?;
        if !(metres_per_unit >= 0.0 && metres_per_unit.is_finite()) {
            return Err(invalid("metres_per_unit", "must be finite and 0 or more"));
        }
        let scene = given(scene, "scene")?.edit();
        (scene.metres_per_unit, scene.up) = ((metres_per_unit > 0.0).then_some(metres_per_unit), up);
        Ok(())
    })
}

/// The unit and the up axis, as the file or myo_scene_set_space gave them.
#[unsafe(no_mangle)]
pub extern "C" fn myo_scene_get_space(
    scene: Option<&myo_scene>,
    metres_per_unit: Option<&mut MaybeUninit<f64>>,
    up: Option<&mut MaybeUninit<myo_axis>>,
) -> myo_status {
    guard(|| {
        let scene = &given(scene, "scene")?.content;
        let (metres_per_unit, up) = (given(metres_per_unit, "metres_per_unit")?, given(up, "up")?);
        metres_per_unit.write(scene.metres_per_unit.unwrap_or(0.0));
        up.write(value_of(scene.up, &AXES));
        Ok(())
    })
}
