//! A name is never there twice.

use std::collections::HashSet;

use myoform_core::error::{Error, Result, check_index};
use myoform_core::scene::Scene;

/// `name`, or else the first of `name_2`, `name_3` and so on that is not taken.
pub(crate) fn unused_name(name: &str, taken: &HashSet<String>) -> String {
    let numbered = (2_usize..).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default()
}

/// Renames a clip. Another of that name is an error, or with `replace` gives up its place to this one.
pub fn name_clip(scene: &mut Scene, clip: usize, name: &str, replace: bool) -> Result<()> {
    check_index("clip", clip, scene.clips.len())?;
    let other = (0..scene.clips.len()).find(|&other| other != clip && scene.clips[other].name == name);
    if name.is_empty() {
        return Err(Error::new(format!("clip {clip}"), "its new name is empty"));
    }
    if other.is_some() && !replace {
        return Err(Error::new(format!("clip {name:?}"), "there is one of that name already"));
    }
    scene.clips[clip].name = name.into();
    if let Some(other) = other {
        scene.clips.swap(clip, other);
        scene.clips.remove(clip);
    }
    Ok(())
}

/// Numbers each clip that has an earlier one's name. Returns a note for each.
pub fn make_names_unique(scene: &mut Scene) -> Vec<String> {
    let mut taken: HashSet<_> = scene.clips.iter().map(|clip| clip.name.clone()).collect();
    let (mut seen, mut notes) = (HashSet::new(), Vec::new());
    for (index, clip) in scene.clips.iter_mut().enumerate().filter(|(_, clip)| !clip.name.is_empty()) {
        if !seen.insert(clip.name.clone()) {
            let name = unused_name(&clip.name, &taken);
            notes.push(format!("clip {index} is named {name:?}, since another is named {:?}", clip.name));
            taken.insert(name.clone());
            clip.name = name;
        }
    }
    notes
}
