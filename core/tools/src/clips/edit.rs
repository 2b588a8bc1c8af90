//! The edits of one clip, in the order in which they are made.

use myoform_core::error::{Result, check_index, label};
use myoform_core::rig::Rig;
use myoform_core::scene::Scene;
use serde::Deserialize;

use super::frames::Frames;
use super::travel::Body;
use super::{looping, mirror, trim};

/// What is done to a clip. The default does nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Edit {
    /// The first and the last frame to keep. The clip then starts at zero.
    pub frames: Option<[usize; 2]>,
    /// Whether it starts at zero even so.
    pub from_zero: bool,
    /// Whether left and right change places.
    pub mirror: bool,
    /// Whether the last frame becomes the first, but for the travel.
    pub close_loop: bool,
    /// What carries the body along the floor.
    pub travel: Travel,
    /// For [`Travel::Root`], the node, if not the body's own.
    pub root: Option<usize>,
}

/// What carries the body along the floor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Travel {
    /// Whatever does now.
    #[default]
    Keep,
    /// Nothing.
    InPlace,
    /// A root joint, which is added if there is none.
    Root,
}

/// Returns notes for the user. After an error the scene is as it was.
pub fn edit(scene: &mut Scene, index: usize, edit: &Edit) -> Result<Vec<String>> {
    check_index("clip", index, scene.clips.len())?;
    let place = label("clip", index, &scene.clips[index].name);
    if *edit == Edit::default() {
        return Ok(Vec::new());
    }
    let mut edited = scene.clone();
    let notes = apply(&mut edited, index, edit).map_err(|error| error.within(place))?;
    *scene = edited;
    Ok(notes)
}

fn apply(scene: &mut Scene, index: usize, edit: &Edit) -> Result<Vec<String>> {
    let (mut clip, mut notes) = (scene.clips[index].clone(), Vec::new());
    Rig::check(scene)?;
    if edit.frames.is_some() || edit.from_zero {
        trim::trim(&mut clip, edit.frames)?;
    }
    if edit.mirror || edit.close_loop || edit.travel != Travel::Keep {
        edit.root.map(|root| check_index("root", root, scene.nodes.len())).transpose()?;
        // A face has no joints, and its clips can still loop and be mirrored.
        let is_needed = !scene.joints().is_empty() || edit.travel != Travel::Keep;
        let body = is_needed.then(|| Body::find(scene)).transpose()?;
        let root = body
            .as_ref()
            .filter(|_| edit.travel == Travel::Root)
            .map(|own| own.root(scene, edit.root, &mut notes));
        let (root, mut frames) = (root.transpose()?, Frames::new(scene, &clip)?);
        let before = frames.poses.clone();
        if edit.mirror {
            notes.extend(mirror::mirror(scene, body.as_ref(), &mut frames)?);
        }
        if edit.close_loop {
            let (carried, travel) = body.as_ref().map_or(Default::default(), |body| {
                let path = frames.path(body.hips);
                (body.carried(&frames), body.level(path[path.len() - 1].translation - path[0].translation))
            });
            looping::close(&mut frames, &carried, travel);
        }
        if let Some(body) = body.filter(|_| edit.travel != Travel::Keep) {
            body.take_out_travel(&mut frames, clip.seconds_per_frame(), root);
        }
        frames.store(&before, &mut clip);
    }
    scene.clips[index] = clip;
    Ok(notes)
}
