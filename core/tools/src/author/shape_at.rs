//! Chooses the shape that a sculpt at some slider values belongs to.

use myoform_core::error::{Error, Result};
use myoform_core::scene::Scene;

use super::edit::{NewController, add_controller, add_key};
use super::items::{Items, Kind, definition_of};
use super::poses::{Poses, Terms, dense, weights_at};
use super::tokens::key_name;

/// Returns the index of the shape whose pose is these slider values, each to within `tolerance`.
///
/// If there is none, it adds one that is not sculpted yet: a key for one slider, and a combo or a floater for several.
/// That is named after the sliders in the order given, as in `brow_50_smile`.
pub fn find_or_add_shape(scene: &mut Scene, pose: &[(&str, f64)], tolerance: f64) -> Result<usize> {
    if !(tolerance >= 0.0 && tolerance.is_finite()) {
        return Err(Error::new("tolerance", "must be 0 or more"));
    }
    let definition = definition_of(scene)?;
    let pose: Vec<_> = pose.iter().copied().filter(|&(_, value)| value != 0.0).collect();
    if pose.is_empty() {
        let remedy = "every slider is 0; set those of the shape or the combination that you want to sculpt";
        return Err(Error::new("the pose", remedy));
    }
    let mut values = vec![0.0; definition.sliders.len()];
    for &(slider, value) in &pose {
        if !value.is_finite() {
            return Err(Kind::Slider.error(slider, "its value is not finite"));
        }
        values[definition.find(Kind::Slider, slider)?] = value;
    }
    let matches = |own: &Terms| {
        let mut pairs = dense(own, values.len()).into_iter().zip(&values);
        pairs.all(|(own, &value)| (own == 0.0) == (value == 0.0) && (own - value).abs() <= tolerance)
    };
    // A disabled shape has its pose too, but could not show the sculpt.
    let (active, poses) = (weights_at(&definition.compile()?, &values)?, definition.poses());
    if let Some(&(shape, _)) = active.iter().find(|&&(shape, _)| poses[shape].as_ref().is_some_and(matches)) {
        return Ok(shape);
    }
    let added = definition.shapes.len();
    if let [(slider, value)] = pose[..] {
        add_key(scene, Kind::Slider, slider, value)?;
    } else {
        let words: Vec<_> = pose.iter().map(|&(slider, value)| key_name(slider, value)).collect();
        add_controller(
            scene,
            Kind::Combo,
            &NewController { name: &words.join("_"), pose, ..Default::default() },
        )?;
    }
    Ok(added)
}
