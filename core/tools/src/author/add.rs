//! Adds sliders, in-betweens and combos by the names of their shapes.

use std::collections::HashSet;

use myoform_core::error::Result;
use myoform_core::scene::Scene;
use myoform_core::simplex::{Definition, Interpolation};

use super::draft::Draft;
use super::edit::NewController;
use super::items::{Items, Kind};
use super::poses::Poses;
use super::readings::{Names, Reading, read_all};

/// Reads sliders, negative sides, in-betweens and combos from names such as `smile`, `smile_50`, `brow_n100` and
/// `jawOpen_smile`. A name that could mean two things is an error that asks which; `sliders` answers some, by
/// naming what is a slider whatever it looks like.
pub fn infer(names: &[&str], sliders: &[&str]) -> Result<Definition> {
    let mut draft = Draft::of(&Scene::default())?;
    draft.add_named(names, sliders)?;
    draft.definition.compile().map(|_| draft.definition)
}

/// Adds to the scene's definition what `names` describe, as [`infer`] reads them, and keeps every sculpt.
///
/// A name that the definition has, and that is not sculpted yet, is left as it is. One that is sculpted is an error.
pub fn add_shapes(scene: &mut Scene, names: &[&str], sliders: &[&str]) -> Result<()> {
    let sculpted: HashSet<_> =
        scene.meshes.iter().flat_map(|mesh| &mesh.shapes).map(|own| &own.name[..]).collect();
    if let Some(name) = names.iter().find(|name| sculpted.contains(*name)) {
        return Err(Kind::Shape.error(name, "the rig has it already; sculpt it again to replace it"));
    }
    let mut draft = Draft::of(scene)?;
    let defined: HashSet<_> = draft.definition.names(Kind::Shape).into_iter().collect();
    let new: Vec<_> = names.iter().copied().filter(|name| !defined.contains(name)).collect();
    let filled = draft.add_named(&new, sliders)?;
    draft.commit_keeping_sculpts(scene, &filled)
}

impl Draft {
    /// Returns the new keys on a side that their slider had already. A mesh must go on moving there as it did.
    fn add_named(&mut self, names: &[&str], declared: &[&str]) -> Result<Vec<usize>> {
        let former = self.definition.clone();
        let named = |&(slider, value): &(usize, f64)| (former.sliders[slider].name.as_str(), value);
        let poses = former.names(Kind::Shape).into_iter().zip(former.poses());
        let known = Names {
            sliders: former.names(Kind::Slider).into_iter().collect(),
            poses: poses.filter_map(|(name, pose)| Some((name, pose?.iter().map(named).collect()))).collect(),
        };
        let old_sliders = known.sliders.clone();
        let Names { sliders, poses } = read_all(names, declared, known)?;

        let (keys, mut combos): (Vec<_>, Vec<_>) = poses.into_iter().partition(|(_, pose)| pose.len() == 1);
        let mut filled = Vec::new();
        for name in sliders {
            if !old_sliders.contains(name) {
                self.push_controller(
                    Kind::Slider,
                    &NewController { name, ..Default::default() },
                    vec![(0, 0.0)],
                )?;
            }
            let own: Vec<_> = keys.iter().filter(|(_, pose)| pose[0].0 == name).collect();
            if !own.is_empty() {
                filled.extend(self.add_keys(self.definition.find(Kind::Slider, name)?, &own));
            }
        }
        combos.sort_by_key(|(_, pose)| pose.len());
        for (name, pose) in combos {
            let keys = vec![(0, 0.0), (self.add_shape(name.into(), None), 1.0)];
            self.push_controller(Kind::Combo, &NewController { name, pose, ..Default::default() }, keys)?;
        }
        Ok(filled)
    }

    /// Returns the shapes of those keys that are on a side which the slider had.
    fn add_keys(&mut self, slider: usize, named: &[&(&str, Reading)]) -> Vec<usize> {
        let new: Vec<_> =
            named.iter().map(|(name, pose)| (self.add_shape((*name).into(), None), pose[0].1)).collect();
        let progression = &mut self.definition.progressions[self.definition.sliders[slider].progression];
        let has_side =
            |keys: &[(usize, f64)], sign: f64| keys.iter().any(|(_, position)| position * sign > 0.0);
        let is_two_sided = |keys: &[(usize, f64)]| has_side(keys, 1.0) && has_side(keys, -1.0);
        let filled = new.iter().filter(|key| has_side(&progression.keys, key.1)).map(|key| key.0).collect();
        let was_two_sided = is_two_sided(&progression.keys);
        progression.keys.extend(new);
        progression.keys.sort_by(|a, b| a.1.total_cmp(&b.1));
        // One spline through 0 would leak each side's shapes into the other.
        if !was_two_sided
            && is_two_sided(&progression.keys)
            && progression.interpolation == Interpolation::Spline
        {
            progression.interpolation = Interpolation::SplitSpline;
        }
        filled
    }
}
