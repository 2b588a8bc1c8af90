//! Plays a facial take on a character.

use std::path::Path;

use anyhow::Result;
use myoform_core::clip::Clip;
use myoform_core::scene::Scene;
use myoform_formats::Error;
use myoform_tools::face::{self, Report};

use crate::{input, names};

/// The take as a clip for `character`, over `body` if there is one, and what the user should be told.
pub fn perform(
    character: &Scene,
    path: &Path,
    body: Option<&Clip>,
    offset: f64,
) -> Result<(Clip, Vec<String>)> {
    let take = input::scene(path)?;
    names::note_other_clips(&take.clips, Some(0), path);
    let (clip, Report { played, turned, left_over, notes, .. }) =
        face::perform(character, &take, body, offset).map_err(|error| Error::from_core(path, error))?;
    let joints: Vec<_> = turned.iter().map(|&node| character.nodes[node].name.as_str()).collect();
    let turns = if joints.is_empty() { String::new() } else { format!(", and turns {}", joints.join(", ")) };
    let left_over = (!left_over.is_empty())
        .then(|| format!("the character has no place for these channels: {}", left_over.join(", ")));
    let kinds = if played.len() == 1 { "slider or shape" } else { "sliders and shapes" };
    let remarks =
        [format!("it plays {} {kinds}{turns}", played.len())].into_iter().chain(left_over).chain(notes);
    Ok((clip, remarks.map(|remark| format!("{}: {remark}", path.display())).collect()))
}
