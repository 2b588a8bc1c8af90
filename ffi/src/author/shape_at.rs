use std::mem::MaybeUninit;

use myoform_tools::author;

use super::edit::myo_setting;
use crate::args::{array, given, text};
use crate::scene::myo_scene;
use crate::status::{Result, guard, myo_status};

/// Finds the shape that a sculpt at `pose` belongs to: the one whose own pose has these slider values, each to within
/// `tolerance`. If there is none, it adds a key for one slider, or a combo or a floater for several, named after them
/// in the order given. `shape` gets its index among MYO_KIND_SIMPLEX_SHAPE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn myo_author_find_or_add_shape(
    scene: Option<&mut myo_scene>,
    pose: *const myo_setting,
    count: usize,
    tolerance: f64,
    shape: Option<&mut MaybeUninit<usize>>,
) -> myo_status {
    guard(|| {
        let (scene, shape) = (given(scene, "scene")?, given(shape, "shape")?);
        // SAFETY: the host passes `count` settings, each with a name that ends in NUL. The names are copied, because
        // they may point into the scene that is about to change.
        let named = unsafe {
            let settings = array(pose, count, "pose")?.iter();
            settings
                .map(|each| Ok((text(each.slider, "pose")?.to_owned(), each.value)))
                .collect::<Result<Vec<_>>>()?
        };
        let pose: Vec<_> = named.iter().map(|(slider, value)| (slider.as_str(), *value)).collect();
        shape.write(scene.change(|scene| Ok(author::find_or_add_shape(scene, &pose, tolerance)?))?);
        Ok(())
    })
}
